"""Conclusions that stand in no section of their own."""

import re
from functools import cache

from shoken.interpreting.context import Context
from shoken.languages import cue
from shoken.languages.sentences import ITEM, ITEM_NUMBER, first_items
from shoken.schema.lesions import Lesion

#: An arrow that opens a line.
_CONCLUDING = r"\n *[→⇒](?! ?\d)"


def mark_conclusions(lesions: list[Lesion], context: Context) -> None:
    """Count them, in place, as the impression."""
    if len(lesions) < 2:
        return
    for lesion in _labelled(lesions, context) or _numbered(lesions, context):
        lesion["in_findings"], lesion["in_impression"] = False, True


@cache
def _verdict() -> re.Pattern[str]:
    """A verdict's label with its line and the list that follows; or, alone on its line, with its paragraph."""
    label = rf"(?<![^\s。.■●◆【\[<〈])(?:{cue('verdict_label').pattern}) ?[:】\]>〉]"
    return re.compile(rf"{label}(?:(?: *\r?\n(?![【\[<〈])[^\r\n]+)+|.*(?:\n{ITEM.pattern}.*)*)|{_CONCLUDING}.*")


def _labelled(lesions: list[Lesion], context: Context) -> list[Lesion]:
    """Those under a verdict's label, unless the report describes nothing else."""
    if not (cue("verdict_label").search(context.plain) or re.search(_CONCLUDING, context.plain)):
        return []
    verdicts = [match.span() for match in _verdict().finditer(context.plain)]
    described = [lesion for lesion in lesions if lesion["in_findings"]]
    under = [lesion for lesion in described if any(start <= lesion["start"] < end for start, end in verdicts)]
    return under if len(under) < len(described) else []


def _numbered(lesions: list[Lesion], context: Context) -> list[Lesion]:
    """Exports often put the numbered conclusions straight before or after the description, with no heading."""
    if len(context.body) > 1:
        return []
    start, end = next(first_items(context.plain, *context.body[0]), None), len(context.text)
    if start is None:
        return []
    if start < lesions[0]["start"]:
        *_, last = ITEM_NUMBER.finditer(context.plain, start)
        end = context.sentences.around(last.start() + 3)[1]
    listed = [lesion for lesion in lesions if start <= lesion["start"] < end]
    few = 2 * len(listed) < len(lesions) + 1
    return listed if few and 4 * sum(bool(lesion["size_mm"]) for lesion in listed) <= len(listed) else []
