"""Spans as one tag a character (outside, or begin, inside, end or single of a label), and back."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from shoken.extraction.features import Ints

Floats = NDArray[np.float32]

_BEGIN, _INSIDE, _END, _SINGLE = range(4)
_FORBIDDEN = -1e4
#: A tag that leads by this much and starts or ends a span, or is outside, does so whatever its neighbours are.
_SURE = 4.0


class TagSet:
    """The tags for ``labels`` kinds of span. Tag 0 is outside."""

    def __init__(self, labels: int) -> None:
        self.size = 1 + 4 * labels
        self._label, place = np.divmod(np.arange(self.size) - 1, 4)
        inside = self._label >= 0
        self._opens = inside & np.isin(place, (_BEGIN, _SINGLE))
        self._closes = inside & np.isin(place, (_END, _SINGLE))
        continued, continues = inside & ~self._closes, inside & ~self._opens
        same = self._label[:, None] == self._label
        #: Whether the second tag may follow the first.
        self.allowed = np.where(continued[:, None], continues & same, ~continues)
        self._transitions = np.where(self.allowed, 0, _FORBIDDEN).astype(np.float32)

    def encode(self, length: int, spans: Iterable[tuple[int, int, int]]) -> Ints:
        """The tags for spans given as start, end and label number."""
        tags = np.zeros(length, dtype=np.int64)
        for start, end, label in spans:
            first = 1 + 4 * label
            tags[start:end] = first + _INSIDE
            tags[start] = first + _BEGIN
            tags[end - 1] = first + (_END if end - start > 1 else _SINGLE)
        return tags

    def decode(self, scores: Floats, transitions: Floats | None = None) -> tuple[Ints, Ints, Ints]:
        """Starts, ends and label numbers of the best well-formed tagging. ``transitions`` are a CRF's."""
        if transitions is None:
            tags = self._repair(scores)
        else:
            tags = _viterbi(scores, transitions + self._transitions, self._transitions)
        starts = self._opens[tags].nonzero()[0]
        return starts, self._closes[tags].nonzero()[0] + 1, self._label[tags[starts]]

    def _repair(self, scores: Floats) -> Ints:
        """Each character's best tag is nearly always the best path, so search only around the places where not."""
        padded = np.zeros(len(scores) + 2, dtype=np.int64)
        tags = scores.argmax(axis=1, out=padded[1:-1])
        faults = (~self.allowed[padded[:-1], padded[1:]]).nonzero()[0]
        if len(faults):
            others, at = scores.copy(), np.arange(len(scores))
            others[at, tags] = _FORBIDDEN
            sure = scores[at, tags] - others.max(axis=1) > _SURE
            may_start, may_end = self.allowed[0], self.allowed[:, 0]
            cuts = ((sure & may_end[tags])[:-1] | (sure & may_start[tags])[1:]).nonzero()[0] + 1
            bounds = [0, *cuts.tolist(), len(scores)]
            for gap in set(cuts.searchsorted(faults - ~may_end[padded[faults]], side="right").tolist()):
                stretch = slice(bounds[gap], bounds[gap + 1])
                tags[stretch] = _viterbi(scores[stretch], self._transitions, self._transitions)
        return tags


def _viterbi(scores: Floats, transitions: Floats, constraints: Floats) -> Ints:
    """The best path that starts and ends next to an outside tag."""
    best = [constraints[0] + scores[0]]
    for row in scores[1:]:
        best.append(np.maximum.reduce(best[-1][:, None] + transitions) + row)
    path = [(best.pop() + constraints[:, 0]).argmax()]
    while best:
        path.append((best.pop() + transitions[:, path[-1]]).argmax())
    return np.array(path[::-1], dtype=np.int64)
