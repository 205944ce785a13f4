"""Excel workbooks. Text is always written as text, and what Excel's limits would cut off is continued."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import chain, count, islice
from traceback import clear_frames
from typing import Any, BinaryIO

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers.relay import relayed
from shoken.formats.writers.scratch import scratch_folder

SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
#: A column is as wide as its first rows need, and wraps past this many characters.
_MEASURED, _WIDEST = 500, 60
_LINE_POINTS, _TALLEST = 16, 409
_TOP: dict[str, Any] = {"valign": "top"}


def write(file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "table") -> None:
    write_sheets(file, [(name, columns, rows)])


def write_sheets(
    file: BinaryIO,
    tables: Iterable[tuple[str, Columns, Iterable[Row]]],
    finish: Callable[[Any, Any], None] | None = None,
) -> None:
    """``finish`` is given the XlsxWriter book and each sheet once it is filled."""
    with scratch_folder(file) as folder, relayed(file) as target:
        options = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True, "tmpdir": folder}
        book = Workbook(target, options | {"remove_timezone": True})
        for name, columns, given in tables:
            rows = iter(given)
            for number in count(1):
                first = list(islice(rows, 1))
                if number > 1 and not first:
                    break
                sheet = book.add_worksheet(name[:24] + (f" {number}" if number > 1 else ""))
                _fill(book, sheet, columns, islice(chain(first, rows), SHEET_ROWS))
                if finish:
                    finish(book, sheet)
        try:
            book.close()
        except FileCreateError as error:
            clear_frames(error.args[0].__traceback__)  # or its open archive would be closed after the file is
            raise error.args[0] from None


def _lines(text: str, width: int) -> int:
    """Counting a character that is not ASCII as two wide, which it is in these scripts."""
    return sum(
        (len(line) + len(line.encode(errors="replace"))) // 2 * 11 // 10 // width + 1 for line in text.split("\n")
    )


def _fill(book: Any, sheet: Any, columns: Columns, rows: Iterator[Row]) -> None:
    first = list(islice(rows, _MEASURED))
    plain, wrapped = book.add_format(_TOP), book.add_format(_TOP | {"text_wrap": True})
    day = book.add_format(_TOP | {"num_format": "yyyy-mm-dd", "align": "left"})
    wraps = {}
    for x, heading in enumerate(columns):
        width = max([cell_len(heading) + 4, *(cell_len(str(row[x])[:_WIDEST]) + 2 for row in first if row[x])])
        texts = [row[x] for row in first if isinstance(row[x], str)]
        # Excel caps a row's height, so whole reports need width.
        width = _WIDEST * 2 if any(len(text) > _WIDEST * 5 for text in texts) else min(max(width, 12), _WIDEST)
        if width > _WIDEST // 2 or any("\n" in text for text in texts):
            wraps[x] = width
        sheet.set_column(x, x, width, wrapped if x in wraps else plain)
    sheet.set_row(0, None, book.add_format({"bold": True, "bg_color": "#E8EEF7", "bottom": 1}))
    for y, row in enumerate(chain([list(columns)], first, rows)):
        spare = count(len(columns))
        # LibreOffice does not fit rows to wrapped text by itself.
        lines = max((_lines(row[x], width) for x, width in wraps.items() if isinstance(row[x], str)), default=1)
        if y and lines > 1:
            sheet.set_row(y, min(lines * _LINE_POINTS, _TALLEST))
        for x, cell in enumerate(row):
            if isinstance(cell, str):
                for start in range(0, len(cell), _CELL_CHARACTERS):
                    sheet.write_string(y, next(spare) if start else x, cell[start : start + _CELL_CHARACTERS])
            elif isinstance(cell, date):
                sheet.write_datetime(y, x, cell, day)
            elif cell is not None:
                sheet.write(y, x, cell)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, y, len(columns) - 1)
    sheet.set_landscape()
    sheet.hide_gridlines(0)  # which prints them too
    sheet.repeat_rows(0)
