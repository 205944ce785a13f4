"""Reports from files. A file's ending picks the module whose ``read`` yields its reports."""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from shoken.errors import ShokenError
from shoken.formats.readers.options import ReadOptions
from shoken.schema.records import Record

__all__ = ["ReadOptions", "read_reports"]

_READERS = {".txt": "text", ".csv": "delimited", ".tsv": "delimited", ".jsonl": "jsonl"}


def read_reports(inputs: Iterable[str | Path], options: ReadOptions | None = None) -> Iterator[Record]:
    """The reports of files, folders and standard input (``-``), in order, one at a time."""
    options = options or ReadOptions()
    for given in map(Path, inputs):
        if str(given) == "-":
            yield {
                "id": "1",
                "id_generated": True,
                "text": sys.stdin.buffer.read().decode(options.encoding or "utf-8-sig"),
            }
            continue
        if not given.exists():
            raise ShokenError(f"{given} does not exist.")
        for path in sorted(p for p in given.rglob("*") if p.suffix.lower() in _READERS) if given.is_dir() else [given]:
            reader = import_module(f"{__name__}.{_READERS.get(path.suffix.lower(), 'text')}")
            for report in reader.read(path, options):
                yield {**report, "source": str(path)}
