"""Samples for validating a search, and the verdicts on them.

Drawing a sample fixes every report's stratum and its place in a seeded random order. So a sample can grow, and
correcting the errors that it showed cannot flatter its result.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import orjson

from shoken.errors import ShokenError
from shoken.languages.folding import fold, fold_with_offsets
from shoken.languages.sentences import Sentences
from shoken.store.bulk import AMONG, fetch_dicts
from shoken.store.connection import Connection, Database, reading, writing
from shoken.store.filters import Filters, Terms, listed, read_size
from shoken.store.knowledge import Knowledge
from shoken.store.searching import find_hits
from shoken.store.sql_conditions import Conditions
from shoken.store.worklists import advice_found

#: Each stratum's share of a sample. What one cannot fill goes to the others.
SHARES = {"hit": 0.4, "likely": 0.3, "denied": 0.1, "other": 0.2}
LARGEST = 20_000
_SCOPE = ("since", "until", "facility", "modality")
#: A report that was withdrawn, or whose text has changed since the draw, counts for nothing.
_STANDING = """validation_reports v
    JOIN (SELECT report_key, text_digest FROM predictions) USING (report_key, text_digest)
    JOIN reports r USING (report_key) WHERE validation = ? AND r.status <> 'withdrawn'"""
#: Names a row in a sheet. Its last part is wrong for any other database, search or text.
_CODE = "format('V{}-{}-{}', validation, report_key, left(md5(concat_ws(' ', text_digest, stratum, ?)), 6))"


def given_filters(filters: Mapping[str, Any]) -> dict[str, Any]:
    """One spelling of a search, whether it came from the command, Python or the page."""
    given = asdict(Filters(**filters))
    terms = {name: sorted(listed(cast(Terms, v))) for name, v in given.items() if isinstance(v, Sequence | int)}
    for name, value in given.items():
        if name.endswith("_size"):
            given[name] = None if value is None else read_size(value)
        elif name in terms:
            given[name] = terms[name][0] if len(terms[name]) == 1 else terms[name] or None
        elif value is not None:
            given[name] = str(value)
    return {name: value for name, value in given.items() if value is not None}


def find_validation(database: Database, filters: Mapping[str, Any], seed: int) -> int | None:
    with reading(database) as connection:
        return _find(connection, given_filters(filters), seed)


def _find(connection: Connection, filters: Mapping[str, Any], seed: int) -> int | None:
    query = "SELECT validation FROM validations WHERE filters = ? AND seed = ?"
    return next((n for (n,) in connection.execute(query, [orjson.dumps(filters).decode(), seed]).fetchall()), None)


def draw(database: Database, filters: Mapping[str, Any], seed: int, size: int) -> int:
    """The number of this search's sample, which is made or enlarged to hold ``size`` reports."""
    if not 1 <= size <= LARGEST or not 0 <= seed < 2**63:
        raise ShokenError(
            f"A sample has 1 to {LARGEST:,} reports, and its seed is a whole number from 0.", "sample_size", LARGEST
        )
    filters = given_filters(filters)
    owed = advice_found(database, Filters(**filters))
    with writing(database) as connection:
        number = _find(connection, filters, seed) or _stratify(connection, filters, seed, owed)
        strata = _strata(connection, number)
        counts = {name: own["drawn"] for name, own in strata.items()}
        for _ in range(size - sum(counts.values())):
            if unfilled := [name for name in SHARES if counts[name] < strata[name]["reports"]]:
                counts[min(unfilled, key=lambda name: counts[name] / SHARES[name])] += 1
        _enlarge(connection, number, counts)
    return number


def enlarge(database: Database, number: int, counts: Mapping[str, int]) -> None:
    """Draw until each stratum has this many."""
    if sum(counts.values()) > LARGEST:
        raise ShokenError(
            f"That needs more than the {LARGEST:,} reports that a sample may have. Ask for less precision.",
            "sample_limit",
            LARGEST,
        )
    with writing(database) as connection:
        _enlarge(connection, number, counts)


def _enlarge(connection: Connection, number: int, counts: Mapping[str, int]) -> None:
    for stratum, count in counts.items():
        first = f"SELECT report_key FROM {_STANDING} AND stratum = ? ORDER BY position LIMIT ?"
        query = f"UPDATE validation_reports SET drawn = true WHERE validation = ? AND report_key IN ({first})"
        connection.execute(query, [number, number, stratum, count])


def _stratify(connection: Connection, filters: dict[str, Any], seed: int, owed: Any) -> int:
    knowledge = Knowledge.of(connection)
    conditions = Conditions(Filters(**filters), knowledge, owed)
    if filters.keys() & {"patient", "left_out"} or not (conditions.of_findings or conditions.of_labels):
        raise ShokenError("Name a finding or a label to validate, and no patient.", "sample_search")
    scope = Conditions(Filters(**{name: filters[name] for name in _SCOPE if name in filters}), knowledge)
    schemes = "true"
    if labels := {term.concept for term in conditions.terms if term.field == "label"}:
        if None in labels:
            raise ShokenError("No label has that name.")
        named = [name for name, scheme in knowledge.schemes.items() if labels & set(scheme.labels)]
        schemes = f"r.scheme IN (SELECT unnest({scope.value(named)}))"
    find_hits(connection, conditions)
    concepts, words = _subject(connection, conditions, knowledge, listed(filters.get("text")))
    (number,) = connection.execute("SELECT coalesce(max(validation), 0) + 1 FROM validations").fetchall()[0]
    wording = "|".join(map(re.escape, words)) or r"\b\B"
    pattern = scope.value(wording)
    about = f"concept IN (SELECT unnest({scope.value(concepts)}::VARCHAR[]))"
    quoted = "string_agg(DISTINCT sentence, ' ' ORDER BY sentence) AS sentence"
    query = f"""
        INSERT INTO validation_reports
        WITH found AS (
            SELECT report_key, {quoted} FROM (
                SELECT report_key, coalesce(f.sentence, l.evidence) AS sentence FROM hits
                LEFT JOIN findings f USING (report_key, number) LEFT JOIN labels l USING (report_key, label)
            ) GROUP BY report_key
        ), near AS (
            SELECT report_key, {quoted}, bool_and(certainty = 'absent' AND coalesce({about}, false)) AS denied
            FROM findings WHERE {about} OR regexp_matches(folded_words, {pattern}) GROUP BY report_key
        )
        SELECT report_key, p.text_digest, {number}, CASE
                WHEN found.report_key IS NOT NULL THEN 'hit'
                WHEN near.denied THEN 'denied'
                WHEN near.report_key IS NOT NULL OR r.status <> 'ok' OR regexp_matches(r.folded_body, {pattern})
                    THEN 'likely'
                ELSE 'other' END,
            row_number() OVER (
                ORDER BY md5(concat_ws(' ', {seed:d}, r.facility, r.report_id, p.text_digest)), report_key
            ),
            false, coalesce(found.sentence, near.sentence), NULL
        FROM reports r JOIN predictions p USING (report_key)
        LEFT JOIN found USING (report_key) LEFT JOIN near USING (report_key)
        WHERE r.status NOT IN ('withdrawn', 'empty') AND {scope.report} AND {schemes}
    """
    if not connection.execute(query, scope.values_in(query)).fetchall()[0][0]:
        raise ShokenError("There is no report to draw from.", "sample_empty")
    query = """INSERT INTO validations
        SELECT $1, $2, $3, current_date, string_agg(DISTINCT model, ', ' ORDER BY model), $4
        FROM reports WHERE report_key IN (SELECT report_key FROM validation_reports WHERE validation = $1)"""
    connection.execute(query, [number, orjson.dumps(filters).decode(), seed, wording])
    return int(number)


def _subject(
    connection: Connection, conditions: Conditions, knowledge: Knowledge, texts: list[str]
) -> tuple[list[str], list[str]]:
    """The concepts and folded words that a missed report is likely to hold: those asked for, or else the hits' own."""
    vocabulary = knowledge.vocabulary
    terms = [term for term in conditions.terms if term.field in ("finding", "diagnosis", "label")]
    concepts = [term.concept for term in terms if term.concept and term.field != "label"]
    if not concepts:
        query = """SELECT concept FROM hits h JOIN findings f USING (report_key) LEFT JOIN labels l
            ON l.report_key = h.report_key AND l.label = h.label
            WHERE concept IS NOT NULL AND (f.number = h.number OR contains(l.evidence, f.sentence))
            GROUP BY concept ORDER BY count(*) DESC, concept LIMIT 5"""
        concepts = [concept for (concept,) in connection.execute(query).fetchall() if concept in vocabulary.concepts]
    concepts = sorted({each for concept in concepts for each in (concept, *vocabulary.descendants(concept))})
    synonyms = [word for c in concepts for code in vocabulary.languages for word in vocabulary.synonyms(c, code)]
    return concepts, sorted({fold(word) for word in (*texts, *(term.text for term in terms), *synonyms)} - {""})


def _strata(connection: Connection, number: int) -> dict[str, dict[str, int]]:
    query = f"""SELECT stratum, count(*) AS reports, count(*) FILTER (drawn) AS drawn, count(correct) AS checked,
        count(*) FILTER (NOT correct) AS wrong FROM {_STANDING} GROUP BY stratum"""
    found = {row.pop("stratum"): row for row in fetch_dicts(connection, query, [number])}
    return {name: found.get(name, dict.fromkeys(("reports", "drawn", "checked", "wrong"), 0)) for name in SHARES}


def list_validations(database: Database) -> list[dict[str, Any]]:
    """Every sample's search and seed, the newest first."""
    with reading(database) as connection:
        found = fetch_dicts(connection, "SELECT * EXCLUDE (words) FROM validations ORDER BY validation DESC")
    return [row | {"filters": orjson.loads(row["filters"])} for row in found]


def read_validation(database: Database, number: int) -> dict[str, Any]:
    """A sample's entry in `list_validations`, with its ``strata`` and its ``rows``."""
    with reading(database) as connection:
        about = _about(connection, number)
        query = f"""SELECT {_CODE} AS code, report_key, report_id, facility, patient_id, date, stratum, v.sentence,
            r.text, correct FROM {_STANDING} AND drawn ORDER BY md5(position::VARCHAR)"""
        rows, words = fetch_dicts(connection, query, [about["filters"], number]), re.compile(about.pop("words"))
        return about | {
            "filters": orjson.loads(about["filters"]),
            "strata": _strata(connection, number),
            "rows": [row | {"sentence": row["sentence"] or _mention(row["text"], words)} for row in rows],
            "vocabulary": Knowledge.of(connection).vocabulary,
        }


def _mention(text: str, words: re.Pattern[str]) -> str | None:
    """The sentences that hold the words, where the model marked no finding."""
    folded, sentences = fold_with_offsets(text), Sentences(text)
    spans = (
        (folded.starts[match.start()], folded.ends[match.end() - 1])
        for match in words.finditer(folded.text)
        if match[0]
    )
    return " ".join(dict.fromkeys(sentences.quote(int(start), int(end)) for start, end in spans)) or None


def _about(connection: Connection, number: int) -> dict[str, Any]:
    if not (found := fetch_dicts(connection, "FROM validations WHERE validation = ?", [number])):
        raise ShokenError(f"This database has no sample {number}.")
    return found[0]


def record_verdicts(database: Database, number: int, verdicts: Mapping[str, bool | None]) -> int:
    """Keep verdicts by their rows' codes; None takes one back. Returns how many rows are still in the sample."""
    with writing(database) as connection:
        query = f"SELECT {_CODE}, report_key FROM {_STANDING} AND drawn"
        keys = dict(connection.execute(query, [_about(connection, number)["filters"], number]).fetchall())
        for verdict in (True, False, None):
            if own := [keys[code] for code, given in verdicts.items() if given is verdict and code in keys]:
                query = f"UPDATE validation_reports SET correct = ? WHERE validation = ? AND report_key {AMONG}"
                connection.execute(query, [verdict, number, own])
    return len(keys.keys() & verdicts.keys())
