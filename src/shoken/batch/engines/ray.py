"""Ray Data: the cluster that ``RAY_ADDRESS`` names.

Reports are read and results written here, so the nodes need shoken and any model folder, but not the data.
"""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

from shoken.batch.engines.local import Pool
from shoken.errors import ShokenError, needs_extra

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
with needs_extra("cluster"):
    import ray
    import ray.data

T = TypeVar("T")
R = TypeVar("R")

#: Ray Data cannot draw on a stream, so it is given this many batches for each core at a time.
_WINDOW = 128
_BATCHES_A_TASK = 4


class Cluster:
    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._joined_here = not ray.is_initialized()
        if self._joined_here:
            # Left to itself, Ray would join the cluster last started here, or start one that calls cloud addresses.
            if (address := os.environ.get("RAY_ADDRESS", "").strip()) in ("", "local"):
                raise ShokenError("--engine ray needs a running cluster. Set RAY_ADDRESS to its address.")
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise ShokenError(f"Cannot reach the Ray cluster at {address}.") from error
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False

    def map(self, work: Callable[[list[T]], R], batches: Iterator[list[T]]) -> Iterator[R]:
        cores = self._workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        while window := [{"batch": pickle.dumps(batch)} for batch in islice(batches, _WINDOW * cores)]:
            blocks = max(min(len(window), cores), len(window) // _BATCHES_A_TASK)
            results = ray.data.from_items(window, override_num_blocks=blocks).map(
                partial(_apply, work), compute=ray.data.TaskPoolStrategy(size=self._workers)
            )
            try:
                for row in results.iter_rows():
                    result = pickle.loads(row["result"])
                    if isinstance(result, Exception):
                        raise result
                    yield result
            except ray.exceptions.RayError as error:
                raise ShokenError(f"The Ray cluster failed ({type(error).__name__}).") from None

    def close(self) -> None:
        if self._joined_here:
            ray.shutdown()


def _apply(work: Callable[[list[Any]], Any], row: dict[str, Any]) -> dict[str, Any]:
    """An error travels as a result, since Ray would log it together with the row."""
    try:
        return {"result": pickle.dumps(next(_child().map(work, iter([pickle.loads(row["batch"])]))))}
    except Exception as error:
        return {"result": pickle.dumps(error)}


@cache
def _child() -> Pool:
    """Ray retries a task for ever if its worker dies, so a report that kills processes is given another to kill."""
    return Pool(1)


def start(workers: int | None) -> Cluster:
    return Cluster(workers)
