"""Each patient's lesions over time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args, get_type_hints

from shoken.errors import ShokenError
from shoken.formats.writers import write_table
from shoken.formats.writers.localised import Wording
from shoken.patients.series import Series
from shoken.patients.timelines import STATUSES, Point, Study, Timeline
from shoken.schema.lesions import Lesion
from shoken.store.bulk import insert, now
from shoken.store.connection import Database, reading, writing
from shoken.store.decisions import Patient, author_or_user, stored
from shoken.store.filters import Filters, Terms, choose, listed, read_day
from shoken.store.knowledge import Knowledge
from shoken.store.patient_series import entries_of, series_of, studies_of
from shoken.store.patient_work import each_patient
from shoken.store.searching import find_hits
from shoken.store.sql_conditions import Conditions
from shoken.store.worklists import advice_found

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
    owed = advice_found(database, asked)
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        find_hits(connection, Conditions(asked, knowledge, owed))
        hits = None
        if asked != Filters(patient=asked.patient, facility=asked.facility):
            hits = set(connection.execute("SELECT report_key, number FROM hits").fetchall())
        studies = studies_of(connection, "hits")

    def wanted(lesion: Timeline) -> bool:
        points = lesion["points"]
        had = {lesion["status"], lesion["trend"], *(point["status"] for point in points)}
        return (not statuses or not statuses.isdisjoint(had)) and (
            hits is None or any((p["report_key"], n) in hits for p in points for n in (p["number"], None))
        )

    return (lesion for lesion in each_patient(database, studies, knowledge, _timelines, {}) if wanted(lesion))


def _timelines(series: Series, _: None) -> list[Timeline]:
    return series.timelines()


def join_lesions(
    database: Database, patient: str, first: int, second: int, *, facility: str | None = None, author: str | None = None
) -> None:
    """Say that two of a patient's lesions, by the numbers that `track` gives them now, are one."""
    whose, series = series_of(database, patient, facility)
    if first == second:
        raise ShokenError("Name two different lesions to join.")
    _decide(database, whose, True, entries_of(series, first)[-1], entries_of(series, second)[0], author)


def split_lesion(
    database: Database, patient: str, lesion: int, at: str, *, facility: str | None = None, author: str | None = None
) -> None:
    """Say that a lesion is another one from a study on. ``at`` is that study's report id or date."""
    whose, series = series_of(database, patient, facility)
    entries = entries_of(series, lesion)
    cut = next((n for n, (study, _) in enumerate(entries) if n and str(at) == study.record["id"]), 0)
    with suppress(ShokenError):
        if not cut and (day := read_day(at, last=False)) == read_day(at, last=True):
            cut = next((n for n, (study, _) in enumerate(entries) if n and study.date == day), 0)
    if not cut:
        raise ShokenError(f"Lesion {lesion} has no point after its first with the report id or date {at}.")
    _decide(database, whose, False, entries[cut - 1], entries[cut], author)


def forget_links(database: Database, patient: str, *, facility: str | None = None) -> None:
    """Drop all of a patient's joins and splits."""
    whose, _ = series_of(database, patient, facility)
    with writing(database) as connection:
        connection.execute("DELETE FROM lesion_links WHERE facility IS NOT DISTINCT FROM ? AND patient_id = ?", whose)


def _decide(
    database: Database,
    whose: Patient,
    same: bool,
    one: tuple[Study, Lesion],
    other: tuple[Study, Lesion],
    by: str | None,
) -> None:
    row = (one[0].key, other[0].key, *whose, same, author_or_user(by), now(), stored(one[1]), stored(other[1]))
    with writing(database) as connection:
        insert(connection, "lesion_links", [row])


def count_untracked(database: Database) -> int:
    """How many reports `track` leaves out for having no patient or no date."""
    with reading(database) as connection:
        query = "SELECT count(*) FROM reports WHERE (patient_id IS NULL OR date IS NULL) AND status <> 'withdrawn'"
        return int(connection.execute(query).fetchall()[0][0])


def write_lesions(path: str | Path, lesions: Iterable[Timeline], wording: Wording | None = None) -> None:
    """Save timelines as ``.csv``, ``.xlsx`` or ``.parquet``, with a row for each lesion in each study."""
    own = {"patient_id": str, "facility": str, "lesion": int, "trend": str, "doubling_days": float}
    of_point = {name: (get_args(kind) or [kind])[0] for name, kind in get_type_hints(Point).items()}

    def rows(lesion: Any) -> Iterator[list[Any]]:
        candidates = " ".join(map(str, lesion["candidates"])) or None
        return ([*map(lesion.get, own), candidates, *map(point.get, of_point)] for point in lesion["points"])

    columns = own | {"candidates": str} | of_point
    write_table(
        Path(path), columns, (row for lesion in lesions for row in rows(lesion)), name="lesions", wording=wording
    )
