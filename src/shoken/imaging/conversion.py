"""Many conversions on all cores, in a way that a killed run can carry on with."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from shoken import __version__
from shoken.batch.parallel import Execution, parallel_map
from shoken.errors import ShokenError, needs_extra
from shoken.formats.atomic import write_atomically
from shoken.imaging.dicom_files import UNREADABLE, UnusableError

FORMAT_VERSION = 1
WINDOW_FUNCTIONS = ("standard", "exact")


@dataclass(frozen=True)
class Rendering:
    #: Shrink images so that their longer side is at most this many pixels.
    size: int | None = None
    #: ``standard`` is the function that the file names, by default DICOM's LINEAR; ``exact`` is LINEAR_EXACT.
    window: str = "standard"

    def __post_init__(self) -> None:
        if self.window not in WINDOW_FUNCTIONS:
            raise ShokenError(f"There is no window function {self.window!r}; choose standard or exact.")
        if self.size is not None and self.size < 1:
            raise ShokenError("The size must be at least one pixel.")


class Task(NamedTuple):
    source: Path
    target: Path


class Outcome(NamedTuple):
    #: Why there is no image, or the empty string when there is one.
    reason: str = ""
    detail: str = ""
    #: An earlier run had made it.
    reused: bool = False


def require_dicom() -> None:
    """Fail before any work if the extra is missing, without the cost of importing it where only workers need it."""
    with needs_extra("dicom"):
        for name in ("pydicom", "imagecodecs", "PIL", "zlib_ng"):
            if not find_spec(name):
                raise ModuleNotFoundError(name=name)


class Converter:
    """Converts images, and keeps a journal of those done. It holds only digests, and locks out a second run."""

    def __init__(self, journal: Path, rendering: Rendering, execution: Execution | None) -> None:
        self._journal, self._rendering, self._execution = journal, rendering, execution
        with self._explained():
            self._database = sqlite3.connect(journal, timeout=0, isolation_level=None)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                f"PRAGMA user_version = {FORMAT_VERSION}; CREATE TABLE IF NOT EXISTS done (digest BLOB PRIMARY KEY)"
            )

    def convert(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        """Each task's outcome, in order."""
        with self._explained():
            query = "SELECT 1 FROM done WHERE digest = ?"
            done = [bool(self._database.execute(query, (self._digest(task),)).fetchall()) for task in tasks]
            # A cluster's workers have working folders of their own.
            left = (Task(*(path.absolute() for path in t)) for t, had in zip(tasks, done, strict=True) if not had)
            work = partial(_convert, self._rendering)
            with closing(parallel_map(work, left, crashed=_crashed, execution=self._execution, small=4)) as outcomes:
                for task, had in zip(tasks, done, strict=True):
                    outcome = Outcome(reused=True) if had else next(outcomes)
                    if outcome == Outcome():
                        self._database.execute("INSERT OR IGNORE INTO done VALUES (?)", (self._digest(task),))
                    yield outcome

    def close(self) -> None:
        self._database.close()

    def _digest(self, task: Task) -> bytes | None:
        """Changes with the options and with either file."""
        try:
            files = [(str(path.absolute()), (s := path.stat()).st_size, s.st_mtime_ns) for path in task]
        except OSError:
            return None
        return hashlib.sha256(repr((__version__, self._rendering, files)).encode()).digest()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise ShokenError(f"Another run is using {self._journal.parent}.") from error
            raise _cannot_write(self._journal, error) from error
        except sqlite3.DatabaseError as error:
            raise ShokenError(f"{self._journal} is damaged. Delete it to convert every image again.") from error


def _convert(rendering: Rendering, task: Task) -> Outcome:
    from shoken.imaging.rendering import render

    try:
        png = render(task.source, size=rendering.size, exact=rendering.window == "exact")
    except UnusableError as error:
        return Outcome(error.reason, error.detail)
    try:
        task.target.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(task.target) as file:
            file.write(png)
    except OSError as error:
        raise _cannot_write(task.target, error.strerror) from error
    return Outcome()


def _crashed(task: Task) -> Outcome:
    return Outcome(UNREADABLE, "the file crashed the decoder")


def _cannot_write(path: Path, cause: object) -> ShokenError:
    return ShokenError(f"Cannot write {path} ({cause}). Put that right, and the same command carries on.")
