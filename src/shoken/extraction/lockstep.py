"""Several reports through each phase together.

A phase's code and tables fill a processor's cache, so a report that goes through all phases alone finds each one cold.
The work on one report is a generator that names each phase before it, and shares nothing with the others.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from enum import IntEnum, auto
from typing import Any, Generic, TypeVar

from shoken.schema.records import Report

T = TypeVar("T")


class Phase(IntEnum):
    SECTIONS = auto()
    FOLD = auto()
    FEATURES = auto()
    TAG = auto()
    DECODE = auto()
    SCORE = auto()
    LINK = auto()
    MARKS = auto()
    INTERPRET = auto()
    DERIVE = auto()


Steps = Generator[Phase, None, T]


class Stepwise(ABC, Generic[T]):
    """A function of a report that `map_together` can run phase by phase."""

    @abstractmethod
    def steps(self, report: Report) -> Steps[T]: ...

    def __call__(self, report: Report) -> T:
        return finish(self.steps(report))


def finish(steps: Steps[T]) -> T:
    return in_lockstep([steps])[0]


def in_lockstep(tasks: Iterable[Steps[T]]) -> list[T]:
    """Each task's result. The earliest phase that any task waits for always runs next."""
    waiting = defaultdict(list, {Phase.SECTIONS: list(enumerate(tasks))})
    results: list[Any] = [None] * len(waiting[Phase.SECTIONS])
    while waiting:
        for number, task in waiting.pop(min(waiting)):
            try:
                waiting[next(task)].append((number, task))
            except StopIteration as end:
                results[number] = end.value
    return results


def map_together(function: Callable[[Report], T], reports: Iterable[Report]) -> list[T]:
    if isinstance(function, Stepwise):
        return in_lockstep(map(function.steps, reports))
    return list(map(function, reports))
