"""What the vocabulary knows about a word, as a dictionary would set it out."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Final, TypedDict

from shoken.errors import ShokenError
from shoken.vocabulary.vocabulary import Vocabulary, load_vocabulary

LONGEST_WORD: Final = 200
#: Findings stand for diagnoses too, and anatomy for sides and parts.
_KINDS = ("finding", "anatomy", "characteristic", "change", "examination")


class Meaning(TypedDict):
    concept: str
    kind: str
    #: The display name, and all the terms, by language.
    names: dict[str, str]
    synonyms: dict[str, list[str]]
    #: Narrowest first. In anatomy, the wholes that it lies in and the parts that lie in it.
    broader: list[str]
    narrower: list[str]


class Entry(TypedDict):
    word: str
    #: Whether the word is an id or a listed term, and not a compound that was read by its pieces.
    listed: bool
    #: The first is what a search for the word asks for. An unknown word has none.
    meanings: list[Meaning]
    site: str | None
    side: str | None
    #: For an unknown word, the concepts whose terms look most like it.
    suggestions: list[str]


def terms(
    word: str,
    *,
    vocabulary: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    language: str | None = None,
) -> Entry:
    """Look up a term, a compound or a concept's id. ``vocabulary`` names files of your own terms."""
    paths = [vocabulary] if isinstance(vocabulary, str | os.PathLike) else vocabulary
    known = load_vocabulary(tuple(map(Path, paths)))
    if language is not None and language not in known.languages:
        raise ShokenError(f'Unknown language "{language}"; the languages are {", ".join(known.languages)}.')
    if not isinstance(word, str) or not 0 < len(word := word.strip()) <= LONGEST_WORD:
        raise ShokenError(f"A word to look up is text of 1 to {LONGEST_WORD} characters.")
    query = known.resolve(word, language)
    listed = [concept for kind in _KINDS if (concept := known.lookup(word, kind, language))]
    concepts = dict.fromkeys(filter(None, (query.concept or query.site, *listed)))
    return {
        "word": word,
        "listed": bool(listed),
        "meanings": [_meaning(concept, known) for concept in concepts],
        "site": query.site,
        "side": query.side,
        "suggestions": [] if concepts else known.suggest(word),
    }


def _meaning(concept: str, vocabulary: Vocabulary) -> Meaning:
    return {
        "concept": concept,
        "kind": vocabulary[concept].kind,
        "names": {language: vocabulary.name(concept, language) for language in vocabulary.languages},
        "synonyms": {language: vocabulary.synonyms(concept, language) for language in vocabulary.languages},
        "broader": list(vocabulary.ancestors(concept)),
        "narrower": list(vocabulary.descendants(concept)),
    }
