"""Other mentions that can stand in a mark's place, from the corpus and from the vocabulary."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from shoken.languages import language_data
from shoken.languages.folding import fold
from shoken.schema.graphs import is_size
from shoken.schema.records import CHANGE, CHARACTERISTICS, DIAGNOSIS, FINDING, RESULT, SEGMENT
from shoken.training.samples import Sample
from shoken.vocabulary import Vocabulary

_TERM_KINDS = {
    FINDING: ("finding", "diagnosis"),
    DIAGNOSIS: ("diagnosis",),
    SEGMENT: ("anatomy",),
    CHARACTERISTICS: ("characteristic",),
}
#: The share of changed mentions that become English.
_ENGLISH = 0.03


class _Role(NamedTuple):
    """What another mention must share to stand in a mark's place."""

    language: str
    label: str
    #: Whether a segment points at the mark.
    placed: bool
    #: Whether it is a finding with a size, which tells a linker whose a distant size is.
    measured: bool
    detail: object
    #: The character or the label that follows, which keeps the grammar: only some nouns take a verb's ending.
    before: str | None


class Mentions:
    def __init__(self, samples: Sequence[Sample], vocabulary: Vocabulary) -> None:
        self._seen: dict[_Role, list[str]] = defaultdict(list)
        for sample in samples:
            for mark, role in zip(sample.marks, _roles(sample), strict=True):
                for key in (role, role._replace(before=None)):
                    self._seen[key].append(sample.text[mark.start : mark.end])
        # Half the draws ignore frequency, which gives rare terms their turn.
        self._distinct = {role: sorted(set(texts)) for role, texts in self._seen.items()}
        self._vocabulary, self._concepts = vocabulary, vocabulary.term_concepts
        self._terms: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._synonyms: dict[tuple[str, str, str | None], list[str]] = defaultdict(list)
        #: Terms such as "renal cyst", which as findings are two marks; by language and the first mark's label.
        self._compounds: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self._sort_terms(vocabulary)

    def _sort_terms(self, vocabulary: Vocabulary) -> None:
        marked = {(role.label, fold(text)) for role, texts in self._distinct.items() for text in texts}
        listed = {(label, term) for term, kind in vocabulary.terms.items() for label in _labels_for(kind)}
        known = marked | listed
        for language, table in language_data("augmentation").items():
            words = table["mentions"]
            for label, kinds in _TERM_KINDS.items():
                for term in (term for kind in kinds for term in vocabulary.spellings(language, kind)):
                    splits = [
                        (front, term[:i].strip(), term[i:].strip())
                        for i in range(1, len(term) * (label == FINDING and (label, fold(term)) not in marked))
                        for front in (SEGMENT, CHARACTERISTICS)
                        if (front, fold(term[:i])) in known
                        and (FINDING, fold(term[i:]).removeprefix(words["joint"])) in known
                    ]
                    if splits:
                        front, first, second = splits[-1]
                        seen = (front, fold(first)) in marked and (FINDING, fold(second)) in marked
                        if seen and not re.search(words["stays_whole"], f"{first}/{second}"):
                            self._compounds[language, front].append((first, second))
                    elif not re.search(words["not_one_mark"], term):
                        self._terms[language, label].append(term)
                        self._synonyms[language, label, self._concepts.get(fold(term))].append(term)

    def swap(self, sample: Sample, rate: float, random: Random) -> list[str]:
        """The text of each mark, a share ``rate`` of them changed."""
        texts = [sample.text[mark.start : mark.end] for mark in sample.marks]
        roles = list(_roles(sample))
        for i, role in enumerate(roles):
            if random.random() < rate:
                texts[i] = self._other(texts[i], role, random)
        for i, role in enumerate(roles):
            compounds = self._compounds.get((role.language, role.label))
            joined = role.before == FINDING and list(sample.marks[i].targets) == [i + 1] and not role.placed
            joined = joined and not roles[i + 1].measured
            if joined and compounds and random.random() < rate / 2:
                texts[i : i + 2] = random.choice(compounds)
                texts[i] = _with_side(texts[i], role, random)
        return texts

    def _other(self, text: str, role: _Role, random: Random) -> str:
        draw, concept = random.random(), self._concepts.get(fold(text), "")
        if draw > 1 - _ENGLISH and concept and role.label in _TERM_KINDS:
            return random.choice(self._vocabulary.synonyms(concept, "en") or [text])
        if draw < 0.4 and (role.label != CHARACTERISTICS or role.before == _words(role)["joint"]):
            # A finding with no site is a word of its own kind ("ascites"), and only some have a size.
            if draw < 0.2 or role.measured or (role.label == FINDING and not role.placed):
                terms = self._synonyms.get((role.language, role.label, concept))
            else:
                terms = self._terms.get((role.language, role.label))
            if terms:
                return _with_side(random.choice(terms), role, random)
        pools = self._distinct if random.random() < 0.5 else self._seen
        pool = pools.get(role, [])
        if len(pool) < 5 or (role.label in (SEGMENT, DIAGNOSIS) and random.random() < 0.5):
            pool = pools.get(role._replace(before=None), [])
        return random.choice(pool or [text])


def _labels_for(kind: str) -> list[str]:
    return [label for label, kinds in _TERM_KINDS.items() if kind in kinds]


def _words(role: _Role) -> Any:
    return language_data("augmentation")[role.language]["mentions"]


def _with_side(term: str, role: _Role, random: Random) -> str:
    sides = _words(role)["sides"]
    sided = role.label == SEGMENT and not role.placed and all(term[0] != side[0] for side in sides)
    return f"{random.choice(sides)}{term}" if sided and random.random() < 0.3 else term


def _roles(sample: Sample) -> Iterator[_Role]:
    marks = sample.marks
    placed = {target for mark in marks if mark.label == SEGMENT for target in mark.targets}
    sizes = {i for i, m in enumerate(marks) if m.label == RESULT and is_size(sample.text[m.start : m.end])}
    measured = {target for i in sizes for target in marks[i].targets}
    for position, mark in enumerate(marks):
        target = marks[mark.targets[0]] if mark.targets else None
        detail: object = None
        if mark.label == CHANGE:  # "resolved" and "stable" carry signs in the word itself
            detail = (mark.sign, target and target.sign == "-")
        elif mark.label == RESULT:
            detail = position in sizes
        elif mark.label == CHARACTERISTICS:
            detail = target is not None and target.start < mark.start
        elif mark.label in (FINDING, RESULT, SEGMENT):
            detail = (target and target.label, position > 0 and marks[position - 1].end == mark.start)
        adjacent = position + 1 < len(marks) and marks[position + 1].start == mark.end
        before = marks[position + 1].label if adjacent else sample.text[mark.end : mark.end + 1]
        yield _Role(sample.language, mark.label, position in placed, position in measured, detail, before)
