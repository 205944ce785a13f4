import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from shoken.cli import options as o

if TYPE_CHECKING:
    from shoken.formats.readers import ReadOptions
    from shoken.schema.records import Record

Format = Annotated[str | None, Option(metavar="brat|markup|jsonl", help="The format; otherwise OUT's ending says.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="A new brat folder, .txt markup or .jsonl file to write.")
]


@o.shared(reading=o.read_options)
def convert(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="brat folders, markup, records, or plain reports to pre-annotate."),
    ],
    *,
    to: Format = None,
    output: Output = None,
    model: o.Model = None,
    vocabulary: o.Terms = None,
    language: o.Language = None,
    reading: "ReadOptions",
) -> None:
    """Pre-annotate, or convert between brat, markup and records."""
    from shoken.batch.jobs import StructureJob
    from shoken.evaluation.annotating.preannotation import annotate
    from shoken.formats.annotated import write_annotated

    statuses: Counter[str] = Counter()

    def records() -> Iterator["Record"]:
        for record in annotate(inputs, StructureJob(model, tuple(vocabulary or ()), language), reading):
            statuses[record["status"]] += 1
            yield record

    write_annotated(records(), to, output)
    unmarked = "".join(f" {count:,} have no marks: {status}." for status, count in statuses.items() if status != "ok")
    if output or unmarked:
        print(f"Wrote {statuses.total():,} reports.{unmarked}", file=sys.stderr)
