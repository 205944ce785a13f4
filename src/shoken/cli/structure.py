from shoken.cli import options as o


def structure(job: o.Structuring, run: o.Run) -> None:
    """Turn reports into findings, each with its certainty, site, size and change."""
    run(job)
