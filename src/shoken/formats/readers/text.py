"""A text file: one report."""

from collections.abc import Iterator
from pathlib import Path

from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.options import ReadOptions
from shoken.schema.records import Record


def read(path: Path, options: ReadOptions) -> Iterator[Record]:
    with open_text(path, options.encoding) as file:
        yield {"id": path.stem, "id_generated": True, "text": file.read()}
