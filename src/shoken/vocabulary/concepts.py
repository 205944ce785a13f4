"""The language-neutral trees of concepts, and the rules by which two concepts make a third."""

from collections.abc import Iterable
from functools import cache
from typing import Final, NamedTuple

#: Every kind of concept. A term of several kinds is listed in `Vocabulary.terms` under the first.
KINDS: Final = (
    "finding",
    "diagnosis",
    "anatomy",
    "side",
    "part",
    "characteristic",
    "change",
    "quantity",
    "item",
    "examination",
    "unit",
    "word",
)
#: The root of the body's regions. Systems that run through the body, such as bone, are roots of their own.
BODY: Final = "body"


class Concept(NamedTuple):
    id: str
    kind: str
    #: The English name.
    name: str
    parents: tuple[str, ...] = ()
    #: The anatomy that the concept implies: the lung for lung cancer.
    site: str | None = None
    side: str | None = None


class Composition(NamedTuple):
    """``base`` with ``modifier``, or with anything under it unless ``exact``, is ``result``."""

    base: str
    modifier: str
    result: str
    exact: bool = False


class Tree:
    """Concepts by id. A parent is a broader concept or, in anatomy, the whole that a part lies in."""

    def __init__(self, concepts: dict[str, Concept], compositions: Iterable[Composition]) -> None:
        self.concepts = concepts
        self._rules: dict[str, dict[str, Composition]] = {}
        for rule in compositions:
            self._rules.setdefault(rule.base, {})[rule.modifier] = rule
        self._lineages: dict[str, tuple[str, ...]] = {}
        self.site_of, self.side_of, self.region_of = map(cache, (self._site_of, self._side_of, self._region_of))

    def lineage(self, concept: str) -> tuple[str, ...]:
        """The concept and all its ancestors, each before its own ancestors."""
        found = self._lineages.get(concept)
        if found is None:
            chain = [concept, *(a for parent in self.concepts[concept].parents for a in self.lineage(parent))]
            found = self._lineages[concept] = tuple(reversed(dict.fromkeys(reversed(chain))))
        return found

    def is_a(self, concept: str | None, ancestor: str) -> bool:
        """Whether ``concept`` is ``ancestor``, a kind of it or a part of it."""
        return concept is not None and ancestor in (self._lineages.get(concept) or self.lineage(concept))

    def common(self, first: str, second: str) -> str | None:
        """The narrowest concept that covers both."""
        other = self.lineage(second)
        return next((a for a in self.lineage(first) if a in other), None)

    def _site_of(self, concept: str) -> str | None:
        """The anatomy that a concept or its nearest ancestor implies."""
        return next((site for a in self.lineage(concept) if (site := self.concepts[a].site)), None)

    def _side_of(self, concept: str) -> str | None:
        return next((side for a in self.lineage(concept) if (side := self.concepts[a].side)), None)

    def is_region(self, site: str) -> bool:
        return site == BODY or BODY in self.concepts[site].parents

    def _region_of(self, site: str) -> str | None:
        return next((a for a in self.lineage(site) if self.is_region(a)), None)

    def compose(self, base: str, modifier: str) -> str | None:
        """What ``base`` is at a site, on a side or with a characteristic, by the narrowest rule that fits."""
        if rules := self._rules.get(base):
            for ancestor in self.lineage(modifier):
                rule = rules.get(ancestor)
                if rule and (ancestor == modifier or not rule.exact):
                    return rule.result
        return None

    def refine(self, concept: str, characteristics: Iterable[str], site: str | None) -> str:
        """The narrowest concept for a finding with these characteristics at this site; earlier rules win."""
        features = {a for characteristic in characteristics for a in self.lineage(characteristic)}
        seen = set()
        while concept not in seen:
            seen.add(concept)
            rules = self._rules.get(concept, {})
            by_feature = next((rule.result for modifier, rule in rules.items() if modifier in features), None)
            concept = by_feature or (site and self.compose(concept, site)) or concept
        return concept
