"""Precision, recall and F1 from counts."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self, TypeVar

T = TypeVar("T", bound=Hashable)


@dataclass
class Counts:
    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @classmethod
    def of(cls, gold: Counter[T], predicted: Counter[T]) -> Self:
        return cls((gold & predicted).total(), predicted.total(), gold.total())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0

    def to_json(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}
