from typing import TYPE_CHECKING

from shoken.cli import options as o

if TYPE_CHECKING:
    from shoken.batch.jobs import Job


@o.job_command
def structure(model: o.Model = None, vocabulary: o.Terms = None, language: o.Language = None) -> "Job":
    """Turn reports into finding graphs."""
    from shoken.batch.jobs import StructureJob

    return StructureJob(model, tuple(vocabulary or ()), language)
