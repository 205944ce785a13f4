"""Cutting a stream into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int, weight: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
    """Lists that close once their items weigh ``size``. What was read before a fault in the input still comes out."""
    batch: list[T] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            if (total := total + weight(item)) >= size:
                yield batch
                batch, total = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
