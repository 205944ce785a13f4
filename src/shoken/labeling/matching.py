"""A scheme's rules, tried on one statement."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from shoken.errors import ShokenError
from shoken.labeling.scheme import UNSTATED, Rule, Scheme
from shoken.vocabulary import Vocabulary


class Verdict(NamedTuple):
    labels: tuple[str, ...]
    fallbacks: tuple[str, ...]
    harmless: bool


class Matcher:
    def __init__(self, scheme: Scheme, vocabulary: Vocabulary) -> None:
        self._scheme, self._vocabulary = scheme, vocabulary
        self.verdict = lru_cache(16384)(self._verdict)
        self._check([scheme.region])
        for rule in (*scheme.harmless, *(rule for label in scheme.labels.values() for rule in label.rules)):
            self._check(rule.concepts | rule.except_concepts | rule.given | rule.unless)
            self._check((rule.sites | rule.except_sites) - {UNSTATED}, "anatomy")

    def _check(self, names: Iterable[str], kind: str | None = None) -> None:
        for name in sorted(name.removeprefix("=") for name in names):
            if name not in self._vocabulary or (kind and self._vocabulary[name].kind != kind):
                close = self._vocabulary.suggest(name, kind, 3)
                hint = f" Did you mean {', '.join(close)}?" if close else ""
                what = "site" if kind else "concept"
                raise ShokenError(f'The scheme {self._scheme.name} names the unknown {what} "{name}".{hint}')

    def _verdict(self, concept: str | None, site: str | None, context: frozenset[str]) -> Verdict:
        kinds, around = self._covering([concept]), self._covering(context)
        places = self._covering([site]) or {UNSTATED}

        def fits(rule: Rule) -> bool:
            wanted = ((rule.concepts, kinds), (rule.sites, places), (rule.given, around))
            barred = rule.except_concepts & kinds or rule.except_sites & places or rule.unless & around
            return not barred and all(asked & found for asked, found in wanted if asked)

        hits = [(name, r.fallback) for name, label in self._scheme.labels.items() for r in label.rules if fits(r)]
        return Verdict(
            tuple(dict.fromkeys(name for name, fallback in hits if not fallback)),
            tuple(dict.fromkeys(name for name, fallback in hits if fallback)),
            any(map(fits, self._scheme.harmless)),
        )

    def _covering(self, concepts: Iterable[str | None]) -> set[str]:
        """Every way that a rule can name one of these concepts."""
        known = [concept for concept in concepts if concept and concept in self._vocabulary]
        return {name for c in known for name in (c, f"={c}", *self._vocabulary.ancestors(c))}


@lru_cache(maxsize=8)
def matcher_for(scheme: Scheme, vocabulary: Vocabulary) -> Matcher:
    """Raises `ShokenError` if the scheme names a concept that the vocabulary lacks."""
    return Matcher(scheme, vocabulary)
