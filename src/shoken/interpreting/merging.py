"""From finding graphs to lesions. One that reaches over several sites is one, and so is one that is restated."""

from itertools import groupby
from typing import Any, cast

from shoken.interpreting.addenda import apply_corrections
from shoken.interpreting.conclusions import mark_conclusions
from shoken.interpreting.context import Context
from shoken.interpreting.courses import mark_references
from shoken.interpreting.joining import joined
from shoken.interpreting.likeness import is_positive, likeness_of
from shoken.interpreting.restating import without_leads, without_names_in_advice, without_restatements
from shoken.interpreting.sizes import size_change
from shoken.languages import cue
from shoken.schema.lesions import Change, Lesion
from shoken.schema.records import Finding


def lesions_of(findings: list[Finding], context: Context) -> list[Lesion]:
    """The report's lesions and denials in text order."""
    likeness, found = likeness_of(context.vocabulary), list[Lesion]()
    for _, group in groupby(sorted(enumerate(findings), key=_start), _start):
        graphs = [_lesion(number, finding, context) for number, finding in group if not _is_aside(finding, context)]
        found += joined(graphs, findings, context)
    found = apply_corrections(found, context)
    mark_references(found, context)
    found = without_names_in_advice(found, findings, context)
    mark_conclusions(found, context)
    found = without_restatements(without_leads(found, context), context)
    for number, lesion in enumerate(found, 1):
        lesion["number"] = number
        if lesion["restatements"]:
            lesion["concept"] = likeness.without_shape(lesion)
        if is_positive(lesion) and lesion["change"] in (None, Change.CHANGED):
            lesion["change"] = size_change(lesion["previous_size_mm"], lesion["size_mm"]) or lesion["change"]
    return found


def _start(numbered: tuple[int, Finding]) -> int:
    return numbered[1]["start"]


def _is_aside(finding: Finding, context: Context) -> bool:
    """Whether it is in a legend, or all that is said of it is in a sentence about an earlier study alone."""
    if context.in_legend(finding["start"]):
        return True
    start, end = context.sentences.around(finding["start"])
    if not cue("past_sentence").match(context.plain, start, end) or context.says("now", start, end):
        return False
    return not finding["change"] and all(start <= context.entities[i]["start"] < end for i in finding["entities"])


def _lesion(graph: int, finding: Finding, context: Context) -> Lesion:
    concluded = finding["section"] == "impression"
    lesion: dict[str, Any] = {
        "number": 0,
        **finding,
        "graphs": [graph],
        "in_findings": not concluded,
        "in_impression": concluded,
        "sentence": context.sentences.quote(finding["start"], finding["end"]),
        "restatements": [],
        "other_sites": [],
        "reference": None,
        "listed_as": None,
    }
    del lesion["entities"], lesion["section"]
    return cast(Lesion, lesion)
