"""How far a report takes a lesion for a tumour, and which lesion is the lung cancer."""

import tomllib
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from shoken.interpreting.likeness import is_plural, is_positive, sites_of
from shoken.schema.lesions import Attribute, Certainty, Lesion
from shoken.vocabulary import Vocabulary

#: In choosing the primary, a mass with no size outranks a nodule.
_UNMEASURED_MASS_MM = 30


@cache
def rules(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


class Belief(IntEnum):
    DENIED = -1
    UNSAID = 0
    #: It cannot be excluded, or a benign rival is as likely.
    DOUBTFUL = 1
    SUSPECTED = 2
    PRESENT = 3


def _belief(said: Lesion | Attribute) -> Belief:
    if said["certainty"] == Certainty.SUSPECTED:
        return Belief.DOUBTFUL if said.get("unexcluded") else Belief.SUSPECTED
    return Belief.PRESENT if said["certainty"] == Certainty.PRESENT else Belief.DENIED


class Malignancy:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.is_a = vocabulary, vocabulary.is_a
        tnm = rules("lung_tnm")
        self.kinds = {name: vocabulary.members(concepts) for name, concepts in tnm["kinds"].items()}
        self.kinds["primary"] = vocabulary.members(["malignancy"]) - self.kinds["spread"]
        self.kinds["invasion"] = vocabulary.members(["invasion"])
        self.kinds["any"] = self.kinds["tumour"] | self.kinds["spread"]
        self._lobes = {name: vocabulary.members(sites) for name, sites in tnm["lobes"].items()}

    def said(self, lesion: Lesion, kind: str) -> Belief:
        """How surely the lesion is called by a concept of a kind, whatever else it is called."""
        beliefs = [_belief(name) for name in self._names(lesion) if name["concept"] in self.kinds[kind]]
        return max(beliefs, default=Belief.UNSAID)

    def belief(self, lesion: Lesion, kind: str) -> Belief:
        """As `said`, weighed against its benign diagnoses."""
        own, rival = self.said(lesion, kind), self.said(lesion, "benign")
        return Belief.DOUBTFUL if Belief.UNSAID < own <= rival and own < Belief.PRESENT else own

    def is_benign(self, lesion: Lesion) -> bool:
        return self.said(lesion, "benign") > max(self.said(lesion, "any"), Belief.UNSAID)

    def has(self, lesion: Lesion, kind: str) -> bool:
        """Whether a kind is among what it is and what characterises it."""
        parts = (part["concept"] for part in lesion["components"] if _belief(part) > Belief.UNSAID)
        return not self.kinds[kind].isdisjoint([lesion["concept"], *lesion["features"], *parts])

    def is_node(self, lesion: Lesion) -> bool:
        return self.is_a(lesion["site"], "lymph_node")

    def in_lung(self, lesion: Lesion) -> bool:
        return not self.is_node(lesion) and any(self.is_a(site, "lung") for site in sites_of(lesion))

    def lobes(self, lesion: Lesion) -> set[str]:
        return {name for name, sites in self._lobes.items() if not sites.isdisjoint(sites_of(lesion))}

    def primary(self, lesions: list[Lesion], background: Iterable[str], *, staging: bool) -> tuple[Lesion, str] | None:
        """The lung cancer among a report's positive lesions, and how sure it is. The background is its history."""
        named = {x["number"]: self.belief(x, "cancer") for x in lesions if not self._is_only_unexcluded(x)}
        named = {number: belief for number, belief in named.items() if belief > Belief.UNSAID}
        own = [x for x in lesions if x["number"] in named and (self.in_lung(x) or self.is_a(x["site"], "mediastinum"))]
        own = [x for x in own if not self.is_node(x)]
        free = [x for x in lesions if x["number"] not in named and self._could_be_primary(x, anywhere=bool(named))]

        def rank(x: Lesion) -> tuple[object, ...]:
            sure = named.get(x["number"], 0) >= Belief.SUSPECTED
            tumour = self.has(x, "focal") or self.has(x, "ground_glass")
            solid = x["solid_size_mm"] or (0 if self.has(x, "ground_glass") else x["size_mm"] or 0)
            large = self.has(x, "large")
            size = solid or (_UNMEASURED_MASS_MM if large and not self.has(x, "cancer") else 0)
            return sure, x["side"] != "both", tumour, size, not x["multiple"], x["size_mm"] or 0, -x["number"]

        best, other = max(own, key=rank, default=None), max(free, key=rank, default=None)
        if best and not best["size_mm"]:
            # The name and the measurement may stand in different statements.
            fits = [x for x in free if self._may_be(x, best)]
            best = max(fits, key=rank, default=best)
        if best and other and not self._is_mass(best) and self._is_mass(other) and self.in_lung(other):
            # A second, early cancer is often the only one that is called so.
            early = self.has(best, "ground_glass") or named.get(best["number"]) == Belief.DOUBTFUL
            best = other if early and other["size_mm"] else best
        if named:
            best = best or other or next(x for x in lesions if x["number"] in named)
            return best, "present" if max(named.values()) == Belief.PRESENT else "suspected"
        had = self.kinds["primary"].intersection(background)
        told = other and (not had.isdisjoint(self.kinds["cancer"]) if had else self._is_told(other, lesions, staging))
        return (other, "presumed") if other and told else None

    def _names(self, lesion: Lesion) -> Iterator[Lesion | Attribute]:
        yield lesion
        yield from (*lesion["diagnoses"], *lesion["restatements"], *lesion["components"])

    def _is_only_unexcluded(self, lesion: Lesion) -> bool:
        return self.said(lesion, "cancer") <= Belief.DOUBTFUL < self.said(lesion, "benign")

    def _could_be_primary(self, lesion: Lesion, *, anywhere: bool) -> bool:
        near = anywhere and self.has(lesion, "large") and self.vocabulary.region(lesion["site"]) in ("chest", None)
        near = near and not self.is_node(lesion) and not self.is_a(lesion["site"], "chest_wall")
        shaped = self.has(lesion, "focal") or bool(lesion["size_mm"] and self.is_a(lesion["concept"], "lesion"))
        spread = self.said(lesion, "spread") > Belief.UNSAID and (self.in_lung(lesion) or not lesion["size_mm"])
        denied = self.said(lesion, "tumour") == Belief.DENIED
        return (self.in_lung(lesion) or near) and shaped and not (spread or denied or self.is_benign(lesion))

    def _may_be(self, lesion: Lesion, named: Lesion) -> bool:
        """Whether a lesion with no diagnosis is the one that an unmeasured cancer speaks of."""
        if {lesion["side"], named["side"]} == {"left", "right"} or is_plural(lesion):
            return False
        if (lobes := self.lobes(named)) and self.lobes(lesion) and lobes.isdisjoint(self.lobes(lesion)):
            return False
        described = named["in_findings"] and self.has(named, "focal") and not self.has(named, "cancer")
        return self.has(lesion, "large") and bool(lesion["size_mm"]) if described else self.in_lung(lesion)

    def _is_told(self, lesion: Lesion, lesions: list[Lesion], staging: bool) -> bool:
        """Whether a report that names no lung cancer, and no other, describes one."""
        if any(self.said(x, "primary") > Belief.UNSAID and not self.in_lung(x) for x in lesions) or is_plural(lesion):
            return False
        if any(self.is_a(x["concept"], "post_treatment_state") and not self.in_lung(x) for x in lesions):
            return False
        if self.said(lesion, "primary") > Belief.UNSAID:  # a lymphoma, say
            return False
        mass = self._is_mass(lesion) or self.has(lesion, "large")
        if staging and (mass or (lesion["size_mm"] or 0) >= rules("lung_tnm")["size"]["limits"]["T1a"]):
            return True
        worrying = any(self.has(x, "worrying") for x in lesions)
        telling = any(self.belief(x, "telling") >= Belief.SUSPECTED for x in lesions)
        drawing = "spiculated" in lesion["features"] and any(self._draws_pleura(x) for x in lesions)
        return drawing or (telling and (mass or worrying)) or (mass and (worrying or self.has(lesion, "ragged")))

    def _draws_pleura(self, lesion: Lesion) -> bool:
        return "pleural_indentation" in (lesion["concept"], *lesion["features"])

    def _is_mass(self, lesion: Lesion) -> bool:
        size = lesion["solid_size_mm"] or lesion["size_mm"] or lesion["size_above_mm"]
        big = size > _UNMEASURED_MASS_MM if size else self.has(lesion, "large")
        return big and self.has(lesion, "focal")


def positive(lesions: Iterable[Lesion]) -> list[Lesion]:
    return list(filter(is_positive, lesions))


@lru_cache(maxsize=4)
def malignancy_of(vocabulary: Vocabulary) -> Malignancy:
    return Malignancy(vocabulary)
