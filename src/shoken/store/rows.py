"""A report's rows in the tables that people query. Each lacks only its first cell, the report's key."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time
from operator import itemgetter
from typing import Any, cast

from shoken.formats.lesion_layout import lesion_cells
from shoken.formats.readers.dates import read_date
from shoken.formats.record_files import to_json
from shoken.formats.record_layout import Row
from shoken.interpreting.advice import targets_of
from shoken.languages.folding import fold
from shoken.languages.sections import body_of
from shoken.languages.sentences import Sentences
from shoken.schema.records import RESULTS, Record
from shoken.store.bulk import DERIVED, insert
from shoken.store.connection import Connection
from shoken.store.stored_labels import LABELS_BY, Result
from shoken.vocabulary import Vocabulary

#: The rows of each of the `DERIVED` tables.
Rows = tuple[list[Row], ...]
#: Whole sentences would only push the terms out of the cache.
_fold = fold.__wrapped__
_KINDS = {
    "diagnoses": "diagnosis",
    "characteristics": "characteristic",
    "components": "component",
    "restatements": "restatement",
    "other_sites": "site",
}
_BEFORE_MODEL = itemgetter(
    *("number", "finding", "certainty", "concept", "site_text", "site", "side", "size_mm", "previous_size_mm"),
    *("solid_size_mm", "size_shared", "count", "multiple", "change", "diagnoses", "characteristics", "advice"),
    *("advice_examination", "advice_days", "in_findings", "in_impression", "start", "end", "sentence"),
)
_ADVICE = itemgetter("text", "examination", "interval_days", "start", "end", "sentence")
_AFTER_MODEL = itemgetter("short_axis_mm", "size_below_mm", "size_above_mm", "severity", "placement", "scores")


def rows_of(result: Result, vocabulary: Vocabulary) -> Rows:
    record, model = cast(Record, {name: [] for name in RESULTS} | result), result.get("model")
    lesions, remarks, scores = lesion_cells(record), record["remarks"], [*record["scores"], *record["values"]]
    sites = {lesion["site"] for lesion in lesions}.union(*(remark.get("sites", ()) for remark in remarks))
    folded = {sentence: _fold(sentence) for sentence in {lesion["sentence"] for lesion in lesions}}
    quote = Sentences(record["text"] if scores else "", (s["start"] for s in record.get("sections", ()))).quote
    return (
        [_report(result, set(map(vocabulary.region, sites)))],
        [(*_BEFORE_MODEL(x), model, _words(x, record), folded[x["sentence"]], *_AFTER_MODEL(x)) for x in lesions],
        [
            (lesion["number"], kind, a["text"], a["concept"], a["certainty"], model, a.get("site"), a.get("side"))
            for lesion in result.get("lesions", ())
            for name, kind in _KINDS.items()
            for a in lesion[name]
        ],
        [(number, *_ADVICE(a), model, a["purpose"]) for a in record["advice"] for number in targets_of(a)],
        [
            (s["lesion"], s["name"], s["value"], _amount(s["value"]), s["text"], *span, quote(*span), model)
            for s in scores
            for span in [(s["start"], s["end"])]
        ],
        [(r["label"], r["text"], r["start"], r["end"], " ".join(r.get("sites", ())) or None, model) for r in remarks],
        [
            (
                result.get("scheme"),
                name,
                result.get("certainty", {}).get(name, "definite"),
                " ".join(dict.fromkeys(e["sentence"] for e in result.get("evidence", {}).get(name, ()))) or None,
                result.get(LABELS_BY, model),
            )
            for name in result.get("labels", ())
        ],
    )


def insert_rows(connection: Connection, reports: Mapping[int, Rows]) -> None:
    for at, table in enumerate(DERIVED):
        insert(connection, table, [(key, *row) for key, rows in reports.items() for row in rows[at]])


def study_date(result: Mapping[str, Any]) -> date | None:
    moment = read_date(result["date"]) if result.get("date") else None
    return date.fromisoformat(moment[0]) if moment else None


def _report(result: Result, regions: Iterable[str | None]) -> Row:
    get, sections, meta = result.get, result.get("sections", ()), result.get("meta")
    return (
        *map(get, ("id", "facility", "patient_id", "accession")),
        study_date(result),
        _time(meta.get("time")) if meta else None,
        *map(get, ("modality", "version", "sex", "age", "status", "reason", "language", "text")),
        any(section["label"] == "impression" for section in sections),
        " ".join(sorted(filter(None, regions))) or None,
        get("source"),
        to_json(meta).decode().rstrip() if meta else None,
        get("scheme"),
        get("model"),
        _fold(body_of(result["text"], sections) if sections else result["text"]) if get("status") == "ok" else None,
        get("report_status"),
    )


def _words(lesion: dict[str, Any], record: Record) -> str:
    """The folded texts of all its entities."""
    graphs = (sorted(record["findings"][graph]["entities"]) for graph in lesion["graphs"])
    return _fold("|".join("".join([record["entities"][i]["text"] for i in graph]) for graph in graphs))


def _amount(value: str) -> float | None:
    """The number that a value starts with: 4 for the category 4a, and the far end of a range."""
    match = re.fullmatch(r"(?:[\d.]+[-~])?(-?\d+(?:\.\d+)?)[a-z]?", value)
    return float(match[1]) if match else None


def _time(written: object) -> time | None:
    if match := re.match(r"(\d\d?):(\d\d)(?::(\d\d))?", str(written)):
        with suppress(ValueError):
            return time(int(match[1]), int(match[2]), int(match[3] or 0))
    return None
