from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shoken.cli import options as o
from shoken.cli.png import Folder, Rendering

_KEEP = (
    "An exclusion to switch off: under-18, bedside, pneumoconiosis, rib-series, too-brief, irregular, ap or "
    "patient-mismatch; repeatable."
)


def _recipe(
    private: Annotated[
        Path | None,
        Option(
            metavar="FOLDER", file_okay=False, help="Where the key, mapping and manifest go; otherwise DIR-private."
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the split and the thinning.")] = 0,
    keep: Annotated[list[str] | None, Option(metavar="REASON", help=_KEEP)] = None,
    normal_fraction: Annotated[float, Option(metavar="0..1", help="The share of normal studies to keep.")] = 1.0,
    min_length: Annotated[int, Option(metavar="N", help="A cleaned report with fewer characters is too brief.")] = 10,
    patterns: Annotated[
        list[Path] | None, Option(exists=True, dir_okay=False, help="A file of your own cleaning patterns; repeatable.")
    ] = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value is not None}


def dataset(
    reports: Annotated[Path, Argument(metavar="REPORTS", help="The RIS export: a table with accession numbers.")],
    dicom: Annotated[Path, Argument(metavar="DICOM_DIR", help="The PACS export: a folder of DICOM files.")],
    *,
    output: Folder,
    recipe: Annotated[dict[str, Any], _recipe],
    rendering: Rendering,
    job: o.Labeling,
    reading: o.Reading,
    execution: o.Workers,
    quiet: o.Quiet = False,
) -> None:
    """Build a de-identified image and report data set from an export."""
    from shoken.dataset.build import build_dataset

    options: dict[str, Any] = recipe | rendering | {"labeler": job, "reading": reading, "execution": execution}
    summary = build_dataset(reports, dicom, output, **options, progress=not quiet)
    o.conclude(summary, shown=not quiet or bool(summary.unreadable), failed=not summary.studies)
