"""Text fails closed: only wording that radiology is known to use is published.

A name can be spelt in a report's own characters, so a word that could be part of one must also have the neighbours that
it has in the corpus.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from shoken.dataset.wording import (
    CONDITIONS,
    EDGE,
    ENDING,
    MEASURE,
    PLAIN,
    RULES,
    UNKNOWN,
    Token,
    Wording,
    endings,
    links,
)
from shoken.languages.folding import fold_in_place

#: How well a character is accounted for. What is only `_SEEN` goes with an unknown neighbour, as it may be half a name.
_UNKNOWN, _SEEN, _FIRM = range(3)
_CLAUSE = re.compile(r"((?:[^，。；：？！,;:?!\n]|(?<=\d)[:,](?=\d))*)([，。；：？！,;:?!\n]*)")
#: Letters and digits that run together stay or go together.
_CODE = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)[a-z\d]+(?:[-./]\d+(?![\d.]* ?[cm]m))*")
#: The kinds that make a clause worth publishing in part.
_SUBJECTS = CONDITIONS | {"anatomy", "clinical"}
_SURE = CONDITIONS | {"side", "firm", MEASURE, "clinical", "anatomy"}
_QUALITIES = frozenset(("characteristic", "change", "quantity", "examination"))
#: The most letters in a syllable of a romanised name.
_SYLLABLE = 4
GAP = "[…]"


def account(text: str, wording: Wording, findings: Iterable[str] = ()) -> tuple[str, list[str]]:
    """The text that may be published, and each clause that was dropped or cut. ``findings`` are the model's marks."""
    marks, kept, dropped, wary = list(map(fold_in_place, findings)), "", [], False
    for clause, stop in _CLAUSE.findall(text):
        safe = _clause(clause, wording, marks, wary)
        if safe != clause:
            dropped.append(clause)
        if safe or not clause:
            kept += safe + stop
        elif "。" in stop and kept and kept[-1] in "，；：":
            kept = kept[:-1] + "。"
        wary = not safe and "。" not in stop
    return kept.rstrip("，；："), dropped


def _clause(clause: str, wording: Wording, marks: list[str], wary: bool) -> str:
    plain = fold_in_place(clause)
    tokens = wording.tokens(plain)
    levels = [level for token, level in _levels(tokens, wording) for _ in token.text]
    vouched = [span for mark in marks for span in _vouched(mark, plain, tokens, levels, wording)]
    for start, end in vouched:
        levels[start:end] = [_FIRM] * (end - start)
    for match in (personal := list(RULES["personal"].finditer(plain))):
        levels[match.start() : match.end()] = [_UNKNOWN] * len(match[0])
    for match in _CODE.finditer(plain):
        if _UNKNOWN in levels[match.start() : match.end()]:
            levels[match.start() : match.end()] = [_UNKNOWN] * len(match[0])
    for order in (range(len(plain)), range(len(plain) - 1, -1, -1)):
        for before, at in pairwise(order):
            if levels[at] == _SEEN and levels[before] == _UNKNOWN:
                levels[at] = _UNKNOWN
    words = [token for token in tokens if token.kind != EDGE and min(levels[token.start : token.end])]
    kinds = {token.kind for token in words if len(token.text) > 1 or token.kind in CONDITIONS or len(tokens) == 1}
    found = bool(vouched or kinds & CONDITIONS)
    told = bool(kinds & _SUBJECTS) or any(token.kind in _QUALITIES and len(token.text) > 3 for token in words)
    if _UNKNOWN not in levels:
        # A few characters that say nothing of the body may be a name, and so may anything after a dropped label.
        brief = sum(len(token.text) for token in words) < 4 and any(
            t.weak or t.family or t.kind == PLAIN for t in words
        )
        return clause if found or told or not (wary or brief) else ""
    if not found and (personal or not told):
        return ""
    return re.sub("\0+", GAP, "".join(c if level else "\0" for c, level in zip(clause, levels, strict=True)))


def _levels(tokens: list[Token], wording: Wording) -> Iterator[tuple[Token, int]]:
    linked = [link in wording.links for link in links(tokens)]
    usual = {
        at + n
        for at, three in endings(tokens)
        if three in wording.endings
        for n in (range(3) if three.isalpha() else [1])
    }
    named = False
    for at, token in enumerate(tokens):
        letters = bool(RULES["word"].fullmatch(token.text))
        borrowed = letters and (len(token.text) < 3 or (token.text.isascii() and token.kind not in CONDITIONS))
        # What starts like a name or a clause, or follows the start of a name, needs both neighbours, and the rest one.
        doubted = token.weak and sum(linked[at : at + 2]) < 1 + (token.family or named or letters or not at)
        doubted &= not (at and tokens[at - 1].kind == "side" and len(token.text) > 1 and token.kind != PLAIN)
        if doubted and len(token.text) == 1 and not (token.family or named) and at + 1 < len(tokens):
            # It may be the start of an ordinary word that the cutting gave away to the next.
            doubted = tokens[at + 1].kind != PLAIN or wording.kinds.get(token.text + tokens[at + 1].text[0]) != PLAIN
        doubted = doubted or (letters and _is_syllable(tokens, at))
        if token.kind == UNKNOWN or doubted or (token.kind == ENDING and token.start not in usual):
            yield token, _UNKNOWN
        elif token.kind in (ENDING, EDGE):
            yield token, _FIRM if RULES["joint"].fullmatch(token.text) else _SEEN
        elif token.kind in CONDITIONS and at and linked[at] and not (letters or token.family):
            yield token, _FIRM
        elif token.weak or borrowed or (token.kind == MEASURE and token.text[-1].isdigit()):
            yield token, _SEEN
        else:
            sure = token.kind in _SURE or len(token.text) > 2 or (token.kind in _QUALITIES and not token.family)
            yield token, _FIRM if sure else _SEEN
        named = token.text in " /" or (token.family and (token.weak or len(token.text) == 1 or token.kind == PLAIN))


def _is_syllable(tokens: list[Token], at: int) -> bool:
    """Whether a short Latin term stands next to an unknown Latin word, as an abbreviation that spells a name does."""
    beside = (tokens[at + 2 * n] for n in (-1, 1) if 0 <= at + 2 * n < len(tokens) and tokens[at + n].text in " -")
    return len(tokens[at].text) <= _SYLLABLE and any(t.kind == UNKNOWN and RULES["word"].match(t.text) for t in beside)


def _vouched(mark: str, plain: str, tokens: list[Token], levels: list[int], wording: Wording) -> list[tuple[int, int]]:
    """Where the model marked a finding that the vocabulary lacks.

    The model also marks names. So the mark must be spelt in clinical characters, stand in a clause with other
    radiology, and hold no doubted word that starts like a name.
    """
    if not any(token.kind in _SUBJECTS | {"firm"} and len(token.text) > 1 for token in tokens):
        return []
    doubted = [token for token in tokens if levels[token.start] == _UNKNOWN]
    barred = [t for t in doubted if t.family or not wording.characters.issuperset(t.text)]
    spans = (match.span() for match in re.finditer(re.escape(mark), plain))
    return [(start, end) for start, end in spans if not any(t.start <= end and t.end >= start for t in barred)]
