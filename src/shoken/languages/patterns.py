"""Regular expressions kept as data, in which ``{name}`` stands for a named part."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import Any

from shoken.languages import language_data

_REFERENCE = re.compile(r"\{([a-z_]+)\}")


@cache
def merged_data(name: str) -> dict[str, Any]:
    """Every language's ``NAME.toml`` as one. Patterns under one key become alternatives, and lists are joined."""
    return dict(_merged(list(language_data(name).values())))


def _merged(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {key: _merged([part[key] for part in parts if key in part]) for key in dict.fromkeys(chain(*parts))}
    if isinstance(parts[0], list):
        return list(chain(*parts))
    return "|".join(dict.fromkeys(parts)) if isinstance(parts[0], str) else parts[0]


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
    return _REFERENCE.sub(
        lambda m: f"(?:{_expand(words[m[1]], {k: v for k, v in words.items() if k != m[1]})})", pattern
    )
