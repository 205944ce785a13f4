"""The layout of staged reports: one row for each report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, cast

from shoken.formats.record_layout import Columns, Highlight, Line, Row, View
from shoken.schema.records import FINDING, Record
from shoken.schema.staged import Criterion, Staged, Stated

_PARTS: Final = ("t", "n", "m", "stage")


@dataclass(frozen=True)
class StageLayout:
    name = "stages"

    @property
    def columns(self) -> Columns:
        texts = (*_PARTS, *(f"stated_{part}" for part in _PARTS), "cancer", "evidence", "doubts", "text")
        return dict.fromkeys(texts, str) | {"edition": int}

    def rows(self, record: Record) -> Iterator[Row]:
        own = cast(Staged, record)
        quoted = (
            "; ".join(f"{c['category']}: {_words(c)}" for c in x) or None for x in (own["evidence"], own["doubts"])
        )
        yield (
            *map(own.get, _PARTS),
            *map(own["stated"].get, _PARTS),
            own["cancer"],
            *quoted,
            own["text"],
            own["edition"],
        )

    def view(self, record: Record) -> View:
        own, highlights, lines = cast(Staged, record), dict[Highlight, int](), []
        for style, criteria, heading in (("present", own["evidence"], ""), ("suspected", own["doubts"], "Not counted")):
            for c in criteria:
                at = highlights.setdefault(Highlight(c["start"], c["end"], FINDING), len(highlights))
                cells = c["category"], c["rule"].replace("_", " "), _words(c)
                lines.append(Line(cells, style, [at], heading if c is criteria[0] else ""))
        notes = [
            (f"Candidate stage, to be checked (TNM {own['edition']})", _code(own)),
            ("Stated", _code(own["stated"])),
        ]
        return View(list(highlights), ("Category", "Rule", "Evidence"), lines, [note for note in notes if note[1]])


def _words(criterion: Criterion) -> str:
    return criterion["text"] + (f" {criterion['size_mm']:g} mm" if criterion["size_mm"] else "")


def _code(of: Stated) -> str:
    return " ".join(filter(None, (of["t"], of["n"], of["m"], of["stage"] and f"stage {of['stage']}")))
