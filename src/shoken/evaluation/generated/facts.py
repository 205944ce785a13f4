"""What a report asserts, as a short list of facts that is the same however the report is worded."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Final, NamedTuple

from shoken.interpreting.coverage import reassures
from shoken.interpreting.scores import RATIO
from shoken.labeling.statements import statements_of
from shoken.languages.folding import fold
from shoken.schema.lesions import Certainty, Change
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary

#: The one fact of a report that reads its study and asserts nothing.
NORMAL: Final = "no_abnormality"
#: Before the concept of a finding that a report both asserts and denies.
CONTRADICTION: Final = "contradicts:"
#: Naming one of these says almost nothing about which finding it is.
GENERIC: Final = ("abnormality", "lesion")


class Fact(NamedTuple):
    #: A concept's id, `NORMAL`, or the folded text of a term that the vocabulary lacks.
    concept: str
    site: str | None = None
    side: str | None = None
    size_mm: float | None = None
    text: str = ""
    severity: str | None = None
    change: str | None = None
    placement: str | None = None
    #: Its scores and values, by name.
    values: tuple[tuple[str, str], ...] = ()
    suspected: bool = False
    #: For `NORMAL`: each site spoken for, and whether it is called normal or only has one thing denied.
    covers: tuple[tuple[str, bool], ...] = ()


def facts_of(record: Record, vocabulary: Vocabulary) -> tuple[list[Fact], list[Fact]]:
    """The findings and diagnoses that a structured report asserts or suspects, each once, and those it denies."""
    asserted, denied, values = [], [], defaultdict[int | None, set[tuple[str, str]]](set)
    for value in (*record["scores"], *record["values"]):
        values[value["lesion"]].add((value["name"], value["value"]))
    for s in statements_of(record):
        assert s.lesion
        text, lesion = record["text"][s.start : s.end], s.lesion
        size = lesion["size_mm"] if lesion["start"] == s.start else None
        fact = Fact(s.concept or fold(text), s.site, s.side, size or None, text, lesion["severity"], lesion["change"])
        if s.asserted:
            ratios = {v for v in values[None] if v[0] == RATIO and vocabulary.is_a(s.concept, "cardiomegaly")}
            own, hedged = tuple(sorted(values[lesion["number"]] | ratios)), s.certainty == Certainty.SUSPECTED
            asserted.append(fact._replace(placement=lesion["placement"], values=own, suspected=hedged))
        elif s.certainty == Certainty.ABSENT:
            denied.append(fact)
    asserted, denied = _distinct(asserted), _distinct(denied)
    loose = [Fact(name, values=((name, value),), text=value) for name, value in sorted(values[None])]
    loose = [fact for fact in loose if any(score["name"] == fact.concept for score in record["scores"])]
    if not asserted:
        return [Fact(NORMAL, covers=_covered(record))] * reassures(record, vocabulary) + loose, denied
    facts = _join_sides(_most_detailed(asserted, vocabulary), vocabulary)
    return [*facts, *loose, *_contradictions(asserted, denied, vocabulary)], denied


def _covered(record: Record) -> tuple[tuple[str, bool], ...]:
    covers = {(site, True) for r in record["remarks"] if r["label"] == "normal" for site in r.get("sites", ())}
    covers |= {(x["site"], x["concept"] in (*GENERIC, "cardiomegaly")) for x in record["lesions"] if x["site"]}
    return tuple(dict(sorted(covers)).items())


def _contradictions(asserted: list[Fact], denied: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """Each denial of what the report also asserts is one more claim, which a consistent reference does not make."""
    return [
        Fact(f"{CONTRADICTION}{denial.concept}", denial.site, denial.side, text=denial.text)
        for denial in denied
        if denial.change != Change.RESOLVED
        and any(
            fact.concept == denial.concept
            and (denial.site is None or vocabulary.is_a(fact.site, denial.site))
            and denial.side in (None, "both", fact.side)
            and denial.severity in (None, fact.severity)
            for fact in asserted
        )
    ]


def _distinct(facts: Iterable[Fact]) -> list[Fact]:
    return [*{fact._replace(text=""): fact for fact in facts}.values()]


def _most_detailed(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """Without each fact that another one says in more detail, so that saying it again earns nothing."""

    def implies(fact: Fact, vaguer: Fact) -> bool:
        return (
            (fact.concept == vaguer.concept or vocabulary.is_a(fact.concept, vaguer.concept))
            and (vaguer.site is None or vocabulary.is_a(fact.site, vaguer.site))
            and vaguer.side in (None, fact.side)
            and vaguer.size_mm in (None, fact.size_mm)
            and vaguer.severity in (None, fact.severity)
            and vaguer.change in (None, fact.change)
            and vaguer.placement in (None, fact.placement)
            and set(vaguer.values) <= set(fact.values)
            and (vaguer.suspected or not fact.suspected or fact[:4] != vaguer[:4])
        )

    return [fact for fact in facts if not any(other is not fact and implies(other, fact) for other in facts)]


def _join_sides(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """The same unmeasured finding on the left and on the right is one finding on both sides."""
    groups: dict[object, list[Fact]] = {}
    for fact in facts:
        paired = fact.side is not None and fact.size_mm is None
        unsided = fact._replace(site=fact.site and vocabulary.unsided(fact.site), side=None, text="")
        groups.setdefault((unsided,) if paired else fact, []).append(fact)
    joined = []
    for first, *others in groups.values():
        both = any(other.side != first.side for other in others)
        site = first.site and vocabulary.unsided(first.site)
        joined += [first._replace(site=site, side="both")] if both else [first, *others]
    return joined
