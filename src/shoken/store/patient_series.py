"""Each patient's studies out of a database, linked, with people's joins and splits."""

import datetime
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, cast

from shoken.patients.series import Series
from shoken.patients.timelines import Decision, Study
from shoken.schema.records import Record
from shoken.store.connection import Connection, Database
from shoken.store.decisions import Patient, link_decisions
from shoken.store.knowledge import Knowledge
from shoken.store.results import results


class Studies(NamedTuple):
    #: By report key, patient by patient and oldest first.
    dates: dict[int, datetime.date]
    decisions: dict[Patient, list[Decision]]


def studies_of(connection: Connection, table: str, *, alone: bool = False) -> Studies:
    """The dated reports of the patients in a table; with ``alone``, also its reports that have no patient."""
    own = f"OR report_key IN (SELECT report_key FROM {table})" if alone else ""
    query = f"""SELECT report_key, date FROM reports r WHERE date IS NOT NULL AND status <> 'withdrawn' AND (EXISTS
        (FROM {table} h WHERE h.patient_id = r.patient_id AND h.facility IS NOT DISTINCT FROM r.facility) {own})
        ORDER BY patient_id, facility NULLS FIRST, date, time NULLS FIRST, report_key"""
    return Studies(dict(connection.execute(query).fetchall()), link_decisions(connection))


def patient_series(database: Database, studies: Studies, knowledge: Knowledge) -> Iterator[tuple[Patient, Series]]:
    def whose(study: Study) -> tuple[Patient, int | None]:
        patient = study.record.get("patient_id")
        return (study.record.get("facility"), patient), None if patient else study.key

    records = results(database, list(studies.dates), knowledge)
    marked = (Study(key, cast(Record, record), studies.dates[key]) for key, record in records if "lesions" in record)
    for (patient, _), own in groupby(marked, whose):
        yield patient, Series(own, knowledge.vocabulary, studies.decisions.get(patient, ()))
