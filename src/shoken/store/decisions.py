"""What people decided about patients: lesions joined and split, and follow-up items closed. Loads never touch it."""

import getpass
from collections import defaultdict
from typing import Any

import orjson

from shoken.formats.record_files import to_json
from shoken.patients.timelines import Decision
from shoken.patients.worklist import Closed
from shoken.store.connection import Connection

#: A facility and a patient id.
Patient = tuple[str | None, str | None]


def link_decisions(connection: Connection) -> dict[Patient, list[Decision]]:
    query = """SELECT facility, patient_id, same, report_key, lesion, other_report_key, other_lesion
        FROM lesion_links ORDER BY decided_at"""
    found = defaultdict(list)
    for facility, patient, same, key, lesion, other_key, other in connection.execute(query).fetchall():
        found[facility, patient].append(Decision(same, (key, orjson.loads(lesion)), (other_key, orjson.loads(other))))
    return found


def closures(connection: Connection) -> dict[Patient, list[Closed]]:
    """Those in force. One holds for its patient alone, so it lapses when the report is moved to another."""
    query = """SELECT facility, patient_id, report_key, anchor, reason, note, closed_by, closed_at
        FROM followup_closures WHERE reopened_at IS NULL ORDER BY closed_at"""
    found = defaultdict(list)
    for facility, patient, key, anchor, reason, note, by, at in connection.execute(query).fetchall():
        closed = Closed(key, orjson.loads(anchor), {"reason": reason, "note": note, "by": by, "at": at})
        found[facility, patient].append(closed)
    return found


def stored(value: Any) -> str:
    return to_json(value).decode().rstrip()


def author_or_user(author: str | None) -> str:
    return (author or "").strip() or getpass.getuser()
