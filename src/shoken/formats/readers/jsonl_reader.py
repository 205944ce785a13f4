"""JSON Lines, one object a report; and a JSON array of such objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from shoken.errors import ShokenError
from shoken.formats.readers.columns import no_text_column
from shoken.formats.readers.objects import report_from_mapping
from shoken.formats.readers.source import HEADER_LINES, Source, unreadable
from shoken.schema.records import Report


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name that comes twice keeps both values, as in a table's header."""
    if len(whole := dict(pairs)) < len(pairs):
        whole = {}
        for number, (name, value) in enumerate(pairs, 1):
            whole[f"{name}_{number}" if name in whole else name] = value
    return whole


# pandas writes an empty cell as NaN, and an id may be too long for 64 bits.
_decode = json.JSONDecoder(
    strict=False,
    object_pairs_hook=_object,
    parse_constant=lambda _: None,
    parse_int=lambda digits: int(digits) if len(digits) < 19 else digits,
).decode
_DOCUMENT = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*[\r\n])")


def recognises(source: Source) -> bool:
    return bool(re.match(r'\s*(?:\[\s*)?\{\s*"', _start(source)))


def read(source: Source) -> Iterator[Report]:
    reports = _reports(source)
    first: list[Report] = []
    for report, has_text in reports:
        first.append(report)
        if has_text:
            yield from chain(first, (report for report, _ in reports))
            return
        if len(first) == HEADER_LINES:
            break
    if first:
        raise no_text_column(source.name, source.options.columns, list(source.columns))


def _start(source: Source) -> str:
    return "".join(line[:200] for line in source.first_lines)


def _reports(source: Source) -> Iterator[tuple[Report, bool]]:
    for number, (where, value, written) in enumerate(_values(source), 1):
        place = f"{source.name}, {where}"
        if not isinstance(value, dict):
            yield unreadable(number, written, f"{place} is not a JSON object"), False
        elif (report := report_from_mapping(value, source.options, number, place, source)) is not None:
            yield report, True
        else:
            report = unreadable(number, written, f"{place} has no text column")
            if isinstance(value.get("id"), str | int):
                report |= {"id": str(value["id"]), "id_generated": False}
            yield report, False


def _values(source: Source) -> Iterator[tuple[str, Any, str]]:
    """Each value with its place and its text."""
    if _DOCUMENT.match(_start(source)):
        try:
            document = _decode("".join(source.lines()))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ShokenError(
                f"{source.name}, line {getattr(error, 'lineno', 1)}: this is not valid JSON.", "damaged"
            ) from None
        for number, value in enumerate(document if isinstance(document, list) else [document], 1):
            yield f"item {number}", value, json.dumps(value, ensure_ascii=False)
        return
    for number, line in enumerate(source.lines(), 1):
        if line := line.strip().strip("\ufeff\x1a"):
            try:
                value = _decode(line)
            except (ValueError, RecursionError):
                value = None
            yield f"line {number}", value, line
