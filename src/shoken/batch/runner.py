"""One run of a job: from input files to an output."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from shoken.batch.jobs import Job
from shoken.batch.outputs import open_output
from shoken.batch.parallel import Execution
from shoken.batch.processing import process
from shoken.batch.summary import Summary
from shoken.formats.readers import ReadOptions, read_reports
from shoken.schema.records import Record


def run(
    job: Job,
    inputs: Sequence[str | Path],
    output: Path | None = None,
    *,
    reading: ReadOptions | None = None,
    execution: Execution | None = None,
    progress: bool = False,
) -> Summary:
    """Give every report of the inputs its record, in ``output`` or on standard output."""
    started, read = time.perf_counter(), 0
    statuses: Counter[str] = Counter()

    def reports() -> Iterator[Record]:
        nonlocal read
        for report in read_reports(inputs, reading):
            read += 1
            yield report

    job.load()
    with closing(open_output(output, job)) as sink:
        with closing(process(job, sink.select(reports()), sink.encode, execution, digests=True)) as chunks:
            for chunk in chunks:
                sink.write(chunk)
                statuses += chunk.statuses
        sink.finish()
    return Summary(read, statuses + sink.resumed, sink.resumed.total(), time.perf_counter() - started)
