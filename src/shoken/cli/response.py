import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_table
from shoken.cli.search import Database, TableFile


def response(
    database: Database,
    patient: Annotated[str | None, Option(metavar="ID", help="Only this patient.")] = None,
    facility: Annotated[str | None, Option(metavar="NAME", help="Only this facility.")] = None,
    target: Annotated[
        list[int] | None, Option(metavar="N", help="Keep this lesion, as track numbers it, as a target; repeatable.")
    ] = None,
    baseline: Annotated[str | None, Option(metavar="ID|DATE", help="Keep this study as the baseline.")] = None,
    forget_targets: Annotated[bool, Option("--forget-targets", help="Drop a person's targets and baseline.")] = False,
    author: Annotated[str | None, Option(metavar="NAME", help="Who chose; otherwise the login name.")] = None,
    output: TableFile = None,
    plot: Annotated[Path | None, Option(metavar="FILE.svg", help="Also draw the waterfall and spider plots.")] = None,
    json: o.Json = False,
) -> None:
    """Give RECIST 1.1 sums and response for each study."""
    from shoken.formats.response_plots import write_plots
    from shoken.formats.views.terminal import harmless
    from shoken.store.responses import choose_targets, response, write_responses

    if forget_targets and (target or baseline):
        raise BadParameter("it cannot go with --target or --baseline", param_hint="--forget-targets")
    if target or baseline or forget_targets:
        if not patient:
            raise BadParameter("name the patient whose targets these are", param_hint="--patient")
        choose_targets(database, patient, target, baseline=baseline, facility=facility, author=author)
    rows = list(response(database, patient=patient, facility=facility))
    if plot:
        write_plots(plot, rows)
    if output:
        return write_responses(output, rows)
    if json:
        for row in rows:
            print_json(row)
        return None
    whose = None
    for whose, group in groupby(rows, lambda row: (row["patient_id"], row["facility"])):
        own = list(group)
        names = ", ".join(f"{x['lesion']}. {x['text']}" for x in own[0]["targets"]) or "none"
        cells = [
            [r["date"], *(n if n is None else f"{n:g}" for n in numbers), r["response"], r["stated"]]
            for r in own
            for numbers in [(r["sum_mm"], r["from_baseline_percent"], r["from_nadir_percent"])]
        ]
        title = f"Patient {' '.join(filter(None, whose))}. Targets ({own[0]['targets_by']}): {names}"
        print_table(title, ("date", "sum mm", "% baseline", "% nadir", "response", "stated"), cells)
        for r in own:
            unmeasured = [x for x in r["targets"] if x["size_mm"] is None]
            notes = {"not measured": unmeasured, "new": r["new_lesions"], "equivocal": r["equivocal"]}
            said = [f"{name}: {', '.join(x['text'] for x in lesions)}" for name, lesions in notes.items() if lesions]
            said += [r["reason"].replace("_", " ")] * r["reason"].startswith(("non_target", "reappeared"))
            if said:
                print(harmless(f"  {r['date']}  {'; '.join(said)}"))
    print("These are candidates for a person to check." if whose else "No patient has a tumour.", file=sys.stderr)
    return None
