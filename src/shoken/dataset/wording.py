"""The words that the corpus's reports use, and which of them stand side by side.

``benchmarks/wording.py`` writes each language's ``wording.tsv`` with the same cutting into tokens that is used here.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from shoken.languages import FOLDER, language_data
from shoken.languages.folding import fold, fold_pattern
from shoken.languages.patterns import merged_data
from shoken.schema.records import DIAGNOSIS, FINDING
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.lexicon import tokenize

RULES = {name: re.compile(fold_pattern(rule)) for name, rule in merged_data("identifiers")["accounting"].items()}
CONDITIONS = frozenset((FINDING, DIAGNOSIS))
#: The kinds of token besides those of the vocabulary's terms and of the lists in ``identifiers.toml``.
UNKNOWN, PLAIN, MEASURE, ENDING, EDGE = "unknown", "plain", "measure", "ending", "edge"
_NAME_JOINTS = (" ", "/", "·", "・")


class Token(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    #: It could be a name or a part of one, so its neighbours must vouch for it.
    weak: bool = False
    #: It starts as a family name does.
    family: bool = False


class Wording:
    """One language's. ``rows`` are those of its ``wording.tsv``."""

    def __init__(self, language: str, vocabulary: Vocabulary, rows: Mapping[str, set[str]]) -> None:
        self.links, self.endings, self._names = rows["links"], rows["endings"], rows["names"]
        self._family = re.compile(fold_pattern(language_data("identifiers")[language]["family_start"]))
        self.kinds = dict.fromkeys(rows["words"], PLAIN) | vocabulary.terms
        #: The ideographs of the vocabulary's terms.
        self.characters = {c for c in set("".join(vocabulary.terms)) if c.isalpha() and not RULES["word"].match(c)}
        self.characters -= set(RULES["ending"].findall("".join(self.characters)))
        for kind, words in merged_data("identifiers")["known"].items():
            self.kinds |= {word: kind for word in fold(words).split("|") if self.kinds.get(word) not in CONDITIONS}

    def tokens(self, plain: str) -> list[Token]:
        """A folded clause, cut into the fewest known words."""
        measures = [match.span() for match in RULES["measure"].finditer(plain)]
        within = {at for match in RULES["word"].finditer(plain) for at in range(match.start() + 1, match.end())}
        found: list[Token] = []
        for (_, start), (end, after) in pairwise([(0, 0), *measures, (len(plain), len(plain))]):
            for text, _ in tokenize(plain[start:end], self.kinds):
                found.append(self._token(plain, start, text, bool({start, start + len(text)} & within)))
                start += len(text)
            found += [Token(end, after, plain[end:after], MEASURE)] * (after > end)
        return found

    def _token(self, plain: str, start: int, text: str, fragment: bool) -> Token:
        kind, end = self.kinds.get(text, UNKNOWN), start + len(text)
        if not any(map(str.isalnum, text)):
            kind = EDGE
        elif RULES["ending"].fullmatch(text) and len(text) == 1:
            kind = ENDING
        elif text.isdigit() or (fragment and len(text) < (5 if text.isascii() else 3)):
            kind = UNKNOWN
        short = (
            len(text) == 1
            or text in self._names
            or (kind == PLAIN and len(text) < 4 and bool(RULES["word"].match(text)))
        )
        exempt = kind in (UNKNOWN, EDGE, ENDING, "firm", "side") or (kind in CONDITIONS and len(text) > 1)
        return Token(start, end, text, kind, short and not exempt, bool(self._family.match(text)))


def links(tokens: list[Token]) -> list[str]:
    """What comes before each token and after the last.

    A weak token counts by its spelling, and so does an ordinary word after a family name; any other counts by its kind.
    """
    names = [EDGE]
    for before, token in pairwise([Token(0, 0, "", EDGE), *tokens]):
        given = before.family and len(before.text) == 1 and token.kind == PLAIN
        if token.weak or given or token.text in _NAME_JOINTS:
            names.append(token.text.replace(" ", "_"))
        else:
            names.append(FINDING if token.kind in CONDITIONS else token.kind)
    return [f"{left}+{right}" for left, right in pairwise([*names, EDGE])]


def endings(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Each letter of an inflection or particle between its neighbours, and the offset of the first of the three.

    ``^`` stands for an edge, ``=`` for a space and ``_`` for a word.
    """
    signs = ("=" if t.text == " " else "^" if t.kind == EDGE else "_" for t in tokens)
    own = (t.text if t.kind == ENDING else sign * len(t.text) for t, sign in zip(tokens, signs, strict=True))
    shape = f"^{''.join(own)}^"
    return ((at - 1, shape[at : at + 3]) for at in range(len(shape) - 2) if shape[at + 1].isalpha())


@cache
def load_wording(language: str, vocabulary: Vocabulary) -> Wording:
    rows = (line.split("\t") for line in (FOLDER / language / "wording.tsv").read_text("utf-8").splitlines())
    return Wording(language, vocabulary, {name: set(row.split()) for name, row in rows})
