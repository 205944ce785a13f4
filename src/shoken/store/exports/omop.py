"""OMOP CDM 5.4 NOTE_NLP: a row for each finding and for each of its diagnoses."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import count
from typing import cast

from shoken import __version__
from shoken.errors import ShokenError
from shoken.formats.layout import Columns, Row
from shoken.schema.records import DIAGNOSIS, Record
from shoken.store.findings import findings_of
from shoken.store.labels import Result
from shoken.store.likeness import Stated
from shoken.vocabulary import Vocabulary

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
#: The CDM's id for "no matching concept".
_UNMAPPED = 0
_ESCAPES = str.maketrans({";": "%3B", "=": "%3D", "%": "%25", "\n": " ", "\r": " "})


def rows(records: Iterable[tuple[int, Result]], vocabulary: Vocabulary) -> Iterator[Row]:
    numbers, today, own_ids = count(1), date.today(), set()
    for key, record in records:
        note_id = _note_id(record)
        own_ids.add(note_id is None)
        if len(own_ids) > 1:
            raise ShokenError("Only some of the reports have a whole number in their note_id column.")
        system = f"shoken {__version__} {record.get('model')}"[:250]
        for finding in findings_of(cast(Record, record), vocabulary):
            for text, start, certainty, modifiers in _mentions(record, finding):
                named = {"report_id": record["id"], "finding": finding.number, "certainty": certainty, **modifiers}
                yield (
                    *(next(numbers), key if note_id is None else note_id, _UNMAPPED, finding.sentence[:250]),
                    *(str(start), text[:250], _UNMAPPED, _UNMAPPED, system, today, None, _EXISTS[certainty]),
                    "past" if finding.change == "resolved" else "present",
                    ";".join(f"{k}={str(v).translate(_ESCAPES)}" for k, v in named.items() if v is not None)[:2000],
                )


def _note_id(record: Result) -> int | None:
    given = next((str(value) for name, value in record.get("meta", {}).items() if name.lower() == "note_id"), "")
    return int(given) if given.isdecimal() and len(given) < 19 else None


def _mentions(record: Result, finding: Stated) -> Iterator[tuple[str, int, str, dict[str, object]]]:
    place: dict[str, object] = {"site": finding.site, "side": finding.side}
    own = {
        "role": "finding",
        "concept": finding.concept,
        **place,
        "size_mm": finding.size_mm,
        "size_shared": "true" if finding.size_shared else None,
        "count": finding.count,
        "change": finding.change,
        "characteristics": ",".join(finding.features()) or None,
    }
    yield finding.text, finding.start, finding.certainty, own
    for diagnosis in finding.diagnoses:
        starts = [e["start"] for e in record["entities"] if e["label"] == DIAGNOSIS and e["text"] == diagnosis["text"]]
        start = min(starts, key=lambda at: (at < finding.start, abs(at - finding.start)))
        modifiers = {"role": "diagnosis", "concept": diagnosis["concept"], **place}
        yield diagnosis["text"], start, diagnosis["certainty"], modifiers
