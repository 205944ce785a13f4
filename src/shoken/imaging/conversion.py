"""Many conversions on all cores, in a way that a killed run can carry on with."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from shoken import __version__
from shoken.batch.journal import Journal, cannot_write
from shoken.batch.parallel import Execution, parallel_map
from shoken.errors import ShokenError, needs_extra
from shoken.formats.atomic import write_file
from shoken.imaging.dicom_files import UNREADABLE, UnusableError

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
    #: Mask text in the pixels, and refuse a page of text.
    screened: bool = False


class Outcome(NamedTuple):
    #: Why there is no image, or the empty string when there is one.
    reason: str = ""
    detail: str = ""
    #: An earlier run had made it.
    reused: bool = False
    #: The lines of text that were masked.
    masked: int = 0


def require_dicom(*more: str) -> None:
    """Fail before any work if the extra is missing, without the cost of importing it where only workers need it."""
    with needs_extra("dicom"):
        for name in ("pydicom", "imagecodecs", "PIL", "zlib_ng", *more):
            if not find_spec(name):
                raise ModuleNotFoundError(name=name)


def convert(
    tasks: Sequence[Task], rendering: Rendering, journal: Journal, execution: Execution | None
) -> Iterator[Outcome]:
    """Each task's outcome, in order. What the journal lists is not done again; it holds digests and counts."""
    done = [journal.get(_digest(task, rendering)) for task in tasks]
    # A cluster's workers have working folders of their own.
    wanted = (task for task, had in zip(tasks, done, strict=True) if had is None)
    left = (Task(task.source.absolute(), task.target.absolute(), task.screened) for task in wanted)
    work = partial(_convert, rendering)
    with closing(parallel_map(work, left, crashed=_crashed, execution=execution, small=4)) as outcomes:
        for task, had in zip(tasks, done, strict=True):
            outcome = next(outcomes) if had is None else Outcome(reused=True, masked=int(had or 0))
            if had is None and not outcome.reason and (digest := _digest(task, rendering)):
                journal.put(digest, b"%d" % outcome.masked)
            yield outcome


def _digest(task: Task, rendering: Rendering) -> bytes:
    """Changes with the options and with either file, and is empty if one is missing."""
    try:
        files = [
            (str(path.absolute()), (s := path.stat()).st_size, s.st_mtime_ns) for path in (task.source, task.target)
        ]
    except OSError:
        return b""
    return hashlib.sha256(repr((__version__, rendering, files)).encode() + b"screened" * task.screened).digest()


def _convert(rendering: Rendering, task: Task) -> Outcome:
    from shoken.imaging.rendering import as_png, read_grey

    try:
        grey, masked = read_grey(task.source, exact=rendering.window == "exact"), 0
        if (grey[::16, ::16] == grey[0, 0]).all() and (grey == grey[0, 0]).all():
            return Outcome("blank", "every pixel has the same grey")
        if task.screened:
            from shoken.imaging.burned_text import screen

            grey, lines = screen(grey)
            masked = len(lines)
    except UnusableError as error:
        return Outcome(error.reason, error.detail)
    try:
        write_file(task.target, as_png(grey, rendering.size))
    except OSError as error:
        raise cannot_write(task.target, error) from error
    return Outcome(masked=masked)


def _crashed(task: Task) -> Outcome:
    return Outcome(UNREADABLE, "the file crashed the decoder")
