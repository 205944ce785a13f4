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
from shoken.store.bulk import unpack
from shoken.store.connection import reading
from shoken.store.ledger import Ledger, Verdict
from shoken.store.loading import BATCH_REPORTS, SAME_ID, Encoded, commit, encode, prepare
from shoken.store.results import fetch_packed
from shoken.store.revising import completed_report
from shoken.store.stored_terms import JobWithTerms, term_files_of
from shoken.store.versions import Stamp, Stamper

#: A killed run loses no more work than this.
_COMMIT_SECONDS = 15.0
_BATCH_CHARACTERS = 2_000_000
_NOTICES = {
    "older": "Passed over, as older than the stored version",
    "blocked": "Passed over, as deleted with --block",
    "kept": "Not stored, as blank, unreadable or failed where an earlier result exists",
    SAME_ID: "Stored beside another report with the same id, as not plainly the same study",
}


class DatabaseOutput(Output):
    applies_withdrawals = True

    def __init__(self, path: Path, job: Job) -> None:
        fingerprint = f"{__version__} {job.fingerprint()}"
        job = job.job if isinstance(job, JobWithTerms) else job
        scheme = getattr(job, "scheme", None)
        own_schemes = [scheme] if scheme and str(scheme).lower() not in shipped_schemes() else []
        self._path, self._knowledge = path, prepare(path, term_files_of(job), own_schemes)
        self._stamper, self._with_job = Stamper(), partial(Stamp._replace, structured_by=fingerprint)
        if isinstance(job, LabelJob):
            self._with_job = partial(Stamp._replace, labelled_by=fingerprint)
        self.encode = partial(encode, self._knowledge)
        #: The stamps of the reports that are being worked on, in order.
        self._sent: deque[Stamp] = deque()
        self._waiting: list[tuple[Stamp, Encoded]] = []
        self._committed = time.monotonic()
        self.outcomes = Counter()

    def select(self, reports: Iterator[Report]) -> Iterator[Report]:
        chosen: set[int] = set()
        for batch in batched(reports, _BATCH_CHARACTERS, _weight):
            stamps = [self._with_job(stamp) for stamp in self._stamper(batch)]
            with reading(self._path) as connection:
                ledger = Ledger(connection, stamps)
                judged = list(map(ledger.judge, stamps))
                held = fetch_packed(connection, [s.key for verdict, s in judged if s and verdict == Verdict.FOLLOWS])
            for report, stamp, (verdict, stored) in zip(batch, stamps, judged, strict=True):
                # An earlier row of this run may be about to change what is stored.
                unsettled = (family := hash(stamp.family)) in chosen
                if not (verdict.takes_work or unsettled):
                    self.outcomes[verdict.name.lower()] += 1
                    continue
                chosen.add(family)
                self._sent.append(stamp)
                whole = stored and verdict == Verdict.FOLLOWS and not unsettled
                yield completed_report(report, unpack(held[stored.key][0])) if stored and whole else report

    def write(self, chunk: Chunk) -> None:
        self._waiting += [(self._sent.popleft(), encoded) for encoded in chunk.payload]
        if len(self._waiting) >= BATCH_REPORTS or time.monotonic() - self._committed > _COMMIT_SECONDS:
            self._commit()

    def finish(self) -> None:
        self._commit()
        for outcome, notice in _NOTICES.items():
            if count := self.outcomes[outcome]:
                logging.getLogger("shoken").warning("%s: %s.", notice, f"{count:,} report{'s' * (count != 1)}")

    def close(self) -> None:
        self._commit()  # what was done before a fault in the input, or Ctrl-C, is kept

    def _commit(self) -> None:
        batch, self._waiting = self._waiting, []
        if batch:
            self.outcomes += commit(self._path, self._knowledge, batch)
        self._committed = time.monotonic()


def _weight(report: Report) -> int:
    """A short report counts for enough that a batch never holds more than a transaction does."""
    return max(len(report.get("text", "")), _BATCH_CHARACTERS // BATCH_REPORTS)
