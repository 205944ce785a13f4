"""Deleting a report or a patient, so that nothing of them stays in the file."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shoken.errors import ShokenError
from shoken.store import blocking
from shoken.store.bulk import AMONG
from shoken.store.connection import REWRITTEN, Connection, Database, ShortOfMemoryError, quoted, rewriting
from shoken.store.reports import NotFoundError, equal_to

_PATIENT_COLUMNS = ("patient_id", "patient")
_KEPT_WHOLE = ("shoken", "blocked")
#: How many reports a message names.
_LISTED = 10


class _Target(NamedTuple):
    keys: list[int]
    facility: str | None
    patient: str | None


def delete(
    database: Database,
    *,
    reports: str | list[str] | None = None,
    patients: str | list[str] | None = None,
    keys: int | list[int] | None = None,
    facility: str | None = None,
    block: bool = False,
) -> int:
    """Delete reports by their ids, or all of some patients', from every table. Returns how many.

    Nothing is deleted unless every id is found, and names one report or patient. An interruption changes nothing.

    Args:
        keys: The ``report_key`` of a report, for one whose id is not its alone.
        facility: Needed where an id occurs in several; the empty string is no facility.
        block: Note them in the table ``blocked``, so that later loads pass over them.
    """
    wanted = [
        (kind, str(name))
        for kind, names in (("report", reports), ("patient", patients), ("key", keys))
        for name in ([names] if isinstance(names, str | int) else names or ())
    ]
    if not wanted or not all(name for _, name in wanted):
        raise ShokenError("Name a report or a patient to delete.")
    try:
        return _delete(database, wanted, facility, block=block, frugal=True)
    except ShortOfMemoryError:  # reports of megabytes each
        return _delete(database, wanted, facility, block=block, frugal=False)


def _delete(
    database: Database, wanted: list[tuple[str, str]], facility: str | None, *, block: bool, frugal: bool
) -> int:
    with rewriting(database, frugal=frugal) as connection:
        found = {pair: _find(connection, *pair, facility) for pair in wanted}
        missing = [pair for pair, target in found.items() if target is None]
        # Even then the file is written afresh, as a deletion that release 0.1.0 did not finish left its text behind.
        targets = [] if missing else [target for target in found.values() if target]
        _copy_the_rest(connection, targets)
        for target in targets if block else ():
            blocking.block(connection, f"{REWRITTEN}.blocked", *target)
        remaining = {t.patient: _mentions(connection, t.patient) for t in targets if t.patient}
    if missing:
        raise NotFoundError(f"There is no {' '.join(missing[0])}; nothing was deleted.")
    for patient, listed in remaining.items():
        if listed:
            logging.getLogger("shoken").warning("Other reports hold %s. To delete one, give its %s.", patient, listed)
    return len({key for target in targets for key in target.keys})


def _find(connection: Connection, kind: str, name: str, facility: str | None) -> _Target | None:
    column = "report_key::VARCHAR" if kind == "key" else f"{kind}_id"
    where, values = equal_to(**{column: name, "facility": facility})
    query = f"SELECT report_key, facility, patient_id, date FROM reports WHERE {where} ORDER BY 1"
    found = connection.execute(query, values).fetchall()
    keys, facilities = [row[0] for row in found], {row[1] for row in found}
    if kind == "patient":
        # A report may have been moved away from this patient, and a broken line has no patient but in its text.
        query = f"SELECT facility FROM superseded WHERE {where}"
        facilities |= {own for (own,) in connection.execute(query, values).fetchall()}
        query = """SELECT report_key FROM reports
            WHERE status = 'unreadable' AND patient_id IS NULL AND regexp_matches(text, ?)"""
        keys += [key for (key,) in connection.execute(query, [blocking.mention_of(name)]).fetchall()]
    if len(facilities) > 1:
        listed = ", ".join(sorted(own or '""' for own in facilities))
        raise ShokenError(f"There is a {kind} {name} in several facilities ({listed}). Add --facility.")
    if kind == "report" and len(found) > 1:
        listed = _listed(
            [f"{key} (patient {patient or 'unknown'}, {day or 'undated'})" for key, _, patient, day in found]
        )
        raise ShokenError(f"{len(found)} reports have the id {name}; nothing was deleted. Choose one with {listed}.")
    if not keys and not facilities:
        return None
    return _Target(keys, next(iter(facilities), facility or None), name if kind == "patient" else None)


def _copy_the_rest(connection: Connection, targets: Sequence[_Target]) -> None:
    """Every table is gone through, so that one added later, or by the user, is erased from as well."""
    query = """
        SELECT schema_name, table_name, list(column_name ORDER BY column_index) FILTER (NOT is_generated)
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) WHERE database_name = current_database()
        GROUP BY schema_name, table_name, table_oid ORDER BY table_oid
    """
    strays = [pair for target in targets for pair in _strays(connection, target)]
    for schema, table, columns in connection.execute(query).fetchall():
        tests = [] if table in _KEPT_WHOLE else list(_tests(columns, targets))
        if strays and {"report_key", "text_digest"} <= set(columns):
            tests.append((f"[report_key, text_digest] {AMONG}", strays))
        goes = " OR ".join(f"coalesce({test}, false)" for test, _ in tests) or "false"
        name, listed = f"{quoted(schema)}.{quoted(table)}", ", ".join(map(quoted, columns))
        connection.execute(
            f"INSERT INTO {REWRITTEN}.{name} ({listed}) SELECT {listed} FROM {name} WHERE NOT ({goes})",
            [value for _, value in tests],
        )


def _strays(connection: Connection, target: _Target) -> list[list[int]]:
    """The keys and digests of its texts that another report once had: one since moved, or that 0.1.0 took it for."""
    query = f"""
        SELECT [report_key, s.text_digest] FROM superseded s JOIN predictions p USING (report_key)
        WHERE s.text_digest <> p.text_digest AND (
            s.patient_id = ? AND s.facility IS NOT DISTINCT FROM ? OR
            [p.identity, s.text_digest] IN (SELECT [identity, text_digest] FROM predictions WHERE report_key {AMONG})
        )
    """
    return [pair for (pair,) in connection.execute(query, [target.patient, target.facility, target.keys]).fetchall()]


def _tests(columns: Sequence[str], targets: Sequence[_Target]) -> Iterator[tuple[str, object]]:
    """The conditions that a row to be erased meets one of, each with its parameter."""
    cells = {column.lower(): f"{quoted(column)}::VARCHAR" for column in columns}
    keys = [str(key) for target in targets for key in target.keys]
    patients = [target for target in targets if target.patient]
    for name, cell in cells.items():
        if name.endswith("report_key") and keys:
            yield f"{cell} {AMONG}", keys
        elif name in _PATIENT_COLUMNS and patients and "facility" in cells:
            pairs = [[target.patient, target.facility or ""] for target in patients]
            yield f"[{cell}, coalesce({cells['facility']}, '')] {AMONG}", pairs
        elif name in _PATIENT_COLUMNS and patients:
            yield f"{cell} {AMONG}", [target.patient for target in patients]


def _mentions(connection: Connection, patient: str) -> str:
    """The reports that are left with a patient's id in another place. A short one would be found in any text."""
    query = f"""
        SELECT report_key FROM {REWRITTEN}.reports WHERE patient_id IS NULL AND report_id = $id
        OR (status = 'unreadable' OR length($id) > 3) AND regexp_matches(concat_ws(' ', text, meta), $mention)
        ORDER BY 1
    """
    found = connection.execute(query, {"id": patient, "mention": blocking.mention_of(patient)}).fetchall()
    return _listed([str(key) for (key,) in found]) if found else ""


def _listed(keys: Sequence[str]) -> str:
    return "--key: " + ", ".join(keys[:_LISTED]) + f" and {len(keys) - _LISTED:,} more" * (len(keys) > _LISTED)
