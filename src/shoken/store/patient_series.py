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
from shoken.store.results import Packed, in_force, packed_results, unpacked


class Dated(NamedTuple):
    key: int
    date: datetime.date
    patient: Patient


class Studies(NamedTuple):
    #: Patient by patient, and oldest first.
    reports: list[Dated]
    decisions: dict[Patient, list[Decision]]


class History(NamedTuple):
    """All that one patient's series is made from, still packed, so that it is cheap to send to a worker."""

    patient: Patient
    #: Each one's key, date, prediction and correction.
    reports: list[tuple[int, datetime.date, Packed]]
    decisions: list[Decision]

    def series(self, knowledge: Knowledge) -> Series:
        records = ((key, in_force(*unpacked(*packed), knowledge), day) for key, day, packed in self.reports)
        marked = (Study(key, cast(Record, record), day) for key, record, day in records if "lesions" in record)
        return Series(marked, knowledge.vocabulary, self.decisions)


def patient_ids(connection: Connection, typed: str) -> list[str]:
    """The stored ids that a text stands for, as in a search: itself, or else those that it lists, in either width."""
    query = f"SELECT DISTINCT patient_id FROM reports WHERE patient_id {AMONG}"
    found = [own for (own,) in connection.execute(query, [[typed, *id_readings(typed)]]).fetchall()]
    return [typed] if typed in found or not found else found


def studies_of(connection: Connection, table: str, *, alone: bool = False) -> Studies:
    """The dated reports of the patients in a table; with ``alone``, also its reports that have no patient."""
    own = f"OR report_key IN (SELECT report_key FROM {table})" if alone else ""
    query = f"""SELECT report_key, date, facility, patient_id FROM reports r
        WHERE date IS NOT NULL AND status <> 'withdrawn' AND (EXISTS
        (FROM {table} h WHERE h.patient_id = r.patient_id AND h.facility IS NOT DISTINCT FROM r.facility) {own})
        ORDER BY patient_id, facility NULLS FIRST, date, time NULLS FIRST, report_key"""
    reports = [Dated(key, day, (facility, id_)) for key, day, facility, id_ in connection.execute(query).fetchall()]
    return Studies(reports, link_decisions(connection))


def histories(database: Database, studies: Studies) -> Iterator[History]:
    """A report with no patient is a history by itself. The database is free between pages."""
    dated = {report.key: report for report in studies.reports}
    packed = ((dated[key], blobs) for key, blobs in packed_results(database, list(dated)))
    for (patient, _), own in groupby(packed, lambda pair: (pair[0].patient, pair[0].patient[1] or pair[0].key)):
        reports = [(report.key, report.date, blobs) for report, blobs in own]
        yield History(patient, reports, studies.decisions.get(patient, []))


def series_of(database: Database, patient: str, facility: str | None) -> tuple[Patient, Series]:
    with reading(database) as connection:
        ids = patient_ids(connection, str(patient))
        where, values = equal_to(patient_id=ids[0] if len(ids) == 1 else patient, facility=facility)
        connection.execute(f"CREATE TEMP TABLE own AS SELECT facility, patient_id FROM reports WHERE {where}", values)
        studies, knowledge = studies_of(connection, "own"), Knowledge.of(connection)
    linked = ((history.patient, history.series(knowledge)) for history in histories(database, studies))
    found = [(whose, series) for whose, series in linked if series.studies]
    if not found:
        raise NotFoundError(f"There is no dated report of patient {patient}.")
    if len(found) > 1:
        raise ShokenError(f"There is a patient {patient} in several facilities. Add --facility.")
    return found[0]


def entries_of(series: Series, number: int) -> list[tuple[Study, Lesion]]:
    if not 0 < number <= len(series.tracks):
        raise ShokenError(f"There is no lesion {number}; the patient has {len(series.tracks)}.")
    return series.tracks[number - 1].entries
