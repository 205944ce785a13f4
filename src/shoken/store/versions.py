"""Which stored report an incoming one is, and whether it is newer."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import orjson

from shoken.schema.records import FIELDS, Record
from shoken.store.bulk import AMONG
from shoken.store.connection import Connection

ADDED, AMENDED, REDONE, UNCHANGED, OLDER, BLOCKED = "added", "amended", "redone", "unchanged", "older", "blocked"
#: An unreadable row, or a failure of the model, that would have taken the place of a result.
KEPT = "kept"
_NO_RESULT = ("unreadable", "failed")


class Stamp(NamedTuple):
    """What tells a report from others, and from its own other versions."""

    identity: int
    facility: str | None
    report_id: str
    patient_id: str | None
    version: str | None
    digest: int
    text_digest: int
    status: str
    #: The fingerprints of the jobs that gave the result. An incoming report has one of them.
    structured_by: str | None
    labelled_by: str | None


@dataclass
class Stored:
    key: int
    stamp: Stamp
    #: The digests of the texts that this report had before.
    earlier: set[int]


def digest(*values: object) -> int:
    data = orjson.dumps(values, default=str, option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


class Stamper:
    """Stamps the reports of one run, in order."""

    def __init__(self) -> None:
        self._source: str | None = None
        self._seen: Counter[int] = Counter()

    def __call__(self, report: Record, structured_by: str | None, labelled_by: str | None = None) -> Stamp:
        fields, text = [cast(Any, report).get(name) for name in FIELDS], digest(report.get("text", ""))
        # Only where the input gave columns: the sections of a record are worked out from them and from the text.
        content = digest(text, fields, report.get("meta"), _columns(report))
        facility, patient, version = report.get("facility"), report.get("patient_id"), report.get("version")
        name = report.get("id", "1")
        identity = self._unnamed(report, text) if report.get("id_generated") else digest(facility, name)
        status = report.get("status", "ok")
        return Stamp(identity, facility, name, patient, version, content, text, status, structured_by, labelled_by)

    def _unnamed(self, report: Record, text: int) -> int:
        """A file that is one report is known by its path. A row is known by what it says, since rows move."""
        source, facility = report.get("source"), report.get("facility")
        if source and _names_file(report.get("id", ""), Path(source)):
            return digest("file", facility, _resolved(source))
        if source != self._source:
            self._source, self._seen = source, Counter()
        study = report.get("patient_id"), report.get("date")
        row = digest("row", facility, study, text, None if all(study) else source and _resolved(source))
        self._seen[row] += 1
        return digest(row, self._seen[row])


class Ledger:
    """What the database holds for some incoming reports."""

    def __init__(self, connection: Connection, stamps: Iterable[Stamp]) -> None:
        self._blocked = set(connection.execute("FROM blocked").fetchall())
        self._stored: dict[int, list[Stored]] = {}
        query = f"""
            SELECT report_key, (SELECT list(text_digest) FROM superseded s WHERE s.report_key = p.report_key),
                identity, facility, report_id, patient_id, version, digest, text_digest, p.status,
                structured_by, labelled_by
            FROM predictions p JOIN reports USING (report_key) WHERE identity {AMONG} ORDER BY report_key
        """
        for key, earlier, *stamp in connection.execute(query, [[s.identity for s in stamps]]).fetchall():
            self.add(Stored(key, Stamp(*stamp), set(earlier or ())))

    def add(self, stored: Stored) -> None:
        self._stored.setdefault(stored.stamp.identity, []).append(stored)

    def keys(self) -> list[int]:
        return [stored.key for family in self._stored.values() for stored in family]

    def judge(self, new: Stamp) -> tuple[str, Stored | None]:
        """What loading would do, and to which stored report."""
        if not self._blocked.isdisjoint([(new.facility, new.patient_id, None), (new.facility, None, new.report_id)]):
            return BLOCKED, None
        stored = self._match(new)
        if stored is None:
            return ADDED, None
        old = stored.stamp
        same_job = new.structured_by in (None, old.structured_by) and new.labelled_by in (None, old.labelled_by)
        if new.digest == old.digest and same_job and old.status != "failed":
            return UNCHANGED, stored
        rank, old_rank = _rank(new.version), _rank(old.version)
        same_text = new.text_digest == old.text_digest
        if rank < old_rank or (rank == old_rank and not same_text and new.text_digest in stored.earlier):
            return OLDER, stored
        if old.status == "ok" and new.status in _NO_RESULT and (same_text or new.status == "unreadable"):
            return KEPT, stored
        return REDONE if new.digest == old.digest else AMENDED, stored

    def _match(self, new: Stamp) -> Stored | None:
        """An id that comes with another patient is another report, unless it is another version of the same."""
        family = self._stored.get(new.identity, ())
        for stored in family:
            if stored.stamp.patient_id == new.patient_id:
                return stored
        for stored in family:
            ranks = {_rank(new.version), _rank(stored.stamp.version)}
            if None in (new.patient_id, stored.stamp.patient_id) or (len(ranks) == 2 and all(ranks)):
                return stored
        return None


def _rank(version: str | None) -> tuple[int, ...]:
    """Versions are ordered by their numbers: 2 before 10, and "version 2" as 2. 1.0 is 1, and a time stamp may stop short."""
    numbers = re.findall(r"\d{1,30}", re.sub(r"(\.0+)+$", "", version)) if version else []
    return tuple(int(number.ljust(14, "0") if len(number) >= 8 else number) for number in numbers)


def _names_file(name: str, source: Path) -> bool:
    last = name.rpartition("/")[2]
    return last in (source.stem, source.name) and (not name.isdigit() or source.suffix.lower() in (".txt", ".dcm"))


def _columns(report: Record) -> object:
    return None if "entities" in report else report.get("sections")


@lru_cache(maxsize=16)
def _resolved(source: str) -> str:
    return str(Path(source).resolve())
