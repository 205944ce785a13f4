"""A job over a stream of reports, a batch at a time."""

import hashlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from shoken.batch.jobs import Job
from shoken.batch.parallel import Execution, map_batches
from shoken.formats.record_files import to_json
from shoken.schema.records import Record

#: About a fifth of a second of work. A report counts for a little more than its text.
_BATCH_CHARACTERS = 16_000
_REPORT_CHARACTERS = 30


class Chunk(NamedTuple):
    """What became of some consecutive reports."""

    #: What ``encode`` made of their records.
    payload: Any
    statuses: Counter[str]
    #: `digest_of` the reports, where it was asked for.
    digest: bytes


def digest_of(reports: list[Record]) -> bytes:
    return hashlib.sha256(to_json(reports)).digest()


def process(
    job: Job,
    reports: Iterable[Record],
    encode: Callable[[list[Record]], Any] = list,
    execution: Execution | None = None,
    *,
    digests: bool = False,
) -> Generator[Chunk, None, None]:
    """The reports' records in order, encoded where they were made, so that this process has little left to do."""
    work = partial(_work, job, encode, digests)

    def crashed(report: Record) -> Chunk:
        chunk = work([_failed(report, "the report killed its worker process")])
        return chunk._replace(digest=digest_of([report]) if digests else b"")

    return map_batches(work, _batches(reports), crashed=crashed, execution=execution)


def _work(job: Job, encode: Callable[[list[Record]], Any], digests: bool, reports: list[Record]) -> Chunk:
    digest = digest_of(reports) if digests else b""
    function = job.load()
    records = list(map(function, reports))
    try:
        payload = encode(records)
    except Exception:  # such as a count too large for any table; it must cost only its own record
        for index, report in enumerate(reports):
            try:
                encode([records[index]])
            except Exception as error:
                records[index] = function(_failed(report, f"the result could not be written ({type(error).__name__})"))
        payload = encode(records)
    return Chunk(payload, Counter(record["status"] for record in records), digest)


def _failed(report: Record, reason: str) -> Record:
    return {**report, "status": "failed", "reason": reason}


def _batches(reports: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    try:
        for report in reports:
            batch.append(report)
            size += len(report.get("text", "")) + _REPORT_CHARACTERS
            if size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:  # the reports before a fault in the input still count
        if batch:
            yield batch
        raise
    if batch:
        yield batch
