"""Annotated reports as the pieces that a network reads: one section at a time."""

from collections.abc import Iterable
from typing import NamedTuple

from shoken.extraction.structurer import split_sections
from shoken.languages.detection import detect_language
from shoken.schema.marks import Mark
from shoken.schema.records import Record


class Sample(NamedTuple):
    text: str
    marks: list[Mark]
    language: str
    #: Whether remarks were marked. Where they were not, text outside the entities may be one.
    has_remarks: bool = True


def samples_of(records: Iterable[Record]) -> list[Sample]:
    records = list(records)
    has_remarks = any(record.get("remarks") for record in records)
    return [
        Sample(text, marks, record.get("language") or detect_language(record["text"]) or "", has_remarks)
        for record in records
        for _, text, marks in split_sections(record)
    ]
