"""The reports in one HL7 version 2 result (ORU): one for each OBR, with the OBX and NTE segments under it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from shoken.formats.readers.columns import section_named
from shoken.formats.readers.prose import is_prose
from shoken.schema.editions import AMENDED, APPENDED, FINAL, PRELIMINARY, WITHDRAWN
from shoken.schema.parts import CORRECTED, DELETED, NOT_RESENT, Piece

#: OBR-25, table 0123.
ORDER_STATUSES = {**dict.fromkeys("PRAM", PRELIMINARY), "F": FINAL, "C": AMENDED, "X": WITHDRAWN}
_NO_RESULTS_YET = frozenset("OISN")
#: ORC-1, table 0119.
_CANCELLED = ("CA", "OC", "CR")
#: OBX-11, table 0085.
_CHANGES = {**dict.fromkeys("CAB", CORRECTED), **dict.fromkeys("DW", DELETED)}
_NOT_OBSERVED = frozenset("INX")
#: LOINC codes, and the suffixes of OBX-3 in chapter 7 of the standard.
_SECTION_CODES = {
    **dict.fromkeys(("11329-0", "18785-6", "55115-0", "18834-2", "55114-3", "55752-0"), "history"),
    **dict.fromkeys(("18782-3", "59776-5", "GDT"), "findings"),
    **dict.fromkeys(("19005-8", "55110-1", "IMP"), "impression"),
    **dict.fromkeys(("55107-7", "ADT"), "addendum"),
}
_ESCAPES = {"H": "", "N": "", ".br": "\n", ".sp": "\n", ".ce": "\n"}
_ESCAPE = (
    r"{0}(?:[FRSTEHN]|\.(?:br|sp|ce|fi|nf|in|ti|sk)(?: ?[-+]?\d\d?)?){0}|(?P<hex>(?:{0}X(?:[0-9A-Fa-f]{{2}})+{0})+)"
)


@dataclass
class Order:
    row: dict[str, str]
    #: OBR-25, or X where the order is cancelled.
    code: str
    pieces: list[Piece] = field(default_factory=list)
    #: OBX-11 of each observation that has text, and of each other one.
    codes: list[str] = field(default_factory=list)
    other_codes: list[str] = field(default_factory=list)
    #: Comments on the order that do not say whose they are.
    notes: list[str] = field(default_factory=list)
    #: A text runs on into the next field, as its sender did not escape a separator.
    spilled: bool = False

    @property
    def status(self) -> str | None:
        codes, stated = set(self.codes or self.other_codes), ORDER_STATUSES.get(self.code)
        findings = [piece for piece in self.pieces if piece.label == "findings"]
        # A deletion that names a section or a sub-id leaves the rest of the report standing.
        in_part = bool(self.codes) and all(stated == AMENDED and piece.name[-1:] != "/" for piece in findings)
        if stated == WITHDRAWN or (codes and codes <= {"W", "D"} and ("W" in codes or not in_part)):
            return WITHDRAWN
        if stated == PRELIMINARY or (not stated and codes & set("PRS")):
            return PRELIMINARY
        if "B" in codes:
            return APPENDED
        return AMENDED if codes & _CHANGES.keys() else stated or (FINAL if codes & set("FUV") else None)

    @property
    def is_pending(self) -> bool:
        return not self.codes and (self.code in _NO_RESULTS_YET or set(self.other_codes) == {"I"})


class Result:
    """A parsed message. ``decode`` reads the bytes of a hexadecimal escape."""

    def __init__(self, message: Any, decode: Callable[[bytes], str]) -> None:
        self._message, self._decode, self._header = message, decode, message.segment("MSH")
        self.kind = self._part(self._header, 9)

    def orders(self) -> Iterator[Order]:
        patient: dict[str, str] = {}
        orders: list[Order] = []
        cancelled, commented = False, None
        for segment in self._message:
            kind = str(segment[0])
            if kind == "PID":
                patient, commented = {"patient_id": self._part(segment, 3), "sex": self._part(segment, 8)}, None
            elif kind == "ORC":
                cancelled, commented = self._part(segment, 1) in _CANCELLED, None
            elif kind == "OBR":
                orders.append(Order(patient | self._facts(segment), "X" if cancelled else self._part(segment, 25)))
                if history := self._text(segment, 13):
                    orders[-1].pieces.append(Piece("history", history, "OBR"))
                cancelled, commented = False, Piece("", "", "NTE")
            elif kind == "OBX" and orders:
                commented = self._observe(segment, orders[-1])
            elif kind == "NTE" and commented and (text := self._text(segment, 3)):
                if label := commented.label or {"P": "history", "L": "findings"}.get(self._part(segment, 2)):
                    orders[-1].pieces.append(commented._replace(label=label, text=text))
                else:
                    orders[-1].notes.append(text)
        for order in orders:  # beside a report, a comment on the order is the request; some senders have no other text
            order.pieces += [Piece("history" if order.codes else "findings", note, "NTE") for note in order.notes]
            if order.status == WITHDRAWN:  # which tells a second withdrawal from the first one sent again
                order.row["withdrawn_at"] = self._part(self._header, 7)
            yield order

    def _facts(self, segment: Any) -> dict[str, str]:
        part = self._part
        return {
            "accession": part(segment, 18) or part(segment, 3) or part(segment, 2),
            "date": part(segment, 7),
            "facility": part(self._header, 4),
            "modality": part(segment, 24),
            "version": part(segment, 22),
            "result_status": part(segment, 25),
            "procedure": part(segment, 4, 2) or part(segment, 4),
            "order_number": part(segment, 3),
        }

    def _observe(self, segment: Any, order: Order) -> Piece | None:
        """Add an OBX's text, unless it is a number, an attachment or the like. Returns what its comments go with."""
        kind, code = self._part(segment, 2), self._part(segment, 11)
        names = re.split("|".join(map(re.escape, self._message.separators[3:])), _raw(segment, 3))
        section = next((s for name in names if (s := _SECTION_CODES.get(name) or section_named(name))), "findings")
        name = f"{_raw(segment, 3).split(self._message.separators[3])[0] or _raw(segment, 3)}/{_raw(segment, 4)}"
        piece = Piece("history" if code == "O" else section, "", name, _CHANGES.get(code, ""))
        coded = kind in ("CE", "CWE") and section == "impression"
        if code in _NOT_OBSERVED or not (coded or kind in ("TX", "FT", "ST", "")):
            order.other_codes.append(code)
            return None if code in _NOT_OBSERVED or piece.change == DELETED else piece._replace(name=f"NTE {name}")
        text = self._part(segment, 5, 2) if coded else self._text(segment, 5)
        units = _raw(segment, 6)
        order.spilled |= is_prose(units) or (bool(units) and not code and (len(segment) > 12 or not units.isascii()))
        order.pieces.append(piece._replace(text=text, change=NOT_RESENT if code == "U" and not text else piece.change))
        order.codes += [code] * (code != "O")
        return piece

    def _part(self, segment: Any, number: int, component: int = 1) -> str:
        _, _, repeat, within, innermost = self._message.separators
        parts = _raw(segment, number).split(repeat)[0].split(within)
        return self._unescaped("".join(parts[component - 1 : component]).split(innermost)[0]).strip()

    def _text(self, segment: Any, number: int) -> str:
        """A whole field, each repetition a line. Senders forget to escape the ~ of 5~8mm, which must not become 58."""
        repeat = re.escape(self._message.separators[2])
        return self._unescaped(re.sub(rf"(?<!\d){repeat}|{repeat}(?!\d)", "\n", _raw(segment, number)))

    def _unescaped(self, text: str) -> str:
        """Only well-formed sequences go to the library, which would drop what follows a stray backslash, and log it."""

        def meaning(match: re.Match[str]) -> str:
            if match["hex"]:
                return self._decode(bytes.fromhex(re.sub("[^0-9A-Fa-f]", "", match["hex"])))
            return str(self._message.unescape(match[0], _ESCAPES))

        return re.sub(_ESCAPE.format(re.escape(self._message.esc)), meaning, text)


def _raw(segment: Any, number: int) -> str:
    value = str(segment[number]) if number < len(segment) else ""
    return "" if value == '""' else value
