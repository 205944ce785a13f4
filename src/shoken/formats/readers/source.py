"""One input that is being read."""

import io
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from shoken.errors import ShokenError
from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.read_options import ReadOptions
from shoken.schema.records import Report

T = TypeVar("T")

#: The longest line, cell or text file that is read, in characters: far past the longest report that is worked on.
MAX_CHARACTERS = 16_000_000
#: How far down a table's header may be.
HEADER_LINES = 50
_HEAD_BYTES = 200_000
#: How far to look for the first character that shows the encoding.
_ASCII_BYTES = 64_000_000


class Source(io.RawIOBase):
    """A stream whose start can be looked at before it is read, even if it is a pipe."""

    def __init__(self, file: BinaryIO, name: str, label: str, options: ReadOptions) -> None:
        #: As messages and records call it.
        self.name = name
        #: The id of its report, where it is a single one that has no id of its own.
        self.label = label
        self.options = options
        self.head = file.read(_HEAD_BYTES)
        #: Worksheets, messages and the like that hold no report.
        self.skipped = 0
        #: Each column of its tables, with the field that it was read as, if any.
        self.columns: dict[str, str | None] = {}
        self._position = 0
        self._share = 0.0
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[self._position : self._position + len(buffer)] or self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def whole(self) -> str | bytes:
        """For libraries that jump about in a file: its path, or all of its bytes where it has none."""
        path = getattr(self._file, "name", None)
        return path if isinstance(path, str) and Path(path).is_file() else self.head + self._file.read()

    def note_columns(self, names: Iterable[str], columns: Mapping[str, str]) -> None:
        for name in names:
            self.columns.setdefault(name, None)
        self.columns |= {name: field for field, name in columns.items()}

    def counted(self, rows: Iterable[T], total: int) -> Iterator[T]:
        """Measure progress in rows, where bytes say nothing."""
        for row in rows:
            self._share += 1 / total
            yield row

    def progress(self, size: int) -> float:
        """How many of the file's ``size`` bytes have been read."""
        return self._position or self._share * size

    @cached_property
    def first_lines(self) -> list[str]:
        return list(islice(self._lines, HEADER_LINES))

    def lines(self) -> Iterator[str]:
        """Every line, with its ending as it is. It can be gone through once."""
        return chain(self.first_lines, self._lines)

    def _sample(self) -> bytes:
        """The head, or where that is plain ASCII, the first stretch that is not."""
        blocks = [self.head]
        while blocks[-1].isascii() and b"\x1b" not in blocks[-1] and len(blocks) * _HEAD_BYTES < _ASCII_BYTES:
            if self.options.encoding or not (block := self._file.read(_HEAD_BYTES)):
                break
            blocks.append(block)
        self.head = b"".join(blocks)
        return blocks[-1]

    @cached_property
    def _lines(self) -> Iterator[str]:
        text = open_text(io.BufferedReader(self), self._sample(), self.options.encoding)
        for number in count(1):
            try:
                line = text.readline(MAX_CHARACTERS + 1)
            except UnicodeError as error:  # what no error handler is asked about, such as UTF-16 with no mark
                raise ShokenError(
                    f"{self.name} is not {text.encoding} text. Name its --encoding.", "encoding"
                ) from error
            if len(line) > MAX_CHARACTERS:
                raise ShokenError(
                    f"{self.name}, line {number}: a line has over {MAX_CHARACTERS:,} characters.", "long_line", number
                )
            if not line:
                return
            yield line


def unreadable(name: object, text: str, reason: str) -> Report:
    """The stand-in for a report that could not be read; ``text`` is whatever there was in its place."""
    return {"id": str(name), "id_generated": True, "status": "unreadable", "reason": reason, "text": text}
