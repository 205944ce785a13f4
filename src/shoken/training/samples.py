"""Annotated reports as the pieces that a network reads: one section at a time."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from shoken.errors import ShokenError
from shoken.extraction.layout import prepare
from shoken.extraction.structurer import split_sections
from shoken.extraction.windows import split_windows
from shoken.languages import languages
from shoken.languages.detection import detect_language
from shoken.languages.sentences import sentences
from shoken.schema.marks import Mark, within
from shoken.schema.records import Graphed


class Sample(NamedTuple):
    text: str
    marks: list[Mark]
    language: str
    #: Whether remarks were marked. Where they were not, text outside the entities may be one.
    has_remarks: bool = True


def samples_of(records: Iterable[Graphed]) -> list[Sample]:
    """A report counts as having its remarks marked if any report from its facility has one."""
    usable = [record for record in records if record.get("status", "ok") == "ok" or record["entities"]]
    marking = {record.get("facility") for record in usable if record.get("remarks")}
    samples = [
        Sample(text, marks, language, "remarks" in record and record.get("facility") in marking)
        for record in usable
        for language in [record.get("language") or _language_of(record["text"])]
        for _, text, marks in split_sections(record)
    ]
    if not any(sample.marks for sample in samples):
        raise ShokenError("The training data holds no annotated report.")
    return samples


def _language_of(text: str) -> str:
    """Somebody marked it, so it is in a supported language, however many English words it has."""
    return detect_language(text) or detect_language("".join(c for c in text if not c.isascii())) or languages()[0]


def windows_of(sample: Sample, size: int, *, plain: bool) -> list[Sample]:
    """A sample cut into the windows that it would be read in."""
    windows = split_windows(prepare(sample.text, plain=plain), size, plain=plain)
    return [_part(sample, int(window.folded.starts[0]), int(window.folded.ends[-1])) for window in windows]


def _part(sample: Sample, start: int, end: int) -> Sample:
    return sample._replace(text=sample.text[start:end], marks=within(sample.marks, start, end))


def pieces_of(sample: Sample, least: int = 1) -> list[Sample]:
    """A sample cut between sentences that no link or mark joins, into pieces of at least ``least`` characters."""
    crossed = bytearray(len(sample.text) + 1)
    for mark in sample.marks:
        for other in (mark, *(sample.marks[target] for target in mark.targets)):
            start, end = min(mark.start, other.start) + 1, max(mark.end, other.end)
            crossed[start:end] = b"\1" * (end - start)
    cuts = [0]
    for at, _ in sentences(sample.text):
        if not crossed[at] and cuts[-1] + least <= at <= len(sample.text) - least // 2:
            cuts.append(at)
    return [_part(sample, start, end) for start, end in pairwise([*cuts, len(sample.text)]) if start < end]
