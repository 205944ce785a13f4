"""What a report asserts, as a short list of facts that is the same however the report is worded."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from shoken.interpreting.coverage import reassures
from shoken.labeling.statements import statements_of
from shoken.languages.folding import fold
from shoken.schema.lesions import Certainty
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary

#: The one fact of a report that reads its study and asserts nothing.
NORMAL: Final = "no_abnormality"


class Fact(NamedTuple):
    #: A concept's id, `NORMAL`, or the folded text of a term that the vocabulary lacks.
    concept: str
    site: str | None = None
    side: str | None = None
    size_mm: float | None = None
    text: str = ""


def facts_of(record: Record, vocabulary: Vocabulary) -> tuple[list[Fact], list[Fact]]:
    """The findings and diagnoses that a structured report asserts or suspects, each once, and those it denies."""
    asserted, denied = [], []
    for s in statements_of(record):
        text, own = record["text"][s.start : s.end], s.lesion and s.lesion["start"] == s.start and s.lesion["size_mm"]
        fact = Fact(s.concept or fold(text), s.site, s.side, own or None, text)
        if s.asserted:
            asserted.append(fact)
        elif s.certainty == Certainty.ABSENT:
            denied.append(fact)
    if not asserted:
        return [Fact(NORMAL)] * reassures(record, vocabulary), _distinct(denied)
    return _join_sides(_most_detailed(_distinct(asserted), vocabulary), vocabulary), _distinct(denied)


def _distinct(facts: Iterable[Fact]) -> list[Fact]:
    return [*{fact[:4]: fact for fact in facts}.values()]


def _most_detailed(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """Without each fact that another one says in more detail, so that saying it again earns nothing."""

    def implies(fact: Fact, vaguer: Fact) -> bool:
        return (
            (fact.concept == vaguer.concept or vocabulary.is_a(fact.concept, vaguer.concept))
            and (vaguer.site is None or vocabulary.is_a(fact.site, vaguer.site))
            and vaguer.side in (None, fact.side)
            and vaguer.size_mm in (None, fact.size_mm)
        )

    return [fact for fact in facts if not any(other is not fact and implies(other, fact) for other in facts)]


def _join_sides(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """The same unmeasured finding on the left and on the right is one finding on both sides."""
    groups: dict[object, list[Fact]] = {}
    for fact in facts:
        paired = fact.side is not None and fact.size_mm is None
        groups.setdefault((fact.concept, fact.site and vocabulary.unsided(fact.site)) if paired else fact, []).append(
            fact
        )
    joined = []
    for first, *others in groups.values():
        both = any(other.side != first.side for other in others)
        site = first.site and vocabulary.unsided(first.site)
        joined += [first._replace(site=site, side="both")] if both else [first, *others]
    return joined
