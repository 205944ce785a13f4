"""Bytes to text."""

from pathlib import Path
from typing import TextIO

from shoken.errors import ShokenError

_SAMPLE_BYTES = 200_000


def open_text(path: Path, encoding: str | None) -> TextIO:
    """The file as text with its line ends as they are."""
    import chardet

    if encoding is None:
        with path.open("rb") as file:
            encoding = chardet.detect(file.read(_SAMPLE_BYTES))["encoding"] or "utf-8"
    try:
        return path.open(encoding=encoding, errors="replace", newline="")
    except LookupError as error:
        raise ShokenError(f"There is no encoding named {encoding!r}.") from error
