"""How far two facts say the same, as a credit for each aspect."""

import tomllib
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from math import inf, isclose
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any, Final, NamedTuple

from rapidfuzz.distance import LCSseq

from shoken.evaluation.generated.facts import GENERIC, LENGTH, NORMAL, SOLID, Fact, Facts
from shoken.interpreting.likeness import Near, answers_agree, likeness_of
from shoken.labeling import load_scheme
from shoken.labeling.rule_matching import matcher_for
from shoken.languages.folding import fold
from shoken.vocabulary import Vocabulary

#: The credit where one fact is only vaguer than the other, partly the same, or at odds with it.
VAGUER: Final = 0.8
PARTLY: Final = 0.5
AT_ODDS: Final = 0.25
#: Two sizes agree within this share of the larger, or this many millimetres.
SIZE_SHARE: Final = 0.2
SIZE_MM: Final = 1.0
#: Two distances of a tip from its landmark agree within this many millimetres.
TIP_MM: Final = 10.0

#: The share within which two numbers agree; a tenth for any other, which tells all categories apart.
_MEASURED = {
    "percentage": 0.15,
    "cardiothoracic_ratio": 0.05,
    "suv": 0.2,
    "agatston": 0.2,
    SOLID: SIZE_SHARE,
    LENGTH: SIZE_SHARE,
}
_SITES = {Near.SAME: 1.0, Near.NESTED: VAGUER, Near.UNKNOWN: VAGUER}


class Agreement(NamedTuple):
    concept: float
    site: float = 0.0
    side: float = 0.0
    size: float = 0.0
    severity: float = 0.0
    change: float = 0.0
    placement: float = 0.0
    value: float = 0.0
    number: float = 0.0
    trait: float = 0.0
    certainty: float = 0.0


_UNRELATED = Agreement(0.0)


def agreement(a: Fact, b: Fact, vocabulary: Vocabulary) -> Agreement:
    if not (concept := _concepts(a, b, vocabulary)):
        return _UNRELATED
    site = min(_sites(a.site, b.site, vocabulary), _levels(a.levels, b.levels))
    if answers_agree(frozenset(a.positions), frozenset(b.positions)) < 0:
        site = min(site, PARTLY)
    placement = _stated(a.placement, b.placement, usual="in_place")
    if placement == VAGUER:  # to pass over a misplaced device is worse than to be vague
        placement = PARTLY
    if a.tip and b.tip and a.tip[0] == b.tip[0]:
        near = abs(a.tip[1] - b.tip[1]) <= TIP_MM and (a.tip[1] > 0) == (b.tip[1] > 0)
        site, placement = 1.0, AT_ODDS if not near or placement == AT_ODDS else 1.0
    elif vocabulary.is_a(a.concept, "device"):
        # It is the same device wherever it ends, and one wrong place counts once.
        site, placement = 1.0, min(max(site, AT_ODDS), placement, VAGUER if a.tip or b.tip else 1.0)
    return Agreement(
        concept,
        site,
        _sides(a.side, b.side),
        _sizes(a, b),
        _stated(a.severity, b.severity, usual="mild", between="moderate"),
        VAGUER if a.change != b.change and _is_some_change(a, b) else _stated(a.change, b.change),
        placement,
        _values(a.values, b.values),
        _numbers(a.number, b.number),
        _traits(a.traits, b.traits, vocabulary),
        1.0 if a.suspected == b.suspected else VAGUER,
    )


def coverage(first: Facts, second: Facts, vocabulary: Vocabulary) -> float:
    """How far two normal reports speak for the same anatomy. One that names none speaks for its whole study."""
    a, b = first.covers, second.covers
    if not a or not b:
        ours, theirs = ({fact.concept for fact in facts.denied} for facts in (first, second))
        return PARTLY if a or b or ours != theirs else 1.0
    is_a, region_of, whole = vocabulary.is_a, vocabulary.tree.region_of, (NORMAL, *GENERIC, "opacity", "cardiomegaly")

    def credit(own: Fact, other: Fact) -> float:
        assert own.site
        assert other.site
        site, theirs = vocabulary.unsided(own.site), vocabulary.unsided(other.site)
        same_claim = other.concept in whole or own.concept == other.concept or is_a(own.concept, other.concept)
        if is_a(site, theirs) or is_a(theirs, site):
            place = 1.0 if is_a(site, theirs) and same_claim and region_of(site) == region_of(theirs) else PARTLY
        else:
            place = AT_ODDS * (region_of(site) == region_of(theirs))
        return place * max(_sides(own.side or "both", other.side or "both"), AT_ODDS)

    def covered(ours: Sequence[Fact], theirs: Sequence[Fact]) -> float:
        by_site: dict[str | None, list[float]] = {}
        for own in ours:
            by_site.setdefault(own.site, []).append(max(credit(own, other) for other in theirs))
        return fmean(map(fmean, by_site.values()))

    return float(harmonic_mean((covered(a, b), covered(b, a))))


def is_sign(sign: str, condition: str, vocabulary: Vocabulary) -> bool:
    """Whether the first concept is a known sign of the second."""
    return sign in _signs_of(condition, vocabulary)


@lru_cache(maxsize=16384)
def _signs_of(condition: str, vocabulary: Vocabulary) -> frozenset[str]:
    own = (signs for name, signs in table("signs").items() if vocabulary.is_a(condition, name))
    return frozenset[str]().union(*map(vocabulary.members, own))


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def _concepts(a: Fact, b: Fact, vocabulary: Vocabulary) -> float:
    if a.concept == b.concept:
        return 1.0
    if a.concept not in vocabulary or b.concept not in vocabulary:
        return PARTLY if a.text and b.text and _are_spelt_alike(fold(a.text), fold(b.text)) else 0.0
    first, second = _kin(a.concept, a.site, vocabulary), _kin(b.concept, b.site, vocabulary)
    if wide := a.concept if a.concept in second[0] else b.concept if b.concept in first[0] else None:
        return AT_ODDS if wide in GENERIC else VAGUER
    related = is_sign(a.concept, b.concept, vocabulary) or is_sign(b.concept, a.concept, vocabulary)
    return PARTLY if related or not first[1].isdisjoint(second[1]) else 0.0


def _are_spelt_alike(a: str, b: str) -> bool:
    """The first test is quick, and never gives less than the second."""
    return 2 * LCSseq.similarity(a, b) >= PARTLY * (len(a) + len(b)) and SequenceMatcher(None, a, b).ratio() >= PARTLY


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
    if not (first and second):
        return 0.0
    # Where a site has several parents, the common one turns on the order; the credit must not.
    shared = (vocabulary.tree.common(first, second), vocabulary.tree.common(second, first))
    return AT_ODDS if all(whole and not vocabulary.tree.is_region(whole) for whole in shared) else 0.0


def _levels(a: Sequence[int], b: Sequence[int]) -> float:
    if a == b:
        return 1.0
    return VAGUER if not a or not b else AT_ODDS if set(a).isdisjoint(b) else PARTLY


def _sides(a: str | None, b: str | None) -> float:
    if a == b:
        return 1.0
    return VAGUER if a is None or b is None else PARTLY if "both" in (a, b) else 0.0


def _sizes(a: Fact, b: Fact) -> float:
    """Each allows a range: one size, all that a bound leaves, or any."""
    first, second = ((f.size_mm or f.bounds[0] or 0, f.size_mm or f.bounds[1] or inf) for f in (a, b))
    low, high = max(first[0], second[0]), min(first[1], second[1])
    if low - high > max(SIZE_MM, SIZE_SHARE * low):
        return AT_ODDS
    return 1.0 if first == second or (a.size_mm and b.size_mm) else VAGUER


def _stated(a: str | None, b: str | None, usual: str | None = None, between: str | None = None) -> float:
    """What is ``usual`` goes without saying, and what lies ``between`` is partly each of the others."""
    if (a or usual) == (b or usual):
        return 1.0
    return VAGUER if a is None or b is None else PARTLY if between in (a, b) else AT_ODDS


def _is_some_change(a: Fact, b: Fact) -> bool:
    """Whether one says only that it has changed, and the other does not say that it has not."""
    return "changed" in (a.change, b.change) and "stable" not in (a.change, b.change)


def _numbers(a: int | None, b: int | None) -> float:
    """One goes without saying, and 0 stands for several."""
    if (1 if a is None else a) == (1 if b is None else b):
        return 1.0
    return VAGUER if a is None or b is None or (0 in (a, b) and 1 not in (a, b)) else AT_ODDS


def _values(a: Sequence[tuple[str, str]], b: Sequence[tuple[str, str]]) -> float:
    """The worst agreement under each name, so that listing several values cannot win."""

    def best(name: str, value: str, others: Sequence[tuple[str, str]]) -> float:
        rivals = [other for own, other in others if own == name]
        return VAGUER if not rivals else 1.0 if any(is_close(name, value, other) for other in rivals) else AT_ODDS

    return min((best(*item, others) for own, others in ((a, b), (b, a)) for item in own), default=1.0)


def is_close(name: str, a: str, b: str) -> bool:
    try:
        return isclose(float(a), float(b), rel_tol=_MEASURED.get(name, 0.1))
    except ValueError:
        return a == b


@lru_cache(maxsize=16384)
def _traits(a: tuple[str, ...], b: tuple[str, ...], vocabulary: Vocabulary) -> float:
    """Leaving a trait out costs nothing; giving the opposite one does."""
    for answers in table("traits").values() if a and b else ():
        first, second = (
            {name for name, ids in answers.items() if not vocabulary.members(ids).isdisjoint(own)} for own in (a, b)
        )
        if first and second and first.isdisjoint(second):
            return PARTLY
    return 1.0
