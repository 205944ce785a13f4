"""Folding, sentences, sections, lengths and detection. Each language's folder holds its words, cues and patterns.

A folder with a ``language.toml`` is a language that reports may be written in. ``en`` holds what they borrow.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Final

from shoken.languages.folding import fold_pattern

FOLDER: Final = Path(__file__).parent


@cache
def language_data(name: str) -> dict[str, dict[str, Any]]:
    """The file ``NAME.toml`` of each language that has one, by the language's ISO 639-1 code."""
    files = sorted(FOLDER.glob(f"*/{name}.toml"))
    return {path.parent.name: tomllib.loads(path.read_text(encoding="utf-8")) for path in files}


def languages() -> list[str]:
    """The codes of the supported languages."""
    return list(language_data("language"))


@cache
def cue(name: str, language: str | None = None, *, file: str = "cues") -> re.Pattern[str]:
    """A named list of patterns as one, for folded text. Reports borrow words, so by default every language's count."""
    tables = [table for code, table in language_data(file).items() if language in (None, code)]
    return re.compile(fold_pattern("|".join(p for table in tables for p in table.get(name, ())) or "(?!)"))


@cache
def any_cue(names: tuple[str, ...], *, file: str = "cues") -> re.Pattern[str]:
    """Several lists as one. A match's ``lastgroup`` is the name of its list."""
    return re.compile("|".join(f"(?P<{name}>{cue(name, file=file).pattern})" for name in names))


@cache
def term_rows(kind: str = "*") -> list[tuple[str, str, list[str]]]:
    """The language, concept and terms of each row of the shipped term files."""
    return [
        (path.parent.parent.name, concept, terms.split("|"))
        for path in sorted(FOLDER.glob(f"*/terms/{kind}.tsv"))
        for line in path.read_text(encoding="utf-8").splitlines()[1:]
        if line
        for concept, terms in [line.split("\t")]
    ]
