"""Parquet, a row group at a time."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers.scratch import scratch_folder

_GROUP_ROWS = 20_000


def to_frame(columns: Columns, rows: Iterable[Row]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=dict(columns), orient="row")


def write(file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "") -> None:
    # Polars cannot append to a file, but it can join files without holding them in memory.
    with scratch_folder(file) as folder:
        rows = iter(rows)
        parts: list[Path] = []
        while (frame := to_frame(columns, islice(rows, _GROUP_ROWS))).height or not parts:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            frame.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(file, row_group_size=_GROUP_ROWS)
