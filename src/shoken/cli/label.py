from shoken.cli import options as o


def label(job: o.Labeling, run: o.Run) -> None:
    """Label chest X-ray reports, with the evidence for each label."""
    run(job)
