"""The inline markup, ``[text|LABEL id >target,target]``, and files of reports written in it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.schema.graphs import with_graphs
from shoken.schema.marks import Mark, annotations, marks_of, violations
from shoken.schema.records import FIELDS, LABELS, SECTIONS, Graphed, Marked, Span

_LETTERS = {name: letter for letter, name in LABELS.items()}
_TOKEN = re.compile(
    r"\\(?P<escaped>[\[\]|\\=\-r])"
    r"|\[(?P<text>(?:[^\[\]|\\]|\\.)+)\|(?P<letter>[A-Z])(?P<sign>[-+?]?)(?: +(?P<id>\w+))?(?: *>(?P<to>[\w, ]+))? *\]"
    r"|(?P<broken>\|[A-Z][^\[\]\n]*\])"
    r"|^--- (?P<section>" + "|".join(SECTIONS) + r")(?:\n|\Z)",
    re.MULTILINE,
)
_HEADER = re.compile(r"^=== (.*)\n?", re.MULTILINE)
_PAIR = re.compile(r"((?:\\.|[^=])*)=?(.*)")
#: Before the name of a column that a header would otherwise give another meaning.
_META = "meta."


class MarkupError(ShokenError):
    """Markup that breaks the syntax or the schema; ``problems`` lists every fault with its line."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def parse(markup: str, *, source: str = "markup", line: int = 1) -> Graphed:
    """The record for one marked-up report. ``source`` and ``line`` say where it starts, for errors."""
    text = ""
    done = 0
    found: list[tuple[re.Match[str], int, int]] = []
    openings: list[tuple[str, int]] = []
    faults: list[tuple[re.Match[str], str]] = []
    for match in _TOKEN.finditer(markup):
        text += markup[done : match.start()]
        done = match.end()
        if match["section"]:
            openings.append((match["section"], len(text)))
        elif match["broken"]:
            faults.append((match, "is malformed, or holds another mark"))
        elif match["escaped"]:
            text += _unescape(match[0])
        else:
            start = len(text)
            text += _unescape(match["text"])
            found.append((match, start, len(text)))
    text += markup[done:]

    ids: dict[str, int] = {}
    for position, (match, _, _) in enumerate(found):
        if match["id"] and ids.setdefault(match["id"], position) != position:
            faults.append((match, f"repeats the id {match['id']}"))
    marks = []
    for match, start, end in found:
        wanted = (match["to"] or "").replace(",", " ").split()
        faults += [(match, f"points at the missing id {name}") for name in wanted if name not in ids]
        label = LABELS.get(match["letter"], match["letter"])
        marks.append(Mark(label, start, end, match["sign"], [ids[name] for name in wanted if name in ids]))
    faults += [(found[position][0], fault) for position, fault in violations(marks)]
    if faults:
        raise MarkupError(
            [f"{source}:{_place(markup, match.start(), line)}: the mark {fault}" for match, fault in faults]
        )

    record = with_graphs({"text": text}, annotations(text, marks))
    if openings:
        ends = [max(start - 1, 0) for _, start in openings[1:]] + [len(text)]
        record["sections"] = [
            Span(label=name, start=start, end=end)
            for (name, start), end in zip(openings, ends, strict=True)
            if start < end
        ]
    return record


def render(record: Marked) -> str:
    """The markup for one report; the inverse of `parse`."""
    text, marks = record["text"], marks_of(record)
    ids = {position: str(n) for n, position in enumerate(sorted({t for mark in marks for t in mark.targets}), 1)}
    pieces = [
        (start, start, f"--- {section['label']}\n")
        for section in record.get("sections", [])
        if ((start := section["start"]) == 0 or text[start - 1] == "\n")
        and not any(mark.start < start < mark.end for mark in marks)
    ]
    for position, mark in enumerate(marks):
        own = f" {ids[position]}" if position in ids else ""
        targets = " >" + ",".join(ids[t] for t in mark.targets) if mark.targets else ""
        body = _escape(text[mark.start : mark.end])
        pieces.append((mark.start, mark.end, f"[{body}|{_LETTERS[mark.label]}{mark.sign}{own}{targets}]"))
    parts, done = [], 0
    for start, end, piece in sorted(pieces):
        parts += [_escape(text[done:start]), piece]
        done = end
    return "".join([*parts, _escape(text[done:])])


def read_markup(path: Path) -> Iterator[Graphed]:
    """The reports of a markup file. Faults are collected, and raised together after the last report."""
    before, *parts = _HEADER.split(path.read_text(encoding="utf-8-sig"))
    problems = [f"{path}:1: a markup file starts with a header line, '=== ID'"] if before.strip() else []
    line = 1 + before.count("\n")
    for header, body in zip(parts[::2], parts[1::2], strict=True):
        try:
            yield {**_parse_header(header), **parse(body.rstrip("\n"), source=str(path), line=line + 1)}
        except MarkupError as error:
            problems += error.problems
        line += 1 + body.count("\n")
    if problems:
        raise MarkupError(problems)


def render_with_header(record: Marked) -> str:
    """One report as it stands in a markup file."""
    fields: dict[str, Any] = {name: value for name, value in record.items() if name in FIELDS}
    if "labels" in record:
        fields["labels"] = ";".join(record["labels"])
    for name, value in record.get("meta", {}).items():
        if value is not None and value != "":
            taken = name.strip() in (*FIELDS, "labels") or name.startswith(_META)
            nested = isinstance(value, list | dict)
            fields[_META * taken + name] = json.dumps(value, ensure_ascii=False, default=str) if nested else value
    pairs = (_one_line(name).replace("=", r"\=") + "=" + _one_line(value) for name, value in fields.items())
    return f"=== {' | '.join([_one_line(record['id']), *pairs])}\n{render(record)}\n"


def _one_line(value: object) -> str:
    return re.sub(r"[\[\]|\\]", r"\\\g<0>", " ".join(str(value).split()))


def _parse_header(header: str) -> Graphed:
    name, *pairs = (part.strip() for part in re.split(r"(?<!\\)\|", header))
    record: dict[str, Any] = {"id": _unescape(name)}
    for pair in pairs:
        key, value = map(_unescape, _PAIR.findall(pair)[0])
        if key == "labels":
            record[key] = [label.strip() for label in value.split(";") if label.strip()]
        elif value:
            (record if key in FIELDS else record.setdefault("meta", {}))[key.removeprefix(_META)] = value
    return cast(Graphed, record)


def _place(markup: str, offset: int, first_line: int) -> str:
    line, column = first_line + markup.count("\n", 0, offset), offset - markup.rfind("\n", 0, offset)
    return f"{line}:{column}"


def _escape(text: str) -> str:
    return re.sub(r"[\[\]|\\]|^=(?===)|^-(?=--)", r"\\\g<0>", text, flags=re.MULTILINE).replace("\r", r"\r")


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: "\r" if match[1] == "r" else match[1], text)
