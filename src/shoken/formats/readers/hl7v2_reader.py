"""Files of HL7 version 2 messages. Each message is decoded by itself, so that a fault costs only that one."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import cast

from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.hl7v2_results import Order, Result
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.languages.sentences import STOP
from shoken.schema.editions import WITHDRAWN
from shoken.schema.parts import assembled
from shoken.schema.records import FIELDS, Report

_FRAMING = b"\x0b\x1c\r\n"
_HEADER = re.compile(rb"[\x0b\x1c\r\n\xef\xbb\xbf\xff\xfe]*(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}\1")
#: MSH-18, table 0211. Senders write ASCII or Latin-1 whatever they send, and ISO 2022 shows in its own escapes.
_DECLARED = re.compile(
    rb"(?i)[|~](?:(?P<gb18030>GB ?(?:18030(?:-\d+)?|2312|K))|(?P<big5hkscs>BIG-?5)|(?P<utf_8>(?:UNICODE )?UTF-?8)"
    rb"|(?P<cp932>S(?:HIFT)?[-_]?JIS))(?=[|~]|$)"
)
#: \Cxxyy\ and \Mxxyyzz\ stand for the ISO 2022 escape of those bytes.
_SHIFT = re.compile(rb"\\(?:C(28[0-9A-F]{2})|M(24(?:[0-9A-F]{2}){1,2}))\\", re.IGNORECASE)


def recognises(source: Source) -> bool:
    return bool(_HEADER.match(source.head[:200].replace(b"\0", b"")))


def read(source: Source) -> Iterator[Report]:
    import hl7

    numbers, encoding = count(1), source.options.encoding
    for line, data, closed in _messages(source):
        place = f"{source.name}, line {line}"
        declared = _DECLARED.search(data.partition(b"\r")[0])
        decode = partial(_decoded, source=source, named=encoding, declared=declared and declared.lastgroup)
        text = _rejoined(decode(data))
        try:
            result = Result(hl7.parse(text), decode)
            orders = list(result.orders())
        except Exception:  # the library has no error of its own for most damage
            result, orders = None, []
        if result and result.kind == "MDM" and "\rOBX" in text:
            yield unreadable(next(numbers), "", f"{place} starts an HL7 document (MDM); send reports as results (ORU)")
        elif (result and result.kind not in ("ORU", "")) or (orders and all(order.is_pending for order in orders)):
            source.skipped += 1
        elif not orders:  # not kept as the text, since a message names the patient
            yield unreadable(next(numbers), "", f"{place} does not start an HL7 result with an OBR segment")
        else:
            for order in orders:
                report = _report(order, next(numbers), source, place)
                if fault := _fault(order, text, open_ended=not closed and order is orders[-1]):
                    report |= {"status": "unreadable", "reason": f"{place}: {fault}"}
                yield report


def _fault(order: Order, message: str, *, open_ended: bool) -> str | None:
    """Why some of its text is missing. It is ``open_ended`` where the file stops in the middle of a line."""
    if "\rDSC|" in message:
        return "the rest of the message (DSC) is missing"
    if order.spilled and order.status != WITHDRAWN:
        return "the text holds a field separator that is not escaped"
    name, *fields = message.rpartition("\r")[2].split(message[3])
    sends_statuses = any(order.codes) or (order.code and not STOP.match(message[-1]))
    return (
        "the file ends within the text"
        if open_ended and name == "OBX" and len(fields) <= 5 and sends_statuses
        else None
    )


def _report(order: Order, number: int, source: Source, place: str) -> Report:
    row = {name: value for name, value in (order.row | {"report_status": order.status}).items() if value}
    columns = {name: name for name in row if name in FIELDS}
    report = report_from_row(row, columns, number, source.options.date_order, place)
    withdraws = order.status == WITHDRAWN
    report |= cast(Report, assembled(piece._replace(change="") if withdraws else piece for piece in order.pieces))
    if {section["label"] for section in report["sections"]} <= {"findings"}:
        del report["sections"]
    if not (withdraws or "U" in order.other_codes or any(piece.label != "history" for piece in order.pieces)):
        report |= {"status": "unreadable", "reason": f"{place}: the result has no OBX segment with text"}
    return report


def _messages(source: Source) -> Iterator[tuple[int, bytes, bool]]:
    """Each message's first line number, its bytes, and whether its last line is ended.

    A line that is no segment goes on from the one before.
    """
    wide = b"\0" in source.head[:8]  # saved as UTF-16 by an editor; otherwise each byte is kept as it is
    source.options = replace(source.options, encoding=source.options.encoding if wide else "latin-1")
    start, separator = 1, b"|"
    parts: list[bytes] = []
    for number, written in enumerate(source.lines(), 1):
        line = written.encode("utf-8" if wide else "latin-1", "surrogatepass")
        line = line.strip(_FRAMING).removeprefix(codecs.BOM_UTF8).strip(_FRAMING)
        if line.startswith(b"MSH") and not line[3:4].isalnum() and not _continues(parts, line):
            if parts:
                yield start, b"".join(parts)[1:], True
            start, separator, parts = number, line[3:4], []
        if line.strip(b" \x1a") and line[:4] not in (b"FHS|", b"BHS|", b"BTS|", b"FTS|"):
            is_segment = line == b"ADD" or (line[3:4] == separator and re.match(b"[A-Z][A-Z0-9]{2}", line))
            parts.append((b"\r" if is_segment or not parts else b"\n") + line)
    if parts:
        yield start, b"".join(parts)[1:], written.endswith(("\r", "\n", "\x1c"))


def _continues(parts: list[bytes], header: bytes) -> bool:
    """Whether this is the next fragment of a message, whose DSC-1 is its MSH-14."""
    return bool(parts) and parts[-1].startswith(b"\rDSC|") and parts[-1].split(b"|")[1] in header.split(b"|")[13:14]


def _rejoined(message: str) -> str:
    """A message without its breaks. An ADD segment carries on from the last character of the segment before."""
    separator, segments = message[3:4] or "|", list[list[str]]()
    for segment in re.sub(r"\rDSC\|[^\r]*\rMSH\|[^\r]*", "", message).split("\r"):
        name, *fields = segment.split(separator)
        if name != "ADD" or not segments:
            segments.append([name, *fields])
        elif fields and segments[-1][0] == "OBX" and len(segments[-1]) > 11 and not fields[0].isascii():
            segments[-1][5] += fields[0]  # some senders finish the OBX first, and mean its text
        elif fields:
            segments[-1][-1:] = [segments[-1][-1] + fields[0], *fields[1:]]
    return "\r".join(map(separator.join, segments))


def _decoded(data: bytes, *, source: Source, named: str | None, declared: str | None) -> str:
    """An editor that saves a feed as UTF-8 leaves its declaration as it was."""
    data = _SHIFT.sub(lambda match: b"\x1b" + bytes.fromhex((match[1] or match[2]).decode()), data)
    if data.isascii() and (b"\x1b" in data or not named):  # in the Roman half, the byte of the backslash is still one
        return data.replace(b"\x1b(J", b"\x1b(B").decode("iso2022_jp_ext", "shoken.vendor")
    whole = data.decode(errors="ignore")
    if b"\0" in source.head[:8] or (not named and whole.encode() == data and max(whole) > "\u2000"):
        return data.decode(errors="shoken.mark")
    return open_text(io.BytesIO(data), data if source.head.isascii() else source.head, named or declared).read()


def _vendor_character(error: UnicodeError) -> tuple[str, int]:
    """Windows puts the extra characters of cp932, such as circled digits and units, in rows that JIS leaves empty."""
    fault = cast(UnicodeDecodeError, error)
    pair = fault.object[fault.start : fault.end]
    if len(pair) != 2 or not all(0x21 <= byte <= 0x7E for byte in pair):
        return "\udcff", fault.end
    lead, trail = divmod((pair[0] - 0x21) * 94 + pair[1] - 0x21, 188)
    shifted = bytes([lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)])
    return shifted.decode("cp932", "shoken.mark"), fault.end


codecs.register_error("shoken.vendor", _vendor_character)
