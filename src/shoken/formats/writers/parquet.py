"""Parquet, a row group at a time."""

import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import polars as pl

from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers.relay import relayed
from shoken.formats.writers.scratch import scratch_folder

_GROUP_ROWS = 20_000


def to_frame(columns: Columns, rows: Iterable[Row]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=dict(columns), orient="row")


def write(file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "") -> None:
    # Polars cannot append to a file, but it can join files without holding them in memory.
    with scratch_folder(file) as folder, relayed(file) as target:
        rows = iter(rows)
        parts: list[Path] = []
        while (frame := to_frame(columns, islice(rows, _GROUP_ROWS))).height or not parts:
            parts.append(Path(folder, f"{len(parts)}.parquet"))
            frame.write_parquet(part := io.BytesIO(), compression="lz4")
            parts[-1].write_bytes(part.getbuffer())
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(target, row_group_size=_GROUP_ROWS)
