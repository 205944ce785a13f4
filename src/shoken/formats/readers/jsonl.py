"""JSON Lines: one object a report."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.options import ReadOptions
from shoken.formats.readers.rows import reports_from_rows
from shoken.schema.records import Record

_RESULTS = ("entities", "relations", "remarks", "findings")


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    with open_text(path, options.encoding) as file:
        rows = (orjson.loads(line) for line in file if line.strip())
        plain = ({k: v for k, v in row.items() if not (k in _RESULTS and isinstance(v, list))} for row in rows)
        yield from reports_from_rows(plain, options.columns, str(path))
