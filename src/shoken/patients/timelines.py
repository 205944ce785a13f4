"""A lesion's timeline, as a plain dictionary."""

import datetime
import math
from collections.abc import Sequence
from statistics import linear_regression
from typing import TypedDict

from shoken.interpreting.sizes import size_change

#: A report's word for a change, as a status.
STATUS_OF = {"new": "new", "increased": "grown", "decreased": "shrunk", "stable": "stable", "changed": "changed"}
#: ``seen``: mentioned, with nothing to compare. The last two are a lesion's alone, and never a point's.
STATUSES = (*STATUS_OF.values(), "resolved", "seen", "ambiguous", "not_mentioned", "not_assessable")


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


def growth(points: Sequence[Point]) -> tuple[str | None, float | None]:
    """The trend and the volume doubling time, taking volume to go with the cube of the size."""
    sized = [(p["date"].toordinal(), size) for p in points if (size := p["size_mm"]) and not p["size_shared"]]
    if not sized or sized[0][0] == sized[-1][0]:
        return None, None
    trend = STATUS_OF[size_change(sized[0][1], sized[-1][1]) or "stable"]
    slope = linear_regression([day - sized[0][0] for day, _ in sized], [math.log(size) for _, size in sized]).slope
    return trend, round(math.log(2) / (3 * slope), 1) if trend == "grown" and slope > 0 else None
