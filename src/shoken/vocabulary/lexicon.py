"""Folded terms by language, and the cutting of a compound into known terms."""

import re
from collections.abc import Container, Iterable
from functools import cache, lru_cache
from typing import Final, NamedTuple

from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.vocabulary.concepts import KINDS
from shoken.vocabulary.term_files import ANY_LANGUAGE, WHOLE_ONLY, Synonyms, Tables

#: Kinds that share their terms: within a group, a term has one meaning in a language.
GROUPS: Final = {kind: kind for kind in KINDS} | {
    "finding": "condition",
    "diagnosis": "condition",
    "anatomy": "place",
    "side": "place",
    "part": "place",
}
#: Words that keep a site as it is (inside, dorsal), and endings that keep a condition as it is (sign, -like).
WITHIN: Final = frozenset({"within", "area", "level", "toward"})
ENDINGS: Final = frozenset({"sign", "area", "of", "like"})
_COMPOUND_GROUPS = ("condition", "place", "characteristic", "quantity", "examination", "word")
_LONGEST_TERM, _CACHE_SIZE = 40, 4096
_LATIN = re.compile("[a-z0-9]")
_HYPHEN = re.compile(r"-(?<=[a-z]-)(?<!\b[lr]-)(?=[a-z])")

#: Group, then key, to concept.
Meanings = dict[str, dict[str, str]]
#: The lengths of the terms that end in each pair of characters, longest first.
Lengths = dict[str, list[int]]


class Token(NamedTuple):
    text: str
    known: bool


def is_unknown_stem(token: Token) -> bool:
    """Whether it is unknown, and may make one word with its neighbour."""
    return not token.known and bool(cue("stem").match(token.text))


@lru_cache(16384)
def key_of(text: str) -> str:
    """The form in which terms are looked up: folded, and without hyphens inside English words, but for L- and R-."""
    return _HYPHEN.sub("", fold(text))


def meanings_of(rows: Iterable[Synonyms], tables: Tables) -> dict[str, Meanings]:
    """Each language's own terms."""
    rows = list(rows)
    keys = iter(key_of.__wrapped__("|".join(term for row in rows for term in row.terms)).split("|"))
    found: dict[str, Meanings] = {}
    for language, concept, terms in rows:
        if language not in found:
            found[language] = {group: {} for group in GROUPS.values()}
        table = found[language][GROUPS[tables.concepts[concept].kind]]
        for _ in terms:
            table[next(keys)] = concept
    return found


class Lexicon:
    """The terms as one language reads them.

    Reports borrow words, so every language's terms count. Where two languages give one folded term different
    meanings, the lexicon's own language decides, and without one the term has no meaning.
    """

    def __init__(self, language: str, shipped: dict[str, Meanings], user: dict[str, Meanings]) -> None:
        self.groups: Meanings = {}
        #: For each group, the terms that the languages read differently.
        self.disputed: dict[str, set[str]] = {}
        for group in dict.fromkeys(GROUPS.values()):
            table: dict[str, str] = {}
            disputed = self.disputed[group] = set()
            for meanings in shipped.values():
                own = meanings[group]
                disputed |= {key for key in own.keys() & table.keys() if own[key] != table[key]}
                table |= own
            for key in disputed:
                del table[key]
            layers = [shipped.get(language), *user.values(), user.get(ANY_LANGUAGE), user.get(language)]
            for layer in filter(None, layers):
                table |= layer[group]
            self.groups[group] = table
        self._pieces = set[str]().union(*(self.groups[group] for group in _COMPOUND_GROUPS))
        self._lengths = cache(lambda *groups: _lengths_by_ending(t for group in groups for t in self.groups[group]))
        self.conditions = self.groups["condition"]
        self.places = self.groups["place"]
        self.characteristics = self.groups["characteristic"]
        self.words = self.groups["word"]
        self.tokens = lru_cache(_CACHE_SIZE)(self._tokens)

    def whole(self, key: str, group: str) -> str | None:
        """The concept of a key that is a whole entity."""
        table = self.groups[group]
        return table.get(key) or table.get(WHOLE_ONLY + key)

    def _tokens(self, key: str) -> list[Token]:
        return tokenize(key, self._pieces, self.words, self._lengths(*_COMPOUND_GROUPS))

    def named(self, key: str, group: str) -> list[str]:
        """The concepts of one group that a text names, in order."""
        table = self.groups[group]
        if concept := self.whole(key, group):
            return [concept]
        return [table[token.text] for token in tokenize(key, table, (), self._lengths(group)) if token.known]


def _lengths_by_ending(terms: Iterable[str]) -> Lengths:
    found: dict[str, set[int]] = {}
    for term in terms:
        found.setdefault(term[-2:], {1}).add(len(term))
    return {ending: sorted(lengths, reverse=True) for ending, lengths in found.items()}


def tokenize(
    text: str, terms: Container[str], weak: Container[str] = (), lengths: Lengths | None = None
) -> list[Token]:
    """Cut a text so that the fewest characters are unknown, then into the fewest terms, then with the longest head.

    A ``weak`` term, such as "inside the sac", gives up its first character to the organ's name that it ends.
    ``lengths`` only saves time.
    """
    unknown_cost = len(text) + 1
    lengths, otherwise = (lengths, [1]) if lengths else ({}, range(min(len(text), _LONGEST_TERM), 0, -1))
    costs, steps = [0.0], [(0, False)]
    for end in range(1, len(text) + 1):
        best, step = costs[-1] + unknown_cost, (end - 1, False)
        for length in lengths.get(text[end - 2 : end], otherwise):
            if (start := end - length) >= 0 and (term := text[start:end]) in terms:
                cost = costs[start] + 1 + (term in weak) * length / 1024
                if cost < best:
                    best, step = cost, (start, True)
        costs.append(best)
        steps.append(step)
    tokens, end = [], len(text)
    while end:
        start, known = steps[end]
        tokens.append(Token(text[start:end], known))
        end = start
    tokens.reverse()
    if not _LATIN.search(text):
        return tokens
    return [
        Token(token.text, False) if token.known and token.text.isascii() and _is_fragment(tokens, at) else token
        for at, token in enumerate(tokens)
    ]


def _is_fragment(tokens: list[Token], at: int) -> bool:
    """Whether a short Latin term is only some letters of a longer word, which folding left without spaces."""
    text = tokens[at].text
    if len(text) > 5:
        return False
    for other, edge, own_edge in ((at - 1, -1, 0), (at + 1, 0, -1)):
        if 0 <= other < len(tokens):
            neighbour = tokens[other]
            pair = neighbour.text[edge] + text[own_edge]
            if pair.isdigit():
                return True
            if pair.isascii() and pair.isalpha():
                both = neighbour.text + text
                if not neighbour.known or (both.isalpha() and len(both) < 5):
                    return True
    return False
