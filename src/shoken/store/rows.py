"""A report's rows in the tables that people query. Each lacks only its first cell, the report's key."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time
from typing import cast

from shoken.formats.findings import list_attributes
from shoken.formats.layout import Row
from shoken.formats.readers.dates import read_date
from shoken.formats.record_files import to_json
from shoken.languages.folding import fold
from shoken.languages.sections import body_of
from shoken.schema.records import Record
from shoken.store.connection import Connection
from shoken.store.findings import findings_of
from shoken.store.labels import LABELS_BY, Result
from shoken.store.likeness import Stated
from shoken.store.tables import DERIVED, insert
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.concepts import BODY

#: The rows of each of the `DERIVED` tables.
Rows = tuple[list[Row], ...]
#: Whole sentences would only push the terms out of the cache.
_fold = fold.__wrapped__


def rows_of(result: Result, vocabulary: Vocabulary) -> Rows:
    findings, model, remarks = (
        findings_of(cast(Record, result), vocabulary),
        result.get("model"),
        result.get("remarks", ()),
    )
    sites = {finding.site for finding in findings}.union(*(remark.get("sites", ()) for remark in remarks))
    return (
        [_report(result, {region_of(site, vocabulary) for site in sites})],
        _findings(findings, model),
        [
            (f.number, kind, a["text"], a["concept"], a["certainty"], model)
            for f in findings
            for kind, attributes in (
                ("diagnosis", f.diagnoses),
                ("characteristic", f.characteristics),
                ("restatement", f.restatements),
                ("site", f.other_sites),
            )
            for a in attributes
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


def region_of(site: str | None, vocabulary: Vocabulary) -> str | None:
    """Head, chest, abdomen and so on; None for what runs through the body."""
    region = vocabulary.reader(None).tree.region_of(site) if site and site in vocabulary else None
    return None if region == BODY else region


def study_date(result: Result) -> date | None:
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
    )


def _findings(findings: list[Stated], model: str | None) -> list[Row]:
    folded = {sentence: _fold(sentence) for sentence in {finding.sentence for finding in findings}}
    return [
        (
            *(f.number, f.text, f.certainty, f.concept, f.site_text, f.site, f.side),
            *(f.size_mm, f.previous_size_mm, f.solid_size_mm, f.size_shared, f.count, f.multiple, f.change),
            list_attributes(f.diagnoses) if f.diagnoses else None,
            list_attributes(f.characteristics) if f.characteristics else None,
            *(f.advice, f.advice_examination, f.advice_days, f.in_findings, f.in_impression),
            *(f.start, f.end, f.sentence, model, _fold(f.words), folded[f.sentence]),
        )
        for f in findings
    ]


def _time(written: object) -> time | None:
    if match := re.match(r"(\d\d?):(\d\d)(?::(\d\d))?", str(written)):
        with suppress(ValueError):
            return time(int(match[1]), int(match[2]), int(match[3] or 0))
    return None
