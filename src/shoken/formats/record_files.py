"""Records as files, in two steps: workers encode each batch, and the encoded batches are assembled at the end."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

import orjson

from shoken.formats.atomic import write_atomically
from shoken.formats.record_layout import CARRIED, Layout, Row, free_names, table_columns, table_rows
from shoken.schema.records import Record


class Format(Protocol):
    def encode(self, records: list[Any]) -> bytes: ...

    def assemble(self, path: Path, batches: Callable[[], Iterable[bytes]]) -> None:
        """Write the file. ``batches`` gives the encoded batches in order, as often as it is called."""


def to_json(value: object) -> bytes:
    """One line of JSON. A value that JSON has no form for, such as a decimal, is written as text."""
    return orjson.dumps(value, default=str, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


@dataclass(frozen=True)
class JsonLines:
    layout: Layout

    def encode(self, records: list[Record]) -> bytes:
        return b"".join(map(to_json, records))

    def assemble(self, path: Path, batches: Callable[[], Iterable[bytes]]) -> None:
        with write_atomically(path) as file:
            file.writelines(batches())


@dataclass(frozen=True)
class TableFile:
    """CSV, xlsx or Parquet. Which of the input's columns there are is known only once every report has been read."""

    layout: Layout
    #: The language of headings and names, and the user's files of terms for those names.
    headings: str | None = None
    terms: tuple[Path, ...] = ()

    def encode(self, records: list[Record]) -> bytes:
        fields = [{name: cast(Any, record)[name] for name in CARRIED if name in record} for record in records]
        others = [{name: _text(value) for name, value in record.get("meta", {}).items()} for record in records]
        names = [list({name: None for cells in part for name in cells}) for part in (fields, others)]
        rows = [table_rows(self.layout, record) for record in records]
        return to_json(names) + to_json([rows, fields, others])

    def assemble(self, path: Path, batches: Callable[[], Iterable[bytes]]) -> None:
        from shoken.formats.writers import write_table
        from shoken.formats.writers.localised import Wording
        from shoken.vocabulary import load_vocabulary

        seen: set[str] = set()
        other_names: dict[str, None] = {}
        for batch in batches():
            fields, others = orjson.loads(batch[: batch.index(b"\n")])
            seen.update(fields)
            other_names |= dict.fromkeys(others)
        field_names = [name for name in CARRIED if name in seen]

        def rows() -> Iterator[Row]:
            for batch in batches():
                for own, fields, others in zip(*orjson.loads(batch[batch.index(b"\n") :]), strict=True):
                    carried = [*map(fields.get, field_names), *map(others.get, other_names)]
                    yield from (row + carried for row in own)

        columns = table_columns(self.layout)
        columns |= dict.fromkeys(free_names([*field_names, *other_names], columns), str)
        wording = Wording(self.headings, load_vocabulary(self.terms)) if self.headings else None
        write_table(path, columns, rows(), name=self.layout.name, wording=wording)


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value).decode().rstrip().strip('"')
