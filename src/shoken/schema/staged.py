"""A report with its lung cancer stage."""

from typing import TypedDict

from shoken.schema.records import Record


class Criterion(TypedDict):
    """A lesion that meets a rule of staging."""

    #: What it gives, such as ``T3`` or ``N2``.
    category: str
    rule: str
    #: The lesion's number in the record.
    lesion: int
    text: str
    size_mm: float | None
    start: int
    end: int
    sentence: str


class Stated(TypedDict):
    t: str | None
    n: str | None
    m: str | None
    stage: str | None


class Stage(Stated):
    """All four are None where the report has no lung cancer."""

    edition: int
    #: ``present``, ``suspected``, or ``presumed`` where the report describes a cancer and does not name it.
    cancer: str | None
    #: The number of the lesion that was staged.
    primary: int | None
    evidence: list[Criterion]
    #: What would raise a category, if the report were surer of it.
    doubts: list[Criterion]
    #: The report's own stage, which has no part in the derived one.
    stated: Stated


class Staged(Record, Stage):
    pass
