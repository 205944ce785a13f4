"""Whether two findings may be one lesion, by what they are and where they lie. data/likeness.toml has the facts."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

from shoken.languages.folding import fold, fold_pattern
from shoken.schema.records import Attribute
from shoken.vocabulary import Vocabulary

POSITIVE = ("present", "suspected")
#: The concept of "abnormality", which says nothing about what kind.
ANYTHING = "abnormality"

_DATA = tomllib.loads((Path(__file__).parent / "data" / "likeness.toml").read_text(encoding="utf-8"))
SPANNING = re.compile(fold_pattern(_DATA["patterns"]["spanning"]))
_NUMBERED = re.compile(fold_pattern(_DATA["patterns"]["numbered"]))
_POSITIONS = [
    (axis, answer, re.compile(fold_pattern(pattern)))
    for axis, answers in _DATA["positions"].items()
    for answer, pattern in answers.items()
]


@dataclass(slots=True, eq=False)
class Stated:
    """What one report says about one lesion: a finding graph, with those that say the same thing again."""

    #: The finding's index among the record's entities.
    entity: int
    text: str
    certainty: str
    concept: str | None
    site_text: str | None
    site: str | None
    side: str | None
    size_mm: float | None
    previous_size_mm: float | None
    solid_size_mm: float | None
    size_shared: bool
    count: int | None
    multiple: bool
    change: str | None
    diagnoses: list[Attribute]
    characteristics: list[Attribute]
    in_findings: bool
    in_impression: bool
    start: int
    end: int
    sentence: str
    #: The texts of all its entities.
    words: str
    #: Its place among the report's findings, from 1.
    number: int = 0
    restatements: list[Attribute] = field(default_factory=list)
    #: The further sites of a lesion that reaches over several.
    other_sites: list[Attribute] = field(default_factory=list)
    advice: str | None = None
    advice_examination: str | None = None
    advice_days: int | None = None

    @property
    def positive(self) -> bool:
        return self.certainty in POSITIVE

    @property
    def plural(self) -> bool:
        return self.multiple or self.side == "both"

    def concepts(self) -> tuple[str, ...]:
        """All that it is called: its own concept, and those of its diagnoses and restatements."""
        return (*filter(None, [self.concept]), *self._affirmed([*self.diagnoses, *self.restatements]))

    def features(self) -> tuple[str, ...]:
        return self._affirmed(self.characteristics)

    def sites(self) -> list[str | None]:
        return [self.site, *(other["concept"] for other in self.other_sites)]

    def _affirmed(self, attributes: Iterable[Attribute]) -> tuple[str, ...]:
        return tuple(c for a in attributes if (c := a["concept"]) and (a["certainty"] in POSITIVE or not self.positive))


class Kin(IntEnum):
    NONE = 0
    FAMILY = 1
    #: One concept is a kind of the other.
    RELATED = 2
    SAME = 3


class Near(IntEnum):
    APART = 0
    #: Two parts of one whole, such as two segments of a lobe.
    NEIGHBOURS = 1
    UNKNOWN = 2
    #: One site lies within the other, or they overlap.
    NESTED = 3
    SAME = 4


class Likeness:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._families = [self._members(names) for names in _DATA["families"].values()]
        self._kinds = {
            (axis, answer): self._members(names)
            for axis, answers in _DATA["natures"].items()
            for answer, names in answers.items()
        }
        self._kin = lru_cache(65536)(self._concept_kin)
        self._near = lru_cache(65536)(self._site_near)
        self._natures = lru_cache(16384)(self._natures_of)

    def kin(self, first: Stated, second: Stated) -> Kin:
        if first.concept == second.concept and (first.concept or fold(first.text) == fold(second.text)):
            return Kin.SAME
        best = max((self._kin(a, b) for a in first.concepts() for b in second.concepts()), default=Kin.NONE)
        return min(best, Kin.RELATED)

    def near(self, first: Stated, second: Stated) -> Near:
        if {first.side, second.side} == {"left", "right"}:
            return Near.APART
        if not first.other_sites and not second.other_sites:
            return self._near(first.site, second.site)
        return max(self._near(a, b) for a in first.sites() for b in second.sites())

    def nature(self, first: Stated, second: Stated) -> int:
        """-1 if they are of kinds that exclude each other, 1 if they are of one kind, and 0 if it is not said."""
        return _agreement(*(self._natures(f.concepts() + f.features()) for f in (first, second)))

    def position(self, first: Stated, second: Stated) -> int:
        """As `nature`, for where they lie within their site."""
        return _agreement(_positions(first.site_text or ""), _positions(second.site_text or ""))

    def within(self, site: str | None, whole: str) -> bool:
        return self._vocabulary.is_a(site, whole)

    def _concept_kin(self, first: str, second: str) -> Kin:
        if ANYTHING in (first, second):
            return Kin.NONE
        if self._vocabulary.is_a(first, second) or self._vocabulary.is_a(second, first):
            return Kin.RELATED
        return Kin.FAMILY if any(first in family and second in family for family in self._families) else Kin.NONE

    def _site_near(self, first: str | None, second: str | None) -> Near:
        vocabulary = self._vocabulary
        if first == second:
            return Near.SAME
        if not (first and second and first in vocabulary and second in vocabulary):
            return Near.UNKNOWN
        tree = vocabulary.reader(None).tree
        one, other = unsided(first, vocabulary), unsided(second, vocabulary)
        if other in _DATA["apart"].get(one, ()) or one in _DATA["apart"].get(other, ()):
            return Near.APART
        if self._ground(one) & self._inside(other) or self._ground(other) & self._inside(one):
            return Near.NESTED
        if vocabulary.descendants(first) or vocabulary.descendants(second):
            return Near.APART
        # Lung segments neighbour each other within a lobe; an organ with no sides is one whole.
        whole = tree.common(first, second)
        close = whole and (whole in vocabulary[first].parents or not tree.side_of(first)) and tree.region_of(whole)
        return Near.NEIGHBOURS if close and close != whole else Near.APART

    def _inside(self, site: str) -> set[str]:
        return {site, *self._vocabulary.descendants(site)}

    def _ground(self, site: str) -> set[str]:
        """All that lies in a site or overlaps it."""
        others: list[str] = next((others for own, others in _DATA["overlaps"].items() if self.within(site, own)), [])
        return self._inside(site).union(*map(self._inside, others))

    def _natures_of(self, concepts: tuple[str, ...]) -> frozenset[tuple[str, str]]:
        return frozenset(nature for nature, members in self._kinds.items() if not members.isdisjoint(concepts))

    def _members(self, names: list[str]) -> set[str]:
        return set().union(*({name[1:]} if name[0] == "=" else self._inside(name) for name in names))


@lru_cache(maxsize=4)
def likeness_of(vocabulary: Vocabulary) -> Likeness:
    return Likeness(vocabulary)


def unsided(site: str, vocabulary: Vocabulary) -> str:
    """The upper lobes for the right upper lobe; the site itself where it has no side, or no twin."""
    tree = vocabulary.reader(None).tree
    side = tree.side_of(site)
    return next((pair for pair in tree.lineage(site) if side and tree.compose(pair, side) == site), site)


@lru_cache(maxsize=16384)
def _positions(site_text: str) -> frozenset[tuple[str, str]]:
    text = fold(site_text)
    named = [(axis, answer) for axis, answer, pattern in _POSITIONS if pattern.search(text)]
    return frozenset(named + [("number", number) for number in _NUMBERED.findall(text)])


def _agreement(first: frozenset[tuple[str, str]], second: frozenset[tuple[str, str]]) -> int:
    if not first or not second:
        return 0
    answered = {axis for axis, _ in first} & {axis for axis, _ in second}
    return 0 if not answered else 1 if answered == {axis for axis, _ in first & second} else -1
