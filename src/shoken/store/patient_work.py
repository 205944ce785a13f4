"""Work on each patient's series, over all cores, and where it is asked again only for the patients who changed."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import lru_cache, partial
from typing import Any, NoReturn, TypeVar

from shoken.batch.batching import batched
from shoken.batch.parallel import map_batches
from shoken.errors import ShokenError
from shoken.store.connection import Database
from shoken.store.decisions import Patient
from shoken.store.knowledge import Knowledge
from shoken.store.patient_series import History, Studies, histories
from shoken.store.tally import counted

R = TypeVar("R")
#: Takes a patient's series, and what else was given for that patient or None. It must pickle.
Work = Callable[..., list[R]]
_Task = tuple[History, Any]

#: About a fifth of a second of work.
_BATCH_REPORTS = 300


def each_patient(
    database: Database, studies: Studies, knowledge: Knowledge, work: Work[R], given: Mapping[Patient, Any]
) -> Iterator[R]:
    """What ``work`` lists for each patient, in order."""
    for packed in _worked(_tasks(database, studies, given), knowledge, work):
        yield from pickle.loads(packed)


def each_patient_again(
    database: Database, studies: Studies, knowledge: Knowledge, work: Work[R], given: Mapping[Patient, Any]
) -> Iterator[R]:
    """As `each_patient`, for a list that is paged through and corrected.

    A result stays in this process's memory under a digest of all that it was made from, so none can be out of date.
    """
    known = _memory(str(database), pickle.dumps((knowledge, work)))
    wanted: dict[int, tuple[bytes, bytes | None]] = {}

    def changed() -> Iterator[_Task]:
        for task in _tasks(database, studies, given):
            first, digest = task[0].reports[0][0], hashlib.sha256(pickle.dumps(task)).digest()
            before, packed = known.get(first, (None, None))
            wanted[first] = digest, packed if before == digest else None
            if before != digest:
                yield task

    fresh = iter(list(_worked(changed(), knowledge, work)))
    found = {first: (digest, packed or next(fresh)) for first, (digest, packed) in wanted.items()}
    known.update(found)
    for _, packed in found.values():
        yield from pickle.loads(packed)


@lru_cache(maxsize=4)
def _memory(_database: str, _work: bytes) -> dict[int, tuple[bytes, bytes]]:
    """By the key of a patient's first report: the digest, and the result."""
    return {}


def _tasks(database: Database, studies: Studies, given: Mapping[Patient, Any]) -> Iterator[_Task]:
    read = counted(histories(database, studies), len(studies.reports), lambda history: len(history.reports))
    return ((history, given.get(history.patient)) for history in read)


def _worked(tasks: Iterable[_Task], knowledge: Knowledge, work: Work[R]) -> Iterator[bytes]:
    batches = batched(tasks, _BATCH_REPORTS, lambda task: len(task[0].reports))
    with closing(map_batches(partial(_work, knowledge, work), batches, crashed=_crashed)) as results:
        for result in results:
            yield from result


def _work(knowledge: Knowledge, work: Work[R], tasks: list[_Task]) -> list[bytes]:
    linked = ((history.series(knowledge), own) for history, own in tasks)
    return [pickle.dumps(work(series, own) if series.studies else []) for series, own in linked]


def _crashed(task: _Task) -> NoReturn:
    raise ShokenError(f"Linking the reports of patient {task[0].patient[1]} ended its process; memory may be short.")
