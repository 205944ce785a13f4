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
_TOP: dict[str, Any] = {"valign": "top"}


def write(file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "table") -> None:
    write_sheets(file, [(name, columns, rows)])


def write_sheets(
    file: BinaryIO, tables: Iterable[tuple[str, Columns, Iterable[Row]]], finish: Callable[[Any], None] | None = None
) -> None:
    """``finish`` is given each XlsxWriter sheet once it is filled."""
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
                    finish(sheet)
        try:
            book.close()
        except FileCreateError as error:
            clear_frames(error.args[0].__traceback__)  # or its open archive would be closed after the file is
            raise error.args[0] from None


def _fill(book: Any, sheet: Any, columns: Columns, rows: Iterator[Row]) -> None:
    first = list(islice(rows, _MEASURED))
    plain, wrapped = book.add_format(_TOP), book.add_format(_TOP | {"text_wrap": True})
    day = book.add_format(_TOP | {"num_format": "yyyy-mm-dd", "align": "left"})
    for x, heading in enumerate(columns):
        width = max([cell_len(heading) + 4, *(cell_len(str(row[x])[:_WIDEST]) + 2 for row in first if row[x])])
        long = any(isinstance(row[x], str) and "\n" in row[x] for row in first) or width > _WIDEST // 2
        sheet.set_column(x, x, min(max(width, 12), _WIDEST), wrapped if long else plain)
    sheet.set_row(0, None, book.add_format({"bold": True, "bg_color": "#E8EEF7", "bottom": 1}))
    for y, row in enumerate(chain([list(columns)], first, rows)):
        spare = count(len(columns))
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
    sheet.repeat_rows(0)
