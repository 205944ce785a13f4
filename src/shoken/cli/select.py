import sys
from contextlib import closing
from typing import Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.analyze import Training
from shoken.cli.convert import Format, Output
from shoken.cli.display import print_json, print_records

_BY = "uncertainty, random, or a complexity metric: ooe, el, rl, rr, rg, gr, pg, pgl, mg or pmg."


def select(
    inputs: o.Inputs,
    *,
    count: Annotated[int, Option("--count", "-n", min=1, metavar="N", help="How many reports to choose.")] = 50,
    by: Annotated[str, Option(metavar="CRITERION", help=_BY)] = "uncertainty",
    output: Output = None,
    to: Format = None,
    training: Training = None,
    seed: Annotated[int, Option(metavar="N", help="Decides random choices and ties.")] = 0,
    job: o.Structuring,
    reading: o.Reading,
    execution: o.Workers,
    json: o.Json = False,
) -> None:
    """Choose what to annotate next, and write it pre-annotated."""
    from shoken.batch.progress import shown
    from shoken.evaluation.annotating.ranking import select_reports
    from shoken.evaluation.annotating.unchecked import stamped
    from shoken.evaluation.gold import read_gold
    from shoken.formats.annotated import output_format, write_annotated
    from shoken.formats.readers import ReportStream

    written, reports = (output or to) and output_format(to, output), ReportStream(inputs, reading)
    seen = read_gold(training) if training else ()
    with closing(
        shown(reports, "reports", reports.size, state=lambda: (reports.position(), reports.reports))
    ) as stream:
        chosen, left_out = select_reports(stream, count, by, job=job, training=seen, seed=seed, execution=execution)
    if written:
        write_annotated((stamped(record) for _, record in chosen), written, output)
    ranking = [{"rank": n, "id": record["id"], "score": score} for n, (score, record) in enumerate(chosen, 1)]
    if output or not written:
        if json or not sys.stdout.isatty():
            for row in ranking:
                print_json(row)
        else:
            print_records(f"By {by}", ("rank", "id", "score"), (r | {"score": f"{r['score']:.4g}"} for r in ranking))
    skipped = "".join(f" Left out as {why}: {n:,}." for why, n in left_out.items())
    print(f"Chose {len(chosen):,} of {reports.reports:,} reports.{skipped}", file=sys.stderr)
