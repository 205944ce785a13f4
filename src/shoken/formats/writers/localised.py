"""Any table as clinicians read it: headings and names in their language, real dates, and the patient first."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from shoken.errors import ShokenError
from shoken.formats.record_layout import Columns, Row, free_names
from shoken.languages import language_data
from shoken.vocabulary import Vocabulary, load_vocabulary

_FIRST = ("patient_id", "date", "sentence", "evidence")
#: The id of a concept stays, in a column beside its name.
_CONCEPTS = ("concept", "site", "examination", "advice_examination")
_CHOICES = (
    "state",
    "model",
    "closed_reason",
    "certainty",
    "side",
    "change",
    "section",
    "severity",
    "placement",
    "status",
    "report_status",
    "trend",
)
_CERTAINTY = re.compile(r"(?<= \()(?:suspected|absent|no_other)(?=\)(?:; |$))")
_SCORE = re.compile(r"([^:; ][^:;]*):([^;]*)")
#: The letters of a score that are capitals: a whole word such as PD, and the T, N and M of a stage.
_CAPITALS = re.compile(r"^[a-z]{1,3}$|[tnm](?=[\dx]|is)")
_LINE = re.compile(r"\b(?:line|row) (\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Wording:
    """One language's words for tables and pages. What it has no word for stays as it is."""

    language: str
    vocabulary: Vocabulary | None = None

    def __post_init__(self) -> None:
        if self.language not in (known := language_data("tables")):
            raise ShokenError(f"Headings cannot be in {self.language!r}; choose from {', '.join(known)}.")

    def _word(self, table: str, name: str) -> str:
        return str(language_data("tables")[self.language][table].get(name, name))

    def heading(self, column: str) -> str:
        label = self.label(column)
        return self._word("columns", column) if label == column else f"{label} ({column})"

    def label(self, name: str) -> str:
        return self._word("labels", name)

    def value(self, value: str | bool) -> str:
        return self._word("values", str(value).lower() if isinstance(value, bool) else value)

    def concept(self, concept: str) -> str:
        vocabulary = self.vocabulary or load_vocabulary()
        return vocabulary.name(concept, self.language) if concept in vocabulary.concepts else concept

    def sheet(self, name: str) -> str:
        return self._word("sheets", name)

    def reason(self, reason: str) -> str:
        """Why a report has no result, with its line in the file, or why an item is on the worklist."""
        for part, sentence in language_data("tables")[self.language]["reasons"].items():
            if part in reason:
                line = _LINE.search(reason)
                return f"{self.value('at_line').format(line[1]) if line else ''}{sentence}"
        return self.value(reason)

    def _attributes(self, cell: str) -> str:
        return _CERTAINTY.sub(lambda match: self.value(match[0]), cell)

    def _scores(self, cell: str) -> str:
        return _SCORE.sub(lambda m: f"{self._word('scores', m[1])} {_CAPITALS.sub(lambda c: c[0].upper(), m[2])}", cell)

    def _labels(self, cell: str) -> str:
        """Labels' names, each alone or before its evidence."""
        items = (item.partition(": ") for item in cell.split("; "))
        return "; ".join(self.label(name) + colon + rest for name, colon, rest in items)

    def page(self, name: str) -> dict[str, Any]:
        return dict(language_data("pages")[self.language][name])

    def search(self, filters: Mapping[str, Any]) -> str:
        """The conditions of a search, in a line."""

        def shown(value: Any) -> str:
            if isinstance(value, list | tuple):
                return " / ".join(map(shown, value))
            return f"{value:g}" if isinstance(value, float) else self.label(self.value(str(value)))

        named = ((self.heading(self._word("conditions", name)), value) for name, value in filters.items())
        return "; ".join(f"{name}: {shown(value)}" for name, value in named)

    def table(self, columns: Columns, rows: Iterable[Row]) -> tuple[Columns, Iterator[Row]]:
        names = list(columns)
        worded = {
            "reason": self.reason,
            **dict.fromkeys(("diagnoses", "characteristics"), self._attributes),
            **dict.fromkeys(("scores", "report_scores"), self._scores),
            **dict.fromkeys(("parents", "suspected", "evidence"), self._labels),
        }
        plan: list[tuple[str, type, int, Callable[[Any], Any] | None]] = []
        for name in sorted(names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST)):
            at, kind, heading = names.index(name), columns[name], self.heading(name)
            if name in (*_CONCEPTS, "label"):
                named = self.label if name == "label" else self.concept
                plan += [(heading, str, at, named), (self.value("term_id").format(heading), str, at, None)]
            elif name in worded and kind is str:
                plan.append((heading, str, at, worded[name]))
            elif name in _CHOICES or kind is bool:
                plan.append((heading, str, at, self.value))
            elif name == "date" and kind is str:
                plan.append((heading, date, at, _day))
            else:
                plan.append((heading, kind, at, None))
        headings = free_names((heading for heading, *_ in plan), ())
        cells = ([show(r[at]) if show and r[at] is not None else r[at] for _, _, at, show in plan] for r in rows)
        return dict(zip(headings, (kind for _, kind, *_ in plan), strict=True)), cells


def _day(written: str) -> date | str:
    with suppress(ValueError):
        return date.fromisoformat(written[:10])
    return written
