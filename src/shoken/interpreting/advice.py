"""Advice, and the lesions that each piece is for."""

import re
from collections.abc import Sequence

from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.interpreting.likeness import Near, is_positive, likeness_of
from shoken.interpreting.study import MODALITIES
from shoken.schema.lesions import ASKS_NOTHING, Advice, Lesion, Purpose
from shoken.schema.records import Record, Remark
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
    return [
        {
            "text": remark["text"],
            "start": remark["start"],
            "end": remark["end"],
            "examination": remark["examination"],
            "interval_days": remark["interval_days"],
            "earliest_days": _earliest(remark["interval_days"], clause, context),
            "purpose": _purpose(remark, clause, context),
            "sites": remark["sites"],
            "lesions": [lesion["number"] for lesion in _concerned(remark, record, context)],
            "sentence": context.sentences.quote(remark["start"], remark["end"]),
        }
        for remark in context.remarks
        if remark["label"] == "advice" and not context.in_legend(remark["start"])
        for clause in [_clause(remark, context)]
    ]


def _clause(remark: Remark, context: Context) -> str:
    """The folded clauses that a remark lies in."""
    start, end = remark["start"], remark["end"]
    first, last = context.sentences.around(start, end)
    around = context.sentences.clauses(max(first, start - 2 * _INTERVAL_REACH), min(last, end + 2 * _INTERVAL_REACH))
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


def _concerned(remark: Remark, record: Record, context: Context) -> list[Lesion]:
    """The lesions that it points at, unless it names others, or an examination that cannot show them."""
    likeness, findings = likeness_of(context.vocabulary), record["findings"]
    positive = [lesion for lesion in record["lesions"] if is_positive(lesion)]
    linked = [x for x in record["lesions"] if any(findings[g]["entities"][0] in remark["about"] for g in x["graphs"])]
    shown = remark["examination"] and context.tree.site_of(remark["examination"])
    sites = [shown] if shown else remark["sites"]

    def is_there(lesion: Lesion) -> bool:
        return any(likeness.site_near(lesion["site"], site) >= Near.NESTED for site in sites)

    if linked and (not shown or any(map(is_there, linked)) or not any(map(is_there, positive))):
        return [lesion for lesion in linked if is_there(lesion)] if shown and any(map(is_there, linked)) else linked

    def last_mention(lesion: Lesion) -> int:
        return max((at for g in lesion["graphs"] if (at := findings[g]["start"]) < remark["start"]), default=-1)

    # One lesion for each thing that it names.
    groups = [[x for x in positive if likeness.site_near(x["site"], site) >= Near.NESTED] for site in sites]
    groups = [group for group in groups if group] or [
        [x for x in positive if likeness.within(x["concept"], concept)] for concept in remark["concepts"]
    ]
    named = [max(g, key=lambda x: (x["in_impression"], bool(x["size_mm"]), last_mention(x))) for g in groups if g]
    if named:
        return list({lesion["number"]: lesion for lesion in named}.values())
    latest = max(positive, key=last_mention, default=None)
    if latest is None or sites:
        return []
    # With nothing else to go by, it is for what was just spoken of, or for the only thing that the report found.
    apart = context.sentences.number(remark["start"]) - context.sentences.number(last_mention(latest))
    return [latest] if apart <= 2 or len(positive) == 1 else []
