"""An ordered map over all cores or a Ray cluster, in flat memory, that survives the death of a worker.

For one task an item, such as converting an image::

    for result in parallel_map(partial(convert, size=size), paths, crashed=describe_failure, execution=execution):
        ...

Functions, items and results must pickle. An exception that the function raises ends the map, so return failures as
results. An item may be worked on twice, when it shared a pool with one that killed its worker.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from shoken.batch.batching import batched
from shoken.errors import ShokenError

T = TypeVar("T")
R = TypeVar("R")

#: Each names a module of `shoken.batch.engines` that has a ``start(workers) -> Engine``.
ENGINES = ("local", "ray")


@dataclass(frozen=True)
class Execution:
    #: How many worker processes: None for one a core (and none for a small input), 0 to work in this process.
    workers: int | None = None
    engine: str = "local"

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise ShokenError(f"There is no engine {self.engine!r}; choose from {', '.join(ENGINES)}.")
        if self.workers is not None and self.workers < 0:
            raise ShokenError("The number of workers cannot be negative.")


class WorkerDiedError(Exception):
    """A worker process ended in the middle of a batch."""


class Engine(Protocol):
    def map(self, work: Callable[[list[T]], R], batches: Iterator[list[T]]) -> Iterator[R]:
        """Each batch's result in order, reading only so far ahead. After `WorkerDiedError` it can be called again."""

    def close(self) -> None: ...


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    crashed: Callable[[T], R],
    execution: Execution | None = None,
    small: int = 8,
    batch: int = 1,
) -> Generator[R, None, None]:
    """``function(item)`` for each item in order, or ``crashed(item)`` for one that kills its worker.

    Items that are too quick to send one by one go ``batch`` at a time. Up to ``small`` batches are not worth the half
    second that workers take to start, and are done in this process.
    """
    work, batches = partial(_each, function), batched(items, batch)
    results = map_batches(work, batches, crashed=lambda item: [crashed(item)], execution=execution, small=small)
    with closing(results):
        yield from chain.from_iterable(results)


def _each(function: Callable[[T], R], batch: list[T]) -> list[R]:
    return [function(item) for item in batch]


def map_batches(
    work: Callable[[list[T]], R],
    batches: Iterable[list[T]],
    *,
    crashed: Callable[[T], R],
    execution: Execution | None = None,
    small: int = 8,
) -> Generator[R, None, None]:
    """`parallel_map` for work that makes one result of a whole batch.

    A batch that kills its worker is split, and gives one result for each of its items.
    """
    execution = execution or Execution()
    failure: list[Exception] = []
    batches = _until_failure(batches, failure)
    here = execution.workers == 0
    if execution == Execution():
        head = list(islice(batches, small + 1))
        here, batches = len(head) <= small, chain(head, batches)
    if here:
        yield from map(work, batches)
    else:
        with closing(import_module(f"shoken.batch.engines.{execution.engine}").start(execution.workers)) as engine:
            yield from _surviving(engine, work, batches, crashed)
    if failure:
        raise failure[0]


def _until_failure(items: Iterable[T], failure: list[Exception]) -> Iterator[T]:
    """Hold back an error in the input until what was read before it has been worked on."""
    try:
        yield from items
    except Exception as error:
        failure.append(error)


def _surviving(
    engine: Engine, work: Callable[[list[T]], R], batches: Iterator[list[T]], crashed: Callable[[T], R]
) -> Iterator[R]:
    unanswered: deque[list[T]] = deque()

    def sent() -> Iterator[list[T]]:
        for batch in batches:
            unanswered.append(batch)
            yield batch

    while True:
        try:
            for result in engine.map(work, sent()):
                unanswered.popleft()
                yield result
            return
        except WorkerDiedError:
            suspects = list(unanswered)
            unanswered.clear()
        if len(suspects) > 1:
            for half in (suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]):
                yield from _surviving(engine, work, iter(half), crashed)
        elif suspects and len(suspects[0]) > 1:
            yield from _surviving(engine, work, ([item] for item in suspects[0]), crashed)
        elif suspects:
            yield _last_try(engine, work, suspects[0][0], crashed)


def _last_try(engine: Engine, work: Callable[[list[T]], R], item: T, crashed: Callable[[T], R]) -> R:
    """An item is to blame only if it kills a second worker, and a worker that is given nothing lives."""
    if results := _attempt(engine, work, [item]):
        return results[0]
    if not _attempt(engine, work, []):
        raise ShokenError("Worker processes die as soon as they start; memory may be short. Try fewer --workers.")
    return crashed(item)


def _attempt(engine: Engine, work: Callable[[list[Any]], R], batch: list[Any]) -> list[R]:
    try:
        return list(engine.map(work, iter([batch])))
    except WorkerDiedError:
        return []
