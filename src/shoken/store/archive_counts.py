"""The counts behind an overview of the archive. Withdrawn reports count for nothing."""

from collections.abc import Mapping
from typing import Any

from shoken.store.bulk import fetch_dicts
from shoken.store.connection import Database, reading
from shoken.store.filters import Filters
from shoken.store.knowledge import Knowledge
from shoken.store.searching import find_hits
from shoken.store.sql_conditions import Conditions
from shoken.store.worklists import advice_found

_SCOPE = ("since", "until", "facility", "modality", "patient")
_GROUPS = ("month", "facility", "modality")
_SUMS = """count(*) AS reports, count(*) FILTER (hit) AS hits, count(*) FILTER (status <> 'ok') AS refused,
    coalesce(sum(findings), 0)::BIGINT AS findings, coalesce(sum(unknown), 0)::BIGINT AS unknown,
    coalesce(sum(siteless), 0)::BIGINT AS siteless"""
_STATED = "certainty IN ('present', 'suspected')"
_LISTED = 15


def count_archive(database: Database, filters: Mapping[str, Any]) -> dict[str, Any]:
    """Dates, facility, modality and patient narrow everything; other conditions are a search, for its hits."""
    owed = advice_found(database, Filters(**filters))
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        conditions = Conditions(Filters(**filters), knowledge, owed)
        scope = Conditions(Filters(**{name: filters[name] for name in _SCOPE if name in filters}), knowledge)
        if searched := conditions.of_findings or conditions.of_labels:
            find_hits(connection, conditions)
        query = f"""CREATE TEMP TABLE counted AS
            SELECT report_key, report_id, patient_id, facility, upper(modality) AS modality, date, status,
                strftime(date, '%Y-%m') AS month, findings, unknown, siteless,
                {"report_key IN (SELECT report_key FROM hits)" if searched else "false"} AS hit
            FROM reports r LEFT JOIN (
                SELECT report_key, count(*) AS findings, count(*) FILTER (concept IS NULL) AS unknown,
                    count(*) FILTER (site IS NULL) AS siteless FROM findings WHERE {_STATED} GROUP BY ALL
            ) USING (report_key) WHERE status <> 'withdrawn' AND {scope.report}"""
        connection.execute(query, scope.values_in(query))

        def latest(source: str, term: str, where: str, more: str) -> str:
            return f"""SELECT {term} AS term, count(*) OVER (PARTITION BY {term}) AS count, report_key, report_id {more}
                FROM {source} WHERE {where} QUALIFY row_number() OVER (
                    PARTITION BY {term} ORDER BY date DESC NULLS LAST, report_key DESC
                ) = 1 ORDER BY count DESC, term LIMIT {_LISTED}"""

        found, quoted = "counted JOIN findings USING (report_key)", ", number, sentence"
        patients = "count(DISTINCT (facility, patient_id)) FILTER (patient_id IS NOT NULL) AS patients"
        queries = {
            "total": f"SELECT {_SUMS}, {patients} FROM counted",
            **{g: f"SELECT {g} AS name, {_SUMS} FROM counted GROUP BY ALL ORDER BY name" for g in _GROUPS},
            "facility_months": f"SELECT facility, month, {_SUMS} FROM counted GROUP BY ALL ORDER BY 2 DESC, 1",
            "commonest": f"""SELECT concept, count(DISTINCT report_key) AS reports FROM {found}
                WHERE {_STATED} AND concept IS NOT NULL GROUP BY ALL ORDER BY reports DESC, concept LIMIT {_LISTED}""",
            "unknown": latest(found, "finding", f"{_STATED} AND concept IS NULL", quoted),
            "siteless": latest(found, "finding", f"{_STATED} AND site IS NULL", quoted),
            "refused": latest("counted", "status", "status <> 'ok'", ""),
        }
        counts: dict[str, Any] = {name: fetch_dicts(connection, query) for name, query in queries.items()}
        for group in _GROUPS:
            query = f"""SELECT concept, {group} AS name, count(DISTINCT report_key) AS reports FROM {found}
                WHERE {_STATED} AND list_contains(?::VARCHAR[], concept) GROUP BY ALL ORDER BY name"""
            rows = fetch_dicts(connection, query, [[row["concept"] for row in counts["commonest"]]])
            for own in counts["commonest"]:
                own[group] = [
                    {"name": r["name"], "reports": r["reports"]} for r in rows if r["concept"] == own["concept"]
                ]
    return counts | {"total": counts["total"][0], "searched": searched, "vocabulary": knowledge.vocabulary}
