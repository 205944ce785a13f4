"""CSV and TSV."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.rows import match_columns, no_text_column, reports_from_cells
from shoken.schema.records import Record

_HEADER_LINES = 50


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    with open_text(path, options.encoding) as file:
        head = list(islice(file, _HEADER_LINES))
        for number, line in enumerate(head):
            for delimiter in ",\t;":
                if match_columns(next(csv.reader([line], delimiter=delimiter), []), options.columns):
                    rows = csv.reader(chain(head[number:], file), delimiter=delimiter)
                    yield from reports_from_cells(rows, options.columns, str(path))
                    return
    raise no_text_column(str(path), options.columns)
