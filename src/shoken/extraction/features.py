"""What the character network reads: for each character, a few rows of one embedding table."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation
from numpy.typing import NDArray

from shoken.languages.folding import Folded, code_points
from shoken.vocabulary import Vocabulary

Ints = NDArray[np.int64]

#: Row 0 stands for padding and for "no such feature", row 1 for a character never seen in training.
UNKNOWN = 1
CHARACTER, BIGRAM, GAP, TERM_START, TERM_END, TERM_COVER, CONCEPT = COLUMNS = range(7)

_LENGTHS = 6
_GAPS = 3
_DIGITS = str.maketrans("123456789", "000000000")


def without_digits(folded: str) -> str:
    """Folded text with every digit written 0: a number's value says nothing about its role."""
    return folded.translate(_DIGITS)


class TermMatcher:
    """Finds every vocabulary term in folded text, so that a user's added term takes effect with no training."""

    def __init__(self, vocabulary: Vocabulary, features: "CharacterFeatures") -> None:
        kinds, concepts = features.kinds, {concept: n for n, concept in enumerate(features.concepts, 1)}
        concepts |= {  # a concept that is newer than the model reads as the nearest one above it
            newer: next((concepts[a] for a in vocabulary.ancestors(newer) if a in concepts), 0)
            for newer in vocabulary.concepts.keys() - concepts.keys()
        }
        terms = {term: kinds.index(kind) for term, kind in vocabulary.terms.items() if kind in kinds}
        self._concepts = np.array([concepts.get(vocabulary.term_concepts[term], 0) for term in terms], dtype=np.int64)
        self._automaton = AhoCorasick(list(terms), store_patterns=False, implementation=Implementation.ContiguousNFA)
        self._kinds = np.array(list(terms.values()), dtype=np.int64)

    def __call__(self, folded: str) -> Ints:
        """One row of kind, start, end and concept for each match; concept 0 is one that the model does not know."""
        found = self._automaton.find_matches_as_indexes(folded, overlapping=True)
        terms, starts, ends = np.array(found, dtype=np.int64).reshape(-1, 3).T
        return np.array([self._kinds[terms], starts, ends, self._concepts[terms]]).T


class CharacterFeatures:
    """The layout of the embedding table: characters, bigrams, gaps, term matches, then their concepts."""

    def __init__(self, characters: str, bigrams: str, kinds: Sequence[str], concepts: Sequence[str]) -> None:
        """``bigrams`` holds the known pairs one after another; both it and ``characters`` are sorted."""
        self.characters, self.bigrams, self.kinds, self.concepts = characters, bigrams, list(kinds), list(concepts)
        self._rows = np.full(0x10000, UNKNOWN, dtype=np.int64)
        self._rows[code_points(characters)] = np.arange(len(characters)) + UNKNOWN + 1
        self._rows[ord("1") : ord("9") + 1] = self._rows[ord("0")]
        pairs = self._rows[code_points(bigrams)]
        self._pairs = np.append(pairs[::2] << 16 | pairs[1::2], 1 << 62)
        self.first_bigram = UNKNOWN + 1 + len(characters)
        self._first_gap = self.first_bigram + len(self._pairs)
        self._first_term = self._first_gap + _GAPS
        self._block = len(self.kinds) * _LENGTHS
        self._first_concept = self._first_term + 3 * self._block
        self.size = self._first_concept + 1 + len(self.concepts)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["characters"], data["bigrams"], data["kinds"], data["concepts"])

    def to_json(self) -> dict[str, Any]:
        return {"characters": self.characters, "bigrams": self.bigrams, "kinds": self.kinds, "concepts": self.concepts}

    def pairs(self) -> list[str]:
        return [self.bigrams[i : i + 2] for i in range(0, len(self.bigrams), 2)]

    def joined(self, other: Self) -> Self:
        """These features, and the characters, bigrams and concepts of ``other``."""
        characters, pairs = sorted({*self.characters, *other.characters}), sorted({*self.pairs(), *other.pairs()})
        return type(self)("".join(characters), "".join(pairs), self.kinds, sorted({*self.concepts, *other.concepts}))

    def rows_for(self, larger: Self) -> list[int]:
        """For each row of a joined table, the row that this one reads in its place."""

        def rows(own: Sequence[str], wanted: Sequence[str], first: int, missing: int) -> list[int]:
            known = {name: row for row, name in enumerate(own, first)}
            return [known.get(name, missing) for name in wanted]

        return [
            *range(UNKNOWN + 1),
            *rows(self.characters, larger.characters, UNKNOWN + 1, UNKNOWN),
            *rows(self.pairs(), larger.pairs(), self.first_bigram, 0),
            *range(self._first_gap - 1, self._first_concept + 1),
            *rows(self.concepts, larger.concepts, self._first_concept + 1, self._first_concept),
        ]

    def encode(self, folded: Folded, matches: Ints) -> Ints:
        """The table rows for each character, one column for each kind of feature."""
        rows = np.zeros((len(folded.text), len(COLUMNS)), dtype=np.int64)
        rows[:, CHARACTER] = characters = self._rows.take(code_points(folded.text), mode="clip")
        pairs = characters[:-1] << 16 | characters[1:]
        at = self._pairs.searchsorted(pairs)
        rows[:-1, BIGRAM] = (at + self.first_bigram) * (self._pairs[at] == pairs)
        rows[:, GAP] = folded.gaps + self._first_gap

        # Shortest first, so that the longest match is the one left standing at each character.
        kinds, starts, ends, concepts = matches[(matches[:, 2] - matches[:, 1]).argsort(kind="stable")].T
        lengths = ends - starts
        base = kinds * _LENGTHS + self._first_term
        sized = base + np.minimum(lengths, _LENGTHS) - 1
        rows[starts, TERM_START] = sized
        rows[ends - 1, TERM_END] = sized + self._block
        totals = lengths.cumsum()
        covered = np.arange(lengths.sum()) + (ends - totals).repeat(lengths)
        place = (base + 2 * self._block).repeat(lengths)
        place[totals - lengths] += 1
        place[totals - 1] += 2
        rows[covered, TERM_COVER] = place
        rows[covered, CONCEPT] = (concepts + self._first_concept).repeat(lengths)
        return rows
