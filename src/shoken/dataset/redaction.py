"""Identifiers out of report text: those that the export itself gives, and those that are known by their shape."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from shoken.languages.folding import fold, fold_with_offsets
from shoken.languages.patterns import compile_pattern, merged_data, substitute

#: A kind (``name``, ``place`` or ``number``) and a value.
Identifier = tuple[str, str]

_WORDS = merged_data("identifiers")
#: A shorter number could as well be a size or a rib.
_SHORTEST_NUMBER = 4
#: Some two-character names are also words, so only longer ones are looked for in other patients' reports.
_SHARED_LENGTHS = (4, 3)
#: Too long, or too much of a code, to be part of something else by chance.
_UNMISTAKABLE = re.compile(r".{9}|[a-z]-?\d{3}")
_WORD_GOES_ON = re.compile(rf"[A-Za-z]{{2}}|\d[-/.]?\d|\d(?:[cm]|{merged_data('dates')['year']})")
_HALF_WIDTH = {point: point - 0xFEE0 for point in range(0xFF10, 0xFF5B) if chr(point).isalnum()}


@cache
def _shapes() -> list[tuple[re.Pattern[str], str]]:
    own = tomllib.loads((Path(__file__).parent / "data" / "identifiers.toml").read_text(encoding="utf-8"))
    words, rules = own["words"] | _WORDS["words"], own["replace"] + _WORDS["replace"]
    return [(compile_pattern(rule["pattern"], words), _WORDS["placeholders"][rule["kind"]]) for rule in rules]


@cache
def _column_kind(heading: str) -> str | None:
    if re.search(_WORDS["ordinary_columns"], heading, re.IGNORECASE):
        return None
    columns = _WORDS["columns"]
    return next((kind for kind in columns if re.search(columns[kind], heading.strip(), re.IGNORECASE)), None)


def identifiers_in_columns(cells: Mapping[str, Any]) -> Iterator[Identifier]:
    for heading, value in cells.items():
        if value and (kind := _column_kind(str(heading))):
            yield kind, str(value)


def shared_names(identifiers: Iterable[Identifier]) -> frozenset[str]:
    """The names that are safe to remove from anybody's report."""
    spellings = (spelling for kind, value in identifiers if kind == "name" for spelling in _spellings(kind, value))
    return frozenset(name for name in spellings if len(name) in _SHARED_LENGTHS and not name.isascii())


def names_in(text: str, names: frozenset[str]) -> set[Identifier]:
    """Those of the `shared_names` that a text holds."""
    folded = fold(text)
    return {("name", name) for n in _SHARED_LENGTHS for i in range(len(folded)) if (name := folded[i : i + n]) in names}


def redact(text: str, known: Iterable[Identifier] = ()) -> str:
    """The text with a placeholder for each identifier, and ages above 89 as 90+."""
    text = text.translate(_HALF_WIDTH)
    parts, done = [], 0
    for start, end, kind in sorted(_known_spans(text, known), key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], _WORDS["placeholders"][kind]]
        done = max(done, end)
    text = "".join([*parts, text[done:]])
    for pattern, placeholder in _shapes():
        text = substitute(pattern, placeholder, text)
    return text


def _spellings(kind: str, value: str) -> set[str]:
    if kind == "number":
        return {s for s in (fold(value), fold(value).lstrip("0")) if len(s) >= _SHORTEST_NUMBER and not s.isalpha()}
    if kind == "place":
        return {fold(value)} if len(fold(value)) > 2 else set()
    found = set()
    for name in re.split(r"[=/、;；]", value):
        parts = [fold(part) for part in re.split(r"[\s^,，·・]+", name) if part]
        found |= {"".join(parts), "".join(parts[1:] + parts[:1]), *parts}
    return {name for name in found if len(name) > 1 and not name.isdigit()}


def _known_spans(text: str, known: Iterable[Identifier]) -> Iterator[tuple[int, int, str]]:
    """Matching is on folded text, so that width, case, spacing, wraps and traditional forms do not hide a value."""
    folded = fold_with_offsets(text)
    wanted = {spelling: kind for kind, value in sorted(known) for spelling in _spellings(kind, value)}
    for spelling, kind in wanted.items():
        at = -1
        while (at := folded.text.find(spelling, at + 1)) >= 0:
            start, end = int(folded.starts[at]), int(folded.ends[at + len(spelling) - 1])
            if _UNMISTAKABLE.search(spelling) or not _inside_word(text, start, end):
                yield start, end, kind


def _inside_word(text: str, start: int, end: int) -> bool:
    """LI in "line" or 2021 in 2021-03-23 is part of something else, which is left whole for the patterns."""
    edges = (text[start] + text[max(start - 2, 0) : start][::-1], text[end - 1 : end + 2])
    return any(map(_WORD_GOES_ON.match, edges))
