"""Files that appear whole or not at all, have one writer, and are private to their owner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from shoken.errors import ShokenError

#: The mode of every file that may hold patient data.
PRIVATE = 0o600


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of ``path`` when the block ends without an error."""
    unfinished = path.with_name(f"{path.name}.unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    with _only_writer(path):
        unfinished.unlink(missing_ok=True)
        try:
            with open(str(unfinished), "xb", opener=partial(os.open, mode=PRIVATE)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        except OSError as error:
            if error.errno and not error.filename:  # a full disk names no file
                error.filename = str(path)
            raise
        finally:
            unfinished.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    with write_atomically(path) as file:
        file.write(content)


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = path.with_name(f"{path.name}.lock.unfinished")
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise ShokenError(f"Another run is writing {path}.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, the library removes it
                lock.unlink()
