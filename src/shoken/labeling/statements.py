"""A record's lesions as flat statements, one for each thing that a label could rest on."""

from collections.abc import Iterator
from typing import NamedTuple

from shoken.schema.lesions import POSITIVE, Attribute, Lesion
from shoken.schema.records import Record


class Statement(NamedTuple):
    start: int
    end: int
    #: A lesion's certainties, and those that `shoken.schema.labelled.Evidence` adds.
    certainty: str
    concept: str | None = None
    site: str | None = None
    side: str | None = None
    #: The concepts of everything that is asserted of the lesion.
    context: frozenset[str] = frozenset()
    #: It is the impression's, and not the findings'.
    concluded: bool = False
    lesion: Lesion | None = None

    @property
    def asserted(self) -> bool:
        return self.certainty in POSITIVE


def statements_of(record: Record) -> list[Statement]:
    return [statement for lesion in record["lesions"] for statement in _statements(lesion)]


def _statements(lesion: Lesion) -> Iterator[Statement]:
    """The lesion itself at each of its sites, its components, its diagnoses and its restatements."""
    readings = [*lesion["diagnoses"], *lesion["restatements"]]
    parts: list[Lesion | Attribute] = [lesion, *lesion["components"], *readings]
    rivals, restated = {a["start"] for a in readings}, {a["start"] for a in lesion["restatements"]}
    held = [part for part in parts if part["certainty"] in POSITIVE or lesion["certainty"] not in POSITIVE]
    for part in parts:
        start = part["start"]
        # One reading of a finding says nothing about another.
        seen = (p for p in held if p["start"] == start or start not in rivals or p["start"] not in rivals)
        context = frozenset(c for p in seen for c in (p["concept"], *p.get("features", ())) if c)
        concluded = start in restated or not lesion["in_findings"]
        for at in (part, *(lesion["other_sites"] if part is lesion else ())):
            where = at.get("site"), at.get("side")
            yield Statement(start, part["end"], part["certainty"], part["concept"], *where, context, concluded, lesion)
