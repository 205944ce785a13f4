from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shoken.cli import options as o
from shoken.cli.png import Folder, Size, Window

Private = Annotated[
    Path | None,
    Option(metavar="FOLDER", file_okay=False, help="Where the key, mapping and manifest go; otherwise DIR-private."),
]
Keep = Annotated[
    list[str] | None,
    Option(
        metavar="REASON",
        help="An exclusion to switch off: under-18, bedside, pneumoconiosis, rib-series, too-brief, irregular, ap or "
        "patient-mismatch; repeatable.",
    ),
]
Patterns = Annotated[
    list[Path] | None, Option(exists=True, dir_okay=False, help="A file of your own cleaning patterns; repeatable.")
]


def dataset(
    reports: Annotated[Path, Argument(metavar="REPORTS", help="The RIS export: a table with accession numbers.")],
    dicom: Annotated[Path, Argument(metavar="DICOM_DIR", help="The PACS export: a folder of DICOM files.")],
    *,
    output: Folder,
    private: Private = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the split and the thinning.")] = 0,
    keep: Keep = None,
    normal_fraction: Annotated[float, Option(metavar="0..1", help="The share of normal studies to keep.")] = 1.0,
    min_length: Annotated[int, Option(metavar="N", help="A cleaned report with fewer characters is too brief.")] = 10,
    patterns: Patterns = None,
    size: Size = None,
    window: Window = "standard",
    job: o.Labeling,
    reading: o.Reading,
    execution: o.Workers,
    quiet: o.Quiet = False,
) -> None:
    """Build a de-identified image and report data set from an export."""
    from shoken.dataset.build import build_dataset

    summary = build_dataset(
        reports,
        dicom,
        output,
        private=private,
        seed=seed,
        keep=keep or (),
        normal_fraction=normal_fraction,
        min_length=min_length,
        patterns=patterns or (),
        size=size,
        window=window,
        labeler=job,
        reading=reading,
        execution=execution,
        progress=not quiet,
    )
    o.conclude(summary, shown=not quiet or bool(summary.unreadable), failed=not summary.studies)
