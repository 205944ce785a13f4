"""Loading results into a database, a few thousand reports to a transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from shoken.batch.batching import batched
from shoken.errors import ShokenError
from shoken.interpreting import interpreted
from shoken.schema.records import Marked, Record
from shoken.store.bulk import DERIVED, insert, now, pack, remove, unpack
from shoken.store.connection import Connection, Database, create, reading, writing
from shoken.store.knowledge import Knowledge
from shoken.store.results import Held, fetch, in_force
from shoken.store.rows import Rows, insert_rows, rows_of
from shoken.store.stored_labels import LABELS_BY, Result, carried_over, labelled
from shoken.store.versions import ADDED, AMENDED, REDONE, Ledger, Stamp, Stamper, Stored, digest

BATCH_REPORTS = 4000


class Encoded(NamedTuple):
    """A result, made ready for the database in a worker."""

    status: str
    has_graphs: bool
    packed: bytes
    rows: Rows


def load(database: Database, records: Iterable[Record], *, vocabulary: Sequence[str | Path] = ()) -> Counter[str]:
    """Store records, as `shoken.structure` or `shoken.label` gives them, making the database if need be.

    Returns how many were ``added``, ``amended``, ``redone`` (the same report with another result), ``unchanged``,
    ``older`` than the stored version, ``blocked``, or ``kept`` from replacing a result with none.

    Args:
        vocabulary: The files of your own terms that the records were made with.
    """
    knowledge, stamper = prepare(database, vocabulary), Stamper()

    def stamp(record: Result) -> Stamp:
        made = str(digest(*map(record.get, ("model", "entities", "relations", "remarks", "findings", "labels"))))
        return stamper(record, *((None, made) if "labels" in record else (made, None)))  # type: ignore[arg-type]

    outcomes: Counter[str] = Counter()
    for batch in batched(map(_checked, [records] if isinstance(records, dict) else records), BATCH_REPORTS):
        outcomes += commit(database, knowledge, list(zip(map(stamp, batch), encode(knowledge, batch), strict=True)))
    return outcomes


def prepare(database: Database, vocabulary: Iterable[str | Path], schemes: Iterable[str | Path] = ()) -> Knowledge:
    create(database)
    with reading(database) as connection:
        return Knowledge.of(connection).with_files(vocabulary, schemes)


def encode(knowledge: Knowledge, records: Iterable[Result]) -> list[Encoded]:
    encoded = []
    for record in records:
        has_graphs = "entities" in record
        result = {**record, LABELS_BY: record.get("model")}
        if has_graphs:
            result = labelled(cast(Result, interpreted(cast(Marked, record), knowledge.vocabulary)), knowledge)
        encoded.append(Encoded(result["status"], has_graphs, pack(result), rows_of(result, knowledge.vocabulary)))
    return encoded


def commit(database: Database, knowledge: Knowledge, batch: Sequence[tuple[Stamp, Encoded]]) -> Counter[str]:
    """One transaction. Each report is judged again under the lock, as another load may have come between."""
    outcomes: Counter[str] = Counter()
    with writing(database) as connection:
        knowledge.store(connection)
        ledger = Ledger(connection, (stamp for stamp, _ in batch))
        (last_key,) = connection.execute("SELECT last_report_key FROM shoken").fetchall()[0]
        held = fetch(connection, ledger.keys())
        replaced, changes, superseded = [], {}, []
        for stamp, encoded in batch:
            stamp = stamp._replace(status=encoded.status)
            outcome, stored = ledger.judge(stamp)
            outcomes[outcome] += 1
            if outcome == ADDED:
                last_key += 1
                ledger.add(Stored(last_key, stamp, set()))
                changes[last_key] = stamp, encoded
            elif stored and outcome in (AMENDED, REDONE):
                key, old = stored.key, stored.stamp
                before = held.get(key, Held({}, None))
                if key in changes:
                    before = before._replace(prediction=unpack(changes[key][1].packed))
                if stamp.text_digest != old.text_digest:
                    stored.earlier.add(old.text_digest)
                    superseded.append((key, old.text_digest, old.version, before.prediction["text"], now()))
                stored.stamp, encoded = _replacing(old, before, stamp, encoded, knowledge)
                changes[key] = stored.stamp, encoded
                replaced.append(key)
        remove(connection, (*DERIVED, "predictions"), replaced)
        _write(connection, changes)
        insert(connection, "superseded", superseded)
        connection.execute("UPDATE shoken SET last_report_key = ?", [last_key])
    return outcomes


def _replacing(old: Stamp, before: Held, stamp: Stamp, encoded: Encoded, knowledge: Knowledge) -> tuple[Stamp, Encoded]:
    """A new result, with what outlasts the old one: its correction, and what the other of the two jobs gave."""
    carries = not encoded.has_graphs or (old.labelled_by is not None and stamp.labelled_by is None)
    same = stamp.digest == old.digest
    stamp = stamp._replace(
        structured_by=stamp.structured_by or (old.structured_by if same else None),
        # An empty fingerprint: labels were asked for once, and no job has given them for this version.
        labelled_by=stamp.labelled_by or (old.labelled_by if same else old.labelled_by and ""),
    )
    if not carries and before.correction is None:
        return stamp, encoded
    result = unpack(encoded.packed)
    if carries:
        result = carried_over(before.prediction, result, knowledge)
    rows = rows_of(in_force(result, before.correction, knowledge), knowledge.vocabulary)
    return stamp, encoded._replace(packed=pack(result), rows=rows)


def _write(connection: Connection, changes: dict[int, tuple[Stamp, Encoded]]) -> None:
    moment = now()
    predictions = [
        (key, s.identity, s.digest, s.text_digest, s.status, s.structured_by, s.labelled_by, moment, encoded.packed)
        for key, (s, encoded) in changes.items()
    ]
    insert(connection, "predictions", predictions)
    insert_rows(connection, {key: encoded.rows for key, (_, encoded) in changes.items()})


def _checked(record: Any) -> Result:
    graphs = record.get("findings") if isinstance(record, dict) else None
    described = isinstance(graphs, list) and all("certainty" in graph for graph in graphs)
    if not described and not (isinstance(record, dict) and graphs is None and "labels" in record):
        raise ShokenError(
            "Only records can be loaded: pass the reports through shoken.structure or shoken.label first."
        )
    return {"id": "1", "id_generated": "id" not in record, "status": "ok", "text": "", **record}
