"""A correction that is still being made."""

from typing import Literal, cast

from pydantic import BaseModel, Field, NonNegativeInt

from shoken.errors import ShokenError
from shoken.interpreting import interpret
from shoken.schema.marks import leading_to_findings, marks_of, select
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
    try:
        marks = marks_of(cast(Record, draft.model_dump(exclude_none=True)))
    except IndexError:
        raise ShokenError("A relation names an entity that is not there.") from None
    remarks = {position for position, mark in enumerate(marks) if mark.label in REMARK_LABELS.values()}
    marks = select(marks, sorted(leading_to_findings(marks) | remarks))
    drafted = {**record, **checked_annotations(marks, record), "status": "ok"}
    if drafted.get(LABELS_BY) == CORRECTION:
        del drafted[LABELS_BY]
    interpret(cast(Record, drafted), knowledge.vocabulary)
    return labelled(drafted, knowledge, afresh=True)
