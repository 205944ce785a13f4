from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shoken.cli import options as o
from shoken.errors import needs_extra


def serve(
    database: Annotated[
        Path | None, Argument(metavar="[DB]", help="A database to search and correct; without one, paste or upload.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Otherwise 8765, or any free port if that is taken.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in the default browser.")] = True,
    *,
    job: o.Structuring,
) -> None:
    """Read, search, follow and correct findings on a local web page.

    It works offline, and only this computer can reach it. Set SHOKEN_TOKEN to choose the token yourself.
    """
    with needs_extra("web"):
        import python_multipart  # noqa: F401

        from shoken.web.server import serve

    serve(database, job, port=port, browser=browser)
