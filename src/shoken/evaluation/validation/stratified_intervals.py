"""Positive predictive value and sensitivity from a stratified sample of a finite archive.

A stratum's count of errors has exact hypergeometric confidence distributions, which are beta-binomial. Sensitivity
melds those of all strata (Fay, Proschan and Brittain, Biometrics 2015), so a stratum in which no miss was seen still
widens its interval. A normal or bootstrap interval would call that certain.
"""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np

_TAIL = 0.025
_DRAWS = 20_000


class Stratum(NamedTuple):
    reports: int
    checked: int
    wrong: int


class Estimate(NamedTuple):
    value: float
    #: The ends of the 95% interval.
    low: float
    high: float


def accuracy(strata: Sequence[Stratum], draws: int = _DRAWS) -> tuple[Estimate | None, Estimate | None]:
    """Both figures, from the hits and then the strata of non-hits. One that needs an unchecked stratum is None."""
    hits, others = strata[0], [stratum for stratum in strata[1:] if stratum.reports]
    random = np.random.default_rng(0)

    def errors(stratum: Stratum, most: bool) -> Any:
        a, b = stratum.wrong + most, stratum.checked - stratum.wrong + (not most)
        rest = stratum.reports - stratum.checked
        if a and b and rest:
            return stratum.wrong + random.binomial(rest, random.beta(a, b, draws))
        return np.full(draws, stratum.wrong + (rest if a else 0))

    def estimate(value: float, worst: Any, best: Any) -> Estimate:
        low, high = np.quantile(worst, _TAIL, method="lower"), np.quantile(best, 1 - _TAIL, method="higher")
        return Estimate(value, min(value, float(low)), max(value, float(high)))

    if hits.reports and not hits.checked:
        return None, None
    fewest, most = hits.reports - errors(hits, True), hits.reports - errors(hits, False)
    share = 1 - hits.wrong / max(hits.checked, 1)
    ppv = estimate(share, fewest / hits.reports, most / hits.reports) if hits.reports else None
    if not all(stratum.checked for stratum in others):
        return ppv, None
    found, missed = share * hits.reports, sum(s.reports * s.wrong / s.checked for s in others)
    if not found + missed:
        return ppv, None
    worst = fewest / np.maximum(fewest + sum(errors(stratum, True) for stratum in others), 1)
    best = most / np.maximum(most + sum(errors(stratum, False) for stratum in others), 1)
    return ppv, estimate(found / (found + missed), worst, best)


def more_to_check(strata: Sequence[Stratum], precision: float) -> list[int] | None:
    """How many more of each stratum would make both intervals no wider than twice ``precision``, at the same rates.

    Each step enlarges the stratum that narrows the intervals most for its cost.
    """
    if any(stratum.reports and not stratum.checked for stratum in strata):
        return None

    def excess(sizes: Sequence[int], draws: int = 3000) -> float:
        grown = [
            Stratum(s.reports, n, n and round(n * s.wrong / s.checked)) for s, n in zip(strata, sizes, strict=True)
        ]
        return sum(max(0, (e.high - e.low) / 2 - precision) for e in accuracy(grown, draws) if e)

    def grown(at: int, factor: float) -> list[int]:
        return [min(strata[at].reports, ceil(n * factor) + 2) if x == at else n for x, n in enumerate(sizes)]

    sizes = [stratum.checked for stratum in strata]
    while left := excess(sizes, _DRAWS):
        unfinished = [at for at, stratum in enumerate(strata) if sizes[at] < stratum.reports]
        if not unfinished:
            break
        # A doubling shows the gain above the noise of rounding, and a smaller step is then taken.
        gains = {at: (left - excess(more := grown(at, 2))) / (more[at] - sizes[at]) for at in unfinished}
        sizes = grown(max(gains, key=gains.__getitem__), 1.2)
    return [size - stratum.checked for size, stratum in zip(sizes, strata, strict=True)]
