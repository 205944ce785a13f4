"""How often the 95% intervals of ``shoken validate`` hold the truth: python benchmarks/validation_coverage.py [RUNS]"""

import sys
from functools import cache

import numpy as np

from shoken.evaluation.validation.stratified_intervals import Stratum, accuracy, more_to_check

#: The reports, errors and sample size of each stratum: hits, likely misses, denials and all others.
ARCHIVES = {
    "common finding": [(3000, 150, 40), (600, 200, 30), (4000, 40, 10), (12_000, 12, 20)],
    "rare misses in a large archive": [(2000, 40, 40), (300, 6, 30), (5000, 0, 10), (200_000, 400, 20)],
    "rare finding": [(25, 3, 25), (40, 4, 40), (100, 0, 12), (50_000, 5, 23)],
    "sample of 12": [(300, 45, 5), (80, 30, 3), (200, 4, 2), (2000, 10, 2)],
    "no errors": [(500, 0, 40), (100, 0, 30), (300, 0, 10), (3000, 0, 20)],
    "poor search": [(800, 320, 40), (900, 500, 30), (500, 100, 10), (2000, 200, 20)],
    "sample of 2,000": [(3000, 150, 500), (600, 200, 300), (1000, 30, 300), (3000, 15, 900)],
}


def simulate(archive, runs, *, enlarged=False):
    """The coverage and median width of both intervals. With no estimate, the interval is 0 to 1."""
    random = np.random.default_rng(1)
    found = archive[0][0] - archive[0][1]
    truth = np.array([found / archive[0][0], found / (found + sum(errors for _, errors, _ in archive[1:]))])
    estimated, planned = cache(accuracy), cache(more_to_check)

    def checked(stratum, errors, more):
        left = errors - stratum.wrong
        wrong = int(random.hypergeometric(left, stratum.reports - stratum.checked - left, more)) if more else 0
        return Stratum(stratum.reports, stratum.checked + more, stratum.wrong + wrong)

    ends = []
    for _ in range(runs):
        strata = tuple(checked(Stratum(reports, 0, 0), errors, size) for reports, errors, size in archive)
        if enlarged:
            strata = tuple(map(checked, strata, (errors for _, errors, _ in archive), planned(strata, 0.1)))
        ends.append([(e.low, e.high) if e else (0, 1) for e in estimated(strata)])
    low, high = np.moveaxis(np.array(ends), 2, 0)
    return ((low <= truth) & (truth <= high)).mean(0), np.median(high - low, 0)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    cases = [(name, archive, runs, False) for name, archive in ARCHIVES.items()]
    for name, archive, count, enlarged in [*cases, ("enlarged for ±10%", ARCHIVES["poor search"], runs // 10, True)]:
        covered, width = simulate(archive, count, enlarged=enlarged)
        print(f"| {name} | {covered[0]:.1%} | {width[0]:.2f} | {covered[1]:.1%} | {width[1]:.2f} |", flush=True)
