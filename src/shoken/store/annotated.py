"""The readers of `shoken.formats.annotated`, which here also take a database and read its corrections."""

from collections.abc import Iterable
from pathlib import Path

import orjson

from shoken.errors import ShokenError
from shoken.formats import annotated
from shoken.schema.graphs import finding_graphs
from shoken.schema.records import Record

Inputs = Iterable[str | Path]


def read_gold(inputs: Inputs) -> list[Record]:
    """Reports with entities and relations."""
    return _read(inputs, "entities")


def read_labelled(inputs: Inputs) -> list[Record]:
    """Reports with labels."""
    return _read(inputs, "labels")


def read_corrections(database: str | Path) -> list[Record]:
    """Each correction as an annotated record, with only the parts that a person corrected or confirmed.

    A stale one comes with the text that it was made on, for which it is still right.
    """
    from shoken.store.connection import reading

    with reading(database) as connection:
        rows = connection.execute("SELECT record FROM corrections ORDER BY report_key").fetchall()
    records: list[Record] = [orjson.loads(row) for (row,) in rows]
    for record in records:
        if "entities" in record:
            record["findings"] = finding_graphs(record["entities"], record["relations"])
    return records


def _read(inputs: Inputs, part: str) -> list[Record]:
    paths = list(map(Path, inputs))
    databases = [path for path in paths if path.suffix.lower() == ".duckdb"]
    files = [path for path in paths if path not in databases]
    records = annotated.read_gold(files, part) if files or not databases else []
    for path in databases:
        if not (corrected := [record for record in read_corrections(path) if part in record]):
            raise ShokenError(f"{path} holds no corrected {part}. Correct some with: shoken serve")
        records += corrected
    return records
