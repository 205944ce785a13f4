"""Pairing the facts of a generated report with those of its reference."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, Final, NamedTuple

from shoken.evaluation.generated.facts import Fact
from shoken.interpreting.likeness import Near, likeness_of
from shoken.labeling import load_scheme
from shoken.labeling.rule_matching import matcher_for
from shoken.vocabulary import Vocabulary

#: The credit where one fact is only vaguer than the other, partly the same, or at odds with it.
VAGUER: Final = 0.8
PARTLY: Final = 0.5
AT_ODDS: Final = 0.25
#: Two sizes agree within this share of the larger, or this many millimetres.
SIZE_SHARE: Final = 0.2
SIZE_MM: Final = 1.0

_ASPECTS = ("concept", "site", "side", "size")
_UNRELATED = (0.0,) * len(_ASPECTS)
#: Naming one of these says almost nothing about which finding it is.
_GENERIC = ("abnormality", "lesion")
_SITES = {Near.SAME: 1.0, Near.NESTED: VAGUER, Near.UNKNOWN: VAGUER}


class Match(NamedTuple):
    credit: float
    missed: list[dict[str, Any]]
    invented: list[dict[str, Any]]


def match_facts(
    generated: tuple[Sequence[Fact], Sequence[Fact]],
    reference: tuple[Sequence[Fact], Sequence[Fact]],
    vocabulary: Vocabulary,
) -> Match:
    """Pair asserted facts one to one, best pairs first. Each side is given as its asserted and its denied facts."""
    pairs = [
        (credit, g, r)
        for g, ours in enumerate(generated[0])
        for r, theirs in enumerate(reference[0])
        if (credit := prod(_agreement(ours, theirs, vocabulary)))
    ]
    credits: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for credit, g, r in sorted(pairs, key=lambda pair: -pair[0]):
        if g not in credits[0] and r not in credits[1]:
            credits[0][g] = credits[1][r] = credit
    return Match(
        sum(credits[0].values()),
        _unmatched(reference[0], credits[1], generated, vocabulary),
        _unmatched(generated[0], credits[0], reference, vocabulary),
    )


def _unmatched(
    facts: Sequence[Fact],
    credits: dict[int, float],
    other: tuple[Sequence[Fact], Sequence[Fact]],
    vocabulary: Vocabulary,
) -> list[dict[str, Any]]:
    def reason(fact: Fact) -> str:
        alike = [a for theirs in other[0] if (a := _agreement(fact, theirs, vocabulary))[0] >= VAGUER and a[1]]
        if alike and min(best := max(alike, key=sum)) < VAGUER:
            return _ASPECTS[best.index(min(best))]
        agreements = (_agreement(fact, theirs, vocabulary) for theirs in other[1])
        return "sign" if any(a[0] >= VAGUER and all(a) for a in agreements) else "unmentioned"

    return [{**fact._asdict(), "reason": reason(fact)} for i, fact in enumerate(facts) if credits.get(i, 0) <= AT_ODDS]


def _agreement(a: Fact, b: Fact, vocabulary: Vocabulary) -> tuple[float, ...]:
    """The credit for each of `_ASPECTS`."""
    if not (concept := _concepts(a, b, vocabulary)):
        return _UNRELATED
    return concept, _sites(a.site, b.site, vocabulary), _sides(a.side, b.side), _sizes(a.size_mm, b.size_mm)


def _concepts(a: Fact, b: Fact, vocabulary: Vocabulary) -> float:
    if a.concept == b.concept:
        return 1.0
    first, second = _kin(a.concept, a.site, vocabulary), _kin(b.concept, b.site, vocabulary)
    if wide := a.concept if a.concept in second[0] else b.concept if b.concept in first[0] else None:
        return AT_ODDS if wide in _GENERIC else VAGUER
    return 0.0 if first[1].isdisjoint(second[1]) else PARTLY


@lru_cache(maxsize=16384)
def _kin(concept: str, site: str | None, vocabulary: Vocabulary) -> tuple[frozenset[str], frozenset[str]]:
    """The concept's ancestors, and the chest X-ray labels that it gives at this site."""
    matcher = matcher_for(load_scheme(), vocabulary)
    return matcher.covering(concept), frozenset(name for name, _ in matcher.verdict(concept, site, frozenset()).labels)


@lru_cache(maxsize=16384)
def _sites(a: str | None, b: str | None, vocabulary: Vocabulary) -> float:
    """Sides are weighed apart. Two places in one organ are at odds, and two organs unrelated."""
    likeness = likeness_of(vocabulary)
    first, second = (site and likeness.counterpart(site) for site in (a, b))
    if credit := _SITES.get(likeness.site_near(first, second)):
        return credit
    shared = first and second and vocabulary.tree.common(first, second)
    return AT_ODDS if shared and not vocabulary.tree.is_region(shared) else 0.0


def _sides(a: str | None, b: str | None) -> float:
    if a == b:
        return 1.0
    return VAGUER if a is None or b is None else PARTLY if "both" in (a, b) else 0.0


def _sizes(a: float | None, b: float | None) -> float:
    if a is None or b is None:
        return 1.0 if a == b else VAGUER
    return 1.0 if abs(a - b) <= max(SIZE_MM, SIZE_SHARE * max(a, b)) else AT_ODDS
