"""A lesion's timeline, as a plain dictionary."""

import datetime
import math
from collections.abc import Sequence
from statistics import linear_regression
from typing import NamedTuple, TypedDict

from shoken.interpreting.sizes import size_change
from shoken.interpreting.study import department_of, modality_of
from shoken.schema.lesions import Lesion
from shoken.schema.records import Record

#: A report's word for a change, as a status.
STATUS_OF = {"new": "new", "increased": "grown", "decreased": "shrunk", "stable": "stable", "changed": "changed"}
#: ``seen``: mentioned, with nothing to compare. The last three are a lesion's alone, and never a point's.
STATUSES = (*STATUS_OF.values(), "resolved", "seen", "ambiguous", "not_mentioned", "not_assessable", "resected")


#: Sizes compare within one of these, and otherwise only within a modality.
_SCALES = {"ct": "sectional", "mri": "sectional", "pet": "sectional"}


class Study(NamedTuple):
    key: int
    record: Record
    date: datetime.date

    @property
    def modality(self) -> str | None:
        return modality_of(self.record)

    @property
    def department(self) -> str | None:
        return department_of(self.record)


class Decision(NamedTuple):
    """A person's word that two findings, each with its report's key, are one lesion or are not."""

    same: bool
    first: tuple[int, Lesion]
    second: tuple[int, Lesion]


class Point(TypedDict):
    """A lesion in one study that speaks of it."""

    report_id: str
    date: datetime.date
    modality: str | None
    status: str
    finding: str
    certainty: str
    site_text: str | None
    size_mm: float | None
    solid_size_mm: float | None
    #: The size was given for several sites at once.
    size_shared: bool
    sentence: str
    report_key: int
    #: The finding's number in its report.
    number: int
    short_axis_mm: float | None
    #: The modality under one name, such as ``ct``, from the report's column or its words.
    examination: str | None


class Timeline(TypedDict):
    patient_id: str
    facility: str | None
    #: Counted from 1 for each patient, in order of first mention.
    lesion: int
    #: Its latest name, and the narrowest site it was given.
    finding: str
    concept: str | None
    site: str | None
    site_text: str | None
    side: str | None
    #: As of the patient's latest study.
    status: str
    #: ``grown``, ``shrunk`` or ``stable`` from the first size to the last; None with fewer than two.
    trend: str | None
    #: Of its volume, fitted to all its sizes; None unless it has grown.
    doubling_days: float | None
    #: It may be one of the earlier lesions in ``candidates``, and the reports do not say which, if any.
    ambiguous: bool
    candidates: list[int]
    points: list[Point]
    #: The dates of the studies since its first mention that do not speak of it.
    not_mentioned: list[datetime.date]
    #: A person joined or split it.
    corrected: bool


def are_comparable(first: str | None, second: str | None) -> bool:
    """Whether sizes from two modalities can be compared. An unknown one is given the benefit of the doubt."""
    return not (first and second) or _SCALES.get(first, first) == _SCALES.get(second, second)


def sizes_alike(points: Sequence[Point]) -> list[tuple[Point, float]]:
    """The latest run of sizes that compare, each report's largest; short axes where all have one."""
    largest: dict[int, Point] = {}
    for point in reversed(points):
        rival = largest.get(point["report_key"])
        if not point["size_shared"] and (point["size_mm"] or 0) > ((rival and rival["size_mm"]) or 0):
            largest[point["report_key"]] = point
    sized = list(largest.values())
    for modality in dict.fromkeys(p["examination"] for p in sized if p["examination"]) or [None]:
        alike = [p for p in reversed(sized) if are_comparable(modality, p["examination"])]
        if len(alike) > 1:
            short = all(p["short_axis_mm"] for p in alike)
            return [(p, (p["short_axis_mm"] if short else p["size_mm"]) or 0) for p in alike]
    return []


def growth(points: Sequence[Point]) -> tuple[str | None, float | None]:
    """The trend and the volume doubling time, taking volume to go with the cube of the size."""
    sized = [(p["date"].toordinal(), size) for p, size in sizes_alike(points)]
    if not sized or sized[0][0] == sized[-1][0]:
        return None, None
    trend = STATUS_OF[size_change(sized[0][1], sized[-1][1]) or "stable"]
    slope = linear_regression([day - sized[0][0] for day, _ in sized], [math.log(size) for _, size in sized]).slope
    return trend, round(math.log(2) / (3 * slope), 1) if trend == "grown" and slope > 0 else None
