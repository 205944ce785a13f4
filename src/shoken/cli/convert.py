import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shoken.cli import options as o

Format = Annotated[str | None, Option(metavar="brat|markup|jsonl", help="The format; otherwise OUT's ending says.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="A new brat folder, .txt markup or .jsonl file to write.")
]


def convert(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="brat folders, markup, records, or plain reports to pre-annotate."),
    ],
    *,
    to: Format = None,
    output: Output = None,
    job: o.Structuring,
    reading: o.Reading,
) -> None:
    """Pre-annotate, or convert between brat, markup and records."""
    from shoken.evaluation.annotating.preannotation import annotate
    from shoken.formats.annotated import write_annotated

    statuses: Counter[str] = Counter()
    write_annotated(annotate(inputs, job, reading, statuses), to, output)
    unmarked = "".join(f" {count:,} have no marks: {status}." for status, count in statuses.items() if status != "ok")
    if output or unmarked:
        print(f"Wrote {statuses.total():,} reports.{unmarked}", file=sys.stderr)
