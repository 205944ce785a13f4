"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5


def shown(
    items: Iterable[T],
    noun: str,
    total: int | Callable[[], float],
    wanted: bool = True,
    state: Callable[[], tuple[float, int]] | None = None,
) -> Generator[T, None, None]:
    """The items, counted by a bar: only in a terminal, and only once they have taken a moment.

    ``total`` is not called until then. It counts items, unless ``state`` gives a position in it and a count.
    """
    wanted, started, bar = wanted and sys.stderr.isatty(), time.monotonic(), None
    with ExitStack() as stack:
        for count, item in enumerate(items, 1):
            yield item
            if wanted and not bar and time.monotonic() - started > _PATIENCE_SECONDS:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(
                    console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
                )
                task = stack.enter_context(bar).add_task("", total=(total() if callable(total) else total) or None)
            if bar:
                position, done = state() if state else (count, count)
                bar.update(task, completed=position, description=f"{done:,} {noun}")
