"""A report's identity and life: whether two editions are of one report, and which is the later.

The rule is the same for HL7, DICOM and tables. Their readers only give each edition its ``report_status``.
"""

import re
from collections.abc import Mapping
from typing import Any, Final, NamedTuple, TypeVar, cast

from shoken.schema.labelled import Labels
from shoken.schema.records import RESULTS

R = TypeVar("R", bound=Mapping[str, Any])

PRELIMINARY: Final = "preliminary"
FINAL: Final = "final"
AMENDED: Final = "amended"
APPENDED: Final = "appended"
#: Also the ``status`` of such a record, so that nothing takes it for a result.
WITHDRAWN: Final = "withdrawn"
_STAGES: Final = {PRELIMINARY: 0, FINAL: 1, AMENDED: 2, APPENDED: 2, WITHDRAWN: 3}

_LABEL_FIELDS = frozenset(Labels.__annotations__)
#: Each of these names one study.
_ORDERS = frozenset({"order_number", "study_uid"})
_FACTS = ("facility", "patient_id", "accession", "date", "time", "modality", "procedure", "document_uid", *_ORDERS)


class Edition(NamedTuple):
    """What one message, row or file says of which report it is."""

    id: str
    text: str
    version: str | None
    report_status: str | None
    source: str | None
    facility: str | None
    patient_id: str | None
    accession: str | None
    date: str | None
    modality: str | None
    time: str | None
    procedure: str | None
    order_number: str | None
    study_uid: str | None
    document_uid: str | None

    @classmethod
    def of(cls, report: Mapping[str, Any]) -> "Edition":
        meta, split = report.get("meta") or {}, cls._fields.index("time")
        values = [*map(report.get, cls._fields[2:split]), *map(meta.get, cls._fields[split:])]
        own = cls(report.get("id", "1"), report.get("text", ""), *(str(value) if value else None for value in values))
        return own._replace(time=own.time and ":".join(own.time.lstrip("0").split(":")[:2]))

    @property
    def withdraws(self) -> bool:
        return self.report_status == WITHDRAWN

    @property
    def rank(self) -> tuple[int, ...]:
        return rank_of(self.version)

    def compared(self, other: "Edition") -> tuple[set[str], set[str]]:
        """Of the facts that both give, those that agree and those that differ."""
        both = {name for name in _FACTS if getattr(self, name) and getattr(other, name)}
        agreeing = {name for name in both if getattr(self, name) == getattr(other, name)}
        return agreeing, both - agreeing


def rank_of(version: str | None) -> tuple[int, ...]:
    """A version's numbers: 2 is before 10, "version 2" is 2, 1.0 is 1, and a time stamp may stop short."""
    numbers = re.findall(r"\d{1,30}", re.sub(r"(\.0+)+$", "", version)) if version else []
    return tuple(int(number.ljust(14, "0") if len(number) >= 8 else number) for number in numbers)


def is_same_report(new: Edition, old: Edition) -> bool:
    """Whether two editions with one id are plainly of one report. Ids restart, and some are the patient's."""
    agreeing, differing = new.compared(old)
    statuses, same_text = {new.report_status, old.report_status} - {None}, new.text == old.text
    revised = bool(statuses & {AMENDED, APPENDED}) or _versions_differ(new, old)
    if WITHDRAWN not in statuses:
        differing.discard("document_uid")
    if same_text:
        differing -= {"time", "modality", "procedure"}
    if differing == {"patient_id"}:  # a revision may move a report to the right patient
        return revised and not new.withdraws and (same_text or "accession" in agreeing)
    if agreeing & _ORDERS or (revised and same_text and agreeing & {"accession", "patient_id"}):
        differing -= {"date", "time", "modality"}
    if differing:
        return False
    says_nothing_new = all(line in old.text or not any(map(str.isalnum, line)) for line in new.text.splitlines())
    if bool(new.facility) != bool(old.facility):
        return says_nothing_new
    telling = {"accession", "date", *_ORDERS, *(["patient_id"] * (new.patient_id != new.id))}
    moved_on = revised or WITHDRAWN in statuses or len(statuses) > 1
    return bool(agreeing & telling) or moved_on or says_nothing_new or new.source == old.source


def is_older(new: Edition, old: Edition) -> bool:
    """Whether an edition belongs before one that came earlier. Where nothing tells, the later to come is the later."""
    statuses = {new.report_status, old.report_status}
    if PRELIMINARY in statuses and statuses & {FINAL, AMENDED, APPENDED}:
        return new.report_status == PRELIMINARY
    if _versions_differ(new, old):
        return new.rank < old.rank
    unnumbered = bool(old.rank) and not new.rank
    if old.withdraws and not new.withdraws:  # only a report written anew follows a withdrawal
        return unnumbered or new.text == old.text or (bool(new.rank) and not old.text.strip())
    stage, old_stage = (_STAGES.get(edition.report_status or FINAL, 1) for edition in (new, old))
    return stage < old_stage if stage != old_stage and new.report_status else unnumbered


def withdrawn(report: R) -> R:
    """The report or record with its text and no results."""
    left: dict[str, Any] = {
        name: [] if name in RESULTS else value for name, value in report.items() if name not in _LABEL_FIELDS
    }
    left |= {"labels": []} if "labels" in report else {}
    return cast(R, left | {"status": WITHDRAWN, "report_status": WITHDRAWN, "reason": "the report was withdrawn"})


def _versions_differ(new: Edition, old: Edition) -> bool:
    return new.version != old.version and len({new.rank, old.rank} - {()}) == 2
