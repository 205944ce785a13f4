"""An overview's figures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shoken.errors import ShokenError
from shoken.evaluation.overview.overview_page import DOUBTS, overview_page
from shoken.formats.views.elements import Element, write_page
from shoken.formats.writers.localised import Wording
from shoken.store.archive_counts import count_archive
from shoken.store.connection import Database
from shoken.store.validation_samples import given_filters
from shoken.vocabulary import Vocabulary


@dataclass(frozen=True)
class Overview:
    #: What ``shoken overview --json`` prints.
    counts: dict[str, Any]
    vocabulary: Vocabulary = field(repr=False)

    def page(self, language: str) -> Element:
        return overview_page(self.counts, Wording(language, self.vocabulary))

    def write(self, path: str | Path, headings: str | None = None) -> None:
        """Save the charts as one ``.html`` file, in ``ja``, ``zh`` or ``en``."""
        if Path(path).suffix.lower() != ".html":
            raise ShokenError(f"{path}: an overview's name must end in .html.")
        language = headings or "en"
        write_page(Path(path), Wording(language).page("overview")["title"], language, self.page(language))


def overview(database: Database, finding: Any = None, **filters: Any) -> Overview:
    """Reports, findings, doubts and the hits of any `search`, by month, facility and modality."""
    filters = given_filters({"finding": finding, **filters})
    counts = count_archive(database, filters)
    vocabulary = counts.pop("vocabulary")
    for row in counts["unknown"]:
        row["suggestions"] = vocabulary.suggest(row["term"], "finding", 3)
    shifts = _shifts(counts.pop("facility_months"), counts["total"])
    return Overview(counts | {"filters": filters, "shifts": shifts}, vocabulary)


def _shifts(cells: list[dict[str, Any]], total: dict[str, int]) -> list[dict[str, Any]]:
    """A facility's months in which a doubt is at least twice as common as in the rest, and hardly by chance."""
    shifts = []
    for cell in cells:
        for doubt, among in DOUBTS.items():
            count, rest = cell[doubt], total[among] - cell[among]
            if count >= 5 and rest:
                share, usual = count / cell[among], (total[doubt] - count) / rest
                if share >= 2 * usual and _chance_of(count, cell[among], usual + 1 / rest) < 0.01 / len(cells):
                    place = {"facility": cell["facility"], "month": cell["month"]}
                    shifts.append(place | {"doubt": doubt, "share": share, "elsewhere": usual})
    return shifts


def _chance_of(least: int, trials: int, rate: float) -> float:
    from scipy.special import bdtrc  # slow to import, and seldom needed

    return float(bdtrc(least - 1, trials, rate))
