"""What every step of interpreting needs to know about one report."""

import re
import tomllib
from bisect import bisect_right
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from shoken.interpreting.columns import Columns
from shoken.interpreting.legends import legends_of
from shoken.languages import cue
from shoken.languages.detection import detect_language
from shoken.languages.folding import fold
from shoken.languages.lengths import Length, read_length
from shoken.languages.sections import has_header
from shoken.languages.sentences import Sentences, Stretch
from shoken.schema.records import SEGMENT, Entity, Marked, Remark, Span
from shoken.vocabulary import Vocabulary

#: How many characters before a remark its subject may start.
_SUBJECT_REACH = 24
_CELL_GAP = re.compile(r"(?<=\d)\s+(?=\d)")
_BARE = re.compile(r"[\d.]+(?:[×x*→⇒~-][\d.]+)*")


@cache
def facts(name: str) -> dict[str, Any]:
    """One of this folder's data files, which name concepts and never words."""
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def kinds(name: str, vocabulary: Vocabulary) -> frozenset[str]:
    """The concepts of one list of ``kinds.toml``."""
    return vocabulary.members(facts("kinds")[name])


@lru_cache(4096)
def _reads_as_time(item: str) -> bool:
    return bool(cue("earlier_item").search(item)) and not (cue("now").search(item) or cue("posture").search(item))


class Context:
    def __init__(self, record: Marked, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.tree = vocabulary, vocabulary.tree
        self.text = text = record["text"]
        self.entities, self.remarks = record.get("entities", []), record.get("remarks", [])
        self.relations = record.get("relations", [])
        self.language = record.get("language") or detect_language(text)
        self.reader = vocabulary.reader(self.language)
        self.sections = record.get("sections") or [Span(label="findings", start=0, end=len(text))]
        self._section_starts = [section["start"] for section in self.sections]
        self.sentences = Sentences(text, self._section_starts)
        #: The text, folded with its offsets kept.
        self.plain = self.sentences.plain
        self._own_terms = vocabulary.own_terms(self.plain)
        #: For each entity, those that point at it and those that it points at.
        self.sources: list[list[int]] = [[] for _ in self.entities]
        self.targets: list[list[int]] = [[] for _ in self.entities]
        for subject, target in self.relations:
            self.sources[target].append(subject)
            self.targets[subject].append(target)

    def section(self, offset: int) -> Span:
        return self.sections[max(bisect_right(self._section_starts, offset) - 1, 0)]

    def organ(self, site: str) -> str:
        """The whole organ that a site is part of."""
        organs = kinds("organs", self.vocabulary)
        return next((wider for wider in self.tree.lineage(site) if wider in organs), site)

    def wording(self, entity: Entity, group: str = "condition") -> str:
        """An entity's text, widened to a listed term that the model cut apart."""
        if not self._own_terms:
            return entity["text"]
        start, end = entity["start"], entity["end"]
        at = bisect_right(self._own_terms, (end,))
        for first, last, own in self._own_terms[max(at - 2, 0) : at]:
            if own == group and first < end and start < last:
                start, end = min(start, first), max(end, last)
        return self.text[start:end]

    def with_subject(self, remark: Remark) -> str:
        """A remark's text. One that names no anatomy has the unmarked words before it in its sentence."""
        start = remark["start"]
        if not self.reader.mentions(remark["text"]).sites:
            before = self._mark_ends[bisect_right(self._mark_ends, start) - 1]
            start = max(before, self.sentences.around(start)[0], start - _SUBJECT_REACH)
        return self.text[start : remark["end"]]

    @cached_property
    def _mark_ends(self) -> list[int]:
        marks = (*self.remarks, *(entity for entity in self.entities if entity["label"] != SEGMENT))
        return sorted([0, *(mark["end"] for mark in marks)])

    def says(self, name: str, start: int, end: int) -> bool:
        """Whether a cue is in a stretch of the text."""
        return cue(name).search(self.plain, max(start, 0), end) is not None

    @cached_property
    def body(self) -> list[tuple[int, int]]:
        """The stretches that speak of this study."""
        return [(section["start"], section["end"]) for section in self.sections if section["label"] != "history"]

    @cached_property
    def statement(self) -> list[tuple[int, int]]:
        """The same without a form's header."""
        return self.body[has_header(self.text, self.sections) :]

    def is_time(self, item: str) -> bool:
        """Whether an item's folded words name an earlier study."""
        return "earlier" in self.reader.items(item) or _reads_as_time(item)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.text, self.plain, self.is_time)

    def length(self, result: int) -> Length:
        """A measurement's length. A bare number has the unit that the report gives elsewhere, unless it is no size."""
        entity = self.entities[result]
        key = fold(entity["text"])
        if _BARE.fullmatch(key) and (cells := _CELL_GAP.split(entity["text"]))[1:]:
            # A mark that runs on into the next row holds its number. One over two cells may hold anything.
            key = fold(cells[0]) if "\n" in entity["text"] else ""
        if _BARE.fullmatch(key) and (unit := self.columns.unit(entity["start"])):
            names = [fold(self.entities[i]["text"]) for i in self.sources[result]]
            other = any(
                "other_measure" in self.reader.items(name) for name in (*names, self.columns.title(entity["start"]))
            )
            known = any(self.reader.items(name) or self.is_time(name) or cue("now").search(name) for name in names)
            if not other and (
                known or not names or unit in self.plain[max(entity["start"] - _SUBJECT_REACH, 0) : entity["start"]]
            ):
                key += unit
        return read_length(key)

    def in_legend(self, offset: int) -> bool:
        """Whether an offset is where the report explains a scale's categories."""
        return bool(self._legends) and any(start <= offset < end for start, end in self._legends)

    @cached_property
    def _legends(self) -> list[Stretch]:
        return legends_of(self.sentences, self.entities)

    @cached_property
    def is_sectional(self) -> bool:
        """Whether it has words that no report of a radiograph has."""
        return any(self.says("sectional", *stretch) for stretch in self.body)
