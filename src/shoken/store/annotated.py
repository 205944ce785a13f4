"""A database's corrections, as annotated records."""

from pathlib import Path

import orjson

from shoken.schema.graphs import finding_graphs
from shoken.schema.records import Record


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
