"""A report's history, findings and impression, from its columns and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from shoken.languages import cue, language_data
from shoken.languages.folding import fold, fold_in_place
from shoken.languages.sentences import STOP, first_items

if TYPE_CHECKING:
    from shoken.schema.records import Span

# A short phrase where a heading can stand, in a shape that headings have. The word list decides whether it is one.
_CANDIDATE = re.compile(
    r"""(?:^|(?<=[。．.;；\r \t　】]))
    (?: [【\[［<＜〈《≪〔] (?P<bracketed>[^\W\d_](?:[^\W\d]|[ 　]){0,17})
        [^【\[\]】>＞\n]{0,24}? [】\]］>＞〉》≫〕] [:：]?
      | [■●◆□○◎▼#＃*＊]{0,3} (?P<plain>[^\W\d_]{1,12}(?:[ 　][A-Za-z]{1,9}|[ 　][^\W\d_](?![^\W\d_]))?)
        (?: (?:[(（][^()（）\n]{1,12}[)）])? [ 　*]{0,3} [:：／]
          | (?P<closed>[)）]) | (?P<alone>[ 　*]{0,3}(?=\r?\n)) | (?P<spaced>[ 　\t]) )
    )""",
    re.MULTILINE | re.VERBOSE,
)
_HINT = re.compile(r"[:：／\n】\]］>＞〉》≫〕)）]")
_UNCLOSED = re.compile(r"[(（][^()（）]*\Z")
#: How many characters before a closing bracket its opening one is looked for.
_BRACKET_REACH = 80
#: What may stand before a heading that is alone on its line.
_LEAD = re.compile(r"^[#*■●◆\d.．)） 　]{0,6}\Z", re.MULTILINE)
#: The sections that also have patterns for their headings.
_PATTERNED = ("history", "findings", "impression")
_LINE = re.compile(r"\s*[^\r\n]*")


class _Heading(NamedTuple):
    label: str
    start: int
    end: int


@cache
def _section_names() -> dict[str, str]:
    return {
        fold(heading): name
        for language in language_data("language").values()
        for name, headings in language["headings"].items()
        for heading in headings
    }


def find_sections(text: str, columns: Sequence[Span] = ()) -> list[Span]:
    """The sections of a report in order, each with its heading.

    ``columns`` are the spans of the table columns that the text was joined from. Text under no heading belongs
    to its column's section, or else to the findings.
    """
    sections: list[Span] = []
    for column in columns or [{"label": "findings", "start": 0, "end": len(text)}]:
        openings = [(column["label"], column["start"])]
        if column["label"] != "history":
            openings += _openings(text, column)
        ends = [start for _, start in openings[1:]] + [column["end"]]
        for (label, start), end in zip(openings, ends, strict=True):
            body = text[start:end]
            start, end = start + len(body) - len(body.lstrip()), start + len(body.rstrip())
            if start < end:
                sections.append({"label": label, "start": start, "end": end})
    return sections


def body_of(text: str, sections: Sequence[Span]) -> str:
    """What a report says about this study: its findings and impression, without their headings."""
    parts = []
    for section in sections:
        if section["label"] != "history":
            heading = _CANDIDATE.match(text, section["start"], section["end"] + 2)
            headed = heading and not heading["spaced"] and _label_of(heading)
            parts.append(text[heading.end() if heading and headed else section["start"] : section["end"]])
    return "\n".join(parts)


def has_header(text: str, sections: Sequence[Span]) -> bool:
    """Whether the first section is only a form's header: all that stands above the one heading of the findings.

    A heading of one modality or of measurements may follow other findings, and a numbered list may be the impression.
    """
    read = [section for section in sections if section["label"] != "history"]
    if [section["label"] == "findings" for section in read] != [True, True, *[False] * (len(read) - 2)]:
        return False
    header, findings = read[:2]
    heading = _CANDIDATE.match(text, findings["start"], findings["end"])
    return (
        header is sections[0]
        and heading is not None
        and bool(heading["bracketed"] or _starts_line(text, heading.start()))
        and not any(cue(name).search(fold(heading[0])) for name in ("modality", "partial_heading"))
        and not any(_starts_line(text, at) for at in first_items(fold_in_place(text), header["start"], header["end"]))
        and not any(own.label != "history" for own in _headings(text, header["start"], header["end"]))
    )


def _label_of(candidate: re.Match[str]) -> str | None:
    words = fold(candidate["bracketed"] or candidate["plain"])
    return _section_names().get(words) or next(
        (name for name in _PATTERNED if cue(f"{name}_heading").fullmatch(words)), None
    )


def _openings(text: str, column: Span) -> Iterator[tuple[str, int]]:
    headings = [_with_fields(h, text, column["start"]) for h in _headings(text, column["start"], column["end"])]
    while headings and cue("narrative_heading").search(fold(text[headings[-1].start : headings[-1].end])):
        headings.pop()
    resumed = column["label"]
    last_findings = max((heading.start for heading in headings if heading.label == "findings"), default=0)
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        yield heading.label, heading.start
        if heading.label != "history":
            resumed = heading.label
        elif following is None or following.label != "findings":
            # Findings often follow the history with no heading of their own, and must not be swallowed by it.
            limit = following.start if following else column["end"]
            end = _end_of(_LINE, text, heading.end, limit)
            elsewhere = last_findings > heading.start or (following and following.label == "history")
            if not (elsewhere or text[end:limit].strip()):
                end = _end_of(STOP, text, heading.end, end)
            yield resumed, end


def _with_fields(heading: _Heading, text: str, floor: int) -> _Heading:
    """The findings begin at the lines just above their heading, if those give a lesion's place and size."""
    start, sized = heading.start, False
    while heading.label == "findings" and start > floor and text[start - 1] == "\n":
        above = max(text.rfind("\n", floor, start - 1) + 1, floor)
        label = _CANDIDATE.match(text, above, start)
        words = fold(label["bracketed"] or label["plain"]) if label else ""
        if not (is_size := cue("size_field").fullmatch(words)) and not cue("place_field").fullmatch(words):
            break
        start, sized = above, sized or bool(is_size)
    return heading._replace(start=start) if sized else heading


def _headings(text: str, start: int, end: int) -> Iterator[_Heading]:
    if not _HINT.search(text, start, end):
        return
    for match in _CANDIDATE.finditer(text, start, end):
        label = _label_of(match)
        if match["spaced"] and (label != "history" or len(match["plain"]) < 3 or match["plain"].isascii()):
            continue  # with only a gap after it, a short word or an English one may be a sentence's first
        at = match.start()
        if not label or (match["closed"] and _UNCLOSED.search(text, max(at - _BRACKET_REACH, start), at)):
            continue
        # A word that ends a line is a heading only if it also starts one, or every wrap after such a word would be.
        # So is one that may be a verb.
        doubtful = match["alone"] is not None or cue("verb_heading").fullmatch(fold(match["plain"] or ""))
        if not doubtful or at == start or _starts_line(text, at):
            yield _Heading(label, at, match.end())


def _starts_line(text: str, at: int) -> bool:
    return _LEAD.search(text, max(at - 6, 0), at) is not None


def _end_of(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    match = pattern.search(text, start, limit)
    return match.end() if match else limit
