"""Text of any length through a network that reads a bounded window at a time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shoken.extraction.layout import boundaries, cut
from shoken.languages.folding import Folded
from shoken.schema.marks import Mark, leads_to


class Window(NamedTuple):
    """It answers for the marks that start in its core; its margins give context, and targets for links."""

    folded: Folded
    #: The offsets, in the text as given, of the core's first and last character.
    first: int
    last: int


def split_windows(folded: Folded, size: int, *, plain: bool = False) -> list[Window]:
    """Overlapping windows of at most ``size`` characters."""
    if len(folded.text) <= size:
        return [Window(folded, folded.starts[0], folded.starts[-1])] if folded.text else []
    return [
        Window(cut(folded, start, end), folded.starts[core_start], folded.starts[core_end - 1])
        for start, core_start, core_end, end in _windows(folded.text, size, boundaries(folded, plain=plain)[0].tolist())
    ]


def join_windows(windows: Sequence[Window], found: Sequence[list[Mark]]) -> list[Mark]:
    """One list of marks, from those found in each window."""
    if len(found) == 1:
        return found[0]
    owned: list[tuple[Mark, list[Mark]]] = []
    for (_, first, last), marks in zip(windows, found, strict=True):
        for mark in marks:
            if first <= mark.start <= last and (not owned or owned[-1][0].end <= mark.start):
                owned.append((mark, [marks[target] for target in mark.targets]))

    ends = [mark.end for mark, _ in owned]
    targets: list[list[int]] = [[] for _ in owned]
    joined = [mark._replace(targets=own) for (mark, _), own in zip(owned, targets, strict=True)]
    for subject, (_, wanted) in enumerate(owned):
        for target in wanted:
            at = bisect_right(ends, target.start)
            is_there = at < len(joined) and joined[at].start < target.end and joined[at].label == target.label
            if is_there and at not in targets[subject] and not leads_to(joined, [at], subject):
                targets[subject].append(at)
    return joined


def _windows(text: str, size: int, stops: list[int]) -> Iterator[tuple[int, int, int, int]]:
    """Start, core start, core end and end of each window, at sentence ends where there are any."""
    margin = size // 5

    def stop_before(limit: int, floor: int) -> int:
        at = bisect_right(stops, limit)
        return stops[at - 1] if at and stops[at - 1] > floor else limit

    core_start = 0
    while core_start < len(text):
        start = max(stop_before(core_start - margin, core_start - 2 * margin), 0)
        if start + size >= len(text):
            yield start, core_start, len(text), len(text)
            return
        core_end = stop_before(start + size - margin, core_start + margin)
        yield start, core_start, core_end, stop_before(start + size, core_end)
        core_start = core_end
