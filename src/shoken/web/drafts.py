"""A correction that is still being made."""

from difflib import SequenceMatcher
from typing import Literal, cast

from pydantic import BaseModel, Field, NonNegativeInt

from shoken.errors import ShokenError
from shoken.extraction.structurer import join_sections
from shoken.interpreting import interpret
from shoken.languages.sentences import sentences
from shoken.schema.marks import Mark, leading_to_findings, marks_of, select, within
from shoken.schema.records import REMARK_LABELS, Record
from shoken.store.corrections import checked_annotations
from shoken.store.knowledge import Knowledge
from shoken.store.results import CORRECTION
from shoken.store.stored_labels import LABELS_BY, Result, labelled


class Span(BaseModel):
    """Offsets count code points in the report's text."""

    label: str
    start: NonNegativeInt
    end: NonNegativeInt


class Entity(Span):
    factuality: Literal["positive", "negative"] | None = None
    hedged: bool = False


class Remark(Span):
    about: list[NonNegativeInt] = Field(default_factory=list)


class Annotation(BaseModel):
    """As in a record. Without `remarks`, a correction keeps those in force."""

    entities: list[Entity] = Field(
        examples=[[{"label": "finding", "start": 0, "end": 2, "factuality": "positive", "hedged": False}]]
    )
    relations: list[tuple[NonNegativeInt, NonNegativeInt]] = Field(default_factory=list)
    remarks: list[Remark] | None = None


def preview(record: Result, draft: Annotation, knowledge: Knowledge) -> Result:
    """The record with the draft's marks, and the graphs and labels that follow from them."""
    return _previewed(record, _marks(draft), knowledge)


def carried(prediction: Result, earlier: Annotation, text: str, knowledge: Knowledge) -> Result:
    """A preview with the marks that were made on ``text``, in each sentence that the amendment left as it was.

    Other sentences get the model's marks: a changed word may have changed the sign of a mark that it does not touch.
    """
    now = prediction["text"]
    before, after = sentences(text), sentences(now)
    blocks = SequenceMatcher(None, [text[a:b] for a, b in before], [now[a:b] for a, b in after]).get_matching_blocks()
    moved = {
        old: new
        for i, j, size in blocks
        for was, stands in zip(before[i : i + size], after[j : j + size], strict=True)
        for old, new in zip(range(*was), range(*stands), strict=True)
    }
    old, new, unchanged = _marks(earlier), marks_of(cast(Record, prediction)), set(moved.values())
    both = [mark._replace(start=moved.get(mark.start, -1), end=moved.get(mark.end - 1, -1) + 1) for mark in old]
    kept = [
        i
        for i, mark in enumerate(both)
        if mark.start >= 0 and now[mark.start : mark.end] == text[old[i].start : old[i].end]
    ]
    # A link from a changed sentence into an unchanged one goes to the mark that now stands there.
    standing = {(both[i].label, at): i for i in kept for at in range(both[i].start, both[i].end)}
    position = [standing.get((mark.label, mark.end - 1), len(old) + i) for i, mark in enumerate(new)]
    both += [mark._replace(targets=[*{position[t] for t in mark.targets}]) for mark in new]
    kept += [len(old) + i for i, mark in enumerate(new) if unchanged.isdisjoint(range(mark.start, mark.end))]
    marks = select(both, sorted(kept, key=lambda i: both[i].start))
    marks = join_sections(
        (section["start"], within(marks, section["start"], section["end"]))
        for section in prediction.get("sections") or [{"label": "findings", "start": 0, "end": len(now)}]
        if section["label"] != "history"
    )
    return _previewed(prediction, marks, knowledge)


def _marks(draft: Annotation) -> list[Mark]:
    try:
        return marks_of(cast(Record, draft.model_dump(exclude_none=True)))
    except IndexError:
        raise ShokenError("A relation names an entity that is not there.") from None


def _previewed(record: Result, marks: list[Mark], knowledge: Knowledge) -> Result:
    remarks = {position for position, mark in enumerate(marks) if mark.label in REMARK_LABELS.values()}
    marks = select(marks, sorted(leading_to_findings(marks) | remarks))
    drafted = {**record, **checked_annotations(marks, record), "status": "ok"}
    if drafted.get(LABELS_BY) == CORRECTION:
        del drafted[LABELS_BY]
    interpret(cast(Record, drafted), knowledge.vocabulary)
    return labelled(drafted, knowledge, afresh=True)
