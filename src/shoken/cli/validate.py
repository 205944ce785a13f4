import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_table
from shoken.cli.search import Database, Filters


def validate(
    database: Database,
    filters: Filters,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="An .xlsx to fill in, or the result as an .html.")
    ] = None,
    verdicts: Annotated[
        list[Path] | None, Option(metavar="SHEET", exists=True, dir_okay=False, help="A filled-in sheet; repeatable.")
    ] = None,
    size: Annotated[
        int | None, Option("--size", "-n", metavar="N", help="Reports in the sample; 100 at first.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed draws another sample.")] = 0,
    precision: Annotated[float, Option(metavar="SHARE", help="The half-width wanted of the intervals.")] = 0.05,
    more: Annotated[bool, Option("--more", help="Draw the further reports that this precision needs.")] = False,
    headings: o.Headings = None,
    json: o.Json = False,
) -> None:
    """Measure how right a search is on your own reports.

    The options of search draw a sample for a clinician to check. With none, it goes on with the latest sample.
    """
    from shoken.evaluation.validation.validating import validate
    from shoken.formats.writers.localised import Wording

    if output and output.suffix.lower() not in (".xlsx", ".html"):
        raise BadParameter("name an .xlsx for the sample, or an .html for the result", param_hint="--output")
    result = validate(database, verdicts=verdicts, size=size, seed=seed, precision=precision, more=more, **filters)
    if output:
        result.write(output, headings)
    if json:
        return print_json(result.to_json())
    wording = Wording(headings or "en")
    words, margin = wording.page("validation"), f"{precision * 100:g}%"
    header = [words[name] for name in ("group", "reports", "sampled", "checked", "wrong")]
    groups = (
        [words[name], own["reports"], own["drawn"], own["checked"], own["wrong"]]
        for name, own in result.sample["strata"].items()
        if own["reports"]
    )
    print_table(wording.search(result.sample["filters"]), header, groups)
    for name, figure in (("ppv", result.ppv), ("sensitivity", result.sensitivity)):
        ends = figure and words["interval"].format(f"{figure.low:.1%}", f"{figure.high:.1%}")
        print(f"{words[name]}: {f'{figure.value:.1%} ({ends})' if figure else words['unknown']}")
    if result.more:
        needed = sum(result.more.values())
        print(words["needed" if needed else "enough"].format(margin, f"{needed:,}"))
    if result.unchecked:
        print(words["unchecked"].format(result.unchecked))
        has_sheet = output and output.suffix.lower() == ".xlsx"
        print(words["return_sheet"].format(output) if has_sheet else words["how_to_check"], file=sys.stderr)
    return None
