"""One run of a job: from input files to an output."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from shoken.batch.destinations import open_output
from shoken.batch.jobs import Job
from shoken.batch.parallel import Execution
from shoken.batch.processing import process
from shoken.batch.progress import shown
from shoken.batch.run_summary import RunSummary
from shoken.errors import ShokenError
from shoken.formats.atomic import write_file
from shoken.formats.readers import ReadOptions, ReportStream
from shoken.formats.readers.statuses import UNREAD_STATUS
from shoken.formats.readers.withdrawals import with_withdrawals
from shoken.formats.record_files import to_json
from shoken.schema.records import Report


def run(
    job: Job,
    inputs: Sequence[str | Path],
    output: Path | None = None,
    *,
    reading: ReadOptions | None = None,
    execution: Execution | None = None,
    summary: Path | None = None,
    progress: bool = False,
    headings: str | None = None,
) -> RunSummary:
    """Give every report of the inputs its record, in ``output`` or on standard output."""
    started, reports = time.perf_counter(), ReportStream(inputs, reading)
    _check_targets(reports, [path for path in (output, summary) if path])
    job.load()
    statuses, unread = Counter[str](), Counter[str]()
    progress = progress and bool(output or not sys.stdout.isatty())

    def state() -> tuple[float, int]:
        done = statuses.total() + sink.resumed.total()
        return reports.position() * (1 if sink.applies_withdrawals else done / reports.reports), done

    def counting() -> Iterator[Report]:
        for report in reports if sink.applies_withdrawals else with_withdrawals(reports):
            unread[UNREAD_STATUS] += UNREAD_STATUS in report.get("meta", ())
            yield report

    with closing(open_output(output, job, headings)) as sink:
        chunks = process(job, sink.select(counting()), sink.encode, execution, digests=True)
        with closing(chunks), closing(shown(chunks, "reports", reports.size, progress, state)) as counted:
            for chunk in counted:
                sink.write(chunk)
                statuses += chunk.statuses
        sink.finish()
    result = RunSummary(
        reports=reports.reports,
        statuses=statuses + sink.resumed,
        resumed=sink.resumed.total(),
        skipped=reports.skipped,
        unread_dates=reports.unread_dates,
        unread_statuses=unread[UNREAD_STATUS],
        outcomes=sink.outcomes,
        seconds=time.perf_counter() - started,
        columns={name: field for name, field in reports.columns.items() if field},
    )
    if summary:
        write_file(summary, to_json(result.to_json()))
    return result


def _check_targets(reports: ReportStream, targets: list[Path]) -> None:
    if len({path.resolve() for path in targets}) < len(targets):
        raise ShokenError("The output and the summary need files of their own.")
    for path in targets:
        if path.exists() and not path.is_file():
            raise ShokenError(f"{path} is not a file; name a file to write.")
        if reports.includes(path):
            raise ShokenError(f"{path} is one of the inputs, and would be overwritten. Write somewhere else.")
