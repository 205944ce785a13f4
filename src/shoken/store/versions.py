"""What tells an incoming report from others, and from its own other versions."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from shoken.schema.editions import Edition
from shoken.schema.records import FIELDS
from shoken.store.rows import study_date

_DIGESTED = tuple(name for name in FIELDS if name != "report_status")


class Stamp(NamedTuple):
    identity: int
    edition: Edition
    #: Of all that the input said.
    digest: int
    status: str
    #: The fingerprints of the jobs that gave the result. An incoming report has one of them.
    structured_by: str | None = None
    labelled_by: str | None = None
    #: Another row of its file differs from it only in the text, so neither is known to amend the other.
    contested: bool = False

    @property
    def named(self) -> bool:
        """Whether the input gave its id."""
        return self.identity == digest(self.edition.facility, self.edition.id)

    @property
    def family(self) -> int | str:
        """What it shares with every report that it could be an edition of."""
        return self.edition.id if self.named else self.identity


def digest(*values: object) -> int:
    data = orjson.dumps(values, default=str, option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


def edition_of(report: Mapping[str, Any]) -> Edition:
    edition, day = Edition.of(report), study_date(report)
    return edition._replace(date=day.isoformat() if day else None, source=edition.source and _resolved(edition.source))


class Stamper:
    """Stamps the reports of one run, in order."""

    def __init__(self) -> None:
        self._source: str | None = None
        self._seen: Counter[int] = Counter()
        #: For the rows of this file: all but a row's text, to its text, or to None once there have been several.
        self._texts: dict[int, int | None] = {}

    def __call__(self, reports: Sequence[Mapping[str, Any]]) -> list[Stamp]:
        stamped = [(self._stamp(report), self._texts) for report in reports]
        return [stamp._replace(contested=texts.get(_untold(stamp), 0) is None) for stamp, texts in stamped]

    def _stamp(self, report: Mapping[str, Any]) -> Stamp:
        edition = edition_of(report)
        if edition.source != self._source:
            self._source, self._seen, self._texts = edition.source, Counter(), {}
        text, fields = digest(edition.text), [*map(report.get, _DIGESTED), *filter(None, [edition.report_status])]
        # Only where the input gave columns: the sections of a record are worked out from them and from the text.
        columns = report.get("parts") or (None if "entities" in report else report.get("sections"))
        identity = self._unnamed(report, text) if report.get("id_generated") else digest(edition.facility, edition.id)
        stamp = Stamp(identity, edition, digest(text, fields, report.get("meta"), columns), report.get("status", "ok"))
        # Messages come in the order of their writing, which rows need not.
        is_row = "parts" not in report and stamp.status == "ok" and edition.text.strip()
        if is_row and self._texts.setdefault(untold := _untold(stamp), text) != text:
            self._texts[untold] = None
        return stamp

    def _unnamed(self, report: Mapping[str, Any], text: int) -> int:
        """A file that is one report is known by its path. A row is known by what it says, since rows move."""
        source, facility = report.get("source"), report.get("facility")
        if source and _names_file(report.get("id", ""), Path(source)):
            return digest("file", facility, self._source)
        study = report.get("patient_id"), report.get("date")
        row = digest("row", facility, study, text, None if all(study) else self._source)
        self._seen[alike := hash((row, report.get("report_status")))] += 1
        return digest(row, self._seen[alike])


def _untold(stamp: Stamp) -> int:
    return hash((stamp.identity, stamp.edition._replace(text="")))


def _names_file(name: str, source: Path) -> bool:
    last = name.rpartition("/")[2]
    return last in (source.stem, source.name) and (not name.isdigit() or source.suffix.lower() in (".txt", ".dcm"))


@lru_cache(maxsize=16)
def _resolved(source: str) -> str:
    return str(Path(source).resolve())
