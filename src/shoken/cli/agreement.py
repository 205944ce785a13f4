from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_records, print_table

_SCORES = ("precision", "recall", "f1", "gold", "predicted")


def agreement(
    first: Annotated[Path, Argument(help="One annotator's brat folder, markup or records.")],
    second: Annotated[Path, Argument(help="The other's.")],
    disagreements: Annotated[bool, Option("--disagreements", help="Also list what only one of them marked.")] = False,
    json: o.Json = False,
) -> None:
    """Measure how far two annotators agree."""
    from shoken.evaluation.annotating.annotator_agreement import measure_agreement
    from shoken.evaluation.gold import read_gold
    from shoken.evaluation.graph_scores import METRICS, TITLES

    result = measure_agreement(read_gold([first]), read_gold([second]), listed=disagreements)
    if json:
        print_json(result)
        return
    rows = ([TITLES[metric], *(result[metric][score] for score in _SCORES)] for metric in METRICS)
    print_table("Agreement, with the first as the reference", ("", *_SCORES[:3], "first", "second"), rows)
    if disagreements:
        print_records("Disagreements", ("id", "metric", "marked_by", "item", "context"), result["disagreements"])
    alone = f"{len(result['only_in_first']):,} only in the first, {len(result['only_in_second']):,} only in the second"
    print(f"{result['reports']:,} reports in both; {alone}. Exact match; suspected counts as positive.")
