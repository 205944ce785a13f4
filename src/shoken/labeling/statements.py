"""A record's lesions as flat statements, one for each thing that a label could rest on."""

from bisect import bisect_right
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
    text: str = ""

    @property
    def asserted(self) -> bool:
        return self.certainty in POSITIVE


def statements_of(record: Record) -> list[Statement]:
    return [statement for lesion in record["lesions"] for statement in _statements(lesion)]


def _statements(lesion: Lesion) -> Iterator[Statement]:
    """The lesion itself at each of its sites, its components, its diagnoses and its restatements."""
    parts: list[Lesion | Attribute] = [lesion, *lesion["components"], *lesion["diagnoses"], *lesion["restatements"]]
    rivals = {diagnosis["start"] for diagnosis in lesion["diagnoses"]}
    # The impression, which may come first, is read apart from the findings so that it can overrule them.
    mentions = sorted({lesion["start"], *(restatement["start"] for restatement in lesion["restatements"])})

    def mention(part: Lesion | Attribute) -> int:
        return mentions[max(bisect_right(mentions, part["start"]) - 1, 0)]

    held = [part for part in parts if part["certainty"] in POSITIVE or lesion["certainty"] not in POSITIVE]
    for part in parts:
        start = part["start"]
        # One diagnosis says nothing about another.
        seen = (p for p in held if p["start"] == start or start not in rivals or p["start"] not in rivals)
        seen = (p for p in seen if mention(p) == mention(part))
        context = frozenset(c for p in seen for c in (p["concept"], *p.get("features", ())) if c)
        concluded = mention(part) != lesion["start"] or not lesion["in_findings"]
        for at in (part, *(lesion["other_sites"] if part is lesion else ())):
            where = at.get("site"), at.get("side")
            said = start, part["end"], part["certainty"], part["concept"]
            yield Statement(*said, *where, context, concluded, lesion, part["text"])
