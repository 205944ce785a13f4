"""The layout of an .xls file's sheets, which the library that reads their values does not give."""

import io
from collections import Counter

import xlrd

from shoken.formats.readers.grids import NoValue
from shoken.formats.readers.sheet_layout import SheetLayout, check_size, padded, padding


def read_layouts(whole: str | bytes, source: str) -> dict[str, SheetLayout]:
    """Each sheet's, by name. Raises `ValueError` for a damaged file."""
    where = {"file_contents": whole} if isinstance(whole, bytes) else {"filename": whole}
    try:
        book = xlrd.open_workbook(**where, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except Exception as error:  # the library has no error of its own for most damage
        raise ValueError from error
    codes = [padding(getattr(book.format_map.get(style.format_key), "format_str", "") or "") for style in book.xf_list]
    return {sheet.name: _layout(sheet, codes, f"{source}, sheet {sheet.name}") for sheet in book.sheets()}


def _layout(sheet: xlrd.sheet.Sheet, codes: list[str | None], place: str) -> SheetLayout:
    layout, texts = SheetLayout(), Counter[str]()
    filled, bottom, right = 0, (0, 0), (0, 0)
    for y in range(sheet.nrows):
        for x, (kind, value) in enumerate(zip(sheet.row_types(y), sheet.row_values(y), strict=True)):
            if value == "":
                continue
            filled, bottom, right = filled + 1, (y, x), max(right, (x, y))
            if kind == xlrd.XL_CELL_TEXT:
                texts[value] += 1
            elif kind == xlrd.XL_CELL_ERROR:
                layout.shown[y][x] = NoValue(xlrd.error_text_from_code.get(value, "#N/A"))
            elif kind == xlrd.XL_CELL_NUMBER and value % 1 == 0 <= value and (code := codes[sheet.cell_xf_index(y, x)]):
                layout.shown[y][x] = padded(str(int(value)), code)
    for top, below, left, _ in sheet.merged_cells:
        layout.merged[top].append((left, below - 1))
    far = " and ".join(sorted({xlrd.cellname(*bottom), xlrd.cellname(*reversed(right))}))
    repeated = sum(len(text) * (uses - 1) for text, uses in texts.items())
    check_size(place, rectangle=(bottom[0] + 1) * (right[0] + 1), filled=filled, far=far, repeated=repeated)
    return layout
