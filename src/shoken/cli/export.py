import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.search import Database, Filters


def export(
    database: Database,
    to: Annotated[
        str | None, Option(metavar="FORMAT", help="fhir, omop, csv, xlsx, parquet or jsonl; otherwise by OUT's ending.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="The file to write; otherwise standard output.")
    ] = None,
    table: Annotated[
        str | None,
        Option(metavar="NAME", help="findings (the default), reports, attributes, advice, scores, remarks or labels."),
    ] = None,
    *,
    headings: o.Headings = None,
    filters: Filters,
) -> None:
    """Write a database as FHIR, OMOP or tables.

    The options of search pick the reports in which it finds something.
    """
    from shoken.formats.views.terminal import harmless
    from shoken.store.exports import export

    output = None if output == Path("-") else output
    screen = io.BytesIO()
    stream = screen if sys.stdout.isatty() else sys.stdout.buffer
    reports = export(database, output or stream, to, table=table, headings=headings, **filters)
    print(harmless(screen.getvalue().decode()), end="")
    if output:
        print(f"Wrote {reports:,} report{'s' * (reports != 1)} to {output}.", file=sys.stderr)
