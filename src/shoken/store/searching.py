"""Searching findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import normalize

import polars as pl

from shoken.formats.writers import write_table
from shoken.languages.folding import fold, fold_with_offsets
from shoken.languages.sentences import Sentences
from shoken.store.bulk import AMONG, columns_of, fetch_dicts, fetch_frame
from shoken.store.connection import Connection, Database, reading
from shoken.store.filters import Filters, Term, choose, id_readings, listed
from shoken.store.knowledge import Knowledge
from shoken.store.reports import page
from shoken.store.sql_conditions import Conditions
from shoken.store.tally import counted
from shoken.store.worklists import advice_found

_NEWEST_FIRST = "ORDER BY date DESC NULLS LAST, report_key"
_GROUPS = {
    "report": f"""SELECT report_id, facility, patient_id, date, count(*) AS findings, max(size_mm) AS largest_mm,
        report_key FROM hits JOIN (SELECT report_key, report_id FROM reports) USING (report_key)
        GROUP BY ALL {_NEWEST_FIRST}""",
    "patient": """SELECT patient_id, facility, count(DISTINCT report_key) AS reports, count(*) AS findings,
        min(date) AS first_date, max(date) AS last_date, max(size_mm) AS largest_mm
        FROM hits WHERE patient_id IS NOT NULL GROUP BY ALL ORDER BY patient_id, facility""",
}
_LEFT_OUT = {"size": "sized IS NULL AND sited", "site": "sized IS NOT false AND NOT sited"}
_OF_REPORT = "r.report_key, r.facility, r.patient_id, r.date"


@dataclass(frozen=True)
class Results:
    """The rows of a search. Iterating gives each as a dictionary; the counts are of all hits, whatever the limit."""

    #: The rows as a Polars frame. A hit has the columns of the view ``report_findings``, and ``matched``:
    #: the diagnosis that was found, where that and not its name made it a hit. ``certainty`` is then the diagnosis's.
    frame: pl.DataFrame
    findings: int
    reports: int
    patients: int
    #: Findings that a size filter left out only because they have no size.
    without_size: int
    #: Findings that a site or a side left out only because they have none, or too wide a one.
    without_site: int
    #: Patient ids that were asked for, and that no report has.
    unknown_patients: list[str]
    #: Reports that a date filter, or follow-up that needs a due date, left out because they have no date.
    without_date: int
    #: Reports that a search by label left out because they were never labelled, or only in another scheme.
    unlabelled: int
    #: Reports among the hits that have no patient or no date, so that no later study can be known.
    untraceable: int
    #: Hits that are only text: the model marked no finding there, so nothing says whether it is denied.
    text_only: int
    #: How each term was read, with suggestions for those that are unknown.
    terms: list[Term]
    #: All of the above in English sentences.
    summary: str
    _knowledge: Knowledge = field(default_factory=Knowledge, repr=False)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.frame.iter_rows(named=True)

    def __len__(self) -> int:
        return self.frame.height

    def write(self, path: str | Path, headings: str | None = None) -> None:
        """Save the rows as ``.csv``, ``.xlsx`` or ``.parquet``; for clinicians, with ``headings`` in a language."""
        wording, rows = self._knowledge.wording(headings), counted(self.frame.iter_rows(), len(self))
        write_table(Path(path), columns_of(self.frame), rows, name="hits", wording=wording)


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
    owed = advice_found(database, asked)
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        conditions = Conditions(asked, knowledge, owed)
        counts = find_hits(connection, conditions)
        frame = fetch_frame(connection, f"{grouped} {paged}") if grouped else _hits(connection, conditions, paged)
        unknown = _unknown_patients(connection, listed(asked.patient))
    if counts["text_only"] and not grouped:
        frame = _quote(frame, listed(asked.text) or [term.text for term in conditions.terms if not term.known])
    if conditions.follow_up in (None, "", "advised"):
        counts["untraceable"] = 0
    summary = "\n".join([*_summary(counts, conditions), *(f"No report has the patient id {own}." for own in unknown)])
    return Results(
        frame, terms=conditions.terms, summary=summary, _knowledge=knowledge, unknown_patients=unknown, **counts
    )


def find_hits(connection: Connection, conditions: Conditions) -> dict[str, int]:
    """Fill the temporary table ``hits``, and count."""
    sited = f"coalesce({conditions.finding}, false)" if conditions.vaguely else "true"
    queries = [
        f"""SELECT {_OF_REPORT}, f.number, f.size_mm, {conditions.size or "true"} AS sized, NULL::VARCHAR AS label,
        NULL::INTEGER AS said_at, {sited} AS sited
        FROM findings f JOIN reports r USING (report_key)
        WHERE {conditions.vaguely or conditions.finding} AND {conditions.report}"""
    ]
    if conditions.of_labels:
        queries = [
            f"{queries[0]} AND false",
            f"""SELECT {_OF_REPORT}, NULL, NULL, true, l.label, NULL, true
            FROM labels l JOIN reports r USING (report_key) WHERE {conditions.labels} AND {conditions.report}""",
        ]
    score = conditions.score and f"number IS NULL AND {conditions.score}"
    once = "QUALIFY row_number() OVER (PARTITION BY r.report_key, a.text, a.sentence ORDER BY start) = 1"
    queries += [
        f"""SELECT {_OF_REPORT}, NULL, NULL, true, NULL, start, true FROM {table} JOIN reports r USING (report_key)
        WHERE {condition} AND {conditions.report} {rest}"""
        for table, condition, rest in (("report_scores s", score, ""), ("report_advice a", conditions.advice, once))
        if condition
    ]
    if conditions.loose:
        untagged = " OR ".join(
            f"""contains(r.folded_body, {text}) AND r.report_key NOT IN (SELECT report_key FROM findings
            WHERE contains(folded_sentence, {text}) OR contains(folded_words, {text}))"""
            for text in conditions.loose
        )
        queries.append(
            f"""SELECT {_OF_REPORT}, NULL, NULL, true, NULL, NULL, true FROM reports r
            WHERE ({untagged}) AND {conditions.report}"""
        )
    query = f"CREATE TEMP TABLE candidates AS {' UNION ALL '.join(queries)}"
    connection.execute(query, conditions.values_in(query))
    connection.execute(
        f"CREATE TEMP VIEW hits AS FROM candidates WHERE {_LEFT_OUT.get(conditions.left_out or '', 'sized AND sited')}"
    )
    counts = f"""
        SELECT count(*) AS findings, count(DISTINCT report_key) AS reports,
            count(DISTINCT (facility, patient_id)) FILTER (patient_id IS NOT NULL) AS patients,
            (SELECT count(*) FROM candidates WHERE {_LEFT_OUT["size"]}) AS without_size,
            (SELECT count(*) FROM candidates WHERE {_LEFT_OUT["site"]}) AS without_site,
            (SELECT count(*) FROM reports r WHERE {conditions.undated}) AS without_date,
            (SELECT count(*) FROM reports r WHERE {conditions.unlabelled}) AS unlabelled,
            count(DISTINCT report_key) FILTER (patient_id IS NULL OR date IS NULL) AS untraceable,
            count(*) FILTER (number IS NULL AND label IS NULL AND said_at IS NULL) AS text_only
        FROM hits
    """
    return fetch_dicts(connection, counts, conditions.values_in(counts))[0]


def _summary(counts: dict[str, int], conditions: Conditions) -> Iterator[str]:
    def so_many(name: str, noun: str) -> str:
        return f"{counts[name]:,} {noun}{'s' * (counts[name] != 1)}"

    patients = f" of {so_many('patients', 'patient')}" if counts["patients"] else ""
    found = so_many("findings", "label" if conditions.of_labels else "finding")
    yield f"{found} in {so_many('reports', 'report')}{patients}."
    for kind, noun in (("size", "matching finding"), ("site", "matching finding"), ("date", "report")):
        if counts[f"without_{kind}"] and not conditions.left_out:
            lack = "no site, or too wide a one" if kind == "site" else f"no {kind}"
            yield f"Left out for having {lack}: {so_many(f'without_{kind}', noun)}. To list: --left-out {kind}"
    if counts["unlabelled"]:
        yield (
            f"Left out for not being labelled in this label's scheme: {so_many('unlabelled', 'report')}. Only chest "
            "radiographs are labelled as they load. Use --finding, or label all: shoken label INPUT -o DB"
        )
    if counts["untraceable"]:
        yield f"No later study can be known for {so_many('untraceable', 'report')} with no patient id or no date."
    if counts["text_only"]:
        yield f"In {so_many('text_only', 'report')} the text is outside any finding, and may be denied."
    for term in conditions.terms:
        if not term.known:
            close = ", ".join(term.close)
            done = "" if term.field == "label" else ", so it was searched as text"
            yield f'"{term.text}" is no known {term.field}{done}.' + (f" Close to it: {close}." if close else "")


def _hits(connection: Connection, conditions: Conditions, paged: str) -> pl.DataFrame:
    order = f"{_NEWEST_FIRST}, number, label, said_at"
    connection.execute(f"CREATE TEMP TABLE shown AS SELECT * EXCLUDE (size_mm, sized, sited) FROM hits {order} {paged}")
    shown = "report_key IN (SELECT report_key FROM shown)"
    said = "* EXCLUDE (number), start AS said_at"
    name, attribute = conditions.matches[-1] if conditions.matches else ("true", "false")
    matches = f"""
        SELECT DISTINCT ON (report_key, number) report_key, number, text AS matched, certainty AS said FROM attributes
        ANTI JOIN (SELECT report_key, number FROM findings f WHERE {shown} AND {name}) USING (report_key, number)
        WHERE {shown} AND {attribute} ORDER BY certainty <> 'present', certainty <> 'suspected', text"""
    query = f"""
        SELECT r.report_id, facility, patient_id, date, r.modality,
            f.* EXCLUDE (report_key, number, folded_words, folded_sentence) REPLACE (
                coalesce(f.finding, label, s.text) AS finding,
                coalesce(m.said, f.certainty, replace(l.certainty, 'definite', 'present')) AS certainty,
                coalesce(f.sentence, l.evidence, s.sentence, a.sentence, CASE WHEN label IS NULL THEN r.text END)
                    AS sentence,
                coalesce(f.model, l.model, s.model, a.model) AS model, coalesce(f.start, said_at) AS start,
                coalesce(f.scores, s.name || ':' || s.value) AS scores, coalesce(f.advice, a.text) AS advice,
                coalesce(f.advice_examination, a.examination) AS advice_examination,
                coalesce(f.advice_days, a.interval_days) AS advice_days),
            report_key, number, m.matched
        FROM shown
        JOIN (SELECT report_key, report_id, modality, {"text" if conditions.loose else "NULL AS text"} FROM reports) r
            USING (report_key)
        LEFT JOIN (FROM findings WHERE {shown}) f USING (report_key, number)
        LEFT JOIN ({matches}) m USING (report_key, number)
        LEFT JOIN (FROM labels WHERE {shown}) l USING (report_key, label)
        LEFT JOIN (SELECT {said} FROM report_scores WHERE number IS NULL AND {shown}) s USING (report_key, said_at)
        LEFT JOIN (SELECT DISTINCT ON (report_key, start) {said} FROM report_advice WHERE {shown}) a
            USING (report_key, said_at)
        {order}
    """
    return fetch_frame(connection, query, conditions.values_in(query))


def _unknown_patients(connection: Connection, typed: list[str]) -> list[str]:
    if not typed:
        return []
    readings = {text: id_readings(text) for text in typed}
    asked = [own for text in typed for own in (text, *readings[text])]
    rows = connection.execute(f"SELECT DISTINCT patient_id FROM reports WHERE patient_id {AMONG}", [asked]).fetchall()
    stored = {own for (own,) in rows}
    known = {normalize("NFKC", own) for own in stored}
    named = (normalize("NFKC", own) for text in typed if text not in stored for own in readings[text])
    return [own for own in dict.fromkeys(named) if own not in known]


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
