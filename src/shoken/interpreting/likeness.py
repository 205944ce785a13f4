"""Whether two findings may be one lesion, by what they are and where they lie. data/likeness.toml has the facts."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise

from shoken.interpreting.context import facts
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.lesions import POSITIVE, Attribute, Lesion
from shoken.vocabulary import Vocabulary

#: The concept of "abnormality", which says nothing about what kind.
ANYTHING = "abnormality"

_DATA = facts("likeness")
#: No part of the spine has more.
_MOST_VERTEBRAE = 12


def is_positive(lesion: Lesion) -> bool:
    return lesion["certainty"] in POSITIVE


def is_plural(lesion: Lesion) -> bool:
    return lesion["multiple"] or lesion["side"] == "both"


def names_of(lesion: Lesion) -> tuple[str, ...]:
    """All that it is called: its own concept, and those of its diagnoses and restatements."""
    return (*filter(None, [lesion["concept"]]), *_affirmed(lesion, [*lesion["diagnoses"], *lesion["restatements"]]))


def traits_of(lesion: Lesion) -> tuple[str, ...]:
    """The concepts of its characteristics."""
    return _affirmed(lesion, lesion["characteristics"])


def sites_of(lesion: Lesion) -> list[str | None]:
    return [lesion["site"], *(other["concept"] for other in lesion["other_sites"])]


def _affirmed(lesion: Lesion, attributes: Iterable[Attribute]) -> tuple[str, ...]:
    return tuple(
        c for a in attributes if (c := a["concept"]) and (a["certainty"] in POSITIVE or not is_positive(lesion))
    )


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
        families = {name: vocabulary.members(names) for name, names in _DATA["families"].items()}
        self._families_of = cache(lambda concept: {name for name, members in families.items() if concept in members})
        self._readings: dict[str, frozenset[str]] = {
            sign: vocabulary.members(names) for sign, names in _DATA["signs"].items()
        }
        self._kinds = {
            (axis, answer): vocabulary.members(names)
            for axis, answers in _DATA["natures"].items()
            for answer, names in answers.items()
        }
        self.concept_kin = lru_cache(65536)(self._concept_kin)
        self.site_near = lru_cache(65536)(self._site_near)
        self._inside, self._ground = cache(self._all_inside), cache(self._all_ground)
        self._natures = lru_cache(16384)(self._natures_of)

    def kin(self, first: Lesion, second: Lesion) -> Kin:
        if first["concept"] == second["concept"] and (first["concept"] or fold(first["text"]) == fold(second["text"])):
            return Kin.SAME
        best = max((self.concept_kin(a, b) for a in names_of(first) for b in names_of(second)), default=Kin.NONE)
        for unnamed, named in ((first, second), (second, first)):
            if unnamed["size_mm"] and not names_of(unnamed):  # what is measured is a lesion, whatever it is called
                best = min(max((self.concept_kin("lesion", b) for b in names_of(named)), default=best), Kin.FAMILY)
        if not best and (self._is_read_as(first, second) or self._is_read_as(second, first)):
            return Kin.FAMILY
        return min(best, Kin.RELATED)

    def without_shape(self, lesion: Lesion) -> str | None:
        """Its concept; or the one before its shape narrowed it, if it is only read as things that have any shape."""
        if sign := self._sign(lesion):
            names = _affirmed(lesion, [*lesion["diagnoses"], *lesion["restatements"]])
            if names and self._readings[sign].issuperset(names):
                return sign
        return lesion["concept"]

    def near(self, first: Lesion, second: Lesion) -> Near:
        if {first["side"], second["side"]} == {"left", "right"}:
            return Near.APART
        if not first["other_sites"] and not second["other_sites"]:
            return self.site_near(first["site"], second["site"])
        return max(self.site_near(a, b) for a in sites_of(first) for b in sites_of(second))

    def nature(self, first: Lesion, second: Lesion) -> int:
        """-1 if they are of kinds that exclude each other, 1 if they are of one kind, and 0 if it is not said."""
        return answers_agree(*(self._natures(names_of(f) + traits_of(f)) for f in (first, second)))

    def position(self, first: Lesion, second: Lesion) -> int:
        """As `nature`, for where they lie within their site."""
        return answers_agree(positions_of(first["site_text"] or ""), positions_of(second["site_text"] or ""))

    def counterpart(self, site: str) -> str:
        """The site without its side, and a radiograph's zone as the lobe that it stands for."""
        site = self._vocabulary.unsided(site)
        return str(_DATA["zones"].get(site, site))

    def within(self, site: str | None, whole: str) -> bool:
        return self._vocabulary.is_a(site, whole)

    def _sign(self, lesion: Lesion) -> str | None:
        """The concept that it would have without its shape, if that is a sign of something."""
        features, refine = lesion["features"], self._vocabulary.tree.refine
        for sign in self._readings:
            if sign in features and refine(sign, features, lesion["site"]) == lesion["concept"]:
                return sign
        return None

    def _is_read_as(self, described: Lesion, named: Lesion) -> bool:
        if not (sign := self._sign(described)):
            return False
        readings = self._readings[sign]
        return named["concept"] in readings and readings.issuperset(_affirmed(described, described["diagnoses"]))

    def _concept_kin(self, first: str, second: str) -> Kin:
        if ANYTHING in (first, second):
            return Kin.NONE
        if self._vocabulary.is_a(first, second) or self._vocabulary.is_a(second, first):
            return Kin.RELATED
        return Kin.NONE if self._families_of(first).isdisjoint(self._families_of(second)) else Kin.FAMILY

    def _site_near(self, first: str | None, second: str | None) -> Near:
        vocabulary = self._vocabulary
        if first == second:
            return Near.SAME
        if not (first and second and first in vocabulary and second in vocabulary):
            return Near.UNKNOWN
        tree = vocabulary.tree
        one, other = vocabulary.unsided(first), vocabulary.unsided(second)
        if other in _DATA["apart"].get(one, ()) or one in _DATA["apart"].get(other, ()):
            return Near.APART
        if not (
            self._ground(one).isdisjoint(self._inside(other)) and self._ground(other).isdisjoint(self._inside(one))
        ):
            return Near.NESTED
        if vocabulary.descendants(first) or vocabulary.descendants(second):
            return Near.APART
        # Lung segments neighbour each other within a lobe; an organ with no sides is one whole.
        whole = tree.common(first, second)
        close = whole and (whole in vocabulary[first].parents or not tree.side_of(first)) and tree.region_of(whole)
        return Near.NEIGHBOURS if close and close != whole else Near.APART

    def _all_inside(self, site: str) -> set[str]:
        return {site, *self._vocabulary.descendants(site)}

    def _all_ground(self, site: str) -> set[str]:
        """All that lies in a site or overlaps it."""
        others: list[str] = next((others for own, others in _DATA["overlaps"].items() if self.within(site, own)), [])
        return self._inside(site).union(*map(self._inside, others))

    def _natures_of(self, concepts: tuple[str, ...]) -> frozenset[tuple[str, str]]:
        return frozenset(nature for nature, members in self._kinds.items() if not members.isdisjoint(concepts))


@lru_cache(maxsize=4)
def likeness_of(vocabulary: Vocabulary) -> Likeness:
    return Likeness(vocabulary)


@lru_cache(maxsize=16384)
def positions_of(site_text: str) -> frozenset[tuple[str, str]]:
    text = fold(site_text)
    named = [(axis, name) for axis, names in _DATA["positions"].items() for name in names if cue(name).search(text)]
    named += [("level", str(level)) for span in cue("spinal_levels").findall(text) for level in _levels(span)]
    return frozenset(named + [("number", number) for number in cue("numbered").findall(text)])


def _levels(span: str) -> Iterator[int]:
    """The discs between the vertebrae of L4/5 or L3-S1, each by the number of the vertebra above it."""
    for upper, lower in pairwise(map(int, re.findall(r"\d+", span))):
        yield from range(upper, lower) if upper < lower else (*range(upper, _MOST_VERTEBRAE + 1), *range(1, lower))


def answers_agree(first: frozenset[tuple[str, str]], second: frozenset[tuple[str, str]]) -> int:
    if not first or not second:
        return 0
    answered = {axis for axis, _ in first} & {axis for axis, _ in second}
    return 0 if not answered else 1 if answered == {axis for axis, _ in first & second} else -1
