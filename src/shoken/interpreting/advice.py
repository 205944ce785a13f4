"""Advice, and the lesions that each piece is for."""

import re
from collections.abc import Sequence

from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.interpreting.likeness import Near, is_positive, likeness_of
from shoken.languages import cue
from shoken.schema.lesions import Advice, Lesion, Purpose
from shoken.schema.records import SEGMENT, Record, Remark
from shoken.vocabulary.mentions import NO_FOLLOW_UP

#: How many characters before its mark the interval of a piece of advice may start.
_INTERVAL_REACH = 14
#: A legend names at least this many categories.
_LEGEND = 3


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
            remark["examination"], remark["interval_days"], done = mentions.examination, days, remark["end"]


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
        if remark["label"] == "advice" and not _is_in_legend(remark, context)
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
    if course_cue("waived").search(clause) and not remark["interval_days"]:
        return Purpose.WAIVED
    if course_cue("work_up").search(context.plain, remark["start"], remark["end"]) and examination != "treatment":
        return Purpose.WORK_UP
    if examination in NO_FOLLOW_UP:
        return None
    if examination == "follow_up" or course_cue("watching").search(clause):
        return Purpose.WATCHING
    # In "check its size by CT in six months", the checking is no work-up of its own.
    timed = not (examination or remark["interval_days"]) and context.reader.mentions(clause).interval_days
    return Purpose.WATCHING if timed else Purpose.WORK_UP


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


def _is_in_legend(remark: Remark, context: Context) -> bool:
    """Whether its sentence explains a scale's categories, and names no site."""
    start, end = context.sentences.around(remark["start"])
    if len(set(cue("category").findall(context.plain, start, end))) < _LEGEND:
        return False
    return not any(start <= entity["start"] < end and entity["label"] == SEGMENT for entity in context.entities)


def targets_of(advice: Advice) -> Sequence[int | None]:
    """The numbers of its lesions, or None alone where it stands by itself."""
    return advice["lesions"] or (None,)


def follow_up_by_lesion(record: Record) -> dict[int | None, list[Advice]]:
    """The advice for each lesion's number, and under None what stands by itself. Mere correlation is left out."""
    found: dict[int | None, list[Advice]] = {}
    for advice in record["advice"]:
        for number in targets_of(advice) if advice["examination"] != "clinical_correlation" else ():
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

    named = [x for x in positive if is_there(x) or any(likeness.within(x["concept"], c) for c in remark["concepts"])]
    if named:
        return [max(named, key=lambda lesion: (lesion["in_impression"], bool(lesion["size_mm"]), last_mention(lesion)))]
    latest = max(positive, key=last_mention, default=None)
    if latest is None or sites:
        return []
    # With nothing else to go by, it is for what was just spoken of, or for the only thing that the report found.
    apart = context.sentences.number(remark["start"]) - context.sentences.number(last_mention(latest))
    return [latest] if apart <= 2 or len(positive) == 1 else []
