"""Searching findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from shoken.formats.writers import write_table
from shoken.languages.detection import term_language
from shoken.languages.folding import fold, fold_with_offsets
from shoken.languages.sentences import Sentences
from shoken.store.bulk import columns_of, fetch_dicts, fetch_frame
from shoken.store.connection import Connection, Database, reading
from shoken.store.filters import Filters, Term, choose, listed
from shoken.store.knowledge import Knowledge
from shoken.store.reports import page
from shoken.store.sql_conditions import Conditions
from shoken.vocabulary import Vocabulary

_NEWEST_FIRST = "ORDER BY date DESC NULLS LAST, report_key"
_GROUPS = {
    "report": f"""SELECT report_id, facility, patient_id, date, count(*) AS findings, max(size_mm) AS largest_mm,
        report_key FROM hits JOIN (SELECT report_key, report_id FROM reports) USING (report_key)
        GROUP BY ALL {_NEWEST_FIRST}""",
    "patient": """SELECT patient_id, facility, count(DISTINCT report_key) AS reports, count(*) AS findings,
        min(date) AS first_date, max(date) AS last_date, max(size_mm) AS largest_mm
        FROM hits WHERE patient_id IS NOT NULL GROUP BY ALL ORDER BY patient_id, facility""",
}
_OF_REPORT = "r.report_key, r.facility, r.patient_id, r.date"


@dataclass(frozen=True)
class Results:
    """The rows of a search. Iterating gives each as a dictionary; the counts are of all hits, whatever the limit."""

    #: The rows as a Polars frame. A hit has the columns of the view ``report_findings``.
    frame: pl.DataFrame
    findings: int
    reports: int
    patients: int
    #: Findings that a size filter left out only because they have no size.
    without_size: int
    #: Reports that a date filter left out because they have no date.
    without_date: int
    #: Reports among the hits that have no patient or no date, so that no later study can be known.
    untraceable: int
    #: Hits that are only text: the model marked no finding there, so nothing says whether it is denied.
    text_only: int
    #: How each term was read, with suggestions for those that are unknown.
    terms: list[Term]
    #: All of the above in English sentences.
    summary: str

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.frame.iter_rows(named=True)

    def __len__(self) -> int:
        return self.frame.height

    def write(self, path: str | Path) -> None:
        """Save the rows as ``.csv``, ``.xlsx`` or ``.parquet``."""
        write_table(Path(path), columns_of(self.frame), self.frame.iter_rows(), name="hits")


def search(
    database: Database,
    finding: Any = None,
    *,
    by: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    **filters: Any,
) -> Results:
    """The findings that meet every condition, newest first: ``search(db, "nodule", site="lung", min_size=8)``.

    Denied findings are left out unless ``certainty`` asks for them, and a restatement in the impression is no
    second hit. A search by ``label`` alone gives a hit for each label, with its evidence and no ``number``.

    Args:
        by: ``report`` or ``patient``, for one row of counts for each in place of the hits.
        filters: The conditions of `shoken.store.filters.Filters`.
    """
    asked, paged = Filters(finding, **filters), page(limit, offset)
    grouped = by and _GROUPS[choose("grouping", by, list(_GROUPS))]
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        conditions = Conditions(asked, knowledge)
        counts = find_hits(connection, conditions)
        frame = fetch_frame(connection, f"{grouped} {paged}") if grouped else _hits(connection, conditions, paged)
    if counts["text_only"] and not grouped:
        frame = _quote(frame, listed(asked.text) or [term.text for term in conditions.terms if not term.known])
    if asked.follow_up in (None, "advised"):
        counts["untraceable"] = 0
    summary = "\n".join(_summary(counts, conditions, knowledge.vocabulary))
    return Results(frame, terms=conditions.terms, summary=summary, **counts)


def find_hits(connection: Connection, conditions: Conditions) -> dict[str, int]:
    """Fill the temporary table ``hits``, and count."""
    queries = [
        f"""SELECT {_OF_REPORT}, f.number, f.size_mm, {conditions.size or "true"} AS sized, NULL::VARCHAR AS label,
        NULL::INTEGER AS said_at
        FROM findings f JOIN reports r USING (report_key) WHERE {conditions.finding} AND {conditions.report}"""
    ]
    if conditions.of_labels:
        queries = [
            f"{queries[0]} AND false",
            f"""SELECT {_OF_REPORT}, NULL, NULL, true, l.label, NULL FROM labels l JOIN reports r USING (report_key)
            WHERE {conditions.labels} AND {conditions.report}""",
        ]
    advice = conditions.advice and f"a.examination IS DISTINCT FROM 'clinical_correlation' AND {conditions.advice}"
    queries += [
        f"""SELECT {_OF_REPORT}, NULL, NULL, true, NULL, start FROM {table} JOIN reports r USING (report_key)
        WHERE number IS NULL AND {condition} AND {conditions.report}"""
        for table, condition in (("report_scores s", conditions.score), ("report_advice a", advice))
        if condition
    ]
    if conditions.loose:
        untagged = " OR ".join(
            f"""contains(r.folded_body, {text}) AND r.report_key NOT IN (SELECT report_key FROM findings
            WHERE contains(folded_sentence, {text}) OR contains(folded_words, {text}))"""
            for text in conditions.loose
        )
        queries.append(
            f"""SELECT {_OF_REPORT}, NULL, NULL, true, NULL, NULL FROM reports r
            WHERE ({untagged}) AND {conditions.report}"""
        )
    query = f"CREATE TEMP TABLE candidates AS {' UNION ALL '.join(queries)}"
    connection.execute(query, conditions.values_in(query))
    connection.execute("CREATE TEMP VIEW hits AS FROM candidates WHERE sized")
    undated = "(SELECT count(*) FROM reports WHERE date IS NULL)" if conditions.needs_date else "0"
    counts = f"""
        SELECT count(*) AS findings, count(DISTINCT report_key) AS reports,
            count(DISTINCT (facility, patient_id)) FILTER (patient_id IS NOT NULL) AS patients,
            (SELECT count(*) FROM candidates WHERE sized IS NULL) AS without_size, {undated} AS without_date,
            count(DISTINCT report_key) FILTER (patient_id IS NULL OR date IS NULL) AS untraceable,
            count(*) FILTER (number IS NULL AND label IS NULL AND said_at IS NULL) AS text_only
        FROM hits
    """
    return fetch_dicts(connection, counts)[0]


def _summary(counts: dict[str, int], conditions: Conditions, vocabulary: Vocabulary) -> Iterator[str]:
    def counted(name: str, noun: str) -> str:
        return f"{counts[name]:,} {noun}{'s' * (counts[name] != 1)}"

    patients = f" of {counted('patients', 'patient')}" if counts["patients"] else ""
    found = counted("findings", "label" if conditions.of_labels else "finding")
    yield f"{found} in {counted('reports', 'report')}{patients}."
    if counts["without_size"]:
        yield f"Left out for having no size: {counted('without_size', 'matching finding')}."
    if counts["without_date"]:
        yield f"Not searched, for having no date: {counted('without_date', 'report')}."
    if counts["untraceable"]:
        yield f"No later study can be known for {counted('untraceable', 'report')} with no patient id or no date."
    if counts["text_only"]:
        yield f"In {counted('text_only', 'report')} the text is outside any finding, and may be denied."
    for term in conditions.terms:
        if not term.known:
            language = term_language(term.text) or "en"
            close = ", ".join(dict.fromkeys(vocabulary.name(concept, language) for concept in term.suggestions))
            done = "" if term.field == "label" else ", so it was searched as text"
            yield f'"{term.text}" is no known {term.field}{done}.' + (f" Close to it: {close}." if close else "")


def _hits(connection: Connection, conditions: Conditions, paged: str) -> pl.DataFrame:
    order = f"{_NEWEST_FIRST}, number, label, said_at"
    connection.execute(f"CREATE TEMP TABLE shown AS SELECT * EXCLUDE (size_mm, sized) FROM hits {order} {paged}")
    shown = "report_key IN (SELECT report_key FROM shown)"
    unattached = f"SELECT * EXCLUDE (number), start AS said_at FROM {{}} WHERE number IS NULL AND {shown}".format
    query = f"""
        SELECT r.report_id, facility, patient_id, date, r.modality,
            f.* EXCLUDE (report_key, number, folded_words, folded_sentence) REPLACE (
                coalesce(f.finding, label, s.text) AS finding,
                coalesce(f.certainty, replace(l.certainty, 'definite', 'present')) AS certainty,
                coalesce(f.sentence, l.evidence, s.sentence, a.sentence, CASE WHEN label IS NULL THEN r.text END)
                    AS sentence,
                coalesce(f.model, l.model, s.model, a.model) AS model, coalesce(f.start, said_at) AS start,
                coalesce(f.scores, s.name || ':' || s.value) AS scores, coalesce(f.advice, a.text) AS advice,
                coalesce(f.advice_examination, a.examination) AS advice_examination,
                coalesce(f.advice_days, a.interval_days) AS advice_days),
            report_key, number
        FROM shown
        JOIN (SELECT report_key, report_id, modality, {"text" if conditions.loose else "NULL AS text"} FROM reports) r
            USING (report_key)
        LEFT JOIN (FROM findings WHERE {shown}) f USING (report_key, number)
        LEFT JOIN (FROM labels WHERE {shown}) l USING (report_key, label)
        LEFT JOIN ({unattached("report_scores")}) s USING (report_key, said_at)
        LEFT JOIN ({unattached("report_advice")}) a USING (report_key, said_at)
        {order}
    """
    return fetch_frame(connection, query)


def _quote(frame: pl.DataFrame, texts: list[str]) -> pl.DataFrame:
    """Cut the whole report that a text-only hit came with down to the sentence that holds the text."""

    def sentence(report: str) -> str:
        folded = fold_with_offsets(report)
        at = max(0, *(folded.text.rfind(fold(text)) for text in texts))
        return Sentences(report).quote(int(folded.starts[at]), int(folded.ends[at]))

    rows = frame.select("finding", "sentence").iter_rows()
    return frame.with_columns(
        sentence=pl.Series([s if finding else sentence(s) for finding, s in rows], dtype=pl.String)
    )
