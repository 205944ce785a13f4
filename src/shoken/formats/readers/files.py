"""The files that a list of inputs stands for."""

import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shoken.errors import ShokenError

STANDARD_INPUT = Path("-")


class File(NamedTuple):
    path: Path
    #: Its path from the folder that all the inputs share, which tells it from every other file of the run.
    relative: str
    #: It was met in a folder, and not named by the user.
    met: bool


def list_files(inputs: Sequence[Path]) -> Iterator[File]:
    """In the order given; within a folder by name, its own files first. Hidden files and folders are left out."""
    named = [path for path in inputs if path != STANDARD_INPUT]
    for path in named:
        if not path.exists():
            raise ShokenError(f"{printable(str(path))} does not exist.")
    homes = {path: Path(os.path.abspath(path if path.is_dir() else path.parent)).parts for path in named}  # noqa: PTH100
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*homes.values(), strict=False))))
    for path in inputs:
        prefix = "".join(f"{part}/" for part in homes.get(path, ())[shared:])
        if path != STANDARD_INPUT and path.is_dir():
            yield from _walk(path, prefix, {path.resolve()})
        else:
            yield File(path, printable(prefix + path.name), met=False)


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[File]:
    with os.scandir(folder) as entries:
        names = sorted((entry.is_dir(), entry.name) for entry in entries if not entry.name.startswith((".", "~$")))
    for is_folder, name in names:
        if not is_folder:
            yield File(folder / name, printable(prefix + name), met=True)
        elif (real := (folder / name).resolve()) not in above:
            yield from _walk(folder / name, f"{prefix}{name}/", above | {real})


def printable(name: str) -> str:
    """A file name as valid text, which one from a zip file in another encoding is not."""
    return name.encode(errors="backslashreplace").decode()
