import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_records, print_scores, print_table


def evaluate(
    gold: Annotated[
        list[Path],
        Argument(metavar="GOLD...", help="Annotated reports: records, markup, folders, or a table of labels."),
    ],
    model: o.Model = None,
    predictions: Annotated[Path | None, Option(help="Score these records, and run no model.")] = None,
    errors: Annotated[bool, Option("--errors", help="Also list everything that was missed or is spurious.")] = False,
    checked: Annotated[
        bool, Option("--checked", help="Someone has checked every pre-annotation, so count the unchanged ones too.")
    ] = False,
    scheme: o.Scheme = None,
    vocabulary: o.Terms = None,
    json: o.Json = False,
) -> None:
    """Score a model or its predictions against annotated reports."""
    from shoken.evaluation.annotating.unchecked import doubts, is_own_output, without_unchecked
    from shoken.evaluation.gold import read_gold
    from shoken.evaluation.model_scores import evaluate as run
    from shoken.formats.annotated import read_annotated

    if model and predictions:
        raise BadParameter("give --model or --predictions, not both")
    predicted = list(read_annotated([predictions])) if predictions else None
    given = read_gold(gold, None, scheme)
    kept, unchecked = (given, []) if checked else without_unchecked(given)
    if predicted and (gone := set(unchecked) - {record["id"] for record in kept}):
        predicted = [record for record in predicted if record["id"] not in gone]
    suspect = not (checked or predictions) and all("model" in record for record in kept)
    result: dict[str, Any] = {"reports": 0}
    if kept:
        result = run(kept, predicted, model, vocabulary or (), scheme, errors=errors or suspect)
    if kept and suspect and is_own_output(kept, result):
        result, unchecked = {"reports": 0}, [record["id"] for record in given]
    if not errors:
        result.pop("errors", None)
    if result["reports"] and not checked and (signs := doubts(kept, result)):
        result["doubts"] = signs
    if json:
        print_json(result | {"unchecked": len(unchecked)})
    elif result["reports"]:
        _show(result)
    if "doubts" in result:
        print(
            f"Warning: the annotated reports may be unchecked. {' '.join(result['doubts'])} Pre-annotations from "
            "release 0.1.0 cannot be told from checked ones; unless someone has checked these, the scores measure only "
            "agreement between models. If someone has, add --checked.",
            file=sys.stderr,
        )
    if unchecked:
        print(
            f"Not scored: {len(unchecked):,} of {len(given):,} reports have only the model's own marks, unchanged. "
            "Leaving out right ones lowers the scores, so add --checked once someone has checked them all.",
            file=sys.stderr,
        )


def _show(result: dict[str, Any]) -> None:
    from shoken.evaluation.graph_scores import TITLES

    titles = {metric: title for metric, title in TITLES.items() if metric in result}
    for metric, title in titles.items():
        print_scores(title, {**result[metric]["labels"], "all": result[metric]})
    if facilities := result.get("facilities"):
        rows = ([name, *(scores[metric]["f1"] for metric in titles)] for name, scores in facilities.items())
        print_table("F1 by facility", ("", *titles.values()), rows)
    if labels := result.get("labels"):
        means = {"mean": labels["macro"], "weighted by frequency": labels["weighted"], "micro": labels["micro"]}
        print_scores(f"Labels ({labels['scheme']})", labels["each"] | means, "kappa")
        print(f"Abnormal reports called normal: {labels['false_normal']:.1%}.")
    if "errors" in result:
        print_records("Errors", ("id", "metric", "error", "item", "context"), result["errors"])
    print(f"{result['reports']:,} reports, {result['failed']:,} without a result. Model: {result['model']}.")
    print("Graphs: exact match, micro-averaged. " * ("fgs" in result) + "Suspected counts as positive.")
