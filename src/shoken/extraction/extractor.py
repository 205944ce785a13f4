"""Whatever finds the marks in one section of a report."""

from abc import ABC, abstractmethod

from shoken.extraction.lockstep import Steps
from shoken.schema.marks import Mark


class Extractor(ABC):
    id: str

    @abstractmethod
    def extract(self, text: str, language: str) -> list[Mark]:
        """The marks in text order. Raise `ShokenError` to fail the report with that reason."""

    def steps(self, text: str, language: str) -> Steps[list[Mark]]:
        """The same, in phases if it has any."""
        yield from ()
        return self.extract(text, language)
