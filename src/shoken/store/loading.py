"""Loading results into a database, a few thousand reports to a transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from shoken.batch.batching import batched
from shoken.errors import ShokenError
from shoken.formats.record_layout import Row
from shoken.interpreting import interpret, interpreted
from shoken.schema.editions import WITHDRAWN, Edition
from shoken.schema.records import FIELDS, Marked, Record
from shoken.store.bulk import DERIVED, insert, now, pack, remove, unpack
from shoken.store.connection import Connection, Database, ShortOfMemoryError, create, reading, writing
from shoken.store.knowledge import Knowledge
from shoken.store.ledger import Ledger, Stored, Verdict
from shoken.store.results import fetch_packed, in_force, unpacked
from shoken.store.revising import revised
from shoken.store.rows import Rows, insert_rows, rows_of
from shoken.store.stored_labels import LABELS_BY, Result, carried_over, labelled
from shoken.store.versions import Stamp, Stamper, digest, edition_of

BATCH_REPORTS = 2000
ADDED, AMENDED, UPDATED, REDONE = "added", "amended", "updated", "redone"
#: Counted besides, for a report that is stored beside another with its id.
SAME_ID = "same_id"


class Encoded(NamedTuple):
    """A result, made ready for the database in a worker."""

    status: str
    packed: bytes
    rows: Rows


def load(database: Database, records: Iterable[Record], *, vocabulary: Sequence[str | Path] = ()) -> Counter[str]:
    """Store records, as `shoken.structure` or `shoken.label` gives them, making the database if need be.

    Returns how many were ``added``, ``amended`` (given another text), ``updated`` (given other facts), ``withdrawn``,
    ``redone`` (given another result), ``unchanged``, ``older`` than the stored version, ``blocked``, or ``kept`` from
    replacing a result with less.

    Args:
        vocabulary: The files of your own terms that the records were made with. They take the place of the
            database's. Without any, the records' marks are interpreted with the database's terms.
    """
    knowledge, stamper = prepare(database, vocabulary), Stamper()

    def with_job(stamp: Stamp, record: Result) -> Stamp:
        made = str(digest(*map(record.get, ("model", "entities", "relations", "remarks", "findings", "labels"))))
        return stamp._replace(labelled_by=made) if "labels" in record else stamp._replace(structured_by=made)

    outcomes: Counter[str] = Counter()
    results = map(_checked, [records] if isinstance(records, dict) else records)
    if knowledge.vocabulary_files and not vocabulary:
        results = map(partial(_with_terms, knowledge), results)
    for batch in batched(results, BATCH_REPORTS):
        stamps = map(with_job, stamper(batch), batch)
        outcomes += commit(database, knowledge, list(zip(stamps, encode(knowledge, batch), strict=True)))
    outcomes.pop(SAME_ID, None)
    return outcomes


def prepare(database: Database, vocabulary: Iterable[str | Path], schemes: Iterable[str | Path] = ()) -> Knowledge:
    create(database)
    with reading(database) as connection:
        return Knowledge.of(connection).with_files(vocabulary, schemes)


def encode(knowledge: Knowledge, records: Iterable[Result]) -> list[Encoded]:
    encoded = []
    for record in records:
        result = {**record, LABELS_BY: record.get("model")}
        if "entities" in record:
            result = labelled(cast(Result, interpreted(cast(Marked, record), knowledge.vocabulary)), knowledge)
        result = in_force(result, None, knowledge)
        encoded.append(Encoded(result["status"], pack(result), rows_of(result, knowledge.vocabulary)))
    return encoded


def commit(database: Database, knowledge: Knowledge, batch: Sequence[tuple[Stamp, Encoded]]) -> Counter[str]:
    """One transaction. Each report is judged again under the lock, as another load may have come between."""
    try:
        return _commit(database, knowledge, batch, frugal=True)
    except ShortOfMemoryError:  # reports of megabytes each
        return _commit(database, knowledge, batch, frugal=False)


def _commit(
    database: Database, knowledge: Knowledge, batch: Sequence[tuple[Stamp, Encoded]], *, frugal: bool
) -> Counter[str]:
    with writing(database, frugal=frugal) as connection:
        knowledge.store(connection)
        changes = _Changes(connection, knowledge, [stamp for stamp, _ in batch])
        outcomes = Counter(o for stamp, own in batch for o in changes.take(stamp._replace(status=own.status), own))
        changes.write()
    return outcomes


class _Changes:
    """What a batch does to the database, gathered so that it is written in bulk."""

    def __init__(self, connection: Connection, knowledge: Knowledge, stamps: Sequence[Stamp]) -> None:
        self._connection, self._knowledge, self._ledger = connection, knowledge, Ledger(connection, stamps)
        (self._last_key,) = connection.execute("SELECT last_report_key FROM shoken").fetchall()[0]
        self._held = fetch_packed(connection, self._ledger.keys)
        self._reports: dict[int, tuple[Stamp, Encoded]] = {}
        self._superseded: list[Row] = []
        self._inputs: list[Row] = []

    def take(self, stamp: Stamp, encoded: Encoded) -> list[str]:
        """What the report is counted as."""
        verdict, stored = self._ledger.judge(stamp)
        if not verdict.takes_work:
            return [verdict.name.lower()]
        if stored and verdict == Verdict.PASSED_OVER:
            self._shelve(stored, stamp.edition, passed_over=True)
            self._note_input(stored, stamp.digest)
            outcomes = ["older"]
        elif stored:
            outcomes = [self._revise(stored, stamp, encoded, follows=verdict == Verdict.FOLLOWS)]
        else:
            outcomes = [WITHDRAWN if stamp.edition.withdraws else ADDED] + [SAME_ID] * self._ledger.shares_id(stamp)
            self._last_key += 1
            stored = Stored(self._last_key, stamp)
            self._reports[stored.key] = stamp, encoded
        self._ledger.note(stored)
        return outcomes

    def write(self) -> None:
        connection, moment = self._connection, now()
        remove(connection, (*DERIVED, "predictions"), [key for key in self._reports if key in self._held])
        predictions = [
            (
                key,
                s.identity,
                s.digest,
                digest(s.edition.text),
                s.status,
                s.structured_by,
                s.labelled_by,
                moment,
                e.packed,
            )
            for key, (s, e) in self._reports.items()
        ]
        insert(connection, "predictions", predictions)
        insert_rows(connection, {key: encoded.rows for key, (_, encoded) in self._reports.items()})
        insert(connection, "superseded", self._superseded)
        insert(connection, "earlier_inputs", self._inputs)
        connection.execute("UPDATE shoken SET last_report_key = ?", [self._last_key])

    def _revise(self, stored: Stored, stamp: Stamp, encoded: Encoded, *, follows: bool) -> str:
        """Store the next edition, with what outlasts the old one: its correction, and what the other job gave."""
        key, old, knowledge = stored.key, stored.stamp, self._knowledge
        packed, written = self._held.get(key, (b"", None))
        before, correction = unpacked(self._reports[key][1].packed if key in self._reports else packed, written)
        incoming = unpack(encoded.packed)
        result = revised(before, incoming, knowledge, follows=follows)
        edition, was = edition_of(result), old.edition
        same_text, outcome = edition.text == was.text, _outcome(before, result, stamp, old, follows=follows)
        if result["status"] == "failed" and same_text and before["status"] == "ok":
            return "kept"
        if not edition.withdraws and (
            "entities" not in result or (old.labelled_by is not None and not stamp.labelled_by)
        ):
            result = carried_over(before, result, knowledge)
        if not same_text and was.text.strip():
            stored.earlier.add(digest(was.text))
            self._shelve(stored, was, passed_over=False)
        if not follows and _loses(stamp.edition.text, edition.text):
            self._shelve(stored, stamp.edition, passed_over=True)
        latest, other = (stamp.digest, old.digest) if follows else (old.digest, stamp.digest)
        if other != latest:
            self._note_input(stored, other)
        stored.stamp = Stamp(
            digest(edition.facility, edition.id) if old.named else old.identity,
            edition,
            latest,
            result["status"],
            stamp.structured_by or (old.structured_by if same_text else None),
            # An empty fingerprint: labels were asked for once, and no job has given them for this version.
            stamp.labelled_by or (old.labelled_by if same_text else old.labelled_by and ""),
        )
        if result != incoming or correction:
            rows = rows_of(in_force(result, correction, knowledge), knowledge.vocabulary)
            encoded = Encoded(result["status"], pack(result), rows)
        self._reports[key] = stored.stamp, encoded
        return outcome

    def _shelve(self, stored: Stored, edition: Edition, *, passed_over: bool) -> None:
        whose = edition.report_status, edition.facility, edition.patient_id
        row = stored.key, digest(edition.text), edition.version, edition.text, now(), *whose, passed_over
        self._superseded.append(row)

    def _note_input(self, stored: Stored, input_digest: int) -> None:
        if input_digest not in stored.inputs:
            stored.inputs.add(input_digest)
            self._inputs.append((stored.key, input_digest))


def _with_terms(knowledge: Knowledge, record: Result) -> Result:
    if "entities" not in record or record["status"] != "ok":
        return record
    again = cast(Result, interpret(cast(Marked, deepcopy(record)), knowledge.vocabulary))
    return record if again == record else labelled(again, knowledge, afresh=True)


def _loses(before: str, after: str) -> bool:
    return any(line not in after for line in before.splitlines())


def _outcome(before: Result, after: Result, new: Stamp, old: Stamp, *, follows: bool) -> str:
    if after["status"] == WITHDRAWN != old.status:
        return WITHDRAWN
    if after["text"] != before["text"] or old.status == WITHDRAWN != after["status"]:
        replaces = follows or _loses(before["text"], after["text"])
        return AMENDED if replaces and old.status != "empty" else UPDATED
    if any(after.get(name) != before.get(name) for name in (*FIELDS, "meta")):
        return UPDATED
    if new.edition.text == after["text"]:
        return REDONE
    return "kept" if follows else "older"


def _checked(record: Any) -> Result:
    graphs = record.get("findings") if isinstance(record, dict) else None
    described = isinstance(graphs, list) and all("certainty" in graph for graph in graphs)
    if not described and not (isinstance(record, dict) and graphs is None and "labels" in record):
        raise ShokenError(
            "Only records can be loaded: pass the reports through shoken.structure or shoken.label first."
        )
    return {"id": "1", "id_generated": "id" not in record, "status": "ok", "text": "", **record}
