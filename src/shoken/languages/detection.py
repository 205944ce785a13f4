"""Which language a report or a term is written in."""

import re
from functools import cache
from typing import Any

from shoken.languages import cue, language_data, term_rows
from shoken.languages.folding import fold_in_place

_SAMPLE = 2000
_GARBLED, _GARBLED_SHARE = 3, 0.04
#: With this many native clauses, a report may have this many foreign words for each native character.
_CLAUSES, _SHORTHAND = 2, 4
#: One match for each word of an alphabet, and for each Hangul syllable.
_FOREIGN = re.compile(r"[A-Za-zÀ-ÖØ-ɏͰ-\u0e7fＡ-Ｚａ-ｚ]{3,}|[\uac00-\ud7a3]")


def detect_language(text: str) -> str | None:
    """The code of the report's language, or None when it is mostly in one that is not supported.

    Reports mix in English terms freely, so only a text with clearly more foreign words than CJK characters is foreign.
    Shorthand has many more, and is known by the native clauses between them.
    """
    known = language_data("language")
    native = "".join(_letters().findall(text))
    if not native:
        return None
    surplus = len(_FOREIGN.findall(text)) - 2
    if surplus > len(native) and (surplus > len(native) * _SHORTHAND or not _has_clauses(text)):
        return None
    sample = native[:_SAMPLE]
    for code, language in known.items():
        if "own_script" in language and len(re.findall(language["own_script"], sample)) * 10 > len(sample):
            return code
    return max(known, key=lambda code: _evidence(known[code], sample, text[:_SAMPLE]))


def is_garbled(text: str) -> bool:
    """Whether it was decoded wrongly before it was saved. A rare character that was lost does not make it so."""
    signs = "\ufffd" + "".join(language["garbled"] for language in language_data("language").values())
    found = sum(map(text.count, signs))
    return found >= max(_GARBLED, _GARBLED_SHARE * len(text))


def term_language(term: str) -> str | None:
    """The one language whose listed terms use most of these characters as written; a term is too short for more."""
    scores = {language: len(alphabet.intersection(term)) for language, alphabet in _alphabets().items()}
    best = [language for language, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _has_clauses(text: str) -> bool:
    return len(cue("grammar").findall(fold_in_place(text[:_SAMPLE]))) >= _CLAUSES


def _evidence(language: dict[str, Any], characters: str, text: str) -> int:
    held = {c for charset in language["charsets"] for c in characters.encode(charset, "ignore").decode(charset)}
    return len(held) + len(re.findall(language["markers"], text))


@cache
def _letters() -> re.Pattern[str]:
    return re.compile(f"[{''.join(language['letters'] for language in language_data('language').values())}]+")


@cache
def _alphabets() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for language, _, terms in term_rows():
        found.setdefault(language, set()).update(*terms)
    return found
