from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shoken.cli import options as o

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", file_okay=False, help="The folder to write to.")]
Size = Annotated[int | None, Option(min=1, metavar="PIXELS", help="Shrink images to this longer side.")]
Window = Annotated[
    str,
    Option(
        metavar="standard|exact",
        help="The window function: the file's own, by default DICOM's LINEAR; or LINEAR_EXACT, as in the CCXRD paper.",
    ),
]


def png(
    inputs: Annotated[list[Path], Argument(metavar="DICOM...", help="DICOM files, or folders of them.")],
    *,
    output: Folder,
    size: Size = None,
    window: Window = "standard",
    execution: o.Workers,
    quiet: o.Quiet = False,
) -> None:
    """Convert radiographs to 8-bit PNG, with no metadata or overlays."""
    from shoken.imaging.png_folder import to_png

    summary = to_png(inputs, output, size=size, window=window, execution=execution, progress=not quiet)
    o.conclude(summary, shown=not quiet or bool(summary.unreadable), failed=not summary.converted)
