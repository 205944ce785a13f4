"""Looking up reports and patients."""

from typing import Any
from unicodedata import normalize

import orjson

from shoken.errors import ShokenError
from shoken.languages.folding import fold
from shoken.store.bulk import fetch_dicts
from shoken.store.connection import Connection, Database, reading
from shoken.store.filters import Filters, choose
from shoken.store.knowledge import Knowledge
from shoken.store.results import Held, fetch, in_force
from shoken.store.sql_conditions import Conditions
from shoken.store.stored_labels import Result, default_scheme
from shoken.store.versions import digest

#: How far a report has been reviewed, as a condition on ``report_corrections``.
REVIEWS = {"corrected": "NOT stale", "stale": "stale", "uncorrected": "stale IS NULL"}


class NotFoundError(ShokenError):
    """The database has no such report or patient."""


def get_report(database: Database, report_key: int) -> dict[str, Any]:
    """All about one report.

    - ``record``: the record in force, with the label fields if it has labels; ``prediction``: the model's own.
    - ``lesions``: for each finding ``number`` of a search hit or timeline, its ``entity`` index in the record.
    - ``correction``: None, or its ``author``, ``corrected_at``, ``record`` and whether it is ``stale``, which means
      that it was made on a text since amended, and is not in force.
    - ``scheme``: the ``name``, ``normal`` label and ``labels`` (name to English) that `correct` takes by default.
    - ``superseded``: its earlier texts, each with ``version``, ``text`` and ``replaced_at``.
    - ``history``: every change to its correction, oldest first, each with its ``number``, ``action`` (``saved``,
      ``withdrawn`` or ``restored``), ``author``, ``corrected_at``, the number of the save that it put in force as
      ``source`` (0 is the prediction), and that save's ``record``.
    - ``revision``: to pass to `correct`. It changes with the text and with the correction.
    """
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        prediction, correction = held_by_key(connection, report_key)
        where = f"WHERE report_key = {report_key:d}"
        about = fetch_dicts(connection, f"SELECT author, corrected_at, stale FROM report_corrections {where}")
        earlier = fetch_dicts(connection, f"SELECT version, text, replaced_at FROM superseded {where} ORDER BY 3")
        history = history_of(connection, report_key)
    record = in_force(prediction, correction, knowledge)
    scheme = knowledge.schemes.get(record.get("scheme", ""), default_scheme())
    return {
        "report_key": report_key,
        "revision": revision_of(prediction, history),
        "record": record,
        "prediction": prediction,
        "lesions": [
            {"number": lesion["number"], "entity": record["findings"][lesion["graphs"][0]]["entities"][0]}
            for lesion in record.get("lesions", ())
        ],
        "correction": {**about[0], "record": correction} if about else None,
        "scheme": {
            "name": scheme.name,
            "normal": scheme.normal,
            "labels": {name: label.english for name, label in scheme.labels.items()},
        },
        "superseded": earlier,
        "history": history,
    }


def list_reports(
    database: Database, *, review: str | None = None, limit: int | None = None, offset: int = 0, **filters: Any
) -> list[dict[str, Any]]:
    """Reports, newest first, each with its ``report_key``, ids, date, status, ``review`` and a ``preview`` of its text.

    Args:
        review: Only those that are ``corrected``, ``stale`` (amended since they were corrected) or ``uncorrected``.
        filters: ``report_id``, ``facility`` and ``author``, exactly; ``text`` in the report; ``result``, whether it
            has one; and ``patient``, ``modality``, ``label``, ``since`` and ``until`` as in a search.
    """
    chosen = REVIEWS[choose("review", review, list(REVIEWS))] if review else "true"
    states = " ".join(f"WHEN {condition} THEN '{name}'" for name, condition in REVIEWS.items())
    columns = f"""report_key, report_id, facility, patient_id, date, modality, version, status, reason, model,
        CASE {states} END AS review, author, corrected_at, text[:120] AS preview"""
    rest = f"AND {chosen} ORDER BY date DESC NULLS LAST, report_key {page(limit, offset)}"
    return _select(database, columns, rest, **filters)


def count_reports(database: Database, **filters: Any) -> dict[str, int]:
    """How many of the reports that `list_reports` gives for these filters are in each state of review."""
    columns = ", ".join(f"count(*) FILTER ({condition}) AS {name}" for name, condition in REVIEWS.items())
    return _select(database, columns, "", **filters)[0]


def _select(
    database: Database,
    columns: str,
    rest: str,
    report_id: str | None = None,
    facility: str | None = None,
    author: str | None = None,
    text: str | None = None,
    result: bool | None = None,
    **filters: Any,
) -> list[dict[str, Any]]:
    with reading(database) as connection:
        conditions = Conditions(Filters(**filters), Knowledge.of(connection))
        exact = {"report_id": report_id, "facility": facility, "author": author}
        tests = [
            f"coalesce({name}, '') = {conditions.value(str(own))}" for name, own in exact.items() if own is not None
        ]
        tests += [f"contains(coalesce(folded_body, text), {conditions.value(fold(text))})"] if text else []
        tests += [] if result is None else [f"(status = 'ok') = {conditions.value(result)}"]
        query = f"""SELECT {columns} FROM reports r LEFT JOIN report_corrections USING (report_key)
            WHERE {" AND ".join([conditions.report, *tests])} {rest}"""
        return fetch_dicts(connection, query, conditions.values_in(query))


def list_patients(
    database: Database, starting: str = "", *, limit: int | None = None, offset: int = 0
) -> list[dict[str, Any]]:
    """The patients whose id starts so, those with most reports first. A patient is a facility and an id."""
    query = f"""
        SELECT facility, patient_id, count(*) AS reports, min(date) AS first_date, max(date) AS last_date
        FROM reports WHERE starts_with(patient_id, ?) OR starts_with(patient_id, ?) GROUP BY facility, patient_id
        ORDER BY patient_id = ? DESC, count(*) DESC, patient_id, facility {page(limit, offset)}
    """
    with reading(database) as connection:
        return fetch_dicts(connection, query, [starting, normalize("NFKC", starting), starting])


def overview(database: Database) -> dict[str, Any]:
    """How much the database holds, and the facilities, modalities, models and labels that occur in it."""
    distinct = "coalesce(list(DISTINCT {0} ORDER BY {0}) FILTER ({0} IS NOT NULL), [])".format
    query = f"""
        SELECT count(*) AS reports, count(*) FILTER (status <> 'ok') AS without_result,
            count(DISTINCT (facility, patient_id)) FILTER (patient_id IS NOT NULL) AS patients,
            (SELECT count(*) FROM findings) AS findings,
            (SELECT count(*) FROM report_corrections WHERE NOT stale) AS corrected,
            (SELECT count(*) FROM report_corrections WHERE stale) AS stale,
            min(date) AS first_date, max(date) AS last_date, {distinct("facility")} AS facilities,
            {distinct("modality")} AS modalities, {distinct("model")} AS models,
            (SELECT {distinct("label")} FROM labels) AS labels
        FROM reports
    """
    with reading(database) as connection:
        return fetch_dicts(connection, query)[0]


def held_by_key(connection: Connection, report_key: int) -> Held:
    if 0 < report_key < 2**63 and (found := fetch(connection, [report_key])):
        return found[report_key]
    raise NotFoundError(f"There is no report with the key {report_key}.")


def history_of(connection: Connection, report_key: int) -> list[dict[str, Any]]:
    query = """SELECT number, action, source, author, corrected_at, record FROM correction_history
        WHERE report_key = ? ORDER BY number"""
    entries = fetch_dicts(connection, query, [report_key])
    return [entry | {"record": entry["record"] and orjson.loads(entry["record"])} for entry in entries]


def revision_of(record: Result, history: list[dict[str, Any]]) -> str:
    return f"{digest(record['text'])}.{history[-1]['number'] if history else 0}"


def equal_to(**columns: str | None) -> tuple[str, list[str]]:
    """A condition for the columns that are given. The empty string stands for no value."""
    given = {name: str(value) for name, value in columns.items() if value is not None}
    return " AND ".join(f"coalesce({name}, '') = ?" for name in given) or "true", list(given.values())


def page(limit: int | None, offset: int) -> str:
    if not 0 <= offset < 2**62 or not 0 <= (limit or 0) < 2**62:
        raise ShokenError("A limit or an offset is out of range.")
    return f"{'' if limit is None else f'LIMIT {limit:d}'} OFFSET {offset:d}"
