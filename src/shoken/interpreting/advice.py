"""Advice: its examination, its interval and its purpose."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import cast

from shoken.interpreting.concerns import Concerns
from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.interpreting.study import MODALITIES
from shoken.schema.lesions import ASKS_NOTHING, Advice, Purpose
from shoken.schema.records import FINDING, Record, Remark
from shoken.vocabulary.mentions import NO_FOLLOW_UP

#: How many characters before its mark the interval of a piece of advice may start.
_INTERVAL_REACH = 14
#: How many after it a word may waive it.
_WAIVER_REACH = 12


def describe_remarks(context: Context) -> None:
    """Give each remark, in place, the sites and concepts that it names, and advice its examination and interval."""
    done = 0
    for remark in context.remarks:
        if remark["label"] in ("advice", "normal", "unassessable"):
            words = context.with_subject(remark) if remark["label"] == "normal" else remark["text"]
            mentions = context.reader.mentions(words)
            remark["sites"], remark["concepts"] = list(mentions.sites), list(mentions.concepts)
            sides = {place.side for place in mentions.places if place.side}
            if remark["label"] == "normal" and sides in ({"left"}, {"right"}):
                remark["side"] = sides.pop()
        if remark["label"] == "advice":
            start = max(done, remark["start"] - _INTERVAL_REACH, context.sentences.around(remark["start"])[0])
            days = mentions.interval_days
            if not days or context.plain[remark["start"] - 1].isdigit():
                days = context.reader.mentions(context.text[start : remark["end"]]).interval_days
            days = _interval_after(remark, context) if days is None else days
            remark["examination"], remark["interval_days"], done = mentions.examination, days, remark["end"]


def _interval_after(remark: Remark, context: Context) -> int | None:
    """The interval that follows a mark, up to the end of its clause or the next piece of advice."""
    start = remark["end"]
    after = course_cue("interval_after").match(context.plain, start)
    if not after or any(start <= other["start"] < after.end() for other in context.remarks):
        return None
    return context.reader.mentions(after[0]).interval_days


def advice_of(record: Record, context: Context) -> list[Advice]:
    remarks = [r for r in context.remarks if r["label"] == "advice" and not context.in_legend(r["start"])]
    waivers = list(_waivers(context))
    remarks = sorted([*remarks, *waivers], key=itemgetter("start"))
    if not remarks:
        return []
    concerns, found = Concerns(record, context), list[Advice]()
    for remark, floor in zip(remarks, [0, *(remark["end"] for remark in remarks)], strict=False):
        waived_to = max((waiver["end"] for waiver in waivers if waiver["end"] <= remark["start"]), default=0)
        clause = _clause(remark, waived_to, context)
        lesions = concerns.linked(remark) if remark in waivers else concerns.lesions(remark, floor)
        found.append(
            {
                "text": remark["text"],
                "start": remark["start"],
                "end": remark["end"],
                "examination": remark["examination"],
                "interval_days": remark["interval_days"],
                "earliest_days": _earliest(remark["interval_days"], clause, context),
                "purpose": _purpose(remark, clause, context),
                "sites": remark["sites"],
                "lesions": [lesion["number"] for lesion in lesions],
                "sentence": context.sentences.quote(remark["start"], remark["end"]),
            }
        )
    return found


def _waivers(context: Context) -> Iterator[Remark]:
    """Each unmarked "no follow-up needed" that comes straight after a finding on its line, as advice for that."""
    plain, entities = context.plain, context.entities
    for match in course_cue("waiver").finditer(plain) if course_cue("waived").search(plain) else ():
        start, end = match.span()
        at = bisect_right(entities, start, key=itemgetter("end")) - 1
        if at < 0 or not course_cue("before_waiver").fullmatch(plain, entities[at]["end"], start):
            continue
        about = [at] if entities[at]["label"] == FINDING else context.targets[at]
        if not any(remark["start"] < end and start < remark["end"] for remark in context.remarks):
            said = {"label": "advice", "text": context.text[start:end], "start": start, "end": end, "about": about}
            yield cast(Remark, said | {"examination": "follow_up", "interval_days": None, "sites": []})


def _clause(remark: Remark, floor: int, context: Context) -> str:
    """The folded clauses that a remark lies in, from ``floor`` on."""
    start, end = remark["start"], remark["end"]
    first, last = context.sentences.around(start, end)
    around = context.sentences.clauses(
        max(first, floor, start - 2 * _INTERVAL_REACH), min(last, end + 2 * _INTERVAL_REACH)
    )
    own = [edge for clause in around if clause[0] < end and start < clause[1] for edge in clause] or [start, end]
    return context.plain[own[0] : own[-1]]


def _purpose(remark: Remark, clause: str, context: Context) -> Purpose | None:
    examination = remark["examination"]
    # What waives it stands in its own words, or right beside them.
    waived = course_cue("waived").search(context.plain, max(remark["start"] - 2, 0), remark["end"] + _WAIVER_REACH)
    if waived and waived[0] in clause and not remark["interval_days"]:
        return Purpose.WAIVED
    if course_cue("work_up").search(context.plain, remark["start"], remark["end"]) and examination != "treatment":
        return Purpose.WORK_UP
    if examination in NO_FOLLOW_UP:
        return None
    if examination == "follow_up" or course_cue("watching").search(clause):
        return Purpose.WATCHING
    if remark["interval_days"] and _is_another_look(examination, clause, context):
        return Purpose.WATCHING
    # In "check its size by CT in six months", the checking is no work-up of its own.
    timed = not (examination or remark["interval_days"]) and context.reader.mentions(clause).interval_days
    return Purpose.WATCHING if timed else Purpose.WORK_UP


def _is_another_look(examination: str | None, clause: str, context: Context) -> bool:
    """Whether advice with an interval is to repeat a study, or to wait before imaging."""
    imaging = any(context.tree.is_a(examination, name) for name in MODALITIES)
    return bool(course_cue("repeated").search(clause)) or (imaging and not course_cue("within").search(clause))


def _earliest(days: int | None, clause: str, context: Context) -> int | None:
    if not days or course_cue("within").search(clause):
        return None
    if not (sign := course_cue("range_sign").search(clause)):
        return days
    # The near end has its own unit, or else the far end's.
    near, far = clause[: sign.start()], clause[sign.end() :]
    if near[-1].isdigit():
        near += re.sub(r"^[\d.]+", "", far)
    return min(context.reader.mentions(near).interval_days or days, days)


def targets_of(advice: Advice) -> Sequence[int | None]:
    """The numbers of its lesions, or None alone where it stands by itself."""
    return advice["lesions"] or (None,)


def follow_up_by_lesion(record: Record) -> dict[int | None, list[Advice]]:
    """The advice for each lesion's number, and under None what stands by itself; no mere correlation or waiver."""
    found: dict[int | None, list[Advice]] = {}
    for advice in record["advice"]:
        asks = all(advice.get(field) != value for field, value in ASKS_NOTHING.items())
        for number in targets_of(advice) if asks else ():
            found.setdefault(number, []).append(advice)
    return found
