"""OMOP CDM 5.4 NOTE_NLP: a row for each finding and for each of its diagnoses."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import count
from typing import NamedTuple

from shoken import __version__
from shoken.errors import ShokenError
from shoken.formats.record_layout import Columns, Row
from shoken.interpreting.bearings import Bearing, Bearings
from shoken.interpreting.likeness import traits_of
from shoken.schema.lesions import Change, Lesion
from shoken.store.stored_labels import Result

COLUMNS: Columns = {
    "note_nlp_id": int,
    "note_id": int,
    "section_concept_id": int,
    "snippet": str,
    "offset": str,
    "lexical_variant": str,
    "note_nlp_concept_id": int,
    "note_nlp_source_concept_id": int,
    "nlp_system": str,
    "nlp_date": date,
    "nlp_datetime": str,
    "term_exists": str,
    "term_temporal": str,
    "term_modifiers": str,
}
#: The CDM counts a low-certainty mention as not existing. A narrowed denial says neither.
_EXISTS = {"present": "Y", "suspected": "N", "absent": "N", "no_other": None}
#: A loader compares this with the note, so it gets no apostrophe for Excel's sake.
VERBATIM = ("lexical_variant",)
_LARGEST_INTEGER = 2**31 - 1
#: The CDM's id for "no matching concept".
_UNMAPPED = 0
_ESCAPES = str.maketrans({";": "%3B", "=": "%3D", "%": "%25", "\n": " ", "\r": " "})


class Note(NamedTuple):
    has_own_id: bool
    #: Without their first column.
    rows: list[Row]


def rows(notes: Iterable[Note | None]) -> Iterator[Row]:
    numbers, own_ids = count(1), set()
    for note in filter(None, notes):
        own_ids.add(note.has_own_id)
        if len(own_ids) > 1:
            raise ShokenError("Only some of the reports have a whole number in their note_id column.")
        yield from ((next(numbers), *row) for row in note.rows)


def note_of(today: date, key: int, record: Result) -> Note | None:
    if record["status"] != "ok":
        return None
    note_id, system, found = _note_id(record), f"shoken {__version__} {record.get('model')}"[:250], list[Row]()

    def add(snippet: str, text: str, start: int, exists: str | None, time: str, named: dict[str, object]) -> None:
        named |= {"report_status": record.get("report_status")}
        modifiers = ";".join(f"{k}={str(v).translate(_ESCAPES)}" for k, v in named.items() if v is not None)
        place = (key if note_id is None else note_id, _UNMAPPED, snippet[:250], str(start), text[:250])
        found.append((*place, _UNMAPPED, _UNMAPPED, system, today, None, exists, time, modifiers[:2000]))

    bearings = Bearings(record["text"])
    for finding in record.get("lesions", ()):
        for text, start, certainty, modifiers in _mentions(record, finding):
            bearing = bearings.of(start, start + len(text))
            exists, time = _standing(finding, certainty, bearing, own=modifiers["role"] == "finding")
            modifiers["subject"] = "relative" if bearing == Bearing.RELATIVE else None
            named = {"report_id": record["id"], "finding": finding["number"], "certainty": certainty, **modifiers}
            add(finding["sentence"], text, start, exists, time, named)
    for score in (*record.get("scores", ()), *record.get("values", ())):
        if score["lesion"] is None:
            named = {"report_id": record["id"], "role": "score", score["name"]: score["value"]}
            add(score["text"], score["text"], score["start"], "Y", "present", named)
    return Note(note_id is not None, found)


def _standing(finding: Lesion, certainty: str, bearing: Bearing, *, own: bool) -> tuple[str | None, str]:
    """``term_exists``, which asks whether the patient has or had it, and ``term_temporal``."""
    resolved = finding["change"] == Change.RESOLVED
    exists = "Y" if own and resolved and certainty == "absent" else _EXISTS[certainty]
    time = "past" if resolved or bearing == Bearing.HISTORY else "present"
    return "N" if bearing == Bearing.RELATIVE else exists, time


def _note_id(record: Result) -> int | None:
    given = next((str(value) for name, value in record.get("meta", {}).items() if name.lower() == "note_id"), "")
    if not given.isdecimal():
        return None
    if len(given) > 18 or int(given) > _LARGEST_INTEGER:
        raise ShokenError(f"Report {record['id']}: its note_id is over {_LARGEST_INTEGER:,}, the most that OMOP holds.")
    return int(given)


def _mentions(record: Result, finding: Lesion) -> Iterator[tuple[str, int, str, dict[str, object]]]:
    place: dict[str, object] = {"site": finding["site"], "side": finding["side"]}
    own = {
        "role": "finding",
        "concept": finding["concept"],
        **place,
        "size_mm": finding["size_mm"],
        "size_shared": "true" if finding["size_shared"] else None,
        "count": finding["count"],
        "change": finding["change"],
        "size_below_mm": finding["size_below_mm"],
        "severity": finding["severity"],
        **{s["name"]: s["value"] for s in (*record["scores"], *record["values"]) if s["lesion"] == finding["number"]},
        "characteristics": ",".join(traits_of(finding)) or None,
    }
    yield finding["text"], finding["start"], finding["certainty"], own
    for diagnosis in finding["diagnoses"]:
        modifiers = {"role": "diagnosis", "concept": diagnosis["concept"], **place}
        yield diagnosis["text"], diagnosis["start"], diagnosis["certainty"], modifiers
