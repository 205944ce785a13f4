"""Workbooks: every visible sheet that has a text column."""

import io
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, count, islice, repeat
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import fastexcel

from shoken.errors import ColumnError, ShokenError
from shoken.formats.readers.columns import header_score, no_text_column
from shoken.formats.readers.grids import likely_names, reports_from_cells
from shoken.formats.readers.other_formats import zip_refusal
from shoken.formats.readers.prose import holds_reports
from shoken.formats.readers.sheet_layout import SheetLayout
from shoken.formats.readers.source import HEADER_LINES, Source
from shoken.formats.readers.xls_layout import read_layouts
from shoken.formats.readers.xlsx_layout import check_unpacked, read_layout
from shoken.schema.records import Report

_DAMAGED = (fastexcel.FastExcelError, BadZipFile, ParseError, zlib.error, EOFError, LookupError, ValueError)


def read(source: Source) -> Iterator[Report]:
    whole, zipped = source.whole(), source.head.startswith(b"PK")
    try:
        with ZipFile(io.BytesIO(whole) if isinstance(whole, bytes) else whole) if zipped else nullcontext() as parts:
            if parts and "xl/workbook.xml" not in parts.namelist():
                raise zip_refusal(source)
            # Limits come first: the library loads every shared string, and every sheet of an .xls, as it opens one.
            if parts:
                check_unpacked(parts, source.name)
            layouts = {} if parts else read_layouts(whole, source.name)
            yield from _read(source, fastexcel.read_excel(whole), parts, layouts)
    except _DAMAGED:
        raise ShokenError(f"{source.name} is not a workbook, or is damaged, or has a password.", "damaged") from None


def _read(
    source: Source, book: fastexcel.ExcelReader, parts: ZipFile | None, layouts: dict[str, SheetLayout]
) -> Iterator[Report]:
    options, numbers = source.options, count(1)
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise ShokenError(
            f"{source.name} has no sheet {options.sheet!r}; it has {', '.join(book.sheet_names)}.",
            "sheet",
            ", ".join(book.sheet_names),
        )
    names = book.sheet_names if options.sheet is None else [options.sheet]
    found = False
    offered: list[str] = []
    for name in names:
        place = f"{source.name}, sheet {name}"
        layout = read_layout(parts, name, place) if parts else layouts.get(name, SheetLayout())
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        cells = sheet.to_polars().fill_null("")
        if cells.is_empty():
            continue
        values = chain(cells.iter_rows(), repeat((), max(layout.shown, default=0) + 1 - cells.height))
        rows = layout.apply(values, sheet.selected_columns[0].absolute_index, cells.width)
        first = list(islice(rows, HEADER_LINES))
        scores = [header_score(row, options.columns) for row in first]
        hidden = sheet.visible != "visible" and options.sheet is None
        if hidden or not max(scores)[0]:
            offered = offered or likely_names(first)
            if holds_reports(name, chain(first, rows)):
                error = f"{place} is hidden." if hidden else no_text_column(place, options.columns)
                advice = "The sheet holds report text; to read one sheet alone, name it with --sheet."
                raise ColumnError(f"{error} {advice}", likely_names(first), "sheet_column", name)
            source.skipped += 1
            continue
        found, top = True, scores.index(max(scores))
        numbered = enumerate(source.counted(chain(first[top:], rows), cells.height * len(names)), top + 1)
        lines = ((f"{place}, row {y}", row) for y, row in numbered if any(row))
        yield from reports_from_cells(lines, source, numbers, above=first[:top])
    if not found:
        raise no_text_column(source.name, options.columns, offered)
