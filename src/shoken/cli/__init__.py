"""The ``shoken`` command. Each module here parses one command's arguments, and imports what it needs only when run."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from shoken import __version__
from shoken.batch.collecting import collect_less_often
from shoken.cli.options import expanded
from shoken.errors import ShokenError

#: Each names a module here with a function, or a tuple of subcommands, of the same name. Help lists them in this order.
COMMANDS = (
    "structure",
    "label",
    "score",
    "search",
    "terms",
    "track",
    "response",
    "stage",
    "followup",
    "overview",
    "validate",
    "export",
    "delete",
    "serve",
    "png",
    "dataset",
    "evaluate",
    "analyze",
    "convert",
    "select",
    "agreement",
    "stats",
    "llm",
    "train",
    "pretrain",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"shoken {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn Japanese and Chinese radiology reports into findings you can query, track and train on."""


def build_app() -> typer.Typer:
    # Typer's own tracebacks would show local variables, and so report text.
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        command = getattr(module := import_module(f"{__name__}.{name}"), name)
        if isinstance(command, tuple):
            app.add_typer(group := typer.Typer(help=module.__doc__, no_args_is_help=True), name=name)
            for member in command:
                group.command(member.__name__)(expanded(member))
        else:
            app.command(name)(expanded(command))
    return app


def main(arguments: list[str] | None = None) -> None:
    collect_less_often()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write a pipe in its legacy code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build_app()(arguments, prog_name="shoken")
    except (ShokenError, OSError) as error:
        from shoken.formats.views.terminal import harmless

        print(harmless(f"Error: {error}"), file=sys.stderr)
        sys.exit(1)
