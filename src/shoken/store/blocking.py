"""The table ``blocked``: what ``delete --block`` keeps out of later loads. Of a report it holds only digests."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from shoken.schema.editions import Edition
from shoken.store.bulk import AMONG, fetch_dicts, insert
from shoken.store.connection import Connection
from shoken.store.versions import Stamp, digest, edition_of

_FACTS = ("facility", "patient_id", "accession", "date", "order_number", "study_uid", "procedure")


class Block(NamedTuple):
    """A patient has only the first two, and a report that release 0.1.0 blocked only its facility and id."""

    facility: str | None
    patient_id: str | None
    report_id: str | None = None
    identity: int | None = None
    #: None where another stored report had the same text, so that the text tells nothing.
    text_digest: int | None = None
    #: The digests of its `_FACTS`, as JSON.
    study: str | None = None


class Blocks:
    def __init__(self, connection: Connection) -> None:
        blocks = [Block(*row) for row in connection.execute("FROM blocked").fetchall()]
        self._ids = {block[:3] for block in blocks if not block.study}
        self._patients = {patient for _, patient, _ in self._ids if patient}
        self._reports: dict[int | str | None, list[Block]] = {}
        for block in blocks:
            for handle in {block.report_id, block.identity, block.text_digest} - {None} if block.study else ():
                self._reports.setdefault(handle, []).append(block)

    def keep_out(self, new: Stamp) -> bool:
        edition = new.edition
        if self._ids & {(edition.facility, edition.patient_id, None), (edition.facility, None, edition.id)}:
            return True
        broken = new.status == "unreadable" and not edition.patient_id
        if broken and any(re.search(mention_of(patient), edition.text) for patient in self._patients):
            return True
        near = [*self._reports.get(new.family, ()), *self._reports.get(digest(edition.text), ())]
        facts = _study(edition) if near else []
        return any(
            all(None in pair or pair[0] == pair[1] for pair in zip(facts, orjson.loads(block.study or ""), strict=True))
            and not (new.named and block.report_id not in (None, edition.id))
            for block in near
        )


def block(connection: Connection, table: str, keys: Sequence[int], facility: str | None, patient: str | None) -> None:
    """Block stored reports; and a patient, if they are all of that patient's."""
    query = f"""
        SELECT report_id AS id, identity, facility, patient_id, accession, date::VARCHAR AS date, meta, text_digest,
            text_digest IN (SELECT text_digest FROM predictions WHERE NOT report_key {AMONG}) AS shared
        FROM reports JOIN predictions USING (report_key) WHERE report_key {AMONG}
    """
    blocks = [Block(facility, patient)] if patient else []
    for row in fetch_dicts(connection, query, [keys, keys]) if keys else ():
        edition = edition_of(row | {"meta": orjson.loads(row["meta"] or "{}")})
        name = edition.id if Stamp(row["identity"], edition, 0, "").named else None
        # Without its patient an id may be anyone's, so a blocked patient's reports are known by their text too.
        name, identity = (None, None) if patient else (name, row["identity"])
        text, study = None if row["shared"] else row["text_digest"], orjson.dumps(_study(edition)).decode()
        blocks += [Block(edition.facility, patient, name, identity, text, study)] if text or not patient else []
    insert(connection, table, blocks)


def mention_of(patient: str) -> str:
    """A pattern for an id that stands by itself in a text."""
    return f"(?:^|[^0-9A-Za-z]){re.escape(patient)}(?:$|[^0-9A-Za-z])"


def _study(edition: Edition) -> list[int | None]:
    return [digest(value) if (value := getattr(edition, name)) else None for name in _FACTS]
