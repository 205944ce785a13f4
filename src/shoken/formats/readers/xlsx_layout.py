"""What an .xlsx file says beside its values: how far a sheet reaches, merged cells, number formats and formulas."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from shoken.errors import LimitError
from shoken.formats.readers.grids import NoValue

MAX_UNPACKED_BYTES = 1_000_000_000
#: Values are loaded as a full rectangle, which may have this many cells more than ten for each filled one.
MAX_EMPTY_CELLS = 6_000_000
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|([- ])|(0)')
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")


class SheetLayout:
    """Rows and columns count from 0."""

    def __init__(self) -> None:
        #: By row and column, cells that a person sees otherwise than as their values.
        self.shown: dict[int, dict[int, str]] = defaultdict(dict)
        #: By first row, the column and last row of each merged range.
        self.merged: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def apply(self, rows: Iterable[Sequence[str]], left: int, width: int) -> Iterator[list[str]]:
        """The rows, whose first column is ``left``, as they are shown. A merged cell is in each of its rows."""
        above: dict[int, tuple[int, str]] = {}
        for y, values in enumerate(rows):
            row = list(values) or [""] * width
            for x, cell in self.shown.get(y, {}).items():
                if 0 <= x - left < width:
                    row[x - left] = cell
            above |= {x - left: (end, row[x - left]) for x, end in self.merged.get(y, ()) if 0 <= x - left < width}
            for x, (end, cell) in above.items():
                if y <= end and not row[x]:
                    row[x] = cell
            yield row


def read_layout(book: ZipFile, sheet: str, place: str) -> SheetLayout:
    """Raises `LimitError` for a sheet whose values could not be held in memory."""
    if sum(part.file_size for part in book.infolist()) > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"{place}: the workbook unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV.", "large_workbook"
        )
    layout, formats = SheetLayout(), _padded_formats(book)
    filled, y, bottom, right = 0, -1, (0, ""), (0, "")
    for _, element in iterparse(book.open(_sheet_path(book, sheet))):
        if element.tag.endswith("}row"):
            x, y = -1, int(element.get("r", y + 2)) - 1
            for cell in element:
                name = cell.get("r", "")
                x = _column(name.rstrip("0123456789")) if name else x + 1
                if len(cell):
                    filled, bottom, right = filled + 1, max(bottom, (y, name)), max(right, (x, name))
                    if (shown := _shown(cell, formats)) is not None:
                        layout.shown[y][x] = shown
            element.clear()
        elif element.tag.endswith("}mergeCell"):
            corners = _REFERENCE.findall(element.attrib["ref"])
            layout.merged[int(corners[0][1]) - 1].append((_column(corners[0][0]), int(corners[-1][1]) - 1))
    if (bottom[0] + 1) * (right[0] + 1) > 10 * filled + MAX_EMPTY_CELLS:
        far = " and ".join(sorted({bottom[1], right[1]}))
        raise LimitError(
            f"{place} reaches to {far}, far outside its table. Clear that stray cell, or save it as CSV.",
            "stray_cell",
            far,
        )
    return layout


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
    return _padded(value, code) if code and kind == "n" and value and value.isdecimal() else None


def _padded(number: str, code: str) -> str:
    parts = _FORMAT_PART.findall(code)
    places = sum(bool(zero) for *_, zero in parts)
    number = number.zfill(places)
    first = len(number) - places + 1
    digits = iter([number[:first], *number[first:]])
    return "".join(next(digits) if zero else "".join(literal) for *literal, zero in parts)


def _padded_formats(book: ZipFile) -> dict[str, str]:
    """By style, the number formats such as ``0000`` and ``"P"00-000``."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    styles = parse(book.open("xl/styles.xml"))
    codes = {f.get("numFmtId"): f.get("formatCode", "").split(";")[0] for f in styles.iterfind("{*}numFmts/*")}
    codes = {number: re.sub(r"_.", "", code) for number, code in codes.items()}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(i): code for i, code in enumerate(used) if "00" in code and not _FORMAT_PART.sub("", code)}


def _sheet_path(book: ZipFile, name: str) -> str:
    sheets = {sheet.get("name"): sheet for sheet in parse(book.open("xl/workbook.xml")).iterfind("{*}sheets/*")}
    targets = {r.get("Id"): r.attrib["Target"] for r in parse(book.open("xl/_rels/workbook.xml.rels")).getroot()}
    target = targets[{key.rpartition("}")[2]: value for key, value in sheets[name].items()}["id"]]
    return "xl/" + target.lstrip("/").removeprefix("xl/")


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.upper()))) - 1
