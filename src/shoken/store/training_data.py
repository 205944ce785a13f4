"""A database's corrections, as annotated records."""

from pathlib import Path

import orjson

from shoken.schema.graphs import with_graphs
from shoken.schema.records import Graphed


def read_corrections(database: str | Path) -> list[Graphed]:
    """Each correction as an annotated record, with only the parts that a person corrected or confirmed.

    A stale one comes with the text that it was made on, for which it is still right.
    """
    from shoken.store.connection import reading

    with reading(database) as connection:
        rows = connection.execute("SELECT record FROM corrections ORDER BY report_key").fetchall()
    records = (orjson.loads(row) for (row,) in rows)
    return [with_graphs(record, record) if "entities" in record else record for record in records]
