"""Pairing the facts of a generated report with those of its reference."""

from collections.abc import Collection, Iterator
from math import prod
from typing import Any, Final, NamedTuple

from shoken.evaluation.generated.agreement import (
    AT_ODDS,
    PARTLY,
    VAGUER,
    Agreement,
    agreement,
    coverage,
    is_close,
    is_sign,
)
from shoken.evaluation.generated.facts import NORMAL, Fact, Facts, denies
from shoken.vocabulary import Vocabulary

#: What is left of a report's credit after each statement that the reference, or the report itself, says is false.
#: Without it, one wrong side in a long report would cost less than the small losses of a true rewording.
FALSEHOOD: Final = 0.8
#: The weight of an unpaired fact that only goes with a finding that both reports have.
MINOR: Final = 0.25

#: A report cannot pass one of these off as a sign of something else.
_WEIGHTY = ("nodule", "mass", "cavity", "fluid_collection", "pneumothorax", "free_air", "calculus", "device")


class Match(NamedTuple):
    credit: float
    missed: list[dict[str, Any]]
    invented: list[dict[str, Any]]
    #: The weight of the generated facts, and of the reference's.
    claims: float
    wanted: float


def match_facts(generated: Facts, reference: Facts, vocabulary: Vocabulary) -> Match:
    """Pair asserted facts one to one, best pairs first."""
    normal = [facts.asserted and facts.asserted[0].concept == NORMAL for facts in (generated, reference)]
    covered = coverage(generated, reference, vocabulary) if all(normal) else 0.0
    grid = [[agreement(ours, theirs, vocabulary) for theirs in reference.asserted] for ours in generated.asserted]
    pairs = [
        (credit, g, r)
        for g, row in enumerate(grid)
        for r, own in enumerate(row)
        if own.concept
        and (
            credit := covered if generated.asserted[g].concept == reference.asserted[r].concept == NORMAL else prod(own)
        )
    ]
    credits: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for credit, g, r in sorted(pairs, key=lambda pair: -pair[0]):
        if g not in credits[0] and r not in credits[1]:
            credits[0][g] = credits[1][r] = credit
    claims, invented = _account(generated, credits[0], reference, grid, vocabulary, sign_weight=0.0)
    columns = [[row[r] for row in grid] for r in range(len(reference.asserted))]
    wanted, missed = _account(reference, credits[1], generated, columns, vocabulary, sign_weight=MINOR)
    # A reference that contradicts itself has more likely been misread, and to copy it is no fault.
    excused = {denial[:3] for denial in reference.contradictions}
    contradictions = [denial for denial in generated.contradictions if denial[:3] not in excused]
    invented += [(fact, "value") for fact in _wrong_values(generated, reference)]
    false = [reason for _, reason in invented if reason != "unmentioned"] + [r for _, r in missed if r == "sign"]
    invented += [(denial, "contradiction") for denial in contradictions]
    credit = sum(credits[0].values()) * FALSEHOOD ** (len(false) + len(contradictions))
    listed = ([{**fact._asdict(), "reason": reason} for fact, reason in own] for own in (missed, invented))
    return Match(credit, next(listed), next(listed), claims + len(contradictions), wanted)


def _account(
    own: Facts,
    credits: dict[int, float],
    other: Facts,
    grid: list[list[Agreement]],
    vocabulary: Vocabulary,
    sign_weight: float,
) -> tuple[float, list[tuple[Fact, str]]]:
    """The weight of one report's facts, and those that the other lacks or gainsays, each with the reason."""
    right = [own.asserted[i] for i, credit in credits.items() if credit > PARTLY]
    total, wrong, signs = 0.0, [], set[str]()
    for i, fact in enumerate(own.asserted):
        weight, reason = 1.0, _reason(fact, other, grid[i], vocabulary)
        if i not in credits and reason == "unmentioned":
            near = [paired.concept for paired in right if _is_near(fact, paired, vocabulary)]
            if fact.concept not in signs and any(is_sign(fact.concept, concept, vocabulary) for concept in near):
                weight = sign_weight
                signs.add(fact.concept)
            elif _only_describes(fact, near, own, vocabulary):
                weight = MINOR
        total += weight
        if weight == 1 and credits.get(i, 0) <= (AT_ODDS if reason == "unmentioned" else PARTLY):
            wrong.append((fact, reason))
    return total, wrong


def _wrong_values(generated: Facts, reference: Facts) -> Iterator[Fact]:
    """The values of no finding that the reference gives otherwise. Like denials, right ones earn nothing."""
    carried = {value for fact in generated.asserted for value in fact.values}
    for name, value, alone in sorted(generated.values):
        rivals = [other for own, other, _ in reference.values if own == name]
        if alone and (name, value) not in carried and rivals and not any(is_close(name, value, v) for v in rivals):
            yield Fact(name, text=value, values=((name, value),))


def _is_near(a: Fact, b: Fact, vocabulary: Vocabulary) -> bool:
    regions = {vocabulary.tree.region_of(fact.site) for fact in (a, b) if fact.site} - {None}
    return (a.side == b.side or b.side == "both" or None in (a.side, b.side)) and len(regions) < 2


def _only_describes(fact: Fact, paired: Collection[str], own: Facts, vocabulary: Vocabulary) -> bool:
    """Whether its report gives it as one more appearance of a lesion that is paired."""
    is_appearance = fact.concept not in vocabulary or vocabulary[fact.concept].kind != "diagnosis"
    is_weighty = any(vocabulary.is_a(fact.concept, concept) for concept in _WEIGHTY)
    return is_appearance and not is_weighty and any((fact.concept, concept) in own.linked for concept in paired)


def _reason(fact: Fact, other: Facts, agreements: list[Agreement], vocabulary: Vocabulary) -> str:
    """What the other report says against a fact: the aspect in which its closest one differs, or a denial."""
    if fact.concept == NORMAL:
        return "unmentioned"
    alike = [a for a in agreements if a.concept >= VAGUER and a.site]
    if alike:
        best = max(alike, key=sum)
        return Agreement._fields[best.index(min(best))] if min(best) < VAGUER else "unmentioned"
    denials = (denial for denial in other.denied if denial not in other.contradictions)
    return "sign" if any(denies(denial, fact, vocabulary) for denial in denials) else "unmentioned"
