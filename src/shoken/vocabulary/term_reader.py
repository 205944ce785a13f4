"""One language's reading of entity texts, with a bounded cache for each kind."""

from collections.abc import Callable
from functools import lru_cache
from typing import Final, TypeVar

from shoken.languages import cue
from shoken.vocabulary.concepts import BODY, Tree
from shoken.vocabulary.conditions import Condition, read_characteristic, read_condition
from shoken.vocabulary.lexicon import WITHIN, Lexicon, key_of
from shoken.vocabulary.measurements import read_count
from shoken.vocabulary.mentions import read_mentions
from shoken.vocabulary.sites import FILLING, Place, are_remote, host_of, locate, merge, narrow, settle

#: The changes whose denial means "stable".
DENIABLE: Final = ("increased", "decreased", "changed")
_IN_A_LUMEN = ("filling_defect", "pulmonary_embolism")
_CACHE_SIZE = 16384
_LONGEST_PHRASE = 8
_T = TypeVar("_T")


class TermReader:
    def __init__(self, lexicon: Lexicon, tree: Tree) -> None:
        self.lexicon, self.tree = lexicon, tree
        self.condition = lru_cache(_CACHE_SIZE)(self._condition)
        self.characteristic = _cached(lambda key: read_characteristic(key, lexicon, tree))
        self.mentions = _cached(lambda key: read_mentions(key, lexicon, tree))
        self.count = _cached(lambda key: read_count(key, lexicon))
        self.items = _cached(lambda key: frozenset(a for i in lexicon.named(key, "item") for a in tree.lineage(i)))
        self.change = _cached(self._change)
        self.place = lru_cache(_CACHE_SIZE)(self._place)
        self.combine = lru_cache(_CACHE_SIZE)(self._combine)

    def _condition(self, text: str) -> Condition:
        """Folding removes spaces, so an English phrase that is not understood is tried without its first words."""
        whole = read_condition(key_of(text), self.lexicon, self.tree)
        words = [] if whole.concept else [key_of(word) for word in text.split()[-_LONGEST_PHRASE:]]
        for at, word in enumerate(words[:-1], 1):
            if not word.isascii() or self.lexicon.words.get(word) == "negation":
                break
            if (rest := read_condition("".join(words[at:]), self.lexicon, self.tree)).concept:
                return rest._replace(place=rest.place._replace(side=rest.place.side or whole.place.side))
        return whole

    def _change(self, key: str) -> str | None:
        """The last change that a text names, as one of the roots of the change tree. A mixed course is "changed"."""
        named = [self.tree.lineage(change)[-1] for change in self.lexicon.named(key, "change")]
        if not named:
            return "new" if cue("absent_before").search(key) else None
        if named[-1] in DENIABLE and cue("denied_change").search(key) and not self.lexicon.whole(key, "change"):
            return "stable"
        return "changed" if {"increased", "decreased"} <= set(named) and cue("in_part").search(key) else named[-1]

    def _place(self, path: tuple[str, ...]) -> Place:
        return locate(map(key_of, path), self.lexicon, self.tree)

    def is_bare_part(self, text: str) -> bool:
        """Whether words only say where in some organ: the back wall, the upper pole."""
        lexicon = self.lexicon
        words = [word for word, _ in lexicon.tokens(key_of(text)) if lexicon.places.get(word) not in ("left", "right")]
        return bool(words) and all(lexicon.words.get(word) in WITHIN for word in words)

    def _is_landmark(self, concept: str | None, place: Place) -> bool:
        """Whether a site only says where a lesion lies in the one before it: a nodule in S6 beside the spine."""
        tree, host = self.tree, host_of(place.outer, self.tree)
        if not host or not place.site or concept == "filling_defect" or tree.is_a(place.site, host):
            return False
        own = place.site in ("pleura", "peritoneum", "parathyroid_gland") or tree.is_a(place.site, "lymph_node")
        return not own and any(
            tree.is_a(concept, kind) for kind in ("lesion", "neoplasm", "calculus", "wall_thickening")
        )

    def _combine(
        self, reading: Condition, place: Place, characteristics: tuple[str, ...] = (), context: tuple[str, ...] = ()
    ) -> tuple[str | None, Place]:
        """The concept and place of a whole graph, the same however its words were divided among entities."""
        tree, concept, own = self.tree, reading.concept, reading.place
        implied = tree.site_of(concept) if concept else None
        side = own.side or place.side
        if place.part:
            place = settle(place._replace(side=side), tree, (own.site, implied, *context))
        if self._is_landmark(concept, place):
            place = Place(place.outer, place.side)
        site = merge(place.site, own.site, tree)
        if own.part and not own.site:
            site = (site and tree.compose(own.part, site)) or site or settle(own, tree, context).site
        side = side or place.side or (tree.side_of(site) if site else None)
        if concept:
            if tree.concepts[concept].kind == "finding":  # loculated fluid is pleural, unless it is at the pancreas
                concept = next(
                    (a for a in tree.lineage(concept) if not are_remote(site, tree.site_of(a), tree)), concept
                )
            at, plain = site or tree.site_of(concept), concept
            concept = tree.refine(plain, reading.characteristics + characteristics, at)
            if tree.concepts[concept].kind == "finding" and are_remote(site, tree.site_of(concept), tree):
                concept = tree.refine(plain, (), at)  # a reticular shadow in the omentum is not the lung's
            implied = tree.site_of(concept)
            site = merge(place.outer, implied, tree) if site == implied and place.outer else narrow(site, implied, tree)
            site = implied if site == "vessel" and tree.is_a(implied, "lymph_node") else site  # nodes lie along vessels
            side = side or tree.side_of(concept)
            if concept in _IN_A_LUMEN and tree.is_a(site, "lung") and not tree.is_a(site, "bronchus"):
                site = "pulmonary_artery"  # a lobe only says which branch
        outer = place.outer or own.outer
        anywhere = site in FILLING or (site == own.site == "anastomosis")
        if anywhere and outer and tree.region_of(outer) not in (None, BODY):
            site = outer
        return concept, settle(Place(site, side), tree)


def _cached(read: Callable[[str], _T]) -> Callable[[str], _T]:
    return lru_cache(_CACHE_SIZE)(lambda text: read(key_of(text)))
