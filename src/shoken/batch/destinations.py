"""Where a run's records go. OUT's ending picks the kind."""

import errno
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from shoken.batch.jobs import Job
from shoken.batch.processing import Chunk
from shoken.errors import ShokenError
from shoken.formats.record_files import JsonLines
from shoken.formats.writers import check_headings
from shoken.formats.writers.localised import Wording
from shoken.schema.records import Report

#: Ending to either an `Output` class, made with ``(path, job)``, or a `shoken.formats.record_files.Format` class, made
#: with the layout. A run into a format can be resumed, and its file appears only when whole.
OUTPUTS = {
    ".jsonl": "shoken.formats.record_files:JsonLines",
    ".csv": "shoken.formats.record_files:TableFile",
    ".xlsx": "shoken.formats.record_files:TableFile",
    ".parquet": "shoken.formats.record_files:TableFile",
    ".html": "shoken.formats.views.html:Page",
    ".duckdb": "shoken.store.database_output:DatabaseOutput",
}


class Output:
    """A run calls `select` once, `write` for each chunk in order, `finish` if all went well, and always `close`.

    All of these are called in the main thread. `select` is read some way ahead of `write`.
    """

    #: Runs in the workers, so it must pickle: a function of a module, or a method of a small object.
    encode: Callable[[list[Any]], Any] = list
    #: The statuses of the reports that an interrupted run had already done.
    resumed: Counter[str] = Counter()  # noqa: RUF012
    #: What became of the reports, where the output holds earlier ones: those that `shoken.load` counts.
    outcomes: Counter[str] = Counter()  # noqa: RUF012
    #: Otherwise the editions of a report that the input goes on to withdraw are withdrawn before they come here.
    applies_withdrawals = False

    def select(self, reports: Iterator[Report]) -> Iterator[Report]:
        """The reports to work on. Those passed over are counted as unchanged."""
        return reports

    def write(self, chunk: Chunk) -> None:
        """``chunk.payload`` is what `encode` returned: by default the list of records."""
        raise NotImplementedError

    def finish(self) -> None:
        pass

    def close(self) -> None:
        pass


class StandardOutput(Output):
    """A readable view for a terminal, and JSON Lines for anything else."""

    def __init__(self, job: Job) -> None:
        self._terminal = sys.stdout.isatty()
        if self._terminal:
            from rich.console import Console

            from shoken.formats.views.terminal import Terminal

            console = Console()
            colour = bool(console.color_system) and not console.legacy_windows and not os.environ.get("NO_COLOR")
            self.encode = Terminal(job.layout(), shutil.get_terminal_size().columns, colour).encode
        else:
            self.encode = JsonLines(job.layout()).encode

    def write(self, chunk: Chunk) -> None:
        try:
            sys.stdout.buffer.write(chunk.payload)
            sys.stdout.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
            if error.errno == errno.EINVAL:  # a closed pipe, on Windows
                raise BrokenPipeError from error
            raise


def open_output(path: Path | None, job: Job, headings: str | None = None) -> Output:
    if headings:
        check_headings(path)
        Wording(headings)
    if path is None:
        return StandardOutput(job)
    if path.suffix.lower() not in OUTPUTS:
        raise ShokenError(f"{path}: the output's name must end in one of {', '.join(OUTPUTS)}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = resolve_name(OUTPUTS[path.suffix.lower()])
    if issubclass(kind, Output):
        output: Output = kind(path, job)
        return output
    from shoken.batch.spool import SpooledOutput

    worded = (headings, getattr(job, "vocabulary", ())) if headings else ()
    return SpooledOutput(path, job, kind(job.layout(), *worded))
