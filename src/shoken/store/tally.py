"""How far a long piece of work has got, for whoever waits for it in another thread."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass
class Tally:
    """Of the step in hand. There is no total until a step can count."""

    done: int = 0
    total: int = 0


_CURRENT: ContextVar[Tally | None] = ContextVar("tally", default=None)


@contextmanager
def tallied() -> Iterator[Tally]:
    """What is `counted` within the block is counted into this."""
    token = _CURRENT.set(tally := Tally())
    try:
        yield tally
    finally:
        _CURRENT.reset(token)


def counted(items: Iterable[T], total: int, weight: Callable[[T], int] = lambda _: 1) -> Iterator[T]:
    """The items, whose weights add up to ``total``."""
    tally = _CURRENT.get() or Tally()
    tally.done, tally.total = 0, total
    for item in items:
        yield item
        tally.done += weight(item)
    tally.done = tally.total = 0
