from typing import TYPE_CHECKING, Annotated

from typer import Option

from shoken.cli import options as o

if TYPE_CHECKING:
    from shoken.batch.jobs import Job

Scheme = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="The labels: ccxrd (the default 14), chexpert, or a scheme file of your own."),
]


@o.job_command
def label(
    scheme: Scheme = None, model: o.Model = None, vocabulary: o.Terms = None, language: o.Language = None
) -> "Job":
    """Label chest X-ray reports, with the evidence for each label."""
    from shoken.batch.jobs import LabelJob

    return LabelJob(model, tuple(vocabulary or ()), language, scheme)
