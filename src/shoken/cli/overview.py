from pathlib import Path
from typing import Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.display import print_json, print_records
from shoken.cli.search import Database, Filters
from shoken.errors import ShokenError


def overview(
    database: Database,
    filters: Filters,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="An .html of charts to write.")] = None,
    headings: o.Headings = None,
    json: o.Json = False,
) -> None:
    """Chart an archive, and show where its reading is doubtful.

    The options of search add the counts of its hits.
    """
    from shoken.evaluation.overview.archive_overview import overview

    if headings and not output:
        raise ShokenError("Headings in a language are for the .html page. Name one with -o.")
    result = overview(database, **filters)
    if output:
        result.write(output, headings)
    if json:
        print_json(result.counts)
    elif not output:
        fields = (
            "name",
            "reports",
            *["hits"] * result.counts["searched"],
            "findings",
            "unknown",
            "siteless",
            "refused",
        )
        for group in ("month", "facility", "modality"):
            print_records(f"By {group}", fields, (row | {"name": row["name"] or "-"} for row in result.counts[group]))
        print_records("Commonest findings", ("concept", "reports"), result.counts["commonest"])
        print_records("Unknown terms", ("term", "count", "report_id"), result.counts["unknown"])
