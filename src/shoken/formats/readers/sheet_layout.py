"""What a worksheet says beside its values: how far it reaches, merged cells and number formats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shoken.errors import LimitError

#: Values are loaded as a full rectangle, which may have this many cells more than ten for each filled one.
MAX_EMPTY_CELLS = 6_000_000
#: A workbook stores a text once however many cells hold it, and each of them takes memory when it is read.
MAX_REPEATED_CHARACTERS = 200_000_000
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|([- ])|(0)')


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


def check_size(place: str, *, rectangle: int, filled: int, far: str, repeated: int) -> None:
    """Raises `LimitError` for a sheet whose values could not be held in memory. ``far`` names its farthest cells."""
    if rectangle > 10 * filled + MAX_EMPTY_CELLS:
        raise LimitError(
            f"{place} reaches to {far}, far outside its table. Clear that stray cell, or save it as CSV.",
            "stray_cell",
            far,
        )
    if repeated > MAX_REPEATED_CHARACTERS:
        raise LimitError(
            f"{place} repeats its texts to over {MAX_REPEATED_CHARACTERS:,} characters. Save it as CSV.",
            "large_workbook",
        )


def padding(code: str) -> str | None:
    """A number format as `padded` takes it, if it is one such as ``0000`` or ``"P"00-000``."""
    code = re.sub(r"_.", "", code.split(";")[0])
    return code if "00" in code and not _FORMAT_PART.sub("", code) else None


def padded(number: str, code: str) -> str:
    parts = _FORMAT_PART.findall(code)
    places = sum(bool(zero) for *_, zero in parts)
    number = number.zfill(places)
    first = len(number) - places + 1
    digits = iter([number[:first], *number[first:]])
    return "".join(next(digits) if zero else "".join(literal) for *literal, zero in parts)
