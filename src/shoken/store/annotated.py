"""Annotated reports from files and from databases, whose corrections are training data as they stand."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from shoken.errors import ShokenError
from shoken.formats import annotated
from shoken.schema.graphs import finding_graphs
from shoken.schema.records import Record


def read_annotated(
    inputs: Iterable[str | Path], needing: str | None = None, *, strict: bool = False
) -> Iterator[Record]:
    """As `shoken.formats.annotated.read_annotated`, and a ``.duckdb`` gives its corrections.

    Args:
        needing: ``entities`` or ``labels``, to take only the corrections that have them.
    """
    paths = list(map(Path, inputs))
    databases = [path for path in paths if path.suffix.lower() == ".duckdb"]
    if files := [path for path in paths if path not in databases]:
        yield from annotated.read_annotated(files, strict=strict)
    for path in databases:
        if not (records := read_corrections(path, needing)):
            raise ShokenError(f"{path} holds no corrected {needing or 'report'}. Correct some with: shoken serve")
        yield from records


def read_corrections(database: str | Path, needing: str | None = None) -> list[Record]:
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
    return [record for record in records if needing is None or needing in record]
