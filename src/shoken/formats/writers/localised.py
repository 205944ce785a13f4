"""Any table as clinicians read it: headings and names in their language, real dates, and the patient first."""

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
    "reason",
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
        plan: list[tuple[str, type, int, Callable[[Any], Any] | None]] = []
        for name in sorted(names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST)):
            at, kind, heading = names.index(name), columns[name], self.heading(name)
            if name in _CONCEPTS:
                plan += [(heading, str, at, self.concept), (f"{heading} ID", str, at, None)]
            elif name == "label":
                plan += [(heading, str, at, self.label), (f"{heading} ID", str, at, None)]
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
