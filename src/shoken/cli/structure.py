from shoken.cli import options as o


def structure(job: o.Structuring, run: o.Run) -> None:
    """Turn reports into finding graphs."""
    run(job)
