"""brat's standoff format: a report's text in NAME.txt, its marks in NAME.ann, and its other fields in NAME.meta."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, cast

import orjson

from shoken.errors import ShokenError
from shoken.formats.atomic import PRIVATE
from shoken.formats.readers.objects import report_from_object
from shoken.formats.readers.read_options import ReadOptions
from shoken.formats.record_files import to_json
from shoken.schema.graphs import with_graphs
from shoken.schema.marks import Mark, annotations, marks_of, violations
from shoken.schema.markup import MarkupError
from shoken.schema.records import FIELDS, LABELS, LINK_TYPES, SIGNED, Graphed, Report

Fragment = tuple[int, int]

_FACTUALITIES = {"+": "Positive", "-": "Negative", "?": "Suspected"}
_SIGNS = {word.lower(): sign for sign, word in _FACTUALITIES.items()}
#: The yes-or-no attributes that other projects use in place of Factuality.
_FLAGS = {"negation": "-", "negated": "-", "speculation": "?", "hedged": "?", **_SIGNS}
_NAMES = {letter.lower(): name for letter, name in LABELS.items()} | {n.replace("_", ""): n for n in LABELS.values()}
_COLOURS = dict(zip("FDCTSRIQ", ("ffb3b3", "dcc2f5", "ffe699", "b7e4c0", "b8d4f8", *["ade6e8"] * 3), strict=True))
_CARRIED = ("id", "sections", *FIELDS, "meta", "labels")

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+\S+ +\w+:(\S+) +\w+:(\S+)")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(\S+)(?: +(\S+))?")
_WITHIN_A_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)

_log = logging.getLogger(__name__)


@dataclass
class _Span:
    line: int
    label: str
    fragments: list[Fragment]
    quoted: str
    sign: str = ""
    targets: list[str] = field(default_factory=list)

    def matches(self, text: str) -> bool:
        found = "".join("".join(text[start:end] for start, end in self.fragments).split())
        inside = all(start < end <= len(text) for start, end in self.fragments)
        return inside and bool(found) and found == "".join(self.quoted.split())


def read_brat(path: Path, name: str) -> Graphed:
    """The record for an .ann file. Without a .meta file, ``name`` is its id and the folder in that its facility."""
    if not (source := path.with_suffix(".txt")).is_file():
        raise MarkupError([f"{path}:1: there is no {source.name} beside it"])
    spans, faults = _parse(path.read_text(encoding="utf-8-sig"))
    # Copying through Windows can add a byte order mark and carriage returns that the offsets do not count.
    saved = source.read_bytes().decode()
    readings = (bare := saved.removeprefix("\ufeff"), saved, bare.replace("\r\n", "\n"))
    text = max(readings, key=lambda reading: sum(span.matches(reading) for span in spans.values()))
    faults += [
        (span.line, f"{key} does not match {source.name} at its offsets")
        for key, span in spans.items()
        if not span.matches(text)
    ]
    if not faults:
        places = _contiguous(spans, text, path)
        order = {key: position for position, key in enumerate(sorted(spans, key=places.__getitem__))}
        marks = [
            Mark(s.label, *places[key], s.sign or "+" * (s.label in SIGNED), [order[t] for t in s.targets])
            for key in order
            for s in [spans[key]]
        ]
        keys = list(order)
        faults = [(spans[keys[at]].line, f"{keys[at]} {fault}") for at, fault in violations(marks)]
    if faults:
        raise MarkupError([f"{path}:{line}: {fault}" for line, fault in sorted(faults)])
    return with_graphs(_report(path.with_suffix(".meta"), name, text), annotations(text, marks))


def _parse(content: str) -> tuple[dict[str, _Span], list[tuple[int, str]]]:
    spans: dict[str, _Span] = {}
    faults: list[tuple[int, str]] = []
    lines = [(number, line.strip()) for number, line in enumerate(content.split("\n"), 1)]
    for number, line in sorted(lines, key=lambda item: not item[1].startswith("T")):
        if match := _SPAN.fullmatch(line):
            key, kind, offsets, quoted = match.groups("")
            if key in spans:
                faults.append((number, f"{key} is defined twice"))
            plain = re.sub(r"[-_]", "", kind.lower())
            factuality = next((word for word in _SIGNS if plain.endswith(word)), "")
            fragments = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            label = _NAMES.get(plain.removesuffix(factuality), kind)
            spans[key] = _Span(number, label, fragments, quoted, _SIGNS.get(factuality, ""))
        elif match := _RELATION.fullmatch(line):
            if missing := [key for key in match.groups() if key not in spans]:
                faults.append((number, f"the relation names the missing {missing[0]}"))
            elif match[2] not in spans[match[1]].targets:
                spans[match[1]].targets.append(match[2])
        elif match := _ATTRIBUTE.fullmatch(line):
            kind, key, value = match.groups("")
            sign = _SIGNS.get(value.lower()) if kind.lower() == "factuality" else not value and _FLAGS.get(kind.lower())
            if not sign:
                faults.append((number, "the attribute is not Factuality with Positive, Negative or Suspected"))
            elif key not in spans:
                faults.append((number, f"the attribute names the missing {key}"))
            elif "-" in (signs := {sign, spans[key].sign} - {""}) and len(signs) > 1:
                faults.append((number, f"{key} is both negative and not"))
            else:
                spans[key].sign = "?" if "?" in signs else sign
        elif line and not line.startswith(("#", "N")):  # notes and normalisations say nothing that the schema holds
            faults.append((number, "the line is not a span, a relation or an attribute"))
    return spans, faults


def _contiguous(spans: dict[str, _Span], text: str, path: Path) -> dict[str, Fragment]:
    """One stretch of text for each span, as the schema wants.

    A discontinuous span takes in its gaps, unless another span is in the way: then it keeps the fragment that is most
    its own, as "right upper" and "middle lobe" do in "right upper and middle lobe".
    """
    held = {key: {i for start, end in span.fragments for i in range(start, end)} for key, span in spans.items()}
    places: dict[str, Fragment] = {}
    for key, span in spans.items():
        start, end = min(held[key]), max(held[key]) + 1
        if any(not text[i].isspace() for i in range(start, end) if i not in held[key]):
            others = {i for other, own in held.items() if other != key for i in own}
            if not others.isdisjoint(range(start, end)):
                start, end = max(span.fragments, key=lambda f: (len(set(range(*f)) - others), f))
                held[key] = set(range(start, end))
            _log.warning("%s:%d: %s is discontinuous, and is read as %d to %d", path, span.line, key, start, end)
        words = text[start:end]
        places[key] = end - len(words.lstrip()), start + len(words.rstrip())
    return places


def _report(path: Path, name: str, text: str) -> Report:
    if not path.is_file():
        folders = PurePosixPath(name).parts[:-1]
        return {"id": name, "text": text, "facility": folders[-1]} if folders else {"id": name, "text": text}
    try:
        fields = orjson.loads(path.read_text(encoding="utf-8-sig"))
        report = report_from_object({"id": name, **fields, "text": text, "entities": []}, ReadOptions(), 1)
        return {**report, "labels": list(fields["labels"])} if "labels" in fields else report
    except (ValueError, TypeError):
        raise MarkupError([f"{path}:1: not a JSON object of the report's fields"]) from None


def check_new_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ShokenError(f"{folder} is not an empty folder, and may hold someone's corrections. Name a new one.")


def write_brat(records: Iterable[Graphed], folder: Path) -> None:
    """Write a new brat project: three files a report, and the configuration."""
    check_new_folder(folder)
    files = {name: content.encode() for name, content in _configuration()}
    taken: dict[str, int] = {}
    for record in records:
        name = re.sub(r"[^\w-]", "_", record["id"])[:60]
        name = f"_{name}" if not name or _WINDOWS_DEVICE.fullmatch(name) else name
        taken[name.casefold()] = count = taken.get(name.casefold(), 0) + 1
        name += f"~{count}" if count > 1 else ""
        fields = cast(dict[str, Any], record)
        files[f"{name}.txt"] = record["text"].encode()
        files[f"{name}.meta"] = to_json({key: fields[key] for key in _CARRIED if key in fields})
        files[f"{name}.ann"] = "".join(f"{line}\n" for line in _lines(record)).encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).touch(PRIVATE)
        (folder / name).write_bytes(content)


def _lines(record: Graphed) -> Iterator[str]:
    marks = marks_of(record)
    for number, mark in enumerate(marks, 1):
        fragments = list(_WITHIN_A_LINE.finditer(record["text"], mark.start, mark.end))
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        yield f"T{number}\t{mark.label.capitalize()} {offsets}\t{' '.join(fragment[0] for fragment in fragments)}"
        if mark.sign:
            yield f"A{number}\tFactuality T{number} {_FACTUALITIES[mark.sign]}"
    links = ((subject, target + 1) for subject, mark in enumerate(marks, 1) for target in mark.targets)
    for number, (subject, target) in enumerate(links, 1):
        yield f"R{number}\tOf Arg1:T{subject} Arg2:T{target}"


def _configuration() -> Iterator[tuple[str, str]]:
    types = {letter: name.capitalize() for letter, name in LABELS.items()}
    signed = "|".join(name for name in types.values() if name.lower() in SIGNED)
    files: dict[str, dict[str, Iterable[str]]] = {
        "annotation.conf": {
            "entities": types.values(),
            "relations": (f"Of\tArg1:{a.capitalize()}, Arg2:{b.capitalize()}" for a, b in LINK_TYPES),
            "events": (),
            "attributes": [f"Factuality\tArg:{signed}, Value:{'|'.join(_FACTUALITIES.values())}"],
        },
        "visual.conf": {
            "labels": (f"{name} | {name.replace('_', ' ')} | {letter}" for letter, name in types.items()),
            "drawing": [
                *(f"{name}\tbgColor:#{_COLOURS.get(letter, 'e0e0e0')}" for letter, name in types.items()),
                f"Factuality\tglyph:{'|'.join(_FACTUALITIES)}",
            ],
        },
        "tools.conf": {"options": ["Sentences\tsplitter:newline", "Validation\tvalidate:all"]},
    }
    for name, sections in files.items():
        yield name, "\n".join("\n".join([f"[{title}]", *lines, ""]) for title, lines in sections.items())
