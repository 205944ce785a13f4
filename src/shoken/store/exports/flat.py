"""The database's tables, each row with its report's ids."""

from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from shoken.formats.record_layout import Columns, Row
from shoken.store.bulk import AMONG, columns_of, fetch_frame
from shoken.store.connection import Database, reading

_REPORT = "report_id, facility, patient_id, date"
_OWN = f"{_REPORT}, t.* EXCLUDE (report_key), report_key FROM r JOIN t USING (report_key)"
#: A report with no findings or no labels still has a row there, with its status.
TABLES = {
    "findings": f"""SELECT {_REPORT}, modality, status, t.* EXCLUDE (report_key, folded_words, folded_sentence),
        report_key FROM r LEFT JOIN t USING (report_key) ORDER BY report_key, number""",
    "attributes": f"SELECT {_OWN} ORDER BY report_key, number, kind, t.text",
    "advice": f"SELECT {_OWN} ORDER BY report_key, start, number",
    "scores": f"SELECT {_OWN} ORDER BY report_key, start",
    "remarks": f"SELECT {_OWN} ORDER BY report_key, start",
    "labels": f"""SELECT {_REPORT}, status, r.scheme, t.* EXCLUDE (report_key, scheme), report_key
        FROM r LEFT JOIN t USING (report_key) WHERE r.scheme IS NOT NULL OR label IS NOT NULL
        ORDER BY report_key, label""",
    "reports": """SELECT * EXCLUDE (report_key, folded_body) REPLACE (time::VARCHAR AS time), report_key FROM r
        ORDER BY report_key""",
}
_PAGE = 10_000


def read_table(database: Database, table: str, keys: Sequence[int]) -> tuple[Columns, Iterator[Row]]:
    """The database is free between pages, so a long export holds up no load."""

    def read(page: Sequence[int]) -> pl.DataFrame:
        within = f"WHERE report_key BETWEEN {page[0]:d} AND {page[-1]:d}"
        source = f"report_{table}" if table in ("advice", "scores") else table
        query = (
            f"WITH r AS (FROM reports {within} AND report_key {AMONG}), t AS (FROM {source} {within}) {TABLES[table]}"
        )
        with reading(database) as connection:
            return fetch_frame(connection, query, [list(page)])

    pages = (read(keys[at : at + _PAGE]) for at in range(0, len(keys), _PAGE))
    return columns_of(read([0])), chain.from_iterable(page.iter_rows() for page in pages)
