"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5


class ProgressBar:
    """Shown only in a terminal, and only once a run has lasted a moment. ``total`` is not called until then."""

    def __init__(self, total: Callable[[], float], *, noun: str = "reports", wanted: bool = True) -> None:
        self._total, self._noun = total, noun
        self._wanted = wanted and sys.stderr.isatty()
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def update(self, position: float, count: int) -> None:
        """``position`` is out of the total, and ``count`` is how many things are done."""
        if self._wanted and time.monotonic() - self._started > _PATIENCE_SECONDS:
            self._bar = self._bar or self._start()
            self._bar.update(self._bar.task_ids[0], completed=position, description=f"{count:,} {self._noun}")

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False)
        bar.add_task("", total=self._total() or None)
        bar.start()
        return bar


def shown(items: Iterable[T], noun: str, total: int, wanted: bool = True) -> Iterator[T]:
    """The items, with a bar that counts them."""
    with closing(ProgressBar(lambda: total, noun=noun, wanted=wanted)) as bar:
        for count, item in enumerate(items, 1):
            bar.update(count, count)
            yield item
