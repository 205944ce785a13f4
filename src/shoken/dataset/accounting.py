"""Text fails closed: only wording that radiology is known to use is published. A mark alone vouches for nothing."""

import re
from collections.abc import Iterable
from functools import cache

from shoken.languages import FOLDER
from shoken.languages.folding import fold_in_place, fold_pattern
from shoken.languages.patterns import merged_data
from shoken.vocabulary import Vocabulary

#: How well a character is accounted for. What is only `_SEEN` goes with an unknown neighbour, as it may be half a name.
_UNKNOWN, _SEEN, _FIRM = range(3)
_WORDS = merged_data("identifiers")["accounting"]
_RULES = {name: re.compile(fold_pattern(pattern)) for name, pattern in _WORDS.items()}
_CLAUSE = re.compile(r"((?:[^，。；：？！,;:?!\n]|(?<=\d)[:,](?=\d))*)([，。；：？！,;:?!\n]*)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
GAP = "[…]"


def pieces(plain: str) -> list[tuple[int, str]]:
    """What is looked up in folded text, with its offset: words of an alphabet whole, and else runs of characters."""
    return [(m.start(), m[m.lastindex or 0]) for kind in ("word", "run") for m in _RULES[kind].finditer(plain)]


def is_personal(plain: str) -> bool:
    return bool(_RULES["personal"].search(plain))


@cache
def _wording() -> dict[str, int]:
    rows = (line.split("\t") for p in FOLDER.glob("*/wording.tsv") for line in p.read_text("utf-8").splitlines())
    return {piece: _FIRM if kind == "common" else _SEEN for kind, own in rows for piece in own.split()}


@cache
def _clinical_characters(vocabulary: Vocabulary) -> frozenset[str]:
    """Those of the vocabulary's terms that begin no common family name."""
    families = fold_in_place(merged_data("identifiers")["words"]["family"])
    return frozenset(c for c in set("".join(vocabulary.terms)) if not c.isascii() and c not in families)


def account(text: str, vocabulary: Vocabulary, findings: Iterable[str] = ()) -> tuple[str, list[str]]:
    """The text that may be published, and each clause that was dropped or cut.

    One of the model's ``findings`` counts if it is spelt in clinical characters, in a clause with a known term.
    """
    marks = [mark for mark in map(fold_in_place, findings) if _clinical_characters(vocabulary).issuperset(mark)]
    kept, dropped, wary = "", [], False
    for clause, stop in _CLAUSE.findall(text):
        safe = _clause(clause, vocabulary, marks, wary)
        if safe != clause:
            dropped.append(clause)
        if safe or not clause:
            kept += safe + stop
        elif "。" in stop and kept and kept[-1] in "，；：":
            kept = kept[:-1] + "。"
        wary = safe != clause and "。" not in stop
    return kept.rstrip("，；："), dropped


def _clause(clause: str, vocabulary: Vocabulary, marks: list[str], wary: bool) -> str:
    plain, wording, terms = fold_in_place(clause), _wording(), vocabulary.terms
    levels = [_UNKNOWN if c.isalnum() else _SEEN for c in plain]

    def grant(start: int, end: int, level: int) -> None:
        levels[start:end] = [max(level, had) for had in levels[start:end]]

    found = pieces(plain)
    for at, piece in found:
        grant(at, at + len(piece), wording.get(piece, _UNKNOWN))
    for name, level in (("particle", _SEEN), ("firm", _FIRM), ("measure", _FIRM)):
        for match in _RULES[name].finditer(plain):
            grant(*match.span(), level)
    for match in _NUMBER.finditer(plain):
        grant(*match.span(), _SEEN if len(match[0].partition(".")[0]) < 3 else _UNKNOWN)
    within = {at + n for at, word in found if _RULES["word"].fullmatch(word) for n in range(1, len(word))}
    named = [(*match.span(), "clinical") for match in _RULES["clinical"].finditer(plain)]
    for start in set(range(len(plain))) - within:
        for end in range(start + 1, min(start + 30, len(plain)) + 1):
            term = plain[start:end]
            whole = not term.isascii() or (len(term) > 2 and not term.isdigit() and not {start, end} & within)
            if whole and (kind := terms.get(term.replace(" ", ""))):
                named.append((start, end, kind))
    for start, end, kind in named:
        grant(start, end, _FIRM if end - start > 1 or kind in ("finding", "diagnosis") else _SEEN)
    for mark in marks if any(end - start > 1 for start, end, _ in named) else ():
        for match in re.finditer(re.escape(mark), plain):
            grant(*match.span(), _FIRM)
    for match in (personal := list(_RULES["personal"].finditer(plain))):
        levels[match.start() : match.end()] = [_UNKNOWN] * len(match[0])

    for order in (range(1, len(plain)), range(len(plain) - 2, -1, -1)):
        for at in order:
            if levels[at] == _SEEN and levels[at - order.step] == _UNKNOWN:
                levels[at] = _UNKNOWN
    kinds = {kind for start, end, kind in named if min(levels[start:end]) == _FIRM}
    if _UNKNOWN not in levels:
        letters = [level for level, c in zip(levels, plain, strict=True) if c.isalpha()]
        phrase = len(letters) > 3 and sum(piece not in wording for _, piece in found) <= len(letters) // 5
        return clause if kinds or (not wary and (phrase or _SEEN not in letters)) else ""
    if not kinds & ({"finding", "diagnosis"} if personal else {"finding", "diagnosis", "anatomy", "clinical"}):
        return ""
    return re.sub("\0+", GAP, "".join(c if level else "\0" for c, level in zip(clause, levels, strict=True)))
