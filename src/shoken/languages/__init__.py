"""What differs between languages outside the vocabulary, kept as one data file each."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Language(NamedTuple):
    charsets: list[str]
    markers: re.Pattern[str]
    #: Section name to its headings.
    headings: dict[str, list[str]]


@cache
def languages() -> dict[str, Language]:
    """The supported languages by their ISO 639-1 code."""
    files = sorted((Path(__file__).parent / "data").glob("*.toml"))
    data = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in files}
    return {code: Language(t["charsets"], re.compile(t["markers"]), t["headings"]) for code, t in data.items()}
