"""Parquet, a row group at a time."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
            with _as_os_error():
                frame.write_parquet(parts[-1], compression="lz4")
        with _as_os_error():
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(file, row_group_size=_GROUP_ROWS)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Polars reports a full disk as an error of its own, which ends with the system's number for it."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if match := re.search(r"\(os error (\d+)\)|\[Errno (\d+)\]", str(error)):
            number = int(match[1] or match[2])
            raise OSError(number, os.strerror(number), None, number if match[1] else None) from None
        raise
