"""Bringing a database of an earlier format up to date. Each step runs inside one transaction."""

from collections.abc import Callable
from typing import cast

from shoken.batch.batching import batched
from shoken.formats.readers.hl7v2_results import ORDER_STATUSES
from shoken.interpreting import interpreted
from shoken.schema.records import Marked
from shoken.store.bulk import DERIVED, insert, pack, remove
from shoken.store.connection import FORMAT_VERSION, Connection, define_tables
from shoken.store.knowledge import Knowledge
from shoken.store.results import fetch, in_force
from shoken.store.rows import insert_rows, rows_of
from shoken.store.stored_labels import Result

_PAGE = 2000


def upgrade(connection: Connection, version: int) -> None:
    """The caller holds a transaction, so all of it happens or none."""
    for step in range(version, FORMAT_VERSION):
        _STEPS[step](connection)
    connection.execute("UPDATE shoken SET format_version = ?", [FORMAT_VERSION])


def _interpret_stored_marks(connection: Connection) -> None:
    """Format 2 keeps lesions, advice and scores in each record. The stored marks and labels stay as they are."""
    connection.execute(
        "; ".join(f"DROP TABLE IF EXISTS {table}" for table in DERIVED if not table.startswith("report_"))
    )
    connection.execute("ALTER TABLE predictions RENAME TO predictions_of_format_1")
    define_tables(connection)
    connection.execute("INSERT INTO correction_history SELECT *, 1, 'saved', 1, 0 FROM corrections")
    knowledge = Knowledge.of(connection)
    knowledge.store(connection)
    keys = [
        key for (key,) in connection.execute("SELECT report_key FROM predictions_of_format_1 ORDER BY 1").fetchall()
    ]
    for page in batched(keys, _PAGE):
        query = "FROM predictions_of_format_1 WHERE report_key BETWEEN ? AND ?"
        stamps = {row[0]: row[:-1] for row in connection.execute(query, [page[0], page[-1]]).fetchall()}
        predictions, rows = [], {}
        for key, (record, correction) in fetch(connection, page, "predictions_of_format_1").items():
            if "entities" in record:
                record = cast(Result, interpreted(cast(Marked, record), knowledge.vocabulary))
            if status := ORDER_STATUSES.get(str(record.get("meta", {}).get("result_status"))):
                record["report_status"] = status
            predictions.append((*stamps[key], pack(record)))
            rows[key] = rows_of(in_force(record, correction, knowledge), knowledge.vocabulary)
        insert(connection, "predictions", predictions)
        insert_rows(connection, rows)
    connection.execute("DROP TABLE predictions_of_format_1")


def _add_purposes(connection: Connection) -> None:
    """Format 3 has the ``purpose`` of advice, by which a waiver is told from a request."""
    if ("purpose",) in connection.execute("SELECT column_name FROM (DESCRIBE report_advice)").fetchall():
        return  # the step before has just made the table
    keys = [key for (key,) in connection.execute("SELECT DISTINCT report_key FROM report_advice ORDER BY 1").fetchall()]
    connection.execute("DROP TABLE report_advice")
    define_tables(connection)
    knowledge = Knowledge.of(connection)
    for page in batched(keys, _PAGE):
        held = fetch(connection, page)
        remove(connection, DERIVED, list(held))
        insert_rows(
            connection, {k: rows_of(in_force(*own, knowledge), knowledge.vocabulary) for k, own in held.items()}
        )


#: What turns each format into the next.
_STEPS: dict[int, Callable[[Connection], None]] = {1: _interpret_stored_marks, 2: _add_purposes}
