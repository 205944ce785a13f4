"""The layout of an .xlsx file's sheets, and their formulas that have no value."""

import re
from collections import Counter
from functools import cache
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from shoken.errors import LimitError
from shoken.formats.readers.grids import NoValue
from shoken.formats.readers.sheet_layout import MAX_REPEATED_CHARACTERS, SheetLayout, check_size, padded, padding

MAX_UNPACKED_BYTES = 1_000_000_000
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")
_STRINGS = "xl/sharedstrings.xml"


def check_unpacked(book: ZipFile, place: str) -> None:
    if sum(part.file_size for part in book.infolist()) > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"{place}: the workbook unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV.", "large_workbook"
        )


def read_layout(book: ZipFile, sheet: str, place: str) -> SheetLayout:
    """Raises `LimitError` for a sheet whose values could not be held in memory."""
    layout, formats, uses = SheetLayout(), _padded_formats(book), Counter[str]()
    filled, y, bottom, right = 0, -1, (0, ""), (0, "")
    for _, element in iterparse(book.open(_sheet_path(book, sheet))):
        if element.tag.endswith("}row"):
            x, y = -1, int(element.get("r", y + 2)) - 1
            for cell in element:
                name = cell.get("r", "")
                x = _column(name.rstrip("0123456789")) if name else x + 1
                if len(cell):
                    filled, bottom, right = filled + 1, max(bottom, (y, name)), max(right, (x, name))
                    if cell.get("t") == "s":
                        uses[cell[-1].text or ""] += 1
                    elif (shown := _shown(cell, formats)) is not None:
                        layout.shown[y][x] = shown
            element.clear()
        elif element.tag.endswith("}mergeCell"):
            corners = _REFERENCE.findall(element.attrib["ref"])
            layout.merged[int(corners[0][1]) - 1].append((_column(corners[0][0]), int(corners[-1][1]) - 1))
    far, rectangle = " and ".join(sorted({bottom[1], right[1]})), (bottom[0] + 1) * (right[0] + 1)
    check_size(place, rectangle=rectangle, filled=filled, far=far, repeated=_repeated(book, uses))
    return layout


def _repeated(book: ZipFile, uses: Counter[str]) -> int:
    """The characters that cells share with earlier ones, given how many hold each shared string."""
    part = next((part for part in book.infolist() if part.filename.lower() == _STRINGS), None)
    if not part or part.file_size * (max(uses.values(), default=1) - 1) <= MAX_REPEATED_CHARACTERS:
        return 0
    total, number = 0, 0
    for _, element in iterparse(book.open(part)):
        if element.tag.endswith("}si"):
            if (again := uses[str(number)] - 1) > 0:
                total += again * sum(map(len, element.itertext()))
            number += 1
            element.clear()
    return total


def _shown(cell: Element, formats: dict[str, str]) -> str | None:
    kind, code = cell.get("t", "n"), formats.get(cell.get("s", "0"))
    has_formula = cell[0].tag.endswith("}f")
    if not (code or has_formula or kind == "e"):
        return None
    value = cell.findtext("{*}v")
    if kind == "e":
        return NoValue(value or "#N/A")
    if has_formula and (value is None or (kind == "n" and value in ("", "0"))):  # programs save 0 for none
        return NoValue(value or "=")
    return padded(value, code) if code and kind == "n" and value and value.isdecimal() else None


def _padded_formats(book: ZipFile) -> dict[str, str]:
    """By style, the number formats such as ``0000`` and ``"P"00-000``."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = parse(book.open("xl/styles.xml"))
    codes = {f.get("numFmtId"): padding(f.get("formatCode", "")) for f in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/*"))
    return {str(i): code for i, code in enumerate(used) if code}


def _sheet_path(book: ZipFile, name: str) -> str:
    sheets = {sheet.get("name"): sheet for sheet in parse(book.open("xl/workbook.xml")).iterfind("{*}sheets/*")}
    targets = {r.get("Id"): r.attrib["Target"] for r in parse(book.open("xl/_rels/workbook.xml.rels")).getroot()}
    target = targets[{key.rpartition("}")[2]: value for key, value in sheets[name].items()}["id"]]
    return "xl/" + target.lstrip("/").removeprefix("xl/")


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.upper()))) - 1
