"""The vocabulary as its users see it: look-ups by id and by term."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from shoken.errors import ShokenError
from shoken.languages.detection import term_language
from shoken.languages.folding import fold, fold_in_place
from shoken.vocabulary.concepts import BODY, KINDS, Concept, Tree
from shoken.vocabulary.lexicon import GROUPS, Lexicon, key_of, meanings_of
from shoken.vocabulary.sites import Place, spell_out
from shoken.vocabulary.split_terms import SplitTerms
from shoken.vocabulary.term_files import ANY_LANGUAGE, WHOLE_ONLY, Synonyms, Tables, read_tables
from shoken.vocabulary.term_reader import TermReader

_SEARCHED = ("condition", "place", "characteristic", "change", "examination")


class Query(NamedTuple):
    """What a search term asks for. A field is None where the term does not say, or is not understood."""

    concept: str | None = None
    site: str | None = None
    side: str | None = None


class Vocabulary:
    """Concepts and terms. A ``language`` argument matters only for the few terms that languages read differently."""

    def __init__(self, tables: Tables) -> None:
        self.concepts: dict[str, Concept] = tables.concepts
        #: A short hash of all the data, user files included.
        self.fingerprint = tables.fingerprint
        self.tree = Tree(tables.concepts, tables.compositions)
        english = [Synonyms("en", c.id, [c.name]) for c in tables.concepts.values() if c.kind != "word"]
        self._synonyms = [*english, *tables.synonyms, *tables.user_synonyms]
        self._shipped = meanings_of(english + tables.synonyms, tables)
        self._user = meanings_of(tables.user_synonyms, tables)
        self._own = {
            fold_in_place(term): GROUPS[tables.concepts[concept].kind]
            for _, concept, terms in tables.user_synonyms
            for term in terms
        }
        self._own_pattern = re.compile("|".join(map(re.escape, sorted(self._own, key=len, reverse=True))))
        self._readers: dict[str, TermReader] = {}
        self._by_language: dict[str, dict[str, list[str]]] = {}
        self.languages = tuple(sorted(self._shipped))

    def __contains__(self, concept: object) -> bool:
        return concept in self.concepts

    def __getitem__(self, concept: str) -> Concept:
        return self.concepts[concept]

    @cached_property
    def terms(self) -> dict[str, str]:
        """Every folded term, of every language, with its kind."""
        by_kind: dict[str, list[str]] = {kind: [] for kind in KINDS}
        for _, concept, terms in self._synonyms:
            by_kind[self.concepts[concept].kind] += terms
        found: dict[str, str] = {}
        for kind in reversed(KINDS):
            found |= dict.fromkeys(fold("|".join(by_kind[kind])).split("|"), kind)
        return {term: kind for term, kind in found.items() if term and not term.startswith(WHOLE_ONLY)}

    @cached_property
    def term_concepts(self) -> dict[str, str]:
        """Every folded term with a concept that it stands for, whatever the language."""
        return {term: concept for _, concept, terms in self._synonyms for term in fold("|".join(terms)).split("|")}

    def own_terms(self, plain: str) -> list[tuple[int, int, str]]:
        """The start, end and group of each term in a folded text that is read whole however it is marked, in order.

        These are the user's own terms, and the shipped ones that say more than their site and their head do apart.
        """
        own = [(*m.span(), self._own[m[0]]) for m in self._own_pattern.finditer(plain)] if self._own else []
        shipped = [
            (start, end, "condition")
            for start, end in self._split_terms.spans(plain)
            if not any(first < end and start < last for first, last, _ in own)
        ]
        return sorted(own + shipped)

    @cached_property
    def _split_terms(self) -> SplitTerms:
        return SplitTerms(self.reader(None), {key_of(self.name("invasion", language)) for language in self.languages})

    def spellings(self, language: str, kind: str) -> list[str]:
        """A language's terms of one kind, as they are written."""
        return list(dict.fromkeys(t for c, t in self._written(language) if self.concepts[c].kind == kind))

    def synonyms(self, concept: str, language: str) -> list[str]:
        """A concept's terms in one language, its display name first."""
        if language not in self._by_language:
            self._by_language[language] = {}
            for key, term in self._written(language):
                self._by_language[language].setdefault(key, []).append(term)
        return list(self._by_language[language].get(concept, ()))

    def name(self, concept: str, language: str = "en") -> str:
        """The display name; the English one where the language has none."""
        return next(iter(self.synonyms(concept, language)), self.concepts[concept].name)

    def is_a(self, concept: str | None, ancestor: str) -> bool:
        """Whether ``concept`` is ``ancestor``, a kind of it or a part of it. None is nothing."""
        return concept in self.concepts and self.tree.is_a(concept, ancestor)

    def ancestors(self, concept: str) -> tuple[str, ...]:
        """The broader concepts, narrowest first, without the concept itself."""
        return self.tree.lineage(concept)[1:]

    def descendants(self, concept: str) -> tuple[str, ...]:
        """The narrower concepts, without the concept itself."""
        return tuple(self._descendants[concept])

    def members(self, names: Iterable[str]) -> frozenset[str]:
        """The named concepts and all under them; a name written ``=concept`` stands for itself alone."""
        return frozenset(
            c for name in names for c in ([name[1:]] if name[0] == "=" else [name, *self._descendants[name]])
        )

    def unsided(self, site: str) -> str:
        """The upper lobes for the right upper lobe; the site itself where it has no side, or no twin."""
        side = self.tree.side_of(site)
        return next((pair for pair in self.tree.lineage(site) if side and self.tree.compose(pair, side) == site), site)

    def region(self, site: str | None) -> str | None:
        """Head, chest, abdomen and so on; None for what runs through the body."""
        region = self.tree.region_of(site) if site and site in self else None
        return None if region == BODY else region

    def implied_site(self, concept: str) -> str | None:
        """The anatomy that a finding or diagnosis implies: the liver for fatty liver."""
        return self.tree.site_of(concept)

    def lookup(self, term: str, kind: str | None = None, language: str | None = None) -> str | None:
        """The concept that an id or a listed term stands for. Findings and diagnoses count as one kind here."""
        groups = (GROUPS[kind],) if kind else _SEARCHED
        if term in self.concepts and GROUPS[self.concepts[term].kind] in groups:
            return term
        lexicon, key = self.reader(language or term_language(term)).lexicon, key_of(term)
        return next((concept for group in groups if (concept := lexicon.whole(key, group))), None)

    def resolve(self, text: str, language: str | None = None) -> Query:
        """Read an id, term or compound as a report's words are read."""
        reader = self.reader(language or term_language(text))
        if text in self.concepts and GROUPS[self.concepts[text].kind] in ("condition", "place"):
            text = self.concepts[text].name
        if not reader.lexicon.whole(key_of(text), "place"):
            concept, place = reader.combine(reader.condition(text), Place())
            if concept:
                return Query(concept, place.site, place.side)
        if self.lookup(text, "anatomy", language) is None:
            tokens = reader.lexicon.tokens(spell_out(key_of(text)))
            unknown = [token.text for token in tokens if not token.known and token.text.isalpha()]
            if any(map(str.isascii, unknown)) or (unknown and not tokens[-1].known):
                return Query()  # a misspelt pneumothorax is no thorax, and an unknown disease of the liver no liver
        place = reader.place((text,))
        return Query(None, place.site, place.side) if place.site or self.lookup(text, "side") else Query()

    def suggest(self, term: str, kind: str | None = None, limit: int = 5) -> list[str]:
        """The concepts whose terms look most like an unknown one, closest first."""
        from difflib import SequenceMatcher

        key = key_of(term.replace("_", " "))[:80]
        matcher, letters = SequenceMatcher(b=key), set(key)
        scores: dict[str, float] = {}
        for group in (GROUPS[kind],) if kind else _SEARCHED:
            for other, concept in self.reader(None).lexicon.groups[group].items():
                if not letters.isdisjoint(other):
                    matcher.set_seq1(other)
                    # The first measure ignores order, and so forgives swapped characters.
                    if (unordered := matcher.quick_ratio()) >= 0.5 and (ordered := matcher.ratio()) >= 0.5:
                        scores[concept] = max(unordered + ordered, scores.get(concept, 0))
        return sorted(scores, key=lambda concept: -scores[concept])[:limit]

    def reader(self, language: str | None) -> TermReader:
        """The cached reading of entity texts in one language."""
        language = language if language in self._shipped else ANY_LANGUAGE
        if language not in self._readers:
            self._readers[language] = TermReader(Lexicon(language, self._shipped, self._user), self.tree)
        return self._readers[language]

    def _written(self, language: str) -> Iterator[tuple[str, str]]:
        for own, concept, terms in self._synonyms:
            if own in (language, ANY_LANGUAGE):
                yield from ((concept, term.removeprefix(WHOLE_ONLY)) for term in terms)

    @cached_property
    def _descendants(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {concept: [] for concept in self.concepts}
        for concept in self.concepts:
            for ancestor in self.ancestors(concept):
                found[ancestor].append(concept)
        return found


def load_vocabulary(user_files: tuple[Path, ...] = ()) -> Vocabulary:
    """The shipped vocabulary with a user's files added. The same content gives the same object."""
    contents = []
    for path in user_files:
        try:
            contents.append((Path(path), Path(path).read_bytes()))
        except OSError as error:
            raise ShokenError(f"{path}: cannot read the vocabulary file ({error.strerror})") from error
    return _load(tuple(contents))


@lru_cache(maxsize=8)
def _load(user_files: tuple[tuple[Path, bytes], ...]) -> Vocabulary:
    return Vocabulary(read_tables(user_files))
