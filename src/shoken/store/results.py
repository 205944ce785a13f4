"""The result in force for a report: its prediction, under its correction."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Final, NamedTuple, NoReturn, TypeVar, cast

import orjson

from shoken.batch.batching import batched
from shoken.batch.parallel import parallel_map
from shoken.errors import ShokenError
from shoken.interpreting import interpret
from shoken.schema.editions import WITHDRAWN, withdrawn
from shoken.schema.records import Record
from shoken.store.bulk import AMONG, unpack
from shoken.store.connection import Connection, Database, reading
from shoken.store.knowledge import Knowledge
from shoken.store.stored_labels import LABELS_BY, Result, labelled, without_labels

#: Stands where a model's name would, for what a person corrected.
CORRECTION: Final = "correction"
#: Of reports: as they are read from the file, and as they are sent to a worker.
_PAGE, _BATCH = 2000, 400

R = TypeVar("R")
#: A prediction and its correction, as they are stored.
Packed = tuple[bytes, str | None]


class Held(NamedTuple):
    """What the database holds for one report."""

    prediction: Result
    correction: Result | None


def fetch(connection: Connection, keys: Sequence[int], table: str = "predictions") -> dict[int, Held]:
    return {key: unpacked(*blobs) for key, blobs in fetch_packed(connection, keys, table).items()}


def from_results(
    database: Database, keys: Sequence[int], knowledge: Knowledge, work: Callable[[int, Result], R]
) -> Iterator[R]:
    """What ``work`` makes of each key and its result in force, in order and over all cores. It must pickle."""
    each = partial(_work, knowledge, work)
    return parallel_map(each, packed_results(database, keys), crashed=_crashed, batch=_BATCH)


def packed_results(database: Database, keys: Sequence[int]) -> Iterator[tuple[int, Packed]]:
    """In the order of ``keys``. The database is free between pages."""
    for page in batched(keys, _PAGE):
        with reading(database) as connection:
            found = fetch_packed(connection, page)
        yield from ((key, found[key]) for key in page if key in found)


def _work(knowledge: Knowledge, work: Callable[[int, Result], R], item: tuple[int, Packed]) -> R:
    return work(item[0], in_force(*unpacked(*item[1]), knowledge))


def _crashed(item: tuple[int, Packed]) -> NoReturn:
    raise ShokenError(f"The report with the key {item[0]} ended its process; memory may be short.")


def in_force(prediction: Result, correction: Result | None, knowledge: Knowledge) -> Result:
    """A correction counts only for the text that it was made on, and nothing does once that is withdrawn."""
    if prediction.get("report_status") == WITHDRAWN:
        return withdrawn(prediction)
    if correction is None or correction["text"] != prediction["text"]:
        return prediction
    record = dict(prediction)
    if "entities" in correction:
        record |= {name: correction[name] for name in ("entities", "relations", "remarks")}
        record |= {"status": "ok", "model": CORRECTION}
        record.pop("reason", None)
        interpret(cast(Record, record), knowledge.vocabulary)
        record = labelled(record, knowledge, afresh=True)
    if "labels" in correction:
        names, scheme = correction["labels"], knowledge.schemes.get(correction["scheme"])
        evidence = record.get("evidence", {})
        record = without_labels(record) | {name: correction[name] for name in ("labels", "certainty", "scheme")}
        record["parents"] = scheme.parents_of(n for n in names if n in scheme.labels) if scheme else []
        record |= {"evidence": {name: evidence.get(name, []) for name in names}, LABELS_BY: CORRECTION}
    return record


def fetch_packed(connection: Connection, keys: Sequence[int], table: str = "predictions") -> dict[int, Packed]:
    if not keys:
        return {}
    query = f"""
        SELECT report_key, p.record, c.record FROM {table} p LEFT JOIN corrections c USING (report_key)
        WHERE report_key BETWEEN ? AND ? AND report_key {AMONG}
    """
    rows = connection.execute(query, [min(keys), max(keys), list(keys)]).fetchall()
    return {key: (prediction, correction) for key, prediction, correction in rows}


def unpacked(prediction: bytes, correction: str | None) -> Held:
    return Held(unpack(prediction), orjson.loads(correction) if correction else None)
