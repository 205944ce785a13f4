"""Reference labels kept in a table, as people who label in a spreadsheet keep them."""

import re
from collections.abc import Sequence
from pathlib import Path

from shoken.errors import ShokenError
from shoken.formats import annotated
from shoken.formats.readers import read_reports
from shoken.labeling import Scheme, load_scheme
from shoken.languages.folding import fold
from shoken.schema.records import Record

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_LIST_COLUMNS = ("labels", "疾病标签", "标签")
#: -1 is CheXpert's "uncertain", which counts as positive like any suspicion.
_CELLS = dict.fromkeys(("1", "-1", "true", "是"), True) | dict.fromkeys(("0", "", "false", "否"), False)


def read_gold(inputs: Sequence[Path], scheme: str | Path | None = None) -> list[Record]:
    """Annotated reports, and the rows of tables that have a 0/1 column for each label or one column listing them."""
    tables = [path for path in inputs if path.suffix.lower() in _TABLES]
    files = [path for path in inputs if path not in tables]
    records = annotated.read_gold(files, None) if files else []
    if tables:
        chosen = load_scheme(scheme)
        records += [{**report, "labels": _labels(report, chosen)} for report in read_reports(tables)]
    return records


def _labels(report: Record, scheme: Scheme) -> list[str]:
    if report.get("status") == "unreadable":
        raise ShokenError(f"Report {report['id']} cannot be read: {report['reason']}.")
    cells = {fold(name): "" if cell is None else cell for name, cell in report.get("meta", {}).items()}
    names = {fold(name): name for name in scheme.names}
    missing = [name for key, name in names.items() if key not in cells]
    if not missing:
        marks = {name: _CELLS.get(fold(str(cells[key])).removesuffix(".0")) for key, name in names.items()}
        if odd := [name for name, mark in marks.items() if mark is None]:
            raise ShokenError(f'Report {report["id"]}: the column "{odd[0]}" holds neither 0 nor 1.')
        return [name for name, mark in marks.items() if mark]
    for listed in (cells[column] for column in _LIST_COLUMNS if column in cells):
        parts = listed if isinstance(listed, list) else re.split(r"[;；,，|\n]", str(listed))
        return [names.get(fold(part), part.strip()) for part in parts if part.strip()]
    raise ShokenError(f'{report.get("source")} has no "labels" column, and no 0/1 column for: {", ".join(missing)}.')
