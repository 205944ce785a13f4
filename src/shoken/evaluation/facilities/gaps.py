"""Where models fall short: Tagawa et al.'s scores by facility (Tables 4, 12, 13) and their causes (Table 5)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean, stdev
from typing import Any

from shoken.errors import ShokenError, needs_extra
from shoken.evaluation.complexity import COMPLEXITY, complexity, known_entities
from shoken.evaluation.corpus_statistics import by_facility, facility_of
from shoken.evaluation.counts import Counts
from shoken.evaluation.graph_scores import METRICS, Items, Tally, items_of
from shoken.schema.records import Graphed

with needs_extra("analysis"):
    from scipy.stats import binomtest, pearsonr


def analyze_gaps(
    gold: Sequence[Graphed],
    systems: Mapping[str, Sequence[Items | None]],
    *,
    training: Sequence[Graphed] = (),
    home: Iterable[str] = (),
) -> dict[str, Any]:
    """Compare what each system found in each report, or None where it gave no result, with the ``gold`` records.

    The ``home`` facilities, where the training data came from, are scored but stay out of averages and tests.
    """
    facilities, home = by_facility(gold), list(home)
    check_home(gold, home)
    away = [name for name in facilities if name not in home]
    wanted = list(map(items_of, gold))
    known = known_entities(training) if training else None
    reports: list[dict[str, Any]] = [
        {"id": record["id"], "facility": facility_of(record), "complexity": complexity(record, known), "f1": {}}
        for record in gold
    ]
    counted = [report for report in reports if report["facility"] in away]
    models = {}
    errors: dict[str, dict[str, Counter[Any]]] = {}
    for name, results in systems.items():
        tally, metrics = Tally(), list(next(filter(None, results), METRICS))
        errors[name] = {metric: Counter() for metric in metrics}
        for number, (report, result) in enumerate(zip(reports, results, strict=True)):
            compared = tally.add(report["facility"], wanted[number], result or {m: Counter() for m in metrics})
            report["f1"][name] = {m: Counts.of(a, b).f1 if a or b else None for m, (a, b) in compared.items()}
            # Every missed and every spurious item, so that McNemar's test sees precision as well as recall.
            for metric, (a, b) in compared.items() if report["facility"] in away else ():
                errors[name][metric].update((number, "missed", item) for item in (a - b).elements())
                errors[name][metric].update((number, "spurious", item) for item in (b - a).elements())
        scores = {facility: tally.scores([facility]) for facility in facilities}
        spread = {m: [scores[facility][m]["f1"] for facility in away] for m in metrics}
        models[name] = {
            "failed": sum(result is None for result in results),
            "facilities": scores,
            "micro": {m: score["f1"] for m, score in tally.scores(away).items()},
            "macro": {m: fmean(values) for m, values in spread.items()},
            "sd": {m: stdev(values) if len(values) > 1 else None for m, values in spread.items()},
            "labels": {m: _by_label(tally, m) for m in ("entities", "relations")},
            "correlations": _correlations(counted, name, metrics),
        }
    return {
        "facilities": {name: len(own) for name, own in facilities.items()},
        "home": home,
        "training": len(training),
        "models": models,
        "mcnemar": [
            {"first": a, "second": b, "metric": metric, **mcnemar(errors[a][metric], errors[b][metric])}
            for a, b in combinations(systems, 2)
            for metric in errors[a]
            if metric in errors[b]
        ],
        "reports": reports,
    }


def check_home(gold: Sequence[Graphed], home: Sequence[str]) -> None:
    facilities = by_facility(gold)
    if unknown := [name for name in home if name not in facilities]:
        raise ShokenError(f"No report is from {unknown[0]}; the facilities are {', '.join(facilities)}.")
    if facilities.keys() <= set(home):
        raise ShokenError("--home leaves no facility to average over.")


def mcnemar(first_errors: Counter[Any], second_errors: Counter[Any]) -> dict[str, Any]:
    """The exact two-sided test, on the items that one system gets right and the other does not."""
    first, second = (second_errors - first_errors).total(), (first_errors - second_errors).total()
    p = float(binomtest(first, first + second).pvalue) if first + second else 1.0
    return {"only_first_right": first, "only_second_right": second, "p": p}


def correlation(pairs: Iterable[tuple[float | None, float | None]]) -> dict[str, Any]:
    """Pearson's r and its two-sided p over the complete pairs; None where there are too few, or nothing varies."""
    complete = [(x, y) for x, y in pairs if x is not None and y is not None]
    xs, ys = [x for x, _ in complete], [y for _, y in complete]
    if len(complete) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return {"r": None, "p": None, "n": len(complete)}
    result = pearsonr(xs, ys)
    return {"r": float(result.statistic), "p": float(result.pvalue), "n": len(complete)}


def _correlations(reports: list[dict[str, Any]], name: str, metrics: list[str]) -> dict[str, dict[str, Any]]:
    return {
        key: {m: correlation((report["complexity"][key], report["f1"][name][m]) for report in reports) for m in metrics}
        for key in COMPLEXITY
    }


def _by_label(tally: Tally, metric: str) -> dict[str, dict[str, float]]:
    """Each label's F1 at each facility that has it."""
    cells = sorted(tally.cells[metric].items())
    return {kind: {facility: c.f1 for (facility, own), c in cells if own == kind} for kind in tally.kinds(metric)}
