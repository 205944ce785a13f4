"""Annotated reports, for training and evaluation: markup files, JSON Lines records, or folders of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from shoken.errors import ShokenError
from shoken.formats.readers.rows import match_columns, report_from_row
from shoken.schema.markup import read_markup
from shoken.schema.records import Record


def read_annotated(inputs: Iterable[str | Path]) -> Iterator[Record]:
    for given in map(Path, inputs):
        if not given.exists():
            raise ShokenError(f"{given} does not exist.")
        paths = sorted(p for p in given.rglob("*") if p.suffix in (".txt", ".jsonl")) if given.is_dir() else [given]
        if not paths:
            raise ShokenError(f"{given} holds no markup (.txt) or record (.jsonl) file.")
        for path in paths:
            try:
                yield from _read_records(path) if path.suffix.lower() == ".jsonl" else read_markup(path)
            except UnicodeDecodeError as error:
                raise ShokenError(f"{path} is not UTF-8, as annotated files must be.") from error


def _read_records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                row = orjson.loads(line)
                if "entities" in row:
                    yield {**row, "id": str(row.get("id", number))}
                    continue
                labels = {"labels": list(row.pop("labels"))}
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise ShokenError(f"{path}:{number}: not a JSON object with entities or labels.") from error
            yield report_from_row(row, match_columns(list(row), {}), number) | labels  # type: ignore[operator]
