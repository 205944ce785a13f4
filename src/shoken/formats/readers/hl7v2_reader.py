"""HL7 version 2 results (ORU): one report for each OBR, from the text of the OBX segments under it."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from shoken.formats.readers.columns import section_named
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.schema.records import SECTIONS, Report

_FRAMING = "\x0b\x1c\ufeff\r\n"
_HEADER = re.compile(r"(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}\1")
#: LOINC codes, and the suffixes of OBX-3 in chapter 7 of the standard.
_SECTION_CODES = {"18782-3": "findings", "GDT": "findings", "19005-8": "impression", "IMP": "impression"}
_ESCAPES = {"H": "", "N": "", ".br": "\n", ".sp": "\n", ".ce": "\n"}
_ESCAPE = r"{0}(?:[FRSTEHN]|X(?:[0-7][0-9A-Fa-f])+|\.(?:br|sp|ce|fi|nf|in|ti|sk)(?: ?[-+]?\d\d?)?){0}"


def recognises(source: Source) -> bool:
    return bool(_HEADER.match("".join(source.first_lines[:3]).lstrip(_FRAMING)))


def read(source: Source) -> Iterator[Report]:
    import hl7

    numbers = count(1)
    for line, segments in _messages(source):
        place = f"{source.name}, line {line}"
        try:
            message = hl7.parse("\r".join(segments))
            if _part(message, message.segment("MSH"), 9) not in ("ORU", ""):
                source.skipped += 1
                continue
            rows = list(_orders(message))
        except Exception:  # the library has no error of its own for most damage
            rows = []
        if not rows:  # not kept as the text, since a message names the patient
            yield unreadable(next(numbers), "", f"{place} does not start an HL7 result with an OBR segment")
        for row in rows:
            columns = {name: name for name in row if name not in ("result_status", "procedure")}
            report = report_from_row(row, columns, next(numbers), source.options.date_order, place)
            if "findings" not in row and "impression" not in row:
                report |= {"status": "unreadable", "reason": f"{place}: the result has no OBX segment with text"}
            yield report


def _messages(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each message's first line number and segments. A line that is no segment goes on from the one before."""
    start, separator = 1, "|"
    segments: list[list[str]] = []
    for number, line in enumerate(source.lines(), 1):
        line = line.strip(_FRAMING)
        if line.startswith("MSH") and not line[3:4].isalnum():
            if segments:
                yield start, list(map("\n".join, segments))
            start, separator, segments = number, line[3:4], [[line]]
        elif not line.strip(" \x1a") or line[:4] in (f"{name}|" for name in ("FHS", "BHS", "BTS", "FTS")):
            continue
        elif not segments or (line[3:4] == separator and re.match("[A-Z][A-Z0-9]{2}", line)):
            segments.append([line])
        else:
            segments[-1].append(line)
    if segments:
        yield start, list(map("\n".join, segments))


def _orders(message: Any) -> Iterator[dict[str, str]]:
    patient: dict[str, str] = {}
    orders: list[tuple[dict[str, str], dict[str, list[str]]]] = []
    for segment in message:
        kind = str(segment[0])
        if kind == "PID":
            patient = {"patient_id": _part(message, segment, 3), "sex": _part(message, segment, 8)}
        elif kind == "OBR":
            row = {
                **patient,
                "accession": _part(message, segment, 18) or _part(message, segment, 3) or _part(message, segment, 2),
                "date": _part(message, segment, 7),
                "facility": _part(message, message.segment("MSH"), 4),
                "modality": _part(message, segment, 24),
                "version": _part(message, segment, 22),
                "result_status": _part(message, segment, 25),
                "procedure": _part(message, segment, 4, 2),
                "history": _text(message, segment, 13),
            }
            orders.append(({name: value for name, value in row.items() if value}, {}))
        elif kind == "OBX" and orders and (text := _observation(message, segment)) is not None:
            orders[-1][1].setdefault(_section(message, segment), []).append(text)
    for row, texts in orders:
        yield row | {name: "\n".join(texts[name]) for name in SECTIONS if name in texts}


def _observation(message: Any, segment: Any) -> str | None:
    """An OBX's text, or None if it has been withdrawn or is a number, an attachment or the like."""
    if _part(message, segment, 11) in ("D", "W"):
        return None
    kind = _part(message, segment, 2)
    if kind in ("CE", "CWE") and _section(message, segment) == "impression":
        return _part(message, segment, 5, 2)
    return _text(message, segment, 5) if kind in ("TX", "FT", "ST", "") else None


def _section(message: Any, segment: Any) -> str:
    names = re.split("|".join(map(re.escape, message.separators[3:])), _raw(segment, 3))
    return next((s for name in names if (s := _SECTION_CODES.get(name) or section_named(name))), "findings")


def _raw(segment: Any, field: int) -> str:
    value = str(segment[field]) if field < len(segment) else ""
    return "" if value == '""' else value


def _part(message: Any, segment: Any, field: int, component: int = 1) -> str:
    _, _, repeat, within, innermost = message.separators
    parts = _raw(segment, field).split(repeat)[0].split(within)
    return _unescaped(message, "".join(parts[component - 1 : component]).split(innermost)[0]).strip()


def _text(message: Any, segment: Any, field: int) -> str:
    """A whole field, each repetition a line. Senders forget to escape the ~ of 5~8mm, which must not become 58."""
    repeat = re.escape(message.separators[2])
    return _unescaped(message, re.sub(rf"(?<!\d){repeat}|{repeat}(?!\d)", "\n", _raw(segment, field)))


def _unescaped(message: Any, text: str) -> str:
    """Only well-formed sequences go to the library, which would drop the text after a stray backslash, and log it."""
    return re.sub(_ESCAPE.format(re.escape(message.esc)), lambda match: message.unescape(match[0], _ESCAPES), text)
