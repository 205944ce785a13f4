"""Worker processes on this machine.

They are started afresh on every platform, never forked. Loky does that without importing the caller's main
module, so a script needs no ``if __name__ == "__main__"``, and it counts the cores that a container may really use.
"""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import Pipe
from threading import Thread
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from shoken.batch.collecting import collect_less_often
from shoken.batch.parallel import WorkerDiedError

T = TypeVar("T")
R = TypeVar("R")

#: Batches in flight for each worker: enough that one slow batch does not leave the others idle.
_AHEAD = 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor: Any = None
        self._lifeline, self._held = Pipe(duplex=False)

    def map(self, work: Callable[[list[T]], R], batches: Iterator[list[T]]) -> Iterator[R]:
        self._executor = self._executor or ProcessPoolExecutor(
            self._workers, initializer=_follow_parent, initargs=(self._lifeline,), env=_ONE_THREAD
        )
        running: deque[Future[R]] = deque()
        try:
            for batch in batches:
                running.append(self._executor.submit(work, batch))
                if len(running) >= _AHEAD * self._workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenProcessPool as error:
            self.close()
            raise WorkerDiedError from error

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None


def _follow_parent(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    collect_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()


def start(workers: int | None) -> Pool:
    return Pool(workers or cpu_count())
