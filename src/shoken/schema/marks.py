"""Entities and remarks as one flat list, the shape that markup, brat and networks work in."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shoken.schema.records import (
    ENTITY_LABELS,
    FINDING,
    LABELS,
    LINK_TYPES,
    SIGNED,
    Entity,
    Marked,
    Marks,
    Remark,
    make_entity,
    sign_of,
)

_ENTITY_NAMES = frozenset(ENTITY_LABELS.values())


class Mark(NamedTuple):
    label: str
    start: int
    end: int
    sign: str = ""
    #: Positions, in the same list, of the marks that this one points at.
    targets: Sequence[int] = ()


def marks_of(record: Marked) -> list[Mark]:
    """A record's entities and remarks in text order."""
    entities = record.get("entities", [])
    targets: list[list[int]] = [[] for _ in entities]
    for subject, target in record.get("relations", []):
        targets[subject].append(target)
    marks = [Mark(e["label"], e["start"], e["end"], sign_of(e), to) for e, to in zip(entities, targets, strict=True)]
    marks += [Mark(r["label"], r["start"], r["end"], "", r["about"]) for r in record.get("remarks", [])]
    return select(marks, sorted(range(len(marks)), key=lambda i: marks[i].start))


def select(marks: Sequence[Mark], positions: Iterable[int]) -> list[Mark]:
    """The marks at ``positions``, in that order, without their links to the others."""
    moved = {old: new for new, old in enumerate(positions)}
    return [marks[old]._replace(targets=[moved[t] for t in marks[old].targets if t in moved]) for old in moved]


def within(marks: Sequence[Mark], start: int, end: int) -> list[Mark]:
    """The marks inside a stretch of the text, with offsets counted from its start."""
    inside = select(marks, (i for i, mark in enumerate(marks) if start <= mark.start and mark.end <= end))
    return [mark._replace(start=mark.start - start, end=mark.end - start) for mark in inside]


def leading_to_findings(marks: Sequence[Mark]) -> set[int]:
    """Positions of the findings and of every mark from which links lead to one."""
    sources: list[list[int]] = [[] for _ in marks]
    for position, mark in enumerate(marks):
        for target in mark.targets:
            sources[target].append(position)
    queue = [position for position, mark in enumerate(marks) if mark.label == FINDING]
    reached = set(queue)
    for position in queue:
        for source in sources[position]:
            if source not in reached:
                reached.add(source)
                queue.append(source)
    return reached


def annotations(text: str, marks: Sequence[Mark]) -> Marks:
    """The ``entities``, ``relations`` and ``remarks`` for marks in text order.

    An attribute that leads to no finding is left out, as the schema has no place for it.
    """
    reached = leading_to_findings(marks)
    kept = [i for i in sorted(reached) if marks[i].label in _ENTITY_NAMES]
    index = {position: i for i, position in enumerate(kept)}
    entities: list[Entity] = []
    relations: list[list[int]] = []
    remarks: list[Remark] = []
    for position, (label, start, end, sign, targets) in enumerate(marks):
        if position in index:
            relations += [[len(entities), index[t]] for t in targets if t in index]
            entities.append(make_entity(label, text, start, end, sign))
        elif label not in _ENTITY_NAMES:
            about = [index[t] for t in targets]
            remarks.append({"label": label, "start": start, "end": end, "text": text[start:end], "about": about})
    return {"entities": entities, "relations": relations, "remarks": remarks}


def violations(marks: Sequence[Mark]) -> Iterator[tuple[int, str]]:
    """Each way in which marks in text order break the schema, with the position of the mark at fault."""
    reached = leading_to_findings(marks)
    for position, (before, after) in enumerate(pairwise(marks), 1):
        if after.start < before.end:
            yield position, "overlaps the mark before it"
    for position, mark in enumerate(marks):
        if mark.label not in LABELS.values():
            yield position, f"has the unknown label {mark.label}"
        elif bool(mark.sign) != (mark.label in SIGNED):
            yield position, "takes no sign" if mark.sign else "needs a sign (+, - or ?)"
        for target in mark.targets:
            if (mark.label, marks[target].label) not in LINK_TYPES:
                yield position, f"cannot point at a {marks[target].label}"
        if len(set(mark.targets)) < len(mark.targets):
            yield position, "points at the same mark twice"
        if mark.label in _ENTITY_NAMES and position not in reached:
            yield position, "leads to no finding"
        if leads_to(marks, mark.targets, position):
            yield position, "leads back to itself"


def leads_to(marks: Sequence[Mark], origins: Iterable[int], goal: int) -> bool:
    """Whether ``goal`` is one of ``origins``, or links lead there from one of them."""
    queue = list(origins)
    reached = set(queue)
    for position in queue:
        if position == goal:
            return True
        queue += (new := set(marks[position].targets) - reached)
        reached |= new
    return False
