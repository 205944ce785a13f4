"""Pairing two sets of reports by id."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from shoken.errors import ShokenError
from shoken.schema.records import Report

R = TypeVar("R", bound=Report)
_IDS_SHOWN = 20


def pair_by_id(
    reference: Sequence[R], other: Sequence[R], names: tuple[str, str] = ("the reference", "the predictions")
) -> list[tuple[R, R]]:
    """The pairs in the reference's order. Repeated and unmatched ids are an error that names them."""
    ids = [Counter(record["id"] for record in records) for records in (reference, other)]
    problems = []
    for name, own, theirs in zip(names, ids, reversed(ids), strict=True):
        problems += _listed(f"Repeated in {name}", (key for key, count in own.items() if count > 1))
        problems += _listed(f"Only in {name}", (key for key in own if key not in theirs))
    if problems:
        raise ShokenError("\n".join(["Reports pair by id, and these ids do not.", *problems]))
    by_id = {record["id"]: record for record in other}
    return [(record, by_id[record["id"]]) for record in reference]


def check_texts(pairs: Iterable[tuple[Report, Report]], where: str = "the predictions") -> None:
    for reference, other in pairs:
        if other.get("text", reference["text"]) != reference["text"]:
            raise ShokenError(f"Report {reference['id']} has another text in {where}, so offsets cannot be compared.")


def _listed(title: str, found: Iterable[str]) -> list[str]:
    ids = list(found)
    more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
    return [f"{title}: {', '.join(ids[:_IDS_SHOWN])}{more}"] if ids else []
