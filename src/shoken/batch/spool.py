"""Output that a killed run can carry on with.

Finished chunks wait in ``OUT.partial``, an SQLite file, which brings transactions and a lock on every platform. Each is
kept with a digest of the reports it was made from, so a later run reuses exactly those whose input is unchanged.
"""

import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from shoken import __version__
from shoken.batch.destinations import Output
from shoken.batch.jobs import Job
from shoken.batch.processing import Chunk, digest_of
from shoken.errors import ShokenError
from shoken.formats.record_files import Format
from shoken.schema.records import Record

FORMAT_VERSION = 1
_COMMIT_SECONDS = 1.0


class SpooledOutput(Output):
    def __init__(self, path: Path, job: Job, form: Format) -> None:
        self._path, self._format = path, form
        self._spool = path.with_name(f"{path.name}.partial")
        self._fingerprint = f"{FORMAT_VERSION} {__version__} {job.fingerprint()}"
        self._committed = time.monotonic()
        self._keep = True
        self.encode = partial(_compressed, form)
        self.resumed = Counter()
        with self._explained():
            self._spool.touch(0o600)
            self._database = sqlite3.connect(self._spool, timeout=0)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS chunks (fingerprint TEXT, digest BLOB, statuses BLOB, payload BLOB); COMMIT"
            )

    def select(self, reports: Iterator[Record]) -> Iterator[Record]:
        waiting: list[Record] = []
        with self._explained():
            last = 0
            query = "SELECT rowid, fingerprint, digest, statuses FROM chunks WHERE rowid > ? ORDER BY rowid LIMIT 1"
            while row := self._database.execute(query, (last,)).fetchone():
                statuses = Counter(orjson.loads(row[3]))
                waiting = list(islice(reports, statuses.total()))
                if row[1:3] != (self._fingerprint, digest_of(waiting)):
                    break
                self.resumed += statuses
                last, waiting = row[0], []
            self._database.execute("DELETE FROM chunks WHERE rowid > ?", (last,))
        yield from waiting
        yield from reports

    def write(self, chunk: Chunk) -> None:
        with self._explained():
            row = (self._fingerprint, chunk.digest, orjson.dumps(chunk.statuses), chunk.payload)
            self._database.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", row)
            if time.monotonic() - self._committed > _COMMIT_SECONDS:
                self._database.commit()
                self._committed = time.monotonic()

    def finish(self) -> None:
        with self._explained():
            self._database.commit()
            self._format.assemble(self._path, self._payloads)
        self._keep = False

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._database.commit()
            self._keep = self._keep and bool(self._database.execute("SELECT 1 FROM chunks LIMIT 1").fetchall())
        self._database.close()
        if not self._keep:
            self._spool.unlink(missing_ok=True)

    def _payloads(self) -> Iterator[bytes]:
        for (payload,) in self._database.execute("SELECT payload FROM chunks ORDER BY rowid"):
            yield zlib.decompress(payload)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise ShokenError(f"Another run is writing {self._path}.") from error
            cause = getattr(error, "strerror", None) or error
            raise ShokenError(
                f"Cannot write {self._path} ({cause}). Put that right, and the same command carries on."
            ) from error
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise ShokenError(f"{self._spool} is damaged. Delete it to start again.") from error


def _compressed(form: Format, records: list[Record]) -> bytes:
    return zlib.compress(form.encode(records), 1)
