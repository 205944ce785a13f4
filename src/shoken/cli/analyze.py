from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_table

Annotations = Annotated[list[Path], Argument(metavar="DATA...", help="Annotated reports: brat, markup or records.")]
Training = Annotated[
    list[Path] | None, Option(metavar="DATA", help="The annotated reports that the model learnt from; repeatable.")
]


def analyze(
    gold: Annotations,
    models: Annotated[
        list[str] | None, Option("--model", metavar="FOLDER", help="A model folder, or shipped; repeatable.")
    ] = None,
    predictions: Annotated[list[Path] | None, Option(metavar="FILE", help="Records made earlier; repeatable.")] = None,
    training: Training = None,
    home: Annotated[
        list[str] | None, Option(metavar="FACILITY", help="A facility to leave out of averages and tests; repeatable.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT.html", help="A page with plots.")] = None,
    vocabulary: o.Terms = None,
    json: o.Json = False,
) -> None:
    """Compare models across facilities, and find what is hard."""
    from shoken.evaluation.facilities import gap_tables as tables
    from shoken.evaluation.facilities.gaps import analyze_gaps, check_home
    from shoken.evaluation.facilities.systems import run_systems
    from shoken.evaluation.gold import read_gold

    if output:
        from shoken.evaluation.facilities.gap_page import write_page

        if output.suffix.lower() not in (".html", ".htm"):
            raise BadParameter("the page's name must end in .html", param_hint="--output")
    records, seen = read_gold(gold), read_gold(training) if training else ()
    check_home(records, home or ())
    systems = run_systems(records, models or (), predictions or (), vocabulary or ())
    result = analyze_gaps(records, systems, training=seen, home=home or ())
    if output:
        write_page(result, output)
    if json:
        print_json(result)
        return
    for table in (*tables.score_tables(result), *tables.mcnemar_tables(result), *tables.correlation_tables(result)):
        print_table(*table)
    print(f"Exact match; suspected counts as positive. † p < {tables.SIGNIFICANT}.")
    if not training:
        print("Out of entity needs the training set (--training).")
