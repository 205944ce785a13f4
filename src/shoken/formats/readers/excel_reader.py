"""Workbooks: every visible sheet that has a text column."""

from collections.abc import Iterator
from itertools import count

import fastexcel

from shoken.errors import ShokenError
from shoken.formats.readers.columns import header_score, no_text_column
from shoken.formats.readers.grids import reports_from_cells
from shoken.formats.readers.source import HEADER_LINES, Source
from shoken.schema.records import Report


def read(source: Source) -> Iterator[Report]:
    try:
        yield from _read(source, fastexcel.read_excel(source.whole()))
    except fastexcel.FastExcelError:
        raise ShokenError(f"{source.name} is not a workbook, or is damaged, or has a password.") from None


def _read(source: Source, book: fastexcel.ExcelReader) -> Iterator[Report]:
    options, numbers = source.options, count(1)
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise ShokenError(f"{source.name} has no sheet {options.sheet!r}; it has {', '.join(book.sheet_names)}.")
    names = book.sheet_names if options.sheet is None else [options.sheet]
    found = False
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        cells = sheet.to_polars().fill_null("")
        scores = [header_score(row, options.columns) for row in cells.head(HEADER_LINES).iter_rows()]
        if not any(fields for fields, _ in scores) or (sheet.visible != "visible" and options.sheet is None):
            source.skipped += bool(scores)
            continue
        found, top = True, scores.index(max(scores))
        rows = enumerate(source.counted(cells[top:].iter_rows(), cells.height * len(names)), top + 1)
        yield from reports_from_cells(((f"{source.name}, sheet {name}, row {y}", r) for y, r in rows), options, numbers)
    if not found:
        raise no_text_column(source.name, options.columns)
