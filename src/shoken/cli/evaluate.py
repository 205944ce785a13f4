from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_table
from shoken.cli.label import Scheme

_TITLES = {
    "entities": "Entities",
    "relations": "Relations, end to end",
    "relations_on_gold_entities": "Relations, on gold entities",
    "fgs": "Finding graphs (FGS)",
}
_COLUMNS = ("precision", "recall", "f1", "gold")


def evaluate(
    gold: Annotated[
        list[Path],
        Argument(metavar="GOLD...", help="Annotated reports: records, markup, folders, or a table of labels."),
    ],
    model: o.Model = None,
    predictions: Annotated[Path | None, Option(help="Score these records, and run no model.")] = None,
    errors: Annotated[bool, Option("--errors", help="Also list everything that was missed or is spurious.")] = False,
    scheme: Scheme = None,
    vocabulary: o.Terms = None,
    json: o.Json = False,
) -> None:
    """Score a model or its predictions against annotated reports."""
    from shoken.evaluation.gold import read_gold
    from shoken.evaluation.model_scores import evaluate as run
    from shoken.formats.annotated import read_annotated

    if model and predictions:
        raise BadParameter("give --model or --predictions, not both")
    predicted = list(read_annotated([predictions])) if predictions else None
    result = run(read_gold(gold, None, scheme), predicted, model, vocabulary or (), scheme, errors=errors)
    (print_json if json else _show)(result)


def _show(result: dict[str, Any]) -> None:
    if "fgs" in result:
        _show_graph_scores(result)
    if "labels" in result:
        _show_label_scores(result["labels"])
    if "errors" in result:
        columns = ("id", "metric", "error", "item", "context")
        print_table("Errors", columns, ([error[c] for c in columns] for error in result["errors"]))
    print(f"{result['reports']:,} reports, {result['failed']:,} without a result. Model: {result['model']}.")
    print("Graphs: exact match, micro-averaged. " * ("fgs" in result) + "Suspected counts as positive.")


def _show_label_scores(scores: dict[str, Any]) -> None:
    rows = {name: row for name, row in scores["each"].items() if row["gold"] or row["predicted"]}
    rows |= {"mean": scores["macro"], "weighted by frequency": scores["weighted"], "micro": scores["micro"]}
    columns = ("precision", "recall", "f1", "kappa", "gold")
    print_table(f"Labels ({scores['scheme']})", ("", *columns), ([n, *map(r.get, columns)] for n, r in rows.items()))
    print(f"Abnormal reports called normal: {scores['false_normal']:.1%}.")


def _show_graph_scores(result: dict[str, Any]) -> None:
    metrics = [metric for metric in _TITLES if metric in result]
    for metric in metrics:
        rows = {**result[metric]["labels"], "all": result[metric]}
        print_table(
            _TITLES[metric], ("", *_COLUMNS), ([name, *(row[c] for c in _COLUMNS)] for name, row in rows.items())
        )
    if result["facilities"]:
        print_table(
            "F1 by facility",
            ("", *(_TITLES[metric] for metric in metrics)),
            ([name, *(scores[metric]["f1"] for metric in metrics)] for name, scores in result["facilities"].items()),
        )
