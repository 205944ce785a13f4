"""A progress bar for each pass over an export."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from shoken.batch.progress import ProgressBar

T = TypeVar("T")


def shown(items: Iterable[T], noun: str, total: int, wanted: bool) -> Iterator[T]:
    with closing(ProgressBar(lambda: total, noun=noun, wanted=wanted)) as bar:
        for count, item in enumerate(items, 1):
            bar.update(count, count)
            yield item
