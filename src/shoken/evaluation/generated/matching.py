"""Pairing the facts of a generated report with those of its reference."""

import tomllib
from collections.abc import Sequence
from functools import lru_cache
from math import isclose, prod
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any, Final, NamedTuple

from shoken.evaluation.generated.facts import CONTRADICTION, GENERIC, NORMAL, Fact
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

_ASPECTS = ("concept", "site", "side", "size", "severity", "change", "placement", "value", "certainty")
_UNRELATED = (0.0,) * len(_ASPECTS)
_SIGNS = tomllib.loads((Path(__file__).parent / "data" / "signs.toml").read_text(encoding="utf-8"))
#: The share within which two numbers agree; a tenth for any other, which tells all categories apart.
_MEASURED = {"percentage": 0.15, "cardiothoracic_ratio": 0.05, "suv": 0.2, "agatston": 0.2}
_SITES = {Near.SAME: 1.0, Near.NESTED: VAGUER, Near.UNKNOWN: VAGUER}


class Match(NamedTuple):
    credit: float
    missed: list[dict[str, Any]]
    invented: list[dict[str, Any]]
    #: The number of generated facts, without the signs of a condition that is rightly reported.
    claims: int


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
    right = [generated[0][g] for g, credit in credits[0].items() if credit > PARTLY]
    signs = [
        g
        for g, fact in enumerate(generated[0])
        if g not in credits[0]
        and any(_is_sign(fact, condition, vocabulary) for condition in right)
        and not any(d.concept == fact.concept and _sides(d.side, fact.side) for d in reference[1])
    ]
    return Match(
        sum(credits[0].values()),
        _unmatched(reference[0], credits[1], generated, vocabulary),
        _unmatched(generated[0], credits[0] | dict.fromkeys(signs, 1.0), reference, vocabulary),
        len(generated[0]) - len({generated[0][g].concept for g in signs}),
    )


def _is_sign(sign: Fact, condition: Fact, vocabulary: Vocabulary) -> bool:
    here = sign.side == condition.side or condition.side == "both" or sign.side is None
    regions = {vocabulary.tree.region_of(fact.site) for fact in (sign, condition) if fact.site}
    return (here and len(regions) < 2) and any(
        vocabulary.is_a(condition.concept, name) and any(vocabulary.is_a(sign.concept, own) for own in signs)
        for name, signs in _SIGNS.items()
    )


def _unmatched(
    facts: Sequence[Fact],
    credits: dict[int, float],
    other: tuple[Sequence[Fact], Sequence[Fact]],
    vocabulary: Vocabulary,
) -> list[dict[str, Any]]:
    def reason(fact: Fact) -> str:
        if fact.concept.startswith(CONTRADICTION):
            return "contradiction"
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
    site = _coverage(a, b, vocabulary) if a.concept == NORMAL else _sites(a.site, b.site, vocabulary)
    return (
        concept,
        site,
        _sides(a.side, b.side),
        _sizes(a.size_mm, b.size_mm),
        _stated(a.severity, b.severity, usual="mild", between="moderate"),
        _stated(a.change, b.change, between="changed"),
        _stated(a.placement, b.placement, usual="in_place"),
        _values(a.values, b.values),
        1.0 if a.suspected == b.suspected else VAGUER,
    )


def _stated(a: str | None, b: str | None, usual: str | None = None, between: str | None = None) -> float:
    """What is ``usual`` goes without saying, and what lies ``between`` is partly each of the others."""
    if (a or usual) == (b or usual):
        return 1.0
    return VAGUER if a is None or b is None else PARTLY if between in (a, b) else AT_ODDS


def _values(a: Sequence[tuple[str, str]], b: Sequence[tuple[str, str]]) -> float:
    """The worst agreement under each name, so that listing several values cannot win."""

    def best(name: str, value: str, others: Sequence[tuple[str, str]]) -> float:
        rivals = [other for own, other in others if own == name]
        return VAGUER if not rivals else 1.0 if any(_is_close(name, value, other) for other in rivals) else AT_ODDS

    return min((best(*item, others) for own, others in ((a, b), (b, a)) for item in own), default=1.0)


def _is_close(name: str, a: str, b: str) -> bool:
    try:
        return isclose(float(a), float(b), rel_tol=_MEASURED.get(name, 0.1))
    except ValueError:
        return a == b


def _coverage(a: Fact, b: Fact, vocabulary: Vocabulary) -> float:
    """How far two normal reports speak for the same anatomy. One that names none speaks for its whole study."""
    if not a.covers or not b.covers:
        return 1.0 if a.covers == b.covers else PARTLY
    region_of = vocabulary.tree.region_of

    def credit(site: str, whole: bool, other: str, other_whole: bool) -> float:
        within = vocabulary.is_a(vocabulary.unsided(site), other) or vocabulary.is_a(site, other)
        if within and (other_whole or not whole):
            return 1.0
        return PARTLY if within or vocabulary.is_a(other, site) else AT_ODDS * (region_of(site) == region_of(other))

    first, second = (
        fmean(max(credit(*own, *other) for other in theirs) for own in ours)
        for ours, theirs in ((a.covers, b.covers), (b.covers, a.covers))
    )
    return float(harmonic_mean((first, second)))


def _concepts(a: Fact, b: Fact, vocabulary: Vocabulary) -> float:
    if a.concept == b.concept:
        return 1.0
    first, second = _kin(a.concept, a.site, vocabulary), _kin(b.concept, b.site, vocabulary)
    if wide := a.concept if a.concept in second[0] else b.concept if b.concept in first[0] else None:
        return AT_ODDS if wide in GENERIC else VAGUER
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
