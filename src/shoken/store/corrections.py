"""People's corrections. They are kept apart from predictions, and take their place in everything that is read."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from shoken.errors import ShokenError
from shoken.formats.record_files import to_json
from shoken.schema.marks import Mark, annotations, select, violations
from shoken.schema.markup import parse
from shoken.schema.records import FIELDS, FINDING, REMARK_LABELS, SIGNED, Marks
from shoken.store.bulk import DERIVED, insert, now, remove
from shoken.store.connection import Connection, Database, writing
from shoken.store.knowledge import Knowledge
from shoken.store.reports import held_by_key, revision_of
from shoken.store.results import in_force
from shoken.store.rows import insert_rows, rows_of
from shoken.store.stored_labels import Result, default_scheme
from shoken.store.versions import digest

#: What a correction keeps of its report, so that it is a whole training example whatever becomes of the report.
_KEPT = ("id", "text", "sections", "language", *FIELDS)


class AmendedError(ShokenError):
    """The report's text changed after the caller read it."""


def correct(
    database: Database,
    report_key: int,
    annotation: Mapping[str, Any] | str | None = None,
    *,
    labels: Iterable[str] | Mapping[str, str] | None = None,
    scheme: str | None = None,
    author: str | None = None,
    revision: str | None = None,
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
        revision: The ``revision`` from `get_report`. If the text has changed since, `AmendedError` is raised.
    """
    if annotation is None and labels is None:
        raise ShokenError("A correction needs an annotation, labels or both.")
    with writing(database) as connection:
        knowledge = Knowledge.of(connection)
        prediction, earlier = held_by_key(connection, report_key)
        if revision not in (None, revision_of(prediction)):
            raise AmendedError("The report was amended while it was being corrected. Open it again.")
        current = in_force(prediction, earlier, knowledge)
        correction = dict(earlier) if earlier and earlier["text"] == prediction["text"] else {}
        correction |= {name: prediction[name] for name in _KEPT if name in prediction}
        if annotation is not None:
            correction |= _annotation(annotation, current)
        if labels is not None:
            correction |= _labels(labels, scheme or current.get("scheme") or default_scheme().name, knowledge)
        remove(connection, ["corrections"], [report_key])
        row = (report_key, digest(prediction["text"]), author, now(), to_json(correction).decode().rstrip())
        insert(connection, "corrections", [row])
        return _put_in_force(connection, report_key, prediction, correction, knowledge)


def withdraw_correction(database: Database, report_key: int) -> Result:
    """Drop a report's correction, stale or not, and return its prediction, which is in force again."""
    with writing(database) as connection:
        prediction, _ = held_by_key(connection, report_key)
        remove(connection, ["corrections"], [report_key])
        return _put_in_force(connection, report_key, prediction, None, Knowledge.of(connection))


def _put_in_force(
    connection: Connection, key: int, prediction: Result, correction: Result | None, knowledge: Knowledge
) -> Result:
    result = in_force(prediction, correction, knowledge)
    remove(connection, DERIVED, [key])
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
    if faults:
        raise ShokenError("\n".join(f"The {mark.label} at {mark.start}-{mark.end} {fault}." for mark, fault in faults))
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
