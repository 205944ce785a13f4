"""A database's contents for other systems. Corrections are in force in all of them."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.record_files import to_json
from shoken.formats.record_layout import Columns, Row
from shoken.formats.writers import check_headings, delimited, write_table
from shoken.store.connection import Database, reading
from shoken.store.exports import fhir, omop
from shoken.store.exports.flat import TABLES, read_table
from shoken.store.filters import Filters, choose
from shoken.store.knowledge import Knowledge
from shoken.store.results import from_results
from shoken.store.searching import find_hits
from shoken.store.sql_conditions import Conditions
from shoken.store.stored_labels import Result
from shoken.store.worklists import advice_found

#: Each format, and the endings that its file may have.
FORMATS = {
    "csv": (".csv",),
    "xlsx": (".xlsx",),
    "parquet": (".parquet",),
    "jsonl": (".jsonl",),
    "fhir": (".json", ".ndjson", ".jsonl"),
    "omop": (".csv", ".parquet", ".xlsx"),
}


def export(
    database: Database,
    output: str | Path | BinaryIO,
    to: str | None = None,
    *,
    table: str | None = None,
    headings: str | None = None,
    **filters: Any,
) -> int:
    """Write whole reports' findings, denied ones too, and return the number of reports.

    Args:
        output: A file, which appears only when whole; or an open binary stream, for a format that is text.
        to: One of `FORMATS`; by default the one that the file's ending names.
        table: For CSV, xlsx and Parquet, one of `TABLES`; by default ``findings``.
        headings: ``ja``, ``zh`` or ``en``, for an xlsx or CSV file that clinicians read.
        filters: Those of `search`, to export only the reports that it finds.
    """
    path = Path(output) if isinstance(output, str | Path) else None
    to = _format(to, path)
    if table and to in ("jsonl", "fhir", "omop"):
        raise ShokenError("Only csv, xlsx and parquet have tables to choose from.")
    if headings:
        check_headings(path if to in ("csv", "xlsx") else None)
    table = choose("table", table or "findings", list(TABLES))
    asked = Filters(**filters)
    owed = advice_found(database, asked)
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        conditions = Conditions(asked, knowledge, owed)
        query = f"SELECT report_key FROM reports r WHERE {conditions.report}"
        if conditions.of_findings:
            find_hits(connection, conditions)
            query = "SELECT DISTINCT report_key FROM hits"
        keys = [key for (key,) in connection.execute(f"{query} ORDER BY 1", conditions.values_in(query)).fetchall()]
        query = "SELECT report_key FROM superseded WHERE report_status IS DISTINCT FROM 'preliminary'"
        query += " AND passed_over IS NOT TRUE"
        amended = {key for (key,) in connection.execute(query).fetchall()}

    if to == "jsonl":
        _write_bytes(output, from_results(database, keys, knowledge, _line))
    elif to == "fhir":
        entries = from_results(database, keys, knowledge, partial(_entries, knowledge, amended))
        _write_bytes(output, (fhir.bundle_lines if path and path.suffix.lower() != ".json" else fhir.bundle)(entries))
    elif to == "omop":
        rows = omop.rows(from_results(database, keys, knowledge, partial(omop.note_of, date.today())))
        if not path or path.suffix.lower() == ".csv":
            with write_atomically(path) if path else nullcontext(cast(BinaryIO, output)) as file:
                delimited.write(file, omop.COLUMNS, rows, verbatim=omop.VERBATIM)
        else:
            _write_rows(output, "note_nlp", omop.COLUMNS, rows)
    elif path and headings:
        write_table(path, *read_table(database, table, keys), name=table, wording=knowledge.wording(headings))
    else:
        _write_rows(output, table, *read_table(database, table, keys))
    return len(keys)


def _line(_key: int, record: Result) -> bytes:
    return to_json(record)


def _entries(knowledge: Knowledge, amended: set[int], key: int, record: Result) -> list[bytes]:
    return list(map(orjson.dumps, fhir.entries(record, knowledge.vocabulary, key, amended=key in amended)))


def _format(to: str | None, path: Path | None) -> str:
    ending = path.suffix.lower() if path else None
    to = to or next((name for name, endings in FORMATS.items() if ending in endings), None)
    if to is None:
        raise ShokenError(f"Say what to export with --to: {', '.join(FORMATS)}.")
    to = choose("format", to, list(FORMATS))
    if ending not in FORMATS[to] and (path or to in ("xlsx", "parquet")):
        raise ShokenError(f"For {to}, name a file that ends in {' or '.join(FORMATS[to])} with -o.")
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    return to


def _write_bytes(output: str | Path | BinaryIO, pieces: Iterable[bytes]) -> None:
    if isinstance(output, str | Path):
        with write_atomically(Path(output)) as file:
            file.writelines(pieces)
    else:
        output.writelines(pieces)


def _write_rows(output: str | Path | BinaryIO, name: str, columns: Columns, rows: Iterator[Row]) -> None:
    if isinstance(output, str | Path):
        write_table(Path(output), columns, rows, name=name)
    else:
        delimited.write(output, columns, rows)
