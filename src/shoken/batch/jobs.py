"""What to do to each report, in a form that can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from shoken.formats.label_layout import LabelsLayout
from shoken.formats.lesion_layout import LesionLayout
from shoken.formats.record_layout import Layout
from shoken.schema.records import Report

if TYPE_CHECKING:
    from shoken.extraction.structurer import Structurer
    from shoken.labeling import Labeler


class Job(Protocol):
    """All that `shoken.batch.runner.run`, `shoken.api.apply` and the commands need. It pickles."""

    def load(self) -> Callable[[Report], Report]:
        """The function from a report to its record, which never raises. Loading again is cheap.

        A report that comes with a status other than ``ok`` keeps it, and is not worked on.
        """

    def layout(self) -> Layout:
        """How the records are laid out in tables and views."""

    def fingerprint(self) -> str:
        """Text that changes whenever the same report might get another record."""


@dataclass(frozen=True)
class StructureJob:
    model: str | Path | None = None
    vocabulary: tuple[Path, ...] = ()
    language: str | None = None

    def load(self) -> "Structurer":
        from shoken.extraction.structurer import load_structurer

        return load_structurer(self.model, vocabulary=self.vocabulary, language=self.language)

    def layout(self) -> Layout:
        return LesionLayout()

    def fingerprint(self) -> str:
        structurer = self.load()
        return f"structure {structurer.extractor.id} {structurer.vocabulary.fingerprint} {self.language}"


@dataclass(frozen=True)
class LabelJob:
    model: str | Path | None = None
    vocabulary: tuple[Path, ...] = ()
    language: str | None = None
    #: A shipped scheme's name or a scheme file.
    scheme: str | Path | None = None

    def load(self) -> "Labeler":
        from shoken.labeling import load_labeler

        return load_labeler(self.model, vocabulary=self.vocabulary, language=self.language, scheme=self.scheme)

    def layout(self) -> Layout:
        return LabelsLayout(tuple((label.name, label.english) for label in self.load().scheme.labels.values()))

    def fingerprint(self) -> str:
        return f"label {self.load().fingerprint}"
