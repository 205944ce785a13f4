"""A scheme's rules, tried on one statement."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import inf
from typing import NamedTuple

from shoken.errors import ShokenError
from shoken.labeling.scheme import UNSTATED, Concepts, Rule, Scheme
from shoken.labeling.statements import Statement
from shoken.languages.folding import fold
from shoken.vocabulary import Vocabulary


class Verdict(NamedTuple):
    #: Each label that a rule gives, with that rule.
    labels: tuple[tuple[str, Rule], ...]
    #: The rules that call it harmless.
    harmless: tuple[Rule, ...]


class Matcher:
    def __init__(self, scheme: Scheme, vocabulary: Vocabulary) -> None:
        self.scheme, self._vocabulary = scheme, vocabulary
        self.verdict = lru_cache(16384)(self._verdict)
        self.covering = lru_cache(4096)(partial(_covering, vocabulary))
        self._check(scheme.normal_sites, "anatomy")
        for rule in (*scheme.harmless, *(rule for label in scheme.labels.values() for rule in label.rules)):
            self._check(rule.concepts | rule.except_concepts | rule.given)
            self._check(rule.unless | rule.yields_to | rule.except_beside)
            self._check((rule.sites | rule.except_sites) - {UNSTATED}, "anatomy")

    def _check(self, names: Iterable[str], kind: str | None = None) -> None:
        for name in sorted(name.removeprefix("=") for name in names):
            if name not in self._vocabulary or (kind and self._vocabulary[name].kind != kind):
                close = self._vocabulary.suggest(name, kind, 3)
                hint = f" Did you mean {', '.join(close)}?" if close else ""
                what = "site" if kind else "concept"
                raise ShokenError(f'The scheme {self.scheme.name} names the unknown {what} "{name}".{hint}')

    def _verdict(self, concept: str | None, site: str | None, context: Concepts) -> Verdict:
        kinds, places = self.covering(concept), self.covering(site) or frozenset({UNSTATED})
        around = frozenset[str]().union(*map(self.covering, context))
        fits = partial(_fits, kinds, places, around)
        labels = self.scheme.labels.values()
        hits = tuple((label.name, rule) for label in labels for rule in label.rules if fits(rule))
        return Verdict(hits, tuple(filter(fits, self.scheme.harmless)))


def harmless_labels(scheme: Scheme, vocabulary: Vocabulary) -> list[str]:
    """The labels that can stand beside the normal one, such as a device's. One with no rules is taken for a disease."""

    def is_harmless(concept: str) -> bool:
        kinds = _covering(vocabulary, concept.removeprefix("="))
        return any(_fits(kinds, frozenset({UNSTATED}), frozenset(), rule) for rule in scheme.harmless)

    return [
        label.name
        for label in scheme.labels.values()
        if label.rules and not label.threshold and all(is_harmless(c) for rule in label.rules for c in rule.concepts)
    ]


def fits_details(rule: Rule, statement: Statement, scores: Concepts) -> bool:
    """The rule's tests of wording, side, severity, change, scores and size. A denial takes only the first two."""
    lesion, side = statement.lesion, statement.side
    assert lesion
    held = {word for word in rule.words | rule.except_words if fold(word) in fold(statement.text)}
    if held & rule.except_words or (rule.words and not held):
        return False
    if rule.sides and not (side in rule.sides or side == "both" or (side is None and not statement.asserted)):
        return False
    if not statement.asserted:
        return True
    stated = ((rule.severities, {lesion["severity"]}), (rule.changes, {lesion["change"]}), (rule.scores, scores))
    size, least, limit = lesion["size_mm"], rule.min_size_mm, rule.below_size_mm
    return (
        all(not wanted.isdisjoint(own) for wanted, own in stated if wanted)
        and (least is None or (size or lesion["size_above_mm"] or -inf) >= least)
        and (limit is None or (size < limit if size else (lesion["size_below_mm"] or inf) <= limit))
    )


def _fits(kinds: Concepts, places: Concepts, around: Concepts, rule: Rule) -> bool:
    wanted = ((rule.concepts, kinds), (rule.sites, places), (rule.given, around))
    barred = ((rule.except_concepts, kinds), (rule.except_sites, places), (rule.unless | rule.yields_to, around))
    return all(a & b for a, b in wanted if a) and not any(a & b for a, b in barred)


def _covering(vocabulary: Vocabulary, concept: str | None) -> Concepts:
    """Every way that a rule can name the concept."""
    if concept is None or concept not in vocabulary:
        return frozenset()
    return frozenset((concept, f"={concept}", *vocabulary.ancestors(concept)))


@lru_cache(maxsize=8)
def matcher_for(scheme: Scheme, vocabulary: Vocabulary) -> Matcher:
    """Raises `ShokenError` if the scheme names a concept that the vocabulary lacks."""
    return Matcher(scheme, vocabulary)
