"""What a report asserts, as a short list of facts that is the same however the report is worded."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from shoken.labeling.statements import statements_of
from shoken.labeling.wording import Body
from shoken.languages.folding import fold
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
    body = Body(record)
    asserted, denied = [], []
    reassuring = any(
        remark["label"] == "normal" and body.cues.normal.search(fold(remark["text"])) for remark in record["remarks"]
    )
    for s in statements_of(record, body, vocabulary):
        text = record["text"][s.start : s.end]
        fact = Fact(s.concept or fold(text), s.site, s.side, s.size_mm, text)
        if s.asserted:
            asserted.append(fact)
        elif body.denies(s.start, s.end):
            reassuring = True
            denied += [fact] if s.certainty == "absent" else []
    if not asserted:
        return [Fact(NORMAL)] * reassuring, _distinct(denied)
    return _join_sides(_drop_restatements(_distinct(asserted), vocabulary), vocabulary), _distinct(denied)


def sideless(site: str | None, vocabulary: Vocabulary) -> str | None:
    """The site without its side: the upper lobe for the right upper lobe."""
    tree = vocabulary.reader(None).tree
    return site and next(wider for wider in tree.lineage(site) if tree.side_of(wider) is None)


def _distinct(facts: Iterable[Fact]) -> list[Fact]:
    return [*{fact[:4]: fact for fact in facts}.values()]


def _drop_restatements(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """Without each fact that another one says in more detail, as an impression repeats the findings."""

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
        groups.setdefault((fact.concept, sideless(fact.site, vocabulary)) if paired else fact, []).append(fact)
    joined = []
    for group in groups.values():
        both = len({fact.side for fact in group}) > 1
        joined += [group[0]._replace(site=sideless(group[0].site, vocabulary), side="both")] if both else group
    return joined
