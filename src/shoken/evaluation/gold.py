"""Annotations to rely on, wherever they are kept: annotated files, tables of labels, or a database's corrections."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shoken.errors import ShokenError
from shoken.formats.annotated import read_annotated
from shoken.formats.readers import read_reports
from shoken.labeling import Scheme, load_scheme
from shoken.languages.folding import fold
from shoken.languages.patterns import merged_data
from shoken.languages.sections import body_of, find_sections
from shoken.schema.records import Graphed, Report

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_WORDS = merged_data("label_tables")
_CELLS = dict.fromkeys(_WORDS["yes"], True) | dict.fromkeys(_WORDS["no"], False)


def read_gold(
    inputs: Iterable[str | Path], part: str | None = "entities", scheme: str | Path | None = None
) -> list[Graphed]:
    """At least one report, all within the schema, each with its text and ``part``.

    ``part`` is ``entities`` or ``labels``, or None where either will do. A table has a 0/1 column for each label of
    the ``scheme``, or one column that lists them.
    """
    paths = list(map(Path, inputs))
    tables = [path for path in paths if path.suffix.lower() in _TABLES]
    databases = [path for path in paths if path.suffix.lower() == ".duckdb"]
    records: list[Any] = list(
        read_annotated([path for path in paths if path not in (*tables, *databases)], strict=True)
    )
    if tables:
        chosen = load_scheme(scheme)
        # A row with no text is a report that `shoken label` could not read, and its empty cells are no labels.
        rows = (r for r in read_reports(tables) if _has_text(r) or r.get("status") == "unreadable")
        records += [r if part == "entities" else {**r, "labels": _labels(r, chosen)} for r in rows]
    for path in databases:
        from shoken.store.training_data import read_corrections

        if not (corrected := [record for record in read_corrections(path) if not part or part in record]):
            raise ShokenError(f"{path} holds no corrected {part or 'reports'}. Correct some with: shoken serve")
        records += corrected
    if part and (lacking := [record["id"] for record in records if part not in record or "text" not in record]):
        raise ShokenError(f"Report {lacking[0]} has no text or no {part}.")
    if not records:
        raise ShokenError("There is no annotated report.")
    return records


def _has_text(report: Report) -> bool:
    return bool(body_of(report["text"], find_sections(report["text"], report.get("sections", ()))).strip())


def _labels(report: Report, scheme: Scheme) -> list[str]:
    if report.get("status") == "unreadable":
        raise ShokenError(f"Report {report['id']} cannot be read: {report['reason']}.")
    cells = {fold(name): "" if cell is None else cell for name, cell in report.get("meta", {}).items()}
    names = {fold(name): name for name in scheme.names}
    for heading in list(cells):  # with --headings, a label's name follows its translation, in brackets
        for key in (key for key in names if heading.endswith(f"({key})")):
            cells.setdefault(key, cells[heading])
    missing = [name for key, name in names.items() if key not in cells]
    if not missing:
        marks = {name: _CELLS.get(fold(str(cells[key])).removesuffix(".0")) for key, name in names.items()}
        if odd := [name for name, mark in marks.items() if mark is None]:
            raise ShokenError(f'Report {report["id"]}: the column "{odd[0]}" holds neither 0 nor 1.')
        return [name for name, mark in marks.items() if mark]
    for listed in (cells[column] for column in _WORDS["columns"] if column in cells):
        parts = listed if isinstance(listed, list) else re.split(r"[;；,，|\n]", str(listed))
        return [names.get(fold(part), part.strip()) for part in parts if part.strip()]
    raise ShokenError(f'{report.get("source")} has no "labels" column, and no 0/1 column for: {", ".join(missing)}.')
