"""Deleting a report or a patient, so that nothing of them stays in the file."""

from shoken.errors import ShokenError
from shoken.store.bulk import DERIVED, insert, remove
from shoken.store.connection import Database, rewriting
from shoken.store.reports import NotFoundError, equal_to


def delete(
    database: Database,
    *,
    reports: str | list[str] | None = None,
    patients: str | list[str] | None = None,
    facility: str | None = None,
    block: bool = False,
) -> int:
    """Delete reports by their ids, or all of some patients', with corrections and earlier versions. Returns how many.

    Nothing is deleted unless every id is found, and names one report or patient.

    Args:
        facility: Needed where an id occurs in several; the empty string is no facility.
        block: Keep the ids in the table ``blocked``, so that later loads pass over them.
    """
    wanted = [
        (kind, name)
        for kind, names in (("report", reports), ("patient", patients))
        for name in ([names] if isinstance(names, str) else names or ())
    ]
    if not wanted or not all(name for _, name in wanted):
        raise ShokenError("Name a report or a patient to delete.")
    keys: set[int] = set()
    with rewriting(database) as connection:
        for kind, name in wanted:
            where, values = equal_to(**{f"{kind}_id": name, "facility": facility})
            found = connection.execute(f"SELECT report_key, facility FROM reports WHERE {where}", values).fetchall()
            facilities = {own for _, own in found}
            if not found:
                raise NotFoundError(f"There is no {kind} {name}; nothing was deleted.")
            if len(facilities) > 1:
                listed = ", ".join(sorted(own or '""' for own in facilities))
                raise ShokenError(f"There is a {kind} {name} in several facilities ({listed}). Add --facility.")
            if kind == "report" and len(found) > 1:
                raise ShokenError(f"{len(found)} reports have the id {name}; nothing was deleted.")
            keys.update(key for key, _ in found)
            if block:
                ids = (name, None) if kind == "patient" else (None, name)
                insert(connection, "blocked", [(facilities.pop(), *ids)])
        remove(connection, (*DERIVED, "predictions", "corrections", "superseded"), list(keys))
    return len(keys)
