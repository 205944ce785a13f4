"""``-o OUT.duckdb``: a run's results go into the database as they come, and only what is new is worked on."""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shoken import __version__
from shoken.batch.batching import batched
from shoken.batch.destinations import Output
from shoken.batch.jobs import Job, LabelJob
from shoken.batch.processing import Chunk
from shoken.labeling import shipped_schemes
from shoken.schema.records import Report
from shoken.store.connection import reading
from shoken.store.loading import BATCH_REPORTS, Encoded, commit, encode, prepare
from shoken.store.versions import ADDED, AMENDED, BLOCKED, KEPT, OLDER, REDONE, Ledger, Stamp, Stamper

#: A killed run loses no more work than this.
_COMMIT_SECONDS = 15.0
_BATCH_CHARACTERS = 4_000_000
_REPEATED = "repeated"
_NOTICES = {
    OLDER: "Passed over, as older than the stored version",
    BLOCKED: "Passed over, as deleted with --block",
    KEPT: "Not stored, as unreadable or failed where an earlier result exists",
    _REPEATED: "Taken as an amendment of an earlier row with the same id (see the table superseded)",
}


class DatabaseOutput(Output):
    def __init__(self, path: Path, job: Job) -> None:
        scheme = getattr(job, "scheme", None)
        own_schemes = [scheme] if scheme and str(scheme).lower() not in shipped_schemes() else []
        self._path, self._knowledge = path, prepare(path, getattr(job, "vocabulary", ()), own_schemes)
        fingerprint = f"{__version__} {job.fingerprint()}"
        self._stamp = partial(Stamper(), structured_by=fingerprint)
        if isinstance(job, LabelJob):
            self._stamp = partial(Stamper(), structured_by=None, labelled_by=fingerprint)
        self.encode = partial(encode, self._knowledge)
        #: The stamps of the reports that are being worked on, in order.
        self._sent: deque[Stamp] = deque()
        self._waiting: list[tuple[Stamp, Encoded]] = []
        self._committed = time.monotonic()
        self._outcomes: Counter[str] = Counter()

    def select(self, reports: Iterator[Report]) -> Iterator[Report]:
        chosen: set[int] = set()
        for batch in batched(reports, _BATCH_CHARACTERS, _weight):
            stamps = list(map(self._stamp, batch))
            with reading(self._path) as connection:
                ledger = Ledger(connection, stamps)
            for report, stamp in zip(batch, stamps, strict=True):
                outcome, _ = ledger.judge(stamp)
                # An earlier row of this run may be about to change what is stored.
                mark = hash((stamp.identity, stamp.patient_id))
                if outcome in (ADDED, AMENDED, REDONE) or mark in chosen:
                    self._outcomes[_REPEATED] += mark in chosen and not stamp.version
                    chosen.add(mark)
                    self._sent.append(stamp)
                    yield report
                else:
                    self._outcomes[outcome] += 1

    def write(self, chunk: Chunk) -> None:
        self._waiting += [(self._sent.popleft(), encoded) for encoded in chunk.payload]
        if len(self._waiting) >= BATCH_REPORTS or time.monotonic() - self._committed > _COMMIT_SECONDS:
            self._commit()

    def finish(self) -> None:
        self._commit()
        self._outcomes[_REPEATED] = min(self._outcomes[_REPEATED], self._outcomes[AMENDED])
        for outcome, notice in _NOTICES.items():
            if count := self._outcomes[outcome]:
                logging.getLogger("shoken").warning("%s: %s.", notice, f"{count:,} report{'s' * (count != 1)}")

    def close(self) -> None:
        self._commit()  # what was done before a fault in the input, or Ctrl-C, is kept

    def _commit(self) -> None:
        batch, self._waiting = self._waiting, []
        if batch:
            self._outcomes += commit(self._path, self._knowledge, batch)
        self._committed = time.monotonic()


def _weight(report: Report) -> int:
    """A short report counts for enough that a batch never holds more than a transaction does."""
    return max(len(report.get("text", "")), _BATCH_CHARACTERS // BATCH_REPORTS)
