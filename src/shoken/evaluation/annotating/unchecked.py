"""Telling a model's own marks from annotations, against which it would score 100%."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from shoken.schema.marks import marks_of
from shoken.schema.records import Graphed

#: In ``meta``, which brat, markup and JSON Lines all carry.
_STAMP = "preannotation"
_Marked = TypeVar("_Marked", bound=Graphed)


def stamped(record: _Marked) -> _Marked:
    """A model's record, with a digest of its marks that any change to them spoils."""
    own: Graphed = record
    return cast(_Marked, {**own, "meta": {**own.get("meta", {}), _STAMP: _digest(own)}})


def without_unchecked(gold: Sequence[Graphed]) -> tuple[list[Graphed], list[str]]:
    """The annotations that someone made or changed, and the ids of the rest. Labels given with those still count."""
    kept, ids = [], []
    for record in gold:
        if "entities" not in record or record.get("meta", {}).get(_STAMP) != _digest(record):
            kept.append(record)
            continue
        ids.append(record["id"])
        if "labels" in record:
            kept.append(cast(Graphed, {name: value for name, value in record.items() if name != "entities"}))
    return kept, ids


def is_own_output(gold: Sequence[Graphed], result: dict[str, Any]) -> bool:
    """Whether the gold is what ``shoken structure`` or ``shoken label`` wrote with this model, and nothing differs."""
    return not result["errors"] and all(record.get("model") == result["model"] for record in gold)


def doubts(gold: Sequence[Graphed], result: dict[str, Any]) -> list[str]:
    """Signs that gold without a stamp, such as release 0.1.0's pre-annotations, is a model's. None is proof."""
    found = []
    if models := Counter(
        record["model"] for record in gold if record.get("model") and _STAMP not in record.get("meta", {})
    ):
        found.append(f"{models.total():,} of them were written by a model ({', '.join(sorted(models))}).")
    if result.get("fgs", {}).get("f1") == result.get("entities", {}).get("f1") == 1:
        found.append("Their marks are the same as the predictions', as in pre-annotations that nobody checked.")
    return found


def _digest(record: Graphed) -> str:
    marks = marks_of(record)
    named = [
        (str(mark.label), mark.sign or "", "".join(record["text"][mark.start : mark.end].split())) for mark in marks
    ]
    links = sorted((named[at], sorted(named[to] for to in mark.targets)) for at, mark in enumerate(marks))
    return "p" + hashlib.sha256(repr(links).encode()).hexdigest()[:12]
