import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from shoken.cli import options as o

if TYPE_CHECKING:
    from shoken.batch.parallel import Execution

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", file_okay=False, help="The folder to write to.")]
Size = Annotated[int | None, Option(min=1, metavar="PIXELS", help="Shrink images to this longer side.")]
Window = Annotated[
    str,
    Option(
        metavar="standard|exact",
        help="The window function: the file's own, by default DICOM's LINEAR; or LINEAR_EXACT, as in the CCXRD paper.",
    ),
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no closing line.")]


@o.shared(execution=o.execution_options)
def png(
    inputs: Annotated[list[Path], Argument(metavar="DICOM...", help="DICOM files, or folders of them.")],
    *,
    output: Folder,
    size: Size = None,
    window: Window = "standard",
    execution: "Execution",
    quiet: Quiet = False,
) -> None:
    """Convert radiographs to 8-bit PNG, with no metadata or overlays."""
    from shoken.imaging.png_folder import to_png

    summary = to_png(inputs, output, size=size, window=window, execution=execution, progress=not quiet)
    if not quiet or summary.unreadable or not summary.converted:
        print(summary, file=sys.stderr)
    if not summary.converted:
        raise Exit(o.TOO_MANY_REJECTS)
