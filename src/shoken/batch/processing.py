"""A job over a stream of reports, a batch at a time."""

import hashlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from shoken.batch.batching import batched
from shoken.batch.jobs import Job
from shoken.batch.parallel import Execution, map_batches
from shoken.extraction.lockstep import map_together
from shoken.formats.record_files import to_json
from shoken.schema.records import Report

#: About a fifth of a second of work. A report counts for a little more than its text.
_BATCH_CHARACTERS = 16_000
_REPORT_CHARACTERS = 30


class Chunk(NamedTuple):
    """What became of some consecutive reports."""

    #: What ``encode`` made of their records.
    payload: Any
    statuses: Counter[str]
    #: `digest_of` the reports, where it was asked for.
    digest: str


def digest_of(reports: list[Report]) -> str:
    return hashlib.sha256(to_json(reports)).hexdigest()


def process(
    job: Job,
    reports: Iterable[Report],
    encode: Callable[[list[Any]], Any] = list,
    execution: Execution | None = None,
    *,
    digests: bool = False,
) -> Generator[Chunk, None, None]:
    """The reports' records in order, encoded where they were made, so that this process has little left to do."""
    work = partial(_work, job, encode, digests)

    def crashed(report: Report) -> Chunk:
        chunk = work([_failed(report, "the report killed its worker process")])
        return chunk._replace(digest=digest_of([report]) if digests else "")

    batches = batched(reports, _BATCH_CHARACTERS, lambda report: len(report.get("text", "")) + _REPORT_CHARACTERS)
    return map_batches(work, batches, crashed=crashed, execution=execution)


def results(
    job: Job,
    reports: Iterable[Report],
    encode: Callable[[list[Any]], list[Any]] = list,
    execution: Execution | None = None,
) -> Iterator[Any]:
    """What ``encode`` makes of each record, one at a time: by default the records themselves."""
    with closing(process(job, reports, encode, execution)) as chunks:
        for chunk in chunks:
            yield from chunk.payload


def _work(job: Job, encode: Callable[[list[Any]], Any], digests: bool, reports: list[Report]) -> Chunk:
    digest = digest_of(reports) if digests else ""
    function = job.load()
    records = map_together(function, reports)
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


def _failed(report: Report, reason: str) -> Report:
    return {**report, "status": "failed", "reason": reason}
