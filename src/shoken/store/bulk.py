"""Rows in and out of DuckDB in bulk."""

import zlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

import orjson
import polars as pl

from shoken.formats.record_files import to_json
from shoken.formats.record_layout import Columns, Row
from shoken.store.connection import Connection

#: The tables that are worked out from a report's prediction and correction.
DERIVED = ("reports", "findings", "attributes", "report_advice", "report_scores", "remarks", "labels")
#: Ends a condition on a column; its parameter is a list.
AMONG = "IN (SELECT unnest(?))"


def fetch_frame(connection: Connection, query: str, parameters: Any = None) -> pl.DataFrame:
    return pl.DataFrame(connection.sql(query, params=parameters))


def fetch_dicts(connection: Connection, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    names = [column[0] for column in connection.execute(query, parameters).description]
    return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]


def columns_of(frame: pl.DataFrame) -> Columns:
    return frame.schema.to_python()


def insert(connection: Connection, table: str, rows: Sequence[Row]) -> None:
    if rows:
        schema = fetch_frame(connection, f"FROM {table} LIMIT 0").schema
        frame = pl.DataFrame(list(zip(*rows, strict=True)), schema, orient="col")
        # Given the frame itself, DuckDB would want pyarrow.
        connection.register("incoming", SimpleNamespace(__arrow_c_stream__=frame.__arrow_c_stream__))
        connection.execute(f"INSERT INTO {table} FROM incoming")
        connection.unregister("incoming")


def remove(connection: Connection, tables: Iterable[str], keys: Sequence[int]) -> None:
    for table in tables if keys else ():
        connection.execute(f"DELETE FROM {table} WHERE report_key {AMONG}", [keys])


def pack(record: dict[str, Any]) -> bytes:
    return zlib.compress(to_json(record), 1)


def unpack(packed: bytes) -> dict[str, Any]:
    record: dict[str, Any] = orjson.loads(zlib.decompress(packed))
    return record


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
