"""Bootstrap intervals and a paired test, for any metrics that are a function of per-report statistics' sums."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]
Metrics = Callable[[Table], dict[str, float]]


def bootstrap(metrics: Metrics, table: Table, resamples: int, seed: int) -> dict[str, Table]:
    """Each metric on each resample of the table's rows. The same seed draws the same rows of any table this long."""
    generator, size = np.random.default_rng(seed), len(table)
    draws = (np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(resamples))
    return _columns(metrics(counts @ table) for counts in draws)


def interval(values: Table) -> list[float]:
    """The central 95%."""
    return [float(limit) for limit in np.percentile(values, [2.5, 97.5])]


def paired_p_values(metrics: Metrics, first: Table, second: Table, resamples: int, seed: int) -> dict[str, float]:
    """Two-sided approximate randomisation: how often swapping the systems' reports at random gives such a gap."""
    generator, change = np.random.default_rng(seed), second - first
    sums = first.sum(axis=0), second.sum(axis=0)

    def gaps(moved: Table | float) -> dict[str, float]:
        one, other = metrics(sums[0] + moved), metrics(sums[1] - moved)
        return {name: abs(one[name] - other[name]) for name in one}

    observed = gaps(0.0)
    shuffled = _columns(gaps(generator.integers(2, size=len(change)) @ change) for _ in range(resamples))
    return {name: (int((shuffled[name] >= gap - 1e-12).sum()) + 1) / (resamples + 1) for name, gap in observed.items()}


def _columns(rows: Iterator[dict[str, float]]) -> dict[str, Table]:
    found = list(rows)
    return {name: np.array([row[name] for row in found]) for name in found[0]}
