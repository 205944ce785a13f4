from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shoken.cli import options as o

_WINDOW = "The window function: the file's own, by default DICOM's LINEAR; or LINEAR_EXACT, as in the CCXRD paper."
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", file_okay=False, help="The folder to write to.")]


def _rendering(
    size: Annotated[int | None, Option(min=1, metavar="PIXELS", help="Shrink images to this longer side.")] = None,
    window: Annotated[str, Option(metavar="standard|exact", help=_WINDOW)] = "standard",
) -> dict[str, Any]:
    return locals()


Rendering = Annotated[dict[str, Any], _rendering]


def png(
    inputs: Annotated[list[Path], Argument(metavar="DICOM...", help="DICOM files, or folders of them.")],
    *,
    output: Folder,
    rendering: Rendering,
    execution: o.Workers,
    quiet: o.Quiet = False,
) -> None:
    """Convert radiographs to 8-bit PNG, with no metadata or overlays."""
    from shoken.imaging.png_folder import to_png

    summary = to_png(inputs, output, **rendering, execution=execution, progress=not quiet)
    o.conclude(summary, shown=not quiet or bool(summary.unreadable), failed=not summary.converted)
