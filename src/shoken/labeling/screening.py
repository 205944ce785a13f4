"""The first look at a report, for labelers that make no finding graphs."""

from typing import cast

from shoken.extraction.extractor import Extractor
from shoken.extraction.structurer import Structurer
from shoken.schema.marks import Mark
from shoken.schema.records import RESULTS, Report
from shoken.vocabulary import Vocabulary


class Screen(Extractor):
    """Gives a report its sections, language and status, as a `Structurer` does, and no graphs."""

    def __init__(self, model: str, vocabulary: Vocabulary, language: str | None) -> None:
        self.id, self.language = model, language
        self._structurer = Structurer(self, vocabulary, language)

    def extract(self, text: str, language: str) -> list[Mark]:
        return []

    def __call__(self, report: Report) -> Report:
        return cast(Report, {key: value for key, value in self._structurer(report).items() if key not in RESULTS})
