"""From the anatomy words of a segment path to one site and side."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from shoken.languages import cue
from shoken.vocabulary.concepts import BODY, Tree
from shoken.vocabulary.lexicon import WITHIN, Lexicon, Token, is_unknown_stem

#: The part that stands for "around" or "next to": what is near an organ is not in it.
NEAR: Final = "near"
#: The same, written before its organ: para-aortic.
BESIDE: Final = "beside"
#: The part that makes a branch of the aorta a height on the aorta.
_BRANCH_LEVEL = "branch_level"

#: Tissues that lie everywhere, and so say less than the site named before them.
FILLING: Final = frozenset({"adipose_tissue", "soft_tissue", "subcutaneous_tissue"})
#: Regions that share organs or spaces. The back and the whole body border on every region.
_BORDERING = ({"abdomen", "pelvis"}, {"head", "neck"}, {"neck", "chest"})
#: What is named after a part of one of these organs, and lies outside it, only says where in that part.
_PARTED = ("lung", "liver", "pancreas", "thyroid_gland")
_ALONG_THE_SPINE = ("spinal_canal", "epidural_space", "nerve", "paravertebral_region", "vessel")

_SUBSEGMENT = re.compile(r"(?<![a-z])([sb]\d+(?:\+2)?)[abc](?:[+/][abc])*(?![a-z])")


class Place(NamedTuple):
    site: str | None = None
    side: str | None = None
    #: A part that waits for its organ: S6 before it is known to be of the lung or of the liver.
    part: str | None = None
    #: The site named before ``site``, where neither lies in the other: the lobe of a lobar bronchus.
    outer: str | None = None


def locate(keys: Iterable[str], lexicon: Lexicon, tree: Tree) -> Place:
    """The place that a path of segments names, widest first. A segment that is not understood adds only its side."""
    place = Place()
    for key in keys:
        if concept := lexicon.whole(key, "place"):
            place = step(place, concept, tree)
            place = place._replace(side=_station_side(key, concept, tree) or place.side)
            continue
        tokens = lexicon.tokens(_with_shared_words(spell_out(key), lexicon, tree))
        first = tokens[0].text if tokens else ""
        side, rest = lexicon.places.get(first), lexicon.whole(key.removeprefix(first), "place")
        if side and rest and tree.concepts[side].kind == "side":  # a side leaves a whole-only term whole
            place = step(step(place, side, tree), rest, tree)
        else:
            place = read_place(place, tokens, lexicon, tree)
    return settle(place, tree)


def read_place(start: Place, tokens: list[Token], lexicon: Lexicon, tree: Tree) -> Place:
    """The place after one segment. What is named before "at the level of" is only a landmark."""
    levels = [at for at, token in enumerate(tokens) if lexicon.words.get(token.text) == "level"]
    if not levels:
        return _read_list(start, tokens, lexicon, tree)
    beyond = _read_list(start, tokens[levels[-1] + 1 :], lexicon, tree)
    if beyond.site != start.site:
        return beyond
    mark = _read_list(start, tokens[: levels[-1]], lexicon, tree)
    if not start.site and not mark.outer and mark.site and (trunk := tree.compose(_BRANCH_LEVEL, mark.site)):
        return Place(trunk)
    if start.site and not tree.is_a(mark.site, start.site):
        return beyond
    return Place(mark.outer, beyond.side or mark.side) if mark.outer else mark._replace(side=beyond.side or mark.side)


def _read_list(start: Place, tokens: list[Token], lexicon: Lexicon, tree: Tree) -> Place:
    """The place that the words name; for a list (S9/10), the narrowest that holds all of it."""
    place, understood, firm = start, True, False
    items: list[Place] = []
    previous, ranged = "", False
    for at, (text, known) in enumerate(tokens):
        concept = lexicon.places.get(text) if known else None
        if concept and at and is_unknown_stem(tokens[at - 1]) and _is_weak_head(text, concept, tree):
            concept = None
        if concept == NEAR and _is_direction(tokens, at, lexicon):
            continue
        word = lexicon.words.get(text) if known else None
        if concept:
            kind = tree.concepts[concept].kind
            if understood and _are_listed(previous, text, lexicon, tree):
                items.append(place)
                place = start
            if not understood and kind == "part":
                continue
            if items and previous and all(tree.is_a(item.site, "vertebra") for item in (*items, place)):
                place, items = _joined(place, items, tree), []  # L4/5 is one level, and its disc follows
            if kind == "anatomy":
                understood, firm = True, (len(text) > 1 and not tree.is_region(concept)) or place.side != start.side
            if concept == NEAR and items and place.outer == items[-1].site:
                place = place._replace(outer=None)  # what is between two organs is not in the first
            place = step(place, concept, tree)
            place = place._replace(side=_station_side(text, concept, tree) or place.side)
        elif word in ("and", "through", "becomes"):
            ranged = ranged or word != "and"
            if understood and (place.site or place.part):
                items.append(place)
                place = place._replace(part=None)
            elif place.side:
                items.append(Place(side=place.side))
        elif word == "toward" and understood and (place.site != start.site or place.part):
            break  # the right lobe close to the diaphragm is not the diaphragm
        elif word == "negation":
            return start
        elif word not in WITHIN and word != "of" and text.isalpha():
            understood = False
        previous = text if concept else ""
    last, place = place, _joined(place, items, tree)
    if ranged and items and (not place.site or tree.is_region(place.site)) and _starts_range(items[0], last, tree):
        place = items[0]._replace(side=place.side)  # what reaches from one organ into another lies where it starts
    # An unknown word after a whole organ's name is most likely a part of it. After one character it may be anything.
    return place if understood or firm else start._replace(side=place.side)


def _starts_range(first: Place, last: Place, tree: Tree) -> bool:
    """Whether the first of a range is a site by itself, and no level or half of a vessel's name."""
    if first.site is None or tree.is_region(first.site) or tree.is_a(first.site, "bone"):
        return False
    return tree.is_a(first.site, "vessel") or not tree.is_a(last.site, "vessel")


def _station_side(term: str, concept: str, tree: Tree) -> str | None:
    """The side that a node station's letter gives: #4R."""
    sides = ("right", "left") if tree.is_a(concept, "lymph_node") else ()
    return next((side for side in sides if cue(f"{side}_station").search(term)), None)


def _joined(place: Place, items: list[Place], tree: Tree) -> Place:
    """The narrowest place that holds all the items of a list."""
    if not items:
        return place
    sides = {item.side for item in (*items, place) if item.side}
    site, part = place.site, place.part
    for item in items:
        if site and item.site:
            site = tree.common(site, item.site)
        if item.part and item.part != part:
            part = tree.common(part, item.part) if part else None
    return Place(site, "both" if len(sides) > 1 else next(iter(sides), None), part)


def step(place: Place, concept: str, tree: Tree) -> Place:
    """The place after one more word. A branch that was only a landmark on the aorta gives it no side."""
    after, is_a = _step(place, concept, tree), tree.is_a
    if place.site and tree.compose(_BRANCH_LEVEL, place.site):
        on_aorta = is_a(place.outer, "aorta")
        if is_a(after.site, "aorta") or (on_aorta and concept == "past_origin"):
            return Place(place.outer if on_aorta and not is_a(after.site, place.outer or "") else after.site)
    return after


def _step(place: Place, concept: str, tree: Tree) -> Place:
    kind, site = tree.concepts[concept].kind, place.site
    if kind == "side":
        return place._replace(side=concept)
    if kind == "part":
        if site is None:
            joined = tree.compose(concept, place.part) if place.part else None
            waiting = place.part or (None if concept == NEAR else concept)
            return Place(joined, place.side) if joined else place._replace(part=waiting)
        side = place.side or tree.side_of(site)
        if tree.is_a(concept, NEAR):
            return Place(place.outer or tree.compose(NEAR, site) or tree.region_of(site), side)
        narrowed = tree.compose(concept, site)
        return place._replace(site=narrowed if narrowed and not tree.is_a(site, narrowed) else site, side=side)
    if site is None:
        if place.part == BESIDE:
            return step(Place(concept, place.side), NEAR, tree)
        is_item = tree.is_a(place.part, "number") and not tree.is_a(concept, "lymph_node")  # "#2 liver" in a list
        joined = tree.compose(place.part, concept) if place.part and not is_item else None
        return Place(joined or concept, place.side)
    side = tree.side_of(concept) or place.side or tree.side_of(site)
    if tree.is_a(site, concept) or (tree.is_a(concept, "vertebra") and _is_at_a_level(site, concept, tree)):
        return place
    if site in FILLING and place.outer:
        return step(Place(place.outer, side), concept, tree)
    if joined := tree.compose(concept, site):
        host = host_of(site, tree)
        if tree.is_a(site, joined):  # the diaphragm is a landmark in the liver, so below it is still in the liver
            return place._replace(outer=site) if host and tree.region_of(concept) else place
        return Place(joined, side, None, site if host and not tree.is_a(joined, host) else None)
    if tree.is_region(concept) and not tree.is_region(site):
        return place  # the neck of the talus is not in the neck
    return Place(concept, side, None, None if tree.is_a(concept, site) else site)


def host_of(site: str | None, tree: Tree) -> str | None:
    """The organ, if a site is one of its lobes or segments; or the duct, if it is one."""
    if site in ("ureter", "common_bile_duct"):
        return site
    if site is None or site in _PARTED or tree.is_a(site, "lung_hilum") or tree.is_a(site, "bronchus"):
        return None
    return next((organ for organ in _PARTED if tree.is_a(site, organ)), None)


def settle(place: Place, tree: Tree, context: Iterable[str | None] = ()) -> Place:
    """Give a waiting part the first organ of ``context`` that has such a part, and make site and side agree."""
    site, side, part = place.site, place.side, place.part
    if site is None and part:
        site = next((found for c in (side, *context) if c and (found := tree.compose(part, c))), None)
        site = site or tree.site_of(part)
    if site is None:
        return place
    own = tree.side_of(site)
    if side and own and side != own:
        site = next(a for a in tree.lineage(site) if tree.side_of(a) is None)
    side = side or own
    return Place((side and tree.compose(site, side)) or site, side, None, place.outer)


def merge(stated: str | None, implied: str | None, tree: Tree) -> str | None:
    """One site from a segment's and the one written into the finding, which wins if it is another organ."""
    if stated is None or implied is None:
        return stated or implied
    if tree.is_a(stated, implied):
        return stated
    if joined := tree.compose(implied, stated):
        return stated if implied == "joint" and tree.is_a(stated, joined) else joined  # a joint at L4/5 is at L4/5
    if tree.is_a(implied, stated):
        return implied
    shared = tree.common(stated, implied)
    return stated if tree.region_of(implied) is None or (shared and not tree.is_region(shared)) else implied


def narrow(stated: str | None, implied: str | None, tree: Tree) -> str | None:
    """The stated site, which the site that a concept implies may fill in or narrow, and never replaces."""
    if stated is None or implied is None or tree.is_a(stated, implied):
        return stated or implied
    return tree.compose(implied, stated) or (implied if tree.is_a(implied, stated) else stated)


def are_remote(first: str | None, second: str | None, tree: Tree) -> bool:
    """Whether two sites lie in regions of the body so far apart that no finding is in both."""
    if first is None or second is None:
        return False
    one, other = ({a for a in tree.lineage(site) if a != BODY and tree.is_region(a)} for site in (first, second))
    both = one | other
    return bool(one and other) and not (one & other or "back" in both or any(pair <= both for pair in _BORDERING))


def _is_at_a_level(site: str, vertebra: str, tree: Tree) -> bool:
    """Whether a numbered vertebra only says how high up the site is: the cord at C2 is no bone."""
    return vertebra != "vertebra" and any(tree.is_a(site, along) for along in _ALONG_THE_SPINE)


def _is_direction(tokens: list[Token], at: int, lexicon: Lexicon) -> bool:
    """Whether a word such as "front" begins the name of a wall or an edge, and so does not leave the organ."""
    rest = [token.text for token in tokens[at:]]
    following = next((text for text in rest if len(text) > 1 or lexicon.places.get(text) != NEAR), "")
    return len(rest[0]) == 1 and following not in lexicon.places and lexicon.words.get(following) == "within"


def _is_weak_head(text: str, concept: str, tree: Tree) -> bool:
    """Whether a word often ends the name of something else: an aneurysm's neck is not in the neck."""
    if tree.concepts[concept].kind != "anatomy":
        return False
    return tree.is_region(concept) or (len(text) == 1 and tree.region_of(concept) is not None)


def _are_listed(first: str, second: str, lexicon: Lexicon, tree: Tree) -> bool:
    """Whether two one-character organs stand side by side as a list."""
    if len(first) != 1 or len(second) != 1:
        return False
    one, other = lexicon.places[first], lexicon.places[second]
    return all(tree.concepts[c].kind == "anatomy" and tree.region_of(c) for c in (one, other)) and not (
        tree.is_a(one, other) or tree.is_a(other, one)
    )


def _with_shared_words(key: str, lexicon: Lexicon, tree: Tree) -> str:
    """Give each vessel of a list the start that only the first has, and the end that only the last has."""
    *others, last = items = cue("listed_site").split(key)
    endings = (last[cut:] for cut in range(1, len(last)))
    ending = next((end for end in endings if lexicon.places.get(end) in ("artery", "vein")), None) if others else None
    if not ending:
        return key

    def is_vessel(words: str) -> bool:
        return words != ending and tree.is_a(lexicon.places.get(words), "vessel")

    def completed(item: str) -> str:
        whole = item.removesuffix(ending) + ending
        if any(is_vessel(whole[cut:]) for cut in range(len(whole))):
            return whole
        starts = (others[0][first:-1] for first in range(len(others[0]) - 1))
        return next((start + whole for start in starts if is_vessel(start + whole)), item)

    return ",".join(map(completed, items))


def spell_out(key: str) -> str:
    """S3b as S3, S9/10 as S9/S10, and right>left as right/left."""

    def repeat(match: re.Match[str]) -> str:
        prefix = match[0].rstrip("0123456789-/~,、・+.")
        return "/".join(prefix + number for number in re.findall(r"\d+", match[0]))

    return cue("numbered_list").sub(repeat, _SUBSEGMENT.sub(r"\1", cue("unequal_sides").sub("/", key)))
