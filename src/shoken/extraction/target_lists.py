"""The lines of a target list that give a site and its sizes, and no word for what is there."""

import re
from collections.abc import Sequence

from shoken.languages import cue
from shoken.languages.folding import fold, fold_in_place
from shoken.languages.lengths import read_length
from shoken.schema.marks import Mark
from shoken.schema.records import CHANGE, FINDING, RESULT, SEGMENT

_LINE = re.compile(r"[^\r\n]+")
_LONGEST = 80


def with_listed_lesions(text: str, marks: list[Mark]) -> list[Mark]:
    """The schema has no place for such a line, so its marks stray to other lines. Its site becomes its finding."""
    if "\n" not in text:
        return marks
    lengths = {i: read_length(fold(text[m.start : m.end])) for i, m in enumerate(marks) if m.label == RESULT}
    listing = lengths and cue("target").search(fold_in_place(text))
    courses = {i for i, length in lengths.items() if length.previous or (listing and length.current)}
    if not courses:
        return marks
    marks, headings, at = marks.copy(), set[int](), 0
    for line in _LINE.finditer(text):
        first = at
        while at < len(marks) and marks[at].start < line.end():
            at += 1
        own = range(first, at)
        if findings := [i for i in own if marks[i].label == FINDING]:
            headings = set() if any(marks[i].label == RESULT for i in own) else set(findings)
        elif len(line[0]) <= _LONGEST and (size := next((i for i in own if i in courses), None)) is not None:
            sites = [i for i in own if i < size and marks[i].label == SEGMENT]
            if sites and headings.isdisjoint(marks[size].targets):  # or else the list is under its finding's name
                _relink(marks, own, sites[-1])
    return marks


def _relink(marks: list[Mark], line: Sequence[int], site: int) -> None:
    for i in line:
        if marks[i].label in (SEGMENT, RESULT, CHANGE):
            marks[i] = marks[i]._replace(targets=[site])
    marks[site] = marks[site]._replace(label=FINDING, sign="+", targets=[])
