from typing import Annotated

from typer import Option

from shoken.cli import options as o


def stage(
    job: o.Structuring,
    run: o.Run,
    edition: Annotated[int, Option(metavar="8|9", help="The TNM edition.")] = 8,
    known_cancer: Annotated[
        bool, Option("--known-cancer", help="Every patient has lung cancer, even where the report does not say so.")
    ] = False,
) -> None:
    """Derive lung cancer T, N and M, with the evidence for each."""
    from shoken.batch.stage_job import StageJob

    run(StageJob(job, edition, known_cancer))
