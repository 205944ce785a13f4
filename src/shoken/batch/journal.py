"""The work that a run has finished, kept so that the same command can carry on after a kill."""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shoken.errors import ShokenError
from shoken.formats.atomic import PRIVATE

_COMMIT_SECONDS = 1.0


class Journal:
    """Results by key, in an SQLite file, which brings transactions and a lock against a second run on every platform.

    It is saved every second, or if ``eager`` at every result, which suits few and small ones.
    """

    def __init__(self, path: Path, output: Path, *, eager: bool = False) -> None:
        self.path, self._output, self._eager, self._committed = path, output, eager, time.monotonic()
        with self.explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(PRIVATE)
            self._database = sqlite3.connect(path, timeout=0)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE;"
                + "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;" * eager
                + "BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS done (digest BLOB PRIMARY KEY, result BLOB); COMMIT"
            )
            if len(self._database.execute("PRAGMA table_info(done)").fetchall()) == 1:  # format 1 kept keys alone
                self._database.execute("ALTER TABLE done ADD COLUMN result BLOB DEFAULT x''")

    def get(self, key: bytes) -> bytes | None:
        with self.explained():
            rows = self._database.execute("SELECT result FROM done WHERE digest = ?", (key,)).fetchall()
        return rows[0][0] if rows else None

    def put(self, key: bytes, result: bytes = b"") -> None:
        with self.explained():
            self._database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", (key, result))
        if self._eager or time.monotonic() - self._committed > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        with self.explained():
            self._database.commit()
        self._committed = time.monotonic()

    def close(self, *, keep: bool = True) -> None:
        """The file stays only if it is to be kept, and holds something."""
        with suppress(sqlite3.Error):
            self._database.commit()
            keep = keep and bool(self._database.execute("SELECT 1 FROM done LIMIT 1").fetchall())
        self._database.close()
        if not keep:
            self.path.unlink(missing_ok=True)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a failure to write, here or to the output, into what the user can do about it."""
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise ShokenError(f"Another run is writing {self._output}.") from error
            raise cannot_write(self._output, error) from error
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise ShokenError(f"{self.path} is damaged. Delete it to start again.") from error


def cannot_write(path: Path, error: Exception) -> ShokenError:
    cause = getattr(error, "strerror", None) or error
    return ShokenError(f"Cannot write {path} ({cause}). Put that right, and the same command carries on.")
