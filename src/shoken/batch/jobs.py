"""What to do to each report, in a form that can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from shoken.schema.records import Record


class Job(Protocol):
    def load(self) -> Callable[[Record], Record]:
        """The function from a report to its record, which never raises. Loading again is cheap."""


@dataclass(frozen=True)
class StructureJob:
    model: str | Path | None = None
    vocabulary: tuple[Path, ...] = ()
    language: str | None = None

    def load(self) -> Callable[[Record], Record]:
        from shoken.extraction.structurer import load_structurer

        return load_structurer(self.model, vocabulary=self.vocabulary, language=self.language)
