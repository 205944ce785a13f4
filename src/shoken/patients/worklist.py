"""One patient's follow-up items, each in its state as of a date."""

import datetime
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple, TypedDict

from shoken.patients.anchors import find_again
from shoken.patients.answers import ANSWERS, LISTED, Answers
from shoken.patients.guidelines import Rules, age_of
from shoken.patients.owed import REASONS, Debts, Owed
from shoken.patients.series import Series
from shoken.schema.lesions import Lesion

#: The first two need action.
STATES = ("overdue", "unmentioned", "waiting", "late", "done", "closed")
NEEDS_ACTION = STATES[:2]
CLOSING_REASONS = ("seen_elsewhere", "biopsied", "declined", "died", "misread", "other")


class Considered(TypedDict):
    report_id: str
    report_key: int
    date: datetime.date
    modality: str | None
    verdict: str


class Closure(TypedDict):
    reason: str
    note: str | None
    by: str
    at: datetime.datetime


class Item(TypedDict):
    """docs/reference/worklist.md describes each field."""

    item: str
    patient_id: str | None
    facility: str | None
    report_id: str
    date: datetime.date
    modality: str | None
    department: str | None
    reason: str
    state: str
    due: datetime.date
    days_overdue: int
    cancer_suspected: bool
    finding: str | None
    site_text: str | None
    size_mm: float | None
    why: str
    examination: str | None
    sentence: str
    finding_sentence: str | None
    guideline: str | None
    citation: str | None
    later_studies: int
    considered: list[Considered]
    closed: Closure | None
    report_key: int
    number: int | None


class Anchor(TypedDict):
    """What a closure keeps of its item, to know it again."""

    lesion: Lesion | None
    sentence: str
    examination: str | None
    #: No other item came of its sentence.
    alone: bool


class Closed(NamedTuple):
    report_key: int
    anchor: Anchor
    closure: Closure


def items_of(
    series: Series, rules: Rules, closures: Sequence[Closed], as_of: datetime.date, language: str = "en"
) -> Iterator[tuple[Item, Anchor]]:
    debts, answers = Debts(series, rules), Answers(series)
    for study in series.studies:
        owed = list(debts.of(study))
        anchors: list[Anchor] = [
            {
                "lesion": own.lesion,
                "sentence": own.sentence,
                "examination": own.examination,
                "alone": sum(other.sentence == own.sentence for other in owed) == 1,
            }
            for own in owed
        ]
        closed = {_closed(c.anchor, anchors, series): c.closure for c in closures if c.report_key == study.key}
        for at, own in enumerate(owed):
            later = bisect_right(answers.dates, study.date)
            yield _item(own, later, answers, rules, closed.get(at), as_of, language), anchors[at]


def urgency(item: Item) -> tuple[object, ...]:
    """What needs action first: suspected cancers, then advice, then guidelines, and in each the longest due."""
    stage = 0 if item["state"] in NEEDS_ACTION else STATES.index(item["state"])
    rank = 0 if item["cancer_suspected"] else REASONS.index(item["reason"])
    return stage, rank, item["due"], item["report_key"], item["number"] or 0


def _closed(anchor: Anchor, anchors: list[Anchor], series: Series) -> int | None:
    """Which of a report's items a closure is of. Advice that an amendment has reworded is new advice."""
    was = anchor["lesion"]
    lesion = was and find_again(was, [a["lesion"] for a in anchors if a["lesion"]], series.likeness)

    def fits(own: Anchor) -> bool:
        if own["sentence"] == anchor["sentence"]:
            return (own["lesion"] is lesion and bool(lesion) == bool(was)) or (own["alone"] and anchor["alone"])
        return bool(lesion and own["lesion"] is lesion and own["sentence"] == lesion["sentence"])

    fitting = [at for at, own in enumerate(anchors) if fits(own)]
    return max(fitting, key=lambda at: anchors[at]["examination"] == anchor["examination"], default=None)


def _item(
    owed: Owed, later: int, answers: Answers, rules: Rules, closed: Closure | None, as_of: datetime.date, language: str
) -> Item:
    study, lesion, record, studies = owed.study, owed.lesion, owed.study.record, answers.series.studies
    due = datetime.date.fromordinal(min(study.date.toordinal() + owed.days, datetime.date.max.toordinal()))
    grace = rules.periods["grace"]
    state = "overdue" if (as_of - due).days >= grace else "waiting"
    considered: list[Considered] = []
    same_day = [other for other in answers.of_the_day(owed, later) if answers.verdict(owed, other) != "other_site"]
    for other in chain(same_day, answers.worth_considering(owed, later)):
        verdict = answers.verdict(owed, other)
        if verdict in ANSWERS or len(considered) < LISTED or (verdict == "silent" and state != "unmentioned"):
            about = {"report_id": other.record["id"], "report_key": other.key, "date": other.date}
            considered.append({**about, "modality": other.modality, "verdict": verdict})  # type: ignore[typeddict-item]
        if verdict in ANSWERS:
            state = "late" if (other.date - due).days >= grace else "done"
            break
        state = "unmentioned" if verdict == "silent" else state
    state = "closed" if closed else state
    place = lesion and (lesion["start"], lesion["site_text"], lesion["side"], lesion["size_mm"], lesion["number"])
    identity = repr((owed.why, owed.sentence, owed.days, owed.examination, place)).encode(errors="replace")
    why = owed.rule.wording(language, age_of(record)) if owed.rule else owed.why
    return {
        "item": f"{study.key}-{blake2b(identity, digest_size=3).hexdigest()}",
        "patient_id": record.get("patient_id"),
        "facility": record.get("facility"),
        "report_id": record["id"],
        "date": study.date,
        "modality": study.modality,
        "department": study.department,
        "reason": owed.reason,
        "state": state,
        "due": due,
        "days_overdue": max((as_of - due).days, 0) if state in NEEDS_ACTION else 0,
        "cancer_suspected": owed.cancer,
        "finding": lesion["text"] if lesion else None,
        "site_text": lesion["site_text"] if lesion else None,
        "size_mm": lesion["size_mm"] if lesion else None,
        "why": why,
        "examination": owed.examination,
        "sentence": owed.suspicion or owed.sentence,
        "finding_sentence": lesion["sentence"] if lesion else None,
        "guideline": owed.rule.name if owed.rule else None,
        "citation": owed.rule.citation if owed.rule else None,
        "later_studies": len(studies) - later + len(same_day),
        "considered": considered,
        "closed": closed,
        "report_key": study.key,
        "number": lesion["number"] if lesion else None,
    }
