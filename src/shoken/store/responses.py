"""RECIST 1.1 response for the patients of a database, and the targets that people chose."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args, get_type_hints

import orjson

from shoken.errors import ShokenError
from shoken.formats.writers import write_table
from shoken.interpreting.likeness import is_positive
from shoken.patients.recist import Assessment, Choice, assess
from shoken.store.bulk import insert, now
from shoken.store.connection import Database, reading, writing
from shoken.store.decisions import author_or_user, stored
from shoken.store.knowledge import Knowledge
from shoken.store.patient_series import entries_of, series_of, studies_of
from shoken.store.patient_work import each_patient_again
from shoken.store.reports import NotFoundError, equal_to

_LISTS = ("targets", "non_targets", "new_lesions", "equivocal")


def response(database: Database, *, patient: str | None = None, facility: str | None = None) -> Iterator[Assessment]:
    """RECIST 1.1 sums and response for each study from the baseline on, patient by patient."""
    where, values = equal_to(patient_id=patient, facility=facility)
    with reading(database) as connection:
        connection.execute(f"CREATE TEMP TABLE own AS SELECT facility, patient_id FROM reports WHERE {where}", values)
        studies, knowledge = studies_of(connection, "own"), Knowledge.of(connection)
        rows = connection.execute("SELECT facility, patient_id, report_key, anchors, author FROM recist_targets")
        choices = {(f, p): Choice(key, orjson.loads(anchors), by) for f, p, key, anchors, by in rows.fetchall()}
    if patient is not None and not studies.reports:
        raise NotFoundError(f"There is no dated report of patient {patient}.")
    return each_patient_again(database, studies, knowledge, assess, choices)


def choose_targets(
    database: Database,
    patient: str,
    lesions: Sequence[int] | None,
    *,
    baseline: str | None = None,
    facility: str | None = None,
    author: str | None = None,
) -> None:
    """Set a patient's targets, by the numbers that `track` gives them now.

    With no lesions, a baseline alone is set and its targets are found as usual. With neither, the choice is dropped.

    Args:
        baseline: A report id or a date; otherwise the first study that measures them all.
    """
    whose, series = series_of(database, patient, facility)
    rows = []
    if lesions or baseline:
        sized = {
            number: {study.key: x for study, x in entries_of(series, number) if is_positive(x) and x["size_mm"]}
            for number in lesions or ()
        }
        named = [s for s in series.studies if baseline in (None, s.record["id"], str(s.date))]
        if not named:
            raise ShokenError(f"Patient {patient} has no study with the report id or date {baseline}.")
        study = max(named, key=lambda s: sum(s.key in own for own in sized.values()))
        if missing := [str(number) for number, own in sized.items() if study.key not in own]:
            raise ShokenError(
                f"No baseline measures them all: {study.date} has no size for lesion {', '.join(missing)}."
            )
        anchors = stored([own[study.key] for own in sized.values()])
        rows.append((study.key, *whose, author_or_user(author), now(), anchors))
    with writing(database) as connection:
        connection.execute("DELETE FROM recist_targets WHERE facility IS NOT DISTINCT FROM ? AND patient_id = ?", whose)
        insert(connection, "recist_targets", rows)


def write_responses(path: str | Path, assessments: Iterable[Assessment]) -> None:
    """Save them as ``.csv``, ``.xlsx`` or ``.parquet``, with a row for each study."""
    hints = get_type_hints(Assessment).items()
    columns = {name: str if name in _LISTS else (get_args(kind) or [kind])[0] for name, kind in hints}

    def cell(row: Any, name: str) -> Any:
        if name not in _LISTS:
            return row[name]
        return "; ".join(x["text"] + (f" {x['size_mm']:g} mm" if x["size_mm"] is not None else "") for x in row[name])

    write_table(Path(path), columns, ([cell(row, name) for name in columns] for row in assessments), name="response")
