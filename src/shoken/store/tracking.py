"""Each patient's lesions over time."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, cast, get_args, get_type_hints

from shoken.formats.writers import write_table
from shoken.patients.series import Study, follow
from shoken.patients.timelines import STATUSES, Point, Timeline
from shoken.schema.records import Record
from shoken.store.connection import Database, reading
from shoken.store.filters import Filters, Terms, choose, listed
from shoken.store.knowledge import Knowledge
from shoken.store.results import results
from shoken.store.searching import find_hits
from shoken.store.sql_conditions import Conditions

__all__ = ["STATUSES", "Point", "Timeline", "count_untracked", "track", "write_lesions"]


def track(database: Database, finding: Terms = None, *, status: Terms = None, **filters: Any) -> Iterator[Timeline]:
    """Lesions with their timelines, patient by patient: ``track(db, patient="0012")``.

    All of a patient's studies are linked, whatever the filters. Reports with no patient or no date are left out.

    Args:
        status: Only lesions that had one of these `STATUSES` in some study. ``grown`` and ``shrunk`` also take a
            lesion that did so between its first and last sizes, in steps too small to count.
        filters: Those of `search`. A lesion is given if the search finds it in any study.
    """
    asked = Filters(finding, **filters)
    statuses = {choose("status", word, STATUSES) for word in listed(status)}
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        find_hits(connection, Conditions(asked, knowledge))
        hits = None
        if asked != Filters(patient=asked.patient, facility=asked.facility):
            hits = set(connection.execute("SELECT report_key, number FROM hits").fetchall())
        studies = connection.execute(
            """SELECT report_key, date FROM reports r WHERE date IS NOT NULL AND status <> 'withdrawn' AND EXISTS
            (FROM hits h WHERE h.patient_id = r.patient_id AND h.facility IS NOT DISTINCT FROM r.facility)
            ORDER BY patient_id, facility NULLS FIRST, date, time NULLS FIRST, report_key"""
        ).fetchall()

    def wanted(lesion: Timeline) -> bool:
        points = lesion["points"]
        had = {lesion["status"], lesion["trend"], *(point["status"] for point in points)}
        return (not statuses or not statuses.isdisjoint(had)) and (
            hits is None or any((p["report_key"], n) in hits for p in points for n in (p["number"], None))
        )

    days = dict(studies)
    records = results(database, list(days), knowledge)
    marked = (Study(key, cast(Record, record), days[key]) for key, record in records if "lesions" in record)
    patients = groupby(marked, lambda study: (study.record.get("facility"), study.record.get("patient_id")))
    return (lesion for _, series in patients for lesion in follow(series, knowledge.vocabulary) if wanted(lesion))


def count_untracked(database: Database) -> int:
    """How many reports `track` leaves out for having no patient or no date."""
    with reading(database) as connection:
        query = "SELECT count(*) FROM reports WHERE patient_id IS NULL OR date IS NULL"
        return int(connection.execute(query).fetchall()[0][0])


def write_lesions(path: str | Path, lesions: Iterable[Timeline]) -> None:
    """Save timelines as ``.csv``, ``.xlsx`` or ``.parquet``, with a row for each lesion in each study."""
    own = {"patient_id": str, "facility": str, "lesion": int, "trend": str, "doubling_days": float}
    of_point = {name: (get_args(kind) or [kind])[0] for name, kind in get_type_hints(Point).items()}

    def rows(lesion: Any) -> Iterator[list[Any]]:
        candidates = " ".join(map(str, lesion["candidates"])) or None
        return ([*map(lesion.get, own), candidates, *map(point.get, of_point)] for point in lesion["points"])

    columns = own | {"candidates": str} | of_point
    write_table(Path(path), columns, (row for lesion in lesions for row in rows(lesion)), name="lesions")
