"""An analysis as tables of text, the same in the terminal and on the page."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shoken.evaluation.complexity import COMPLEXITY
from shoken.evaluation.graph_scores import TITLES

SIGNIFICANT = 0.01


class TextTable(NamedTuple):
    title: str
    header: list[str]
    #: A float is a fraction, to be shown as a percentage.
    rows: list[list[Any]]


def score_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    without = f" without {', '.join(result['home'])}" if result["home"] else ""
    for name, model in result["models"].items():
        metrics = list(model["micro"])
        rows = [
            [facility, result["facilities"][facility], *(scores[metric]["f1"] for metric in metrics)]
            for facility, scores in model["facilities"].items()
        ]
        averages = (("Micro", "micro"), ("Macro", "macro"), ("SD", "sd"))
        rows += [[word + without, None, *model[key].values()] for word, key in averages]
        failed = f" ({model['failed']:,} reports without a result)" if model["failed"] else ""
        yield TextTable(
            f"F1 by facility: {name}{failed}", ["Facility", "Reports", *map(TITLES.__getitem__, metrics)], rows
        )


def mcnemar_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    rows = [
        [t["first"], t["second"], TITLES[t["metric"]], t["only_first_right"], t["only_second_right"], _p(t["p"])]
        for t in result["mcnemar"]
    ]
    if rows:
        yield TextTable(
            "McNemar's test", ["First", "Second", "Items", "Only first right", "Only second right", "p"], rows
        )


def correlation_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    for name, model in result["models"].items():
        rows = [
            [f"{COMPLEXITY[key]} ({key.upper()})", *map(_r, own.values())] for key, own in model["correlations"].items()
        ]
        yield TextTable(f"Pearson's r (p) with F1: {name}", ["Metric", *map(TITLES.__getitem__, model["micro"])], rows)


def label_tables(result: dict[str, Any]) -> Iterator[TextTable]:
    for name, model in result["models"].items():
        for metric, labels in model["labels"].items():
            rows = [[label, *map(scores.get, result["facilities"])] for label, scores in labels.items()]
            yield TextTable(f"{TITLES[metric]}, F1 by label: {name}", ["Label", *result["facilities"]], rows)


def _r(correlation: dict[str, Any]) -> str | None:
    return None if correlation["r"] is None else f"{correlation['r']:+.2f} ({_p(correlation['p'])})"


def _p(p: float) -> str:
    return ("<0.001" if p < 0.001 else f"{p:.3f}") + "†" * (p < SIGNIFICANT)
