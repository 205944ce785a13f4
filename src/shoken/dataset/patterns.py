"""Regular expressions kept as data, in which ``{name}`` stands for a named part."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


@cache
def shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def compile_pattern(pattern: str, words: Mapping[str, str]) -> re.Pattern[str]:
    """Raises `KeyError` for a name that ``words`` lacks. Letter case never counts."""
    return re.compile(_expand(pattern, words), re.IGNORECASE)


def substitute(pattern: re.Pattern[str], replacement: str, text: str) -> str:
    """Replace each match's group ``x``, or all of a match that has none."""

    def replace(match: re.Match[str]) -> str:
        start, end = match.span("x") if match.groupdict().get("x") else match.span()
        return text[match.start() : start] + replacement + text[end : match.end()]

    return pattern.sub(replace, text)


def _expand(pattern: str, words: Mapping[str, str]) -> str:
    # A word is not offered to itself, so one that refers to itself is an unknown name, not an endless loop.
    return _REFERENCE.sub(lambda m: _expand(words[m[1]], {k: v for k, v in words.items() if k != m[1]}), pattern)
