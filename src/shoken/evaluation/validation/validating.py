"""Drawing a sample, taking verdicts, and the result."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shoken.errors import ShokenError
from shoken.evaluation.validation.stratified_intervals import Estimate, Stratum, accuracy, more_to_check
from shoken.evaluation.validation.validation_page import validation_page
from shoken.evaluation.validation.verdict_sheet import read_sheet, write_sheet
from shoken.formats.views.elements import Element, write_page
from shoken.formats.writers.localised import Wording
from shoken.store import validation_samples as samples
from shoken.store.connection import Database

SIZE, PRECISION = 100, 0.05


@dataclass(frozen=True)
class Validation:
    """A sample and what its verdicts show so far. A figure is None until every group that it needs has a verdict."""

    ppv: Estimate | None
    sensitivity: Estimate | None
    precision: float
    #: How many more of each group to check for that precision.
    more: dict[str, int] | None
    sample: dict[str, Any] = field(repr=False)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The drawn reports, each with its ``code``, ``stratum``, ``sentence``, ``text`` and verdict, ``correct``."""
        return list(self.sample["rows"])

    @property
    def errors(self) -> list[dict[str, Any]]:
        return sorted((row for row in self.rows if row["correct"] is False), key=lambda row: row["stratum"] != "hit")

    @property
    def unchecked(self) -> int:
        return sum(row["correct"] is None for row in self.rows)

    def to_json(self) -> dict[str, Any]:
        figures = {"ppv": self.ppv, "sensitivity": self.sensitivity}
        return {
            **{name: self.sample[name] for name in ("validation", "filters", "seed", "strata")},
            **{name: figure and figure._asdict() for name, figure in figures.items()},
            **{name: getattr(self, name) for name in ("unchecked", "precision", "more")},
            "errors": [{name: row[name] for name in ("report_id", "stratum", "sentence")} for row in self.errors],
        }

    def page(self, language: str) -> Element:
        return validation_page(self, Wording(language, self.sample["vocabulary"]))

    def write(self, path: str | Path, headings: str | None = None) -> None:
        """An ``.xlsx`` to fill in, or the result as a printable ``.html``; in ``ja``, ``zh`` or ``en``."""
        path, wording = Path(path), Wording(headings or "en")
        if path.suffix.lower() == ".xlsx":
            write_sheet(path, self.sample, wording)
        elif path.suffix.lower() == ".html":
            write_page(path, wording.page("validation")["title"], wording.language, self.page(wording.language))
        else:
            raise ShokenError(f"{path}: name an .xlsx for the sample, or an .html for the result.")


def validate(
    database: Database,
    finding: Any = None,
    *,
    verdicts: str | Path | Sequence[str | Path] | Mapping[str, bool | None] | None = None,
    size: int | None = None,
    seed: int = 0,
    precision: float = PRECISION,
    more: bool = False,
    **filters: Any,
) -> Validation:
    """How right a search is here: ``validate(db, "nodule", site="lung")``. With no search, the latest sample.

    The first call for a search and a seed draws its sample, which the database keeps.

    Args:
        verdicts: Filled-in sheets, or whether shoken was right by each row's ``code``.
        size: Enlarge the sample to this many reports.
        precision: The half-width wanted of both intervals.
        more: Draw the further reports that this precision needs.
        filters: Those of `search`.
    """
    _check(precision)
    filters = samples.given_filters({"finding": finding, **filters})
    paths = [verdicts] if isinstance(verdicts, str | Path) else () if isinstance(verdicts, Mapping) else verdicts
    sheets = [read_sheet(Path(path)) for path in paths or ()]
    known = {entry["validation"]: entry for entry in samples.list_validations(database)}
    if filters:
        number = samples.find_validation(database, filters, seed)
    elif (number := sheets[0][0] if sheets else max(known, default=None)) in known:
        filters, seed = known[number]["filters"], known[number]["seed"]
    elif not sheets:
        raise ShokenError("Name a search to validate, such as --finding nodule, or a --label.")
    if sheets and (number not in known or any(own != number for own, _ in sheets)):
        raise ShokenError("The sheet is of another search, seed or database. No verdict was kept.", "verdict_foreign")
    if number is None or size is not None:
        number = samples.draw(database, filters, seed, SIZE if size is None else size)
    given = dict(verdicts) if isinstance(verdicts, Mapping) else {}
    for code, verdict in (pair for _, sheet in sheets for pair in sheet.items()):
        if given.setdefault(code, verdict) != verdict:
            raise ShokenError(f"The sheets disagree on the row {code}. No verdict was kept.", "verdict_conflict", code)
    if any(verdict is not None and not isinstance(verdict, bool) for verdict in given.values()):
        raise ShokenError("A verdict is True, False or None.")
    if given and (lost := len(given) - samples.record_verdicts(database, number, given)):
        if lost == len(given):
            raise ShokenError(
                "None of these rows is in this database's sample. No verdict was kept.", "verdict_foreign"
            )
        logging.getLogger("shoken").warning("Left out, as since deleted, withdrawn or amended: %d of the rows.", lost)
    return result_of(database, number, precision, more=more)


def result_of(database: Database, number: int, precision: float = PRECISION, *, more: bool = False) -> Validation:
    _check(precision)
    sample = samples.read_validation(database, number)
    strata = {name: Stratum(s["reports"], s["checked"], s["wrong"]) for name, s in sample["strata"].items()}
    counts = more_to_check(list(strata.values()), precision)
    needed = None if counts is None else dict(zip(strata, counts, strict=True))
    if more:
        if needed is None:
            raise ShokenError(
                "Check some reports of every group first; how many more are needed depends on them.", "sample_early"
            )
        samples.enlarge(database, number, {name: strata[name].checked + count for name, count in needed.items()})
        sample = samples.read_validation(database, number)
    return Validation(*accuracy(list(strata.values())), precision, needed, sample)


def _check(precision: float) -> None:
    if not 0.005 <= precision <= 0.5:
        raise ShokenError("The precision is from 0.005 to 0.5: write 0.05 for 5 points either way.")
