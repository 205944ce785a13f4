"""The probability of each link, given that a lesion is at most one finding and a finding at most one lesion."""

from collections import defaultdict
from collections.abc import Iterator

#: For each finding, the odds of each lesion that it could be.
Odds = list[dict[int, float]]
#: Exact work doubles with each lesion that competes for the same findings.
_EXACT_LESIONS = 10


def probabilities(odds: Odds) -> Odds:
    found: Odds = [{} for _ in odds]
    for members in _rivals(odds):
        rows = [odds[member] for member in members]
        solve = _exact if len(set().union(*rows)) <= _EXACT_LESIONS else _approximate
        for member, row in zip(members, solve(rows), strict=True):
            found[member] = row
    return found


def _rivals(odds: Odds) -> Iterator[list[int]]:
    """The groups of findings that compete for lesions."""
    wanting = defaultdict(list)
    for finding, row in enumerate(odds):
        for lesion in row:
            wanting[lesion].append(finding)
    seen = set()
    for first, row in enumerate(odds):
        if row and first not in seen:
            group = [first]
            seen.add(first)
            for finding in group:
                others = {other for lesion in odds[finding] for other in wanting.pop(lesion, ())} - seen
                seen |= others
                group += sorted(others)
            yield group


def _exact(rows: Odds) -> Odds:
    """Forward and backward sums over the sets of lesions that are taken."""
    forward: list[dict[int, float]] = [{0: 1.0}]
    for row in rows:
        step = defaultdict(float, forward[-1])
        for taken, weight in forward[-1].items():
            for lesion, value in row.items():
                if not taken >> lesion & 1:
                    step[taken | 1 << lesion] += weight * value
        forward.append(step)
    total, backward = sum(forward[-1].values()), dict.fromkeys(forward[-1], 1.0)
    found: Odds = []
    for row, before in zip(reversed(rows), reversed(forward[:-1]), strict=True):
        shares, earlier = dict.fromkeys(row, 0.0), {taken: backward[taken] for taken in before}
        for taken, weight in before.items():
            for lesion, value in row.items():
                if not taken >> lesion & 1:
                    rest = value * backward[taken | 1 << lesion]
                    earlier[taken] += rest
                    shares[lesion] += weight * rest / total
        found.append(shares)
        backward = earlier
    return found[::-1]


def _approximate(rows: Odds) -> Odds:
    """A link's share among all that compete with it directly, which errs towards doubt."""
    columns: dict[int, float] = defaultdict(float)
    for row in rows:
        for lesion, value in row.items():
            columns[lesion] += value
    sums = [sum(row.values()) for row in rows]
    return [{k: v / (1 + own + columns[k] - v) for k, v in row.items()} for row, own in zip(rows, sums, strict=True)]
