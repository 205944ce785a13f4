import sys
from itertools import groupby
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
    baseline: Annotated[str | None, Option(metavar="ID|DATE", help="The baseline study for these targets.")] = None,
    forget_targets: Annotated[bool, Option("--forget-targets", help="Drop the targets that a person chose.")] = False,
    author: Annotated[str | None, Option(metavar="NAME", help="Who chose; otherwise the login name.")] = None,
    output: TableFile = None,
    json: o.Json = False,
) -> None:
    """Give RECIST 1.1 sums and response for each study."""
    from shoken.store.responses import choose_targets, response, write_responses

    if (baseline and not target) or (target and forget_targets):
        raise BadParameter("--baseline needs it, and --forget-targets excludes it", param_hint="--target")
    if target or forget_targets:
        if not patient:
            raise BadParameter("name the patient whose targets these are", param_hint="--patient")
        choose_targets(database, patient, target, baseline=baseline, facility=facility, author=author)
    rows = response(database, patient=patient, facility=facility)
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
        header = ("date", "sum mm", "% baseline", "% nadir", "response", "why", "stated", "new")
        cells = [
            [r["date"], *(n if n is None else f"{n:g}" for n in numbers), r["response"], why, r["stated"], new]
            for r in own
            for numbers in [(r["sum_mm"], r["from_baseline_percent"], r["from_nadir_percent"])]
            for why, new in [(r["reason"].replace("_", " "), ", ".join(x["text"] for x in r["new_lesions"]))]
        ]
        print_table(
            f"Patient {' '.join(filter(None, whose))}. Targets ({own[0]['targets_by']}): {names}", header, cells
        )
    print("These are candidates for a person to check." if whose else "No patient has a tumour.", file=sys.stderr)
    return None
