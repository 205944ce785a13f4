"""Choosing links between spans under the schema, from a score for every pair."""

from collections.abc import Sequence

import numpy as np

from shoken.extraction.features import Ints
from shoken.extraction.label_set import LabelSet
from shoken.extraction.layout import boundaries
from shoken.extraction.tagging import Floats
from shoken.languages.folding import Folded
from shoken.schema.marks import Mark, leads_to
from shoken.schema.records import DIAGNOSIS, ENTITY_LABELS, FINDING, SEGMENT

_NEEDS_TARGET = frozenset(ENTITY_LABELS.values()) - {FINDING}
#: An attribute must lead to a finding, so it takes its best target even when unsure, down to this log-odds.
_LAST_RESORT = -4.0


def span_table(folded: Folded, starts: Ints, ends: Ints, labels: Ints, *, plain: bool) -> Ints:
    """What a linker reads about each span: start, end, label, and how many of each kind of boundary precede it."""
    counts = [places.searchsorted(starts, side="right") for places in boundaries(folded, plain=plain)]
    return np.array([starts, ends, labels, *counts], dtype=np.int64).T


def choose_links(marks: Sequence[Mark], labels: Ints, scores: Floats, label_set: LabelSet) -> list[Mark]:
    """``marks`` with their targets, given the log-odds of each (subject, target) pair."""
    scores = np.where(label_set.linkable[labels[:, None], labels], scores, -np.inf)
    np.fill_diagonal(scores, -np.inf)
    targets: list[list[int]] = [[] for _ in marks]
    linked = [Mark(mark[0], mark[1], mark[2], mark[3], own) for mark, own in zip(marks, targets, strict=True)]

    def add(subject: int, target: int) -> None:
        if marks[target].label != SEGMENT or not leads_to(linked, [target], subject):
            targets[subject].append(target)

    subjects, objects = (scores > 0).nonzero()
    order = (-scores[subjects, objects]).argsort(kind="stable")
    for subject, target in zip(subjects[order].tolist(), objects[order].tolist(), strict=True):
        add(subject, target)
    for subject, mark in enumerate(marks):
        if not targets[subject] and mark.label in _NEEDS_TARGET:
            target = int(scores[subject].argmax())
            if scores[subject, target] > _LAST_RESORT:
                add(subject, target)
            elif mark.label == DIAGNOSIS:  # a disease with no finding to explain is itself the finding
                linked[subject] = mark._replace(label=FINDING)
    for subject, own in enumerate(targets):
        if len(own) > 1:
            if (
                marks[subject].label == SEGMENT
            ):  # a path through a narrower segment already says what a direct link would
                narrower = {far for near in own if marks[near].label == SEGMENT for far in targets[near]}
                own[:] = [target for target in own if target not in narrower]
            own.sort()
    return linked
