import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from shoken.cli import options as o
from shoken.cli.label import Scheme
from shoken.cli.png import Folder, Quiet, Size, Window

if TYPE_CHECKING:
    from shoken.batch.parallel import Execution
    from shoken.formats.readers import ReadOptions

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


@o.shared(reading=o.read_options, execution=o.execution_options)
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
    scheme: Scheme = None,
    model: o.Model = None,
    vocabulary: o.Terms = None,
    language: o.Language = None,
    reading: "ReadOptions",
    execution: "Execution",
    quiet: Quiet = False,
) -> None:
    """Build a de-identified image and report data set from an export."""
    from shoken.batch.jobs import LabelJob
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
        labeler=LabelJob(model, tuple(vocabulary or ()), language, scheme),
        reading=reading,
        execution=execution,
        progress=not quiet,
    )
    if not quiet or summary.unreadable or not summary.studies:
        print(summary, file=sys.stderr)
    if not summary.studies:
        raise Exit(o.TOO_MANY_REJECTS)
