"""A load that names no files of terms is made with those that the database keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from shoken.batch.jobs import Job
from shoken.formats.record_layout import Layout
from shoken.schema.records import Report
from shoken.store.connection import Database
from shoken.store.knowledge import Files
from shoken.store.loading import prepare


class _Loaded(NamedTuple):
    function: Callable[[Report], Report]
    layout: Layout
    fingerprint: str


@dataclass(frozen=True)
class JobWithTerms:
    """A job that carries its terms' bytes, as the files may be gone, or not on a worker's machine."""

    job: Job
    files: Files
    #: The fingerprint of `job`, so that a model or a scheme that has changed is loaded again.
    without_terms: str

    def load(self) -> Callable[[Report], Report]:
        return _loaded(self).function

    def layout(self) -> Layout:
        return _loaded(self).layout

    def fingerprint(self) -> str:
        return _loaded(self).fingerprint


def with_stored_terms(job: Job, database: Database) -> Job:
    """The job as it runs into this database, which need not exist yet."""
    if term_files_of(job) or not Path(database).is_file():
        return job
    files = prepare(database, ()).vocabulary_files
    return JobWithTerms(job, files, job.fingerprint()) if files else job


def term_files_of(job: Job) -> tuple[Path, ...]:
    """The files that the job names, itself or by the structuring that it builds on."""
    return tuple(getattr(getattr(job, "structuring", job), "vocabulary", ()))


def _naming(job: Any, paths: tuple[Path, ...]) -> Any:
    if hasattr(job, "structuring"):
        return replace(job, structuring=_naming(job.structuring, paths))
    return replace(job, vocabulary=paths)


@lru_cache(maxsize=4)
def _loaded(given: JobWithTerms) -> _Loaded:
    with TemporaryDirectory(prefix="shoken-") as folder:
        paths = tuple(Path(folder, str(at)) for at in range(len(given.files)))
        for path, (_, content) in zip(paths, given.files, strict=True):
            path.write_bytes(content)
        job = _naming(given.job, paths)
        return _Loaded(job.load(), job.layout(), job.fingerprint())
