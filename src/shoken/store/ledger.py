"""Which stored report an incoming one is, and what loading it does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import orjson

from shoken.errors import ShokenError
from shoken.schema.editions import AMENDED, APPENDED, PRELIMINARY, WITHDRAWN, is_older, is_same_report
from shoken.store.blocking import Blocks
from shoken.store.bulk import AMONG, fetch_dicts
from shoken.store.connection import Connection
from shoken.store.versions import Stamp, digest, edition_of

#: An id that more reports of one day share than this is no report's own, and each of them is known by its text.
_CROWD = 100


class Verdict(Enum):
    """The first four take work. The names of the rest are what `shoken.load` counts them as."""

    NEW = auto()
    #: It is the later edition, or the stored one with another model's result.
    FOLLOWS = auto()
    #: It is an earlier edition, with text or a result that the stored one may lack.
    PRECEDES = auto()
    #: It is an earlier edition that changes nothing, but whose text the database has never held.
    PASSED_OVER = auto()
    UNCHANGED = auto()
    OLDER = auto()
    BLOCKED = auto()
    #: An unreadable row, or a failure of the model, that would have taken the place of a result.
    KEPT = auto()

    @property
    def takes_work(self) -> bool:
        return self in (Verdict.NEW, Verdict.FOLLOWS, Verdict.PRECEDES, Verdict.PASSED_OVER)


@dataclass(eq=False)
class Stored:
    key: int
    stamp: Stamp
    #: The digests of the texts that this report had before, and of the other inputs that went into it.
    earlier: set[int] = field(default_factory=set)
    inputs: set[int] = field(default_factory=set)


class Ledger:
    """What the database holds for some incoming reports."""

    def __init__(self, connection: Connection, stamps: Sequence[Stamp]) -> None:
        self._blocks = Blocks(connection)
        #: A family's reports, by what an incoming one may have in common with them.
        self._index: dict[tuple[object, ...], dict[int, Stored]] = {}
        query = f"""
            SELECT report_key, identity, digest, structured_by, labelled_by, report_id AS id, facility, patient_id,
                accession, date::VARCHAR AS date, modality, version, report_status, r.status, source, text, meta,
                (SELECT list(text_digest) FROM superseded s WHERE s.report_key = p.report_key
                    AND passed_over IS NOT TRUE) AS earlier,
                (SELECT list(digest) FROM earlier_inputs e WHERE e.report_key = p.report_key) AS inputs
            FROM predictions p JOIN reports r USING (report_key) WHERE report_key IN (
                SELECT report_key FROM predictions JOIN reports USING (report_key)
                WHERE (identity {AMONG} OR report_id {AMONG})
                AND (? OR date IS NULL OR date::VARCHAR {AMONG} OR accession {AMONG} OR text_digest {AMONG})
            ) ORDER BY report_key
        """
        editions = [stamp.edition for stamp in stamps]
        days, accessions = [e.date or "" for e in editions], [e.accession or "" for e in editions]
        unnamed, ids = [s.identity for s in stamps if not s.named], [s.edition.id for s in stamps if s.named]
        texts = [digest(edition.text) for edition in editions]
        rows = fetch_dicts(connection, query, [unnamed or [0], ids or [""], not all(days), days, accessions, texts])
        self.keys = [row["report_key"] for row in rows]
        for row in rows:
            edition = edition_of(row | {"meta": orjson.loads(row["meta"] or "{}")})
            rest = (row[name] for name in ("digest", "status", "structured_by", "labelled_by"))
            stamp = Stamp(row["identity"], edition, *rest)
            self.note(Stored(row["report_key"], stamp, set(row["earlier"] or ()), set(row["inputs"] or ())))

    def note(self, stored: Stored) -> None:
        """Take in a report that is new, or has changed."""
        family, edition = stored.stamp.family, stored.stamp.edition
        handles: list[tuple[object, ...]] = [(), ("date", edition.date), ("accession", edition.accession)]
        handles += [("text", edition.text), ("text", edition.text, edition.patient_id)]
        for handle in (*handles, *(("input", own) for own in (stored.stamp.digest, *stored.inputs))):
            self._index.setdefault((family, *handle), {})[stored.key] = stored

    def shares_id(self, new: Stamp) -> bool:
        """Whether a stored report that it might have been an edition of has its id."""
        return new.named and (new.family,) in self._index

    def judge(self, new: Stamp) -> tuple[Verdict, Stored | None]:
        """What loading would do, and to which stored report."""
        if self._blocks.keep_out(new):
            return Verdict.BLOCKED, None
        stored = self._match(new)
        return (_verdict(new, stored), stored) if stored else (Verdict.NEW, None)

    def _match(self, new: Stamp) -> Stored | None:
        family, edition = new.family, new.edition

        def under(*handle: object) -> dict[int, Stored]:
            return self._index.get((family, *handle), {})

        if known := under("input", new.digest):
            return next(iter(known.values()))
        groups = [under("date", edition.date), under("date", None)] if edition.date else [under()]
        groups += [under("accession", edition.accession)] if edition.accession else []
        if new.contested or (sum(map(len, groups)) > _CROWD and not edition.withdraws):
            groups = []
        worded = under("text", edition.text)
        groups.append(worded if len(worded) <= _CROWD else under("text", edition.text, edition.patient_id))
        near = {key: stored for group in groups for key, stored in group.items()}.values()
        alike = [
            stored
            for stored in near
            if (not new.named or is_same_report(edition, stored.stamp.edition))
            and (not new.contested or stored.stamp.edition.text == edition.text)
        ]

        def closeness(stored: Stored) -> tuple[bool, bool, int]:
            old = stored.stamp.edition
            same_text = bool(edition.text) and (old.text == edition.text or digest(edition.text) in stored.earlier)
            agreeing, differing = edition.compared(old)
            return "patient_id" not in differing, same_text, len(agreeing)

        best = max(map(closeness, alike), default=None)
        alike = [stored for stored in alike if closeness(stored) == best]
        alike = [stored for stored in alike if not stored.stamp.edition.withdraws] or alike[:1]
        if len(alike) > 1 and edition.withdraws:
            raise ShokenError(
                f"The withdrawal of {edition.id} in {edition.source or 'the input'} fits {len(alike)} stored reports. "
                "Give it the date, the accession number or the text of the one that is meant."
            )
        says_nothing_new = best is not None and (best[1] or not any(map(str.isalnum, edition.text)))
        return alike[0] if len(alike) == 1 or says_nothing_new else None


def _verdict(new: Stamp, stored: Stored) -> Verdict:
    old, edition = stored.stamp, new.edition
    same_text, same_input = edition.text == old.edition.text, new.digest == old.digest
    same_job = new.structured_by in (None, old.structured_by) and new.labelled_by in (None, old.labelled_by)
    done = (same_job and old.status != "failed") or old.edition.withdraws
    if same_input and done:
        return Verdict.UNCHANGED
    if new.status == "unreadable" != old.status or (new.status == "failed" and same_text and old.status == "ok"):
        return Verdict.KEPT
    if same_input or old.status == "unreadable":
        return Verdict.FOLLOWS
    if new.digest in stored.inputs:
        return (Verdict.UNCHANGED if done else Verdict.PRECEDES) if same_text else Verdict.OLDER
    blank, replaced_before = (
        old.status == "empty" or not old.edition.text.strip(),
        not same_text and digest(edition.text) in stored.earlier,
    )
    later = edition.rank > old.edition.rank or (is_older(old.edition, edition) and not edition.withdraws)
    if not is_older(edition, old.edition) and (later or blank or not replaced_before):
        return Verdict.FOLLOWS
    statuses = {old.edition.report_status, edition.report_status}
    partial = bool(statuses & {AMENDED, APPENDED}) and not statuses & {PRELIMINARY, WITHDRAWN}
    adds = (partial and not replaced_before) or (same_text and not old.edition.withdraws)
    if blank or (adds and not edition.withdraws):
        return Verdict.PRECEDES
    return Verdict.OLDER if replaced_before or edition.text.strip() in old.edition.text else Verdict.PASSED_OVER
