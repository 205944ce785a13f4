"""A file for libraries that garble a failure to write, or leave a half-closed archive behind."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast


class _Relay(io.RawIOBase):
    """After a failure it only pretends to write, so that the library finishes in good order."""

    def __init__(self, file: BinaryIO) -> None:
        self.failure: OSError | None = None
        self._file, self._position = file, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pass_on(self._file.write, data)
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == io.SEEK_CUR else 0)
        self._pass_on(self._file.seek, self._position)
        return self._position

    def _pass_on(self, method: Callable[[Any], int], argument: object) -> None:
        try:
            if not self.failure:
                method(argument)
        except OSError as error:
            self.failure = error


@contextmanager
def relayed(file: BinaryIO) -> Iterator[BinaryIO]:
    """``file``, with any failure to write it, such as a full disk, raised as it was when the block ends."""
    yield cast(BinaryIO, relay := _Relay(file))
    if relay.failure:
        raise relay.failure
