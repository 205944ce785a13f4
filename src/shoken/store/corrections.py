"""People's corrections. They are kept apart from predictions, and take their place in everything that is read.

Each save, withdrawal and return to an earlier one adds an entry to ``correction_history``, from which only `delete`
takes any. An entry's ``source`` is the save that it puts in force, and ``previous`` the entry that withdrawing it
goes back to; 0 is the prediction.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

import orjson

from shoken.errors import ShokenError
from shoken.formats.record_files import to_json
from shoken.schema.marks import Mark, annotations, select, violations
from shoken.schema.markup import parse
from shoken.schema.records import FIELDS, FINDING, REMARK_LABELS, SIGNED, Marks
from shoken.store.bulk import DERIVED, insert, now, remove
from shoken.store.connection import Connection, Database, writing
from shoken.store.knowledge import Knowledge
from shoken.store.reports import NotFoundError, held_by_key, history_of, revision_of
from shoken.store.results import Held, in_force
from shoken.store.rows import insert_rows, rows_of
from shoken.store.stored_labels import Result, default_scheme, without_labels
from shoken.store.versions import digest

#: What a correction keeps of its report, so that it is a whole training example whatever becomes of the report.
_KEPT = ("id", "text", "sections", "language", *FIELDS)
#: The statuses of reports whose text is damaged or no longer stands.
UNCORRECTABLE = ("unreadable", "withdrawn")


class AmendedError(ShokenError):
    """The report changed after the caller read it."""


class ConflictError(AmendedError):
    """What changed is its correction, and not its text."""


class _Entry(NamedTuple):
    source: int = 0
    previous: int = 0
    record: str | None = None


def correct(
    database: Database,
    report_key: int,
    annotation: Mapping[str, Any] | str | None = None,
    *,
    labels: Iterable[str] | Mapping[str, str] | None = None,
    scheme: str | None = None,
    author: str | None = None,
    revision: str | None = None,
    release_labels: bool = False,
) -> Result:
    """Correct a report's annotation, its labels or both, and return the record that is now in force.

    The part that is not given stays as it is; labels that nobody corrected follow the corrected graphs. To confirm a
    prediction, so that it is trained on, pass it unchanged.

    Args:
        annotation: The whole report in markup, or a mapping with all its ``entities`` (each with ``label``, ``start``,
            ``end`` and, if it takes a sign, ``factuality`` and ``hedged``; in any order), its ``relations`` and
            optionally its ``remarks``. Without ``remarks``, those in force stay. It must obey the schema.
        labels: All the positive labels: their names, or each name with ``definite`` or ``suspected``.
        scheme: The name of the labels' scheme; by default the report's own, or else the 14 chest X-ray labels.
        author: Who made the correction.
        revision: The ``revision`` from `get_report`. If the text has changed since, `AmendedError` is raised; if
            the correction has, `ConflictError`.
        release_labels: Drop labels that were corrected earlier, so that they follow the graphs again.
    """
    if annotation is None and labels is None and not release_labels:
        raise ShokenError("A correction needs an annotation, labels or both.")
    with writing(database) as connection:
        knowledge = Knowledge.of(connection)
        (prediction, earlier), last = _unchanged(connection, report_key, revision)
        current = in_force(prediction, earlier, knowledge)
        correction = dict(earlier) if earlier and earlier["text"] == prediction["text"] else {}
        correction |= {name: prediction[name] for name in _KEPT if name in prediction}
        if release_labels:
            correction = without_labels(correction)
        if annotation is not None:
            correction |= _annotation(annotation, current)
        if labels is not None:
            correction |= _labels(labels, scheme or current.get("scheme") or default_scheme().name, knowledge)
        status, says = prediction["status"], correction.get("entities") or correction.get("labels")
        if status in UNCORRECTABLE or (status != "ok" and not says):
            raise ShokenError(f"The report's status is {status}, so there is no result to confirm.", "no_result")
        record = to_json(correction).decode().rstrip() if {"entities", "labels"} & correction.keys() else None
        return _enter(connection, report_key, last + 1, "saved", _Entry(last + 1, last, record), author)


def withdraw_correction(
    database: Database, report_key: int, *, author: str | None = None, revision: str | None = None
) -> Result:
    """Take back a report's last save, and return the record in force: the save before it, or else the prediction."""
    with writing(database) as connection:
        held, last = _unchanged(connection, report_key, revision)
        if held.correction is None:
            return in_force(*held, Knowledge.of(connection))
        before = _entry(connection, report_key, _entry(connection, report_key, last).previous)
        return _enter(connection, report_key, last + 1, "withdrawn", before, author)


def restore_correction(
    database: Database, report_key: int, number: int, *, author: str | None = None, revision: str | None = None
) -> Result:
    """Go back to an entry of the ``history`` that `get_report` gives, or with 0 to the prediction."""
    with writing(database) as connection:
        _, last = _unchanged(connection, report_key, revision)
        if not 0 <= number <= last:
            raise NotFoundError(f"The report has no correction {number}.")
        entry = _entry(connection, report_key, number)
        return _enter(connection, report_key, last + 1, "restored", entry._replace(previous=last), author)


def _unchanged(connection: Connection, key: int, revision: str | None) -> tuple[Held, int]:
    """The report and the number of its last entry, unless it has changed since the caller's revision."""
    held, history = held_by_key(connection, key), history_of(connection, key)
    current = revision_of(held.prediction, history)
    if revision not in (None, current):
        if str(revision).partition(".")[0] != current.partition(".")[0]:
            raise AmendedError("The report was amended while it was being corrected. Open it again.")
        raise ConflictError("Another correction of the report was saved meanwhile. Open it again.")
    return held, history[-1]["number"] if history else 0


def _entry(connection: Connection, key: int, number: int) -> _Entry:
    query = "SELECT source, previous, record FROM correction_history WHERE report_key = ? AND number = ?"
    return _Entry(*next(iter(connection.execute(query, [key, number]).fetchall()), ()))


def _enter(connection: Connection, key: int, number: int, action: str, entry: _Entry, author: str | None) -> Result:
    """Add an entry, and put its source in force under the name of whoever saved that."""
    text_digest = digest(orjson.loads(entry.record)["text"]) if entry.record else None
    row = (key, text_digest, author, now(), entry.record, number, action, entry.source, entry.previous)
    insert(connection, "correction_history", [row])
    remove(connection, ["corrections", *DERIVED], [key])
    connection.execute(
        """INSERT INTO corrections SELECT report_key, text_digest, author, corrected_at, record
        FROM correction_history WHERE report_key = ? AND number = ? AND record IS NOT NULL""",
        [key, entry.source],
    )
    knowledge = Knowledge.of(connection)
    result = in_force(*held_by_key(connection, key), knowledge)
    insert_rows(connection, {key: rows_of(result, knowledge.vocabulary)})
    return result


def _annotation(given: Mapping[str, Any] | str, current: Result) -> Marks:
    text = current["text"]
    given = parse(given) if isinstance(given, str) else given
    if given.get("text", text) != text:
        raise ShokenError("The correction's text is not the report's text.")
    try:
        marks = _marks(given, current)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):
        raise ShokenError(
            "A correction needs entities, each with a label, a start and an end, and relations between their indices."
        ) from None
    return checked_annotations(marks, current)


def checked_annotations(marks: list[Mark], current: Result) -> Marks:
    """The marks as a record holds them, or an error that lists each that this report cannot have."""
    text = current["text"]
    faults = [(mark, "is empty, or outside the text") for mark in marks if not 0 <= mark.start < mark.end <= len(text)]
    faults += [(marks[position], fault) for position, fault in violations(marks)]
    faults += [
        (mark, "is in the history")
        for section in current.get("sections", ())
        for mark in marks
        if section["label"] == "history" and section["start"] <= mark.start < section["end"]
    ]
    starts = [section["start"] for section in current.get("sections", ())]
    faults += [
        (mark, "reaches into another section")
        for mark in marks
        for linked in [[mark, *(marks[target] for target in mark.targets)]]
        if len({bisect_right(starts, at) for own in linked for at in (own.start, own.end - 1)}) > 1
    ]
    if faults:
        message = "\n".join(f"The {mark.label} at {mark.start}-{mark.end} {fault}." for mark, fault in faults)
        raise ShokenError(message, "marks", faults[0][0].start + 1)
    return annotations(text, marks)


def _marks(given: Mapping[str, Any], current: Result) -> list[Mark]:
    entities = given["entities"]
    indices = {index: index for index in range(len(entities))}
    targets: dict[int, list[int]] = {index: [] for index in indices}
    for subject, target in given.get("relations", ()):
        targets[subject].append(indices[target])
    marks = [Mark(e["label"], int(e["start"]), int(e["end"]), _sign(e), targets[i]) for i, e in enumerate(entities)]
    remarks = given["remarks"] if given.get("remarks") is not None else _surviving_remarks(marks, current)
    for remark in remarks:
        if remark["label"] not in REMARK_LABELS.values():
            raise ValueError
        about = [indices[index] for index in remark.get("about", ())]
        marks.append(Mark(remark["label"], int(remark["start"]), int(remark["end"]), "", about))
    return select(marks, sorted(range(len(marks)), key=lambda position: marks[position].start))


def _sign(entity: Mapping[str, Any]) -> str:
    if entity["label"] not in SIGNED:
        return ""
    return {"negative": "-", "positive": "?" if entity.get("hedged") else "+"}[entity.get("factuality") or "positive"]


def _surviving_remarks(marks: list[Mark], current: Result) -> list[dict[str, Any]]:
    """The remarks in force that no new entity covers, about the findings that now stand where theirs did."""

    def touching(span: Mapping[str, Any]) -> list[int]:
        return [i for i, mark in enumerate(marks) if mark.start < span["end"] and span["start"] < mark.end]

    def about(remark: Mapping[str, Any]) -> list[int]:
        found = {i for old in remark["about"] for i in touching(current["entities"][old])}
        return sorted(i for i in found if marks[i].label == FINDING)

    return [{**remark, "about": about(remark)} for remark in current.get("remarks", ()) if not touching(remark)]


def _labels(given: Iterable[str] | Mapping[str, str], name: str, knowledge: Knowledge) -> Result:
    if (scheme := knowledge.schemes.get(name)) is None:
        raise ShokenError(f"The database has no scheme {name!r}; it has {', '.join(knowledge.schemes)}.")
    listed = [given] if isinstance(given, str) else given
    certainty = cast(dict[str, str], dict(listed)) if isinstance(listed, Mapping) else dict.fromkeys(listed, "definite")
    if unknown := [label for label in certainty if label not in scheme.labels]:
        raise ShokenError(f"{unknown[0]!r} is no label of {name}; they are {', '.join(scheme.names)}.")
    if not set(certainty.values()) <= {"definite", "suspected"}:
        raise ShokenError("A label is definite or suspected; leave out one that is negative.")
    return {"labels": [label for label in scheme.names if label in certainty], "certainty": certainty, "scheme": name}
