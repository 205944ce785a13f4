"""A job over a Polars or pandas data frame."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from shoken.batch.jobs import Job
from shoken.batch.parallel import Execution
from shoken.batch.processing import results
from shoken.formats.readers import ReadOptions
from shoken.formats.readers.columns import is_named, match_columns, no_text_column
from shoken.formats.readers.numbered_rows import join_numbered_rows
from shoken.formats.readers.prose import check_unread
from shoken.formats.readers.statuses import STATUS_FIELDS
from shoken.formats.readers.table_rows import report_from_row
from shoken.formats.readers.withdrawals import with_withdrawals
from shoken.formats.record_layout import Layout, Row, free_names, table_columns, table_rows
from shoken.schema.records import FIELDS, Report

_PANDAS_TYPES = {str: "string", int: "Int64", float: "float64", bool: "boolean"}
_WORDED = re.compile("str|object|categor|list|struct|large_", re.IGNORECASE)
_ORIGIN = "shoken row"


def process_frame(job: Job, frame: Any, options: ReadOptions, execution: Execution) -> Any:
    """A frame of the same kind in the job's layout. Other columns keep their types, and a pandas index is repeated."""
    is_pandas = hasattr(frame, "iloc")
    if hasattr(frame, "collect") and not is_pandas:
        frame = frame.collect()
    names = [str(name) for name in frame.columns]
    if not (matched := match_columns(names, options.columns)):
        raise no_text_column("The data frame", options.columns)
    read = [names.index(name) for name in matched.values()]
    kept_too = {matched.get(field) for field in STATUS_FIELDS} - {"report_status"}
    others = [x for x in range(len(names)) if x not in read or names[x] in kept_too]

    # Other columns are looked at only for report text and line numbers. They go into the result as they are.
    numbered = [name for name in names if is_named(name, "line_number")]
    kinds = list(map(str, frame.dtypes))
    seen = [*read, *(x for x in others if x not in read and (names[x] in numbered or _WORDED.match(kinds[x])))]
    seen_names, used = [names[x] for x in seen], [*matched.values(), *numbered]

    def reports() -> Iterator[Report]:
        if is_pandas:
            part = frame.iloc[:, seen].astype(object)
            cells = part.where(part.notna(), None).itertuples(index=False, name=None)
        else:
            cells = frame[:, seen].iter_rows()
        for y, values in enumerate(cells):
            row = dict(zip(reversed(seen_names), reversed(values), strict=True))
            check_unread(row, matched, options.columns, f"Row {y + 1}")
            yield report_from_row({name: row[name] for name in used} | {_ORIGIN: y}, matched, y + 1, options.date_order)

    layout, fields = job.layout(), [name for name in FIELDS if name in matched]
    columns = table_columns(layout)
    columns |= dict.fromkeys(free_names(fields, columns), str)
    whole = with_withdrawals(join_numbered_rows(reports()))
    tables = list(results(job, whole, partial(_rows, layout, fields), execution))
    rows = [row for _, table in tables for row in table]
    origins = [y for y, table in tables for _ in table]
    headings = free_names((names[x] for x in others), columns)
    if is_pandas:
        import pandas as pd

        own = pd.DataFrame(rows, columns=list(columns)).astype({n: _PANDAS_TYPES[t] for n, t in columns.items()})
        carried = frame.iloc[origins, others].set_axis(headings, axis="columns")
        return pd.concat([own, carried.reset_index(drop=True)], axis="columns").set_axis(carried.index)
    from shoken.formats.writers.parquet import to_frame

    kept = [frame.to_series(x).gather(origins).alias(heading) for x, heading in zip(others, headings, strict=True)]
    return to_frame(columns, rows).hstack(kept)


def _rows(layout: Layout, fields: Sequence[str], records: list[Any]) -> list[tuple[int, list[Row]]]:
    """For each record, the first of the frame's rows that it came from, and its own rows."""
    origins = (int(str(record["meta"][_ORIGIN]).split()[0]) for record in records)
    tables: Iterator[list[Row]] = ([(*row, *map(r.get, fields)) for row in table_rows(layout, r)] for r in records)
    return list(zip(origins, tables, strict=True))
