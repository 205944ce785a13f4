"""Each patient's studies out of a database, linked, with people's joins and splits."""

import datetime
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, cast

from shoken.errors import ShokenError
from shoken.patients.series import Series
from shoken.patients.timelines import Decision, Study
from shoken.schema.lesions import Lesion
from shoken.schema.records import Record
from shoken.store.bulk import AMONG
from shoken.store.connection import Connection, Database, reading
from shoken.store.decisions import Patient, link_decisions
from shoken.store.filters import id_readings
from shoken.store.knowledge import Knowledge
from shoken.store.reports import NotFoundError, equal_to
from shoken.store.results import results


class Studies(NamedTuple):
    #: By report key, patient by patient and oldest first.
    dates: dict[int, datetime.date]
    decisions: dict[Patient, list[Decision]]


def patient_ids(connection: Connection, typed: str) -> list[str]:
    """The stored ids that a text stands for, as in a search: itself, or else those that it lists, in either width."""
    query = f"SELECT DISTINCT patient_id FROM reports WHERE patient_id {AMONG}"
    found = [own for (own,) in connection.execute(query, [[typed, *id_readings(typed)]]).fetchall()]
    return [typed] if typed in found or not found else found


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


def series_of(database: Database, patient: str, facility: str | None) -> tuple[Patient, Series]:
    with reading(database) as connection:
        ids = patient_ids(connection, str(patient))
        where, values = equal_to(patient_id=ids[0] if len(ids) == 1 else patient, facility=facility)
        connection.execute(f"CREATE TEMP TABLE own AS SELECT facility, patient_id FROM reports WHERE {where}", values)
        studies, knowledge = studies_of(connection, "own"), Knowledge.of(connection)
    found = list(patient_series(database, studies, knowledge))
    if not found:
        raise NotFoundError(f"There is no dated report of patient {patient}.")
    if len(found) > 1:
        raise ShokenError(f"There is a patient {patient} in several facilities. Add --facility.")
    return found[0]


def entries_of(series: Series, number: int) -> list[tuple[Study, Lesion]]:
    if not 0 < number <= len(series.tracks):
        raise ShokenError(f"There is no lesion {number}; the patient has {len(series.tracks)}.")
    return series.tracks[number - 1].entries
