"""Excel workbooks. Text is always written as text, and what Excel's limits would cut off is continued."""

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from traceback import clear_frames
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers.relay import relayed
from shoken.formats.writers.scratch import scratch_folder

SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767


def write(file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "table") -> None:
    with scratch_folder(file) as folder, relayed(file) as target:
        options = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True, "tmpdir": folder}
        book = Workbook(target, options | {"default_date_format": "yyyy-mm-dd", "remove_timezone": True})
        rows = iter(rows)
        for number in count(1):
            first = list(islice(rows, 1))
            if number > 1 and not first:
                break
            sheet = book.add_worksheet(name[:24] + (f" {number}" if number > 1 else ""))
            sheet.set_row(0, None, book.add_format({"bold": True}))
            _fill(sheet, columns, islice(chain(first, rows), SHEET_ROWS))
        try:
            book.close()
        except FileCreateError as error:
            clear_frames(error.args[0].__traceback__)  # or its open archive would be closed after the file is
            raise error.args[0] from None


def _fill(sheet: Any, columns: Columns, rows: Iterator[Row]) -> None:
    for x, (heading, kind) in enumerate(columns.items()):
        sheet.set_column(x, x, max(len(heading) + 4, 16 if kind is str else 11))
    for y, row in enumerate(chain([list(columns)], rows)):
        spare = count(len(columns))
        for x, cell in enumerate(row):
            if isinstance(cell, str):
                for start in range(0, len(cell), _CELL_CHARACTERS):
                    sheet.write_string(y, next(spare) if start else x, cell[start : start + _CELL_CHARACTERS])
            elif cell is not None:
                sheet.write(y, x, cell)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, y, len(columns) - 1)
