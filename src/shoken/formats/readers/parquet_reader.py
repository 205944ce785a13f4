"""Parquet."""

from collections.abc import Iterator

import polars as pl

from shoken.errors import ShokenError
from shoken.formats.readers.columns import match_columns, no_text_column
from shoken.formats.readers.prose import check_unread
from shoken.formats.readers.source import Source
from shoken.formats.readers.table_rows import report_from_row
from shoken.schema.records import Report


def read(source: Source) -> Iterator[Report]:
    try:
        table = pl.scan_parquet(source.whole(), glob=False, hive_partitioning=False, low_memory=True)
        names = table.collect_schema().names()
        if not (columns := match_columns(names, source.options.columns)):
            raise no_text_column(source.name, source.options.columns, names)
        source.note_columns(names, columns)
        total = table.select(pl.len()).collect().item()
        rows = (row for batch in table.collect_batches(chunk_size=2000) for row in batch.iter_rows(named=True))
        for number, row in enumerate(source.counted(rows, total), 1):
            place = f"{source.name}, row {number}"
            check_unread(row, columns, source.options.columns, place)
            yield report_from_row(row, columns, number, source.options.date_order, place)
    except pl.exceptions.PolarsError:
        raise ShokenError(f"{source.name} is not a Parquet file, or is damaged.", "damaged") from None
