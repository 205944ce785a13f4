"""The sites, conditions and examinations that a free stretch of text names."""

from itertools import groupby
from typing import NamedTuple

from shoken.languages import cue
from shoken.vocabulary.concepts import Tree
from shoken.vocabulary.lexicon import WITHIN, Lexicon, Token, is_unknown_stem
from shoken.vocabulary.measurements import read_interval
from shoken.vocabulary.sites import Place, read_place, settle

#: Advice of these kinds asks for no further look.
NO_FOLLOW_UP = ("clinical_correlation", "treatment")
#: Listed just before a biopsy, these guide it. Any other examination does so only where the words say it.
_GUIDES = ("ultrasound", "endoscopy")


class Mentions(NamedTuple):
    sites: tuple[str, ...]
    concepts: tuple[str, ...]
    examination: str | None
    interval_days: int | None
    #: Each stretch of anatomy words, with its side, or as a part that waits for its organ.
    places: tuple[Place, ...]


def read_mentions(key: str, lexicon: Lexicon, tree: Tree) -> Mentions:
    tokens = lexicon.tokens(key)
    examinations = lexicon.groups["examination"]

    def role(at: int) -> str:
        text, known = tokens[at]
        if not known or _is_inside_word(tokens, at, lexicon):
            return ""
        if text in examinations:
            return "examination"
        if lexicon.words.get(text) in ("sign", "plain"):
            return ""
        if text in lexicon.places or lexicon.words.get(text) in WITHIN:
            return "place"
        negated = at > 0 and lexicon.words.get(tokens[at - 1].text) == "negation"
        return "condition" if text in lexicon.conditions and not negated else ""

    sites: list[str | None] = []
    places: list[Place] = []
    concepts: list[str] = []
    advised: list[str] = []
    latest, reach = None, 0
    for kind, group in groupby(range(len(tokens)), role):
        run = list(group)
        if kind == "place":
            found = _places([tokens[at] for at in run], lexicon, tree)
            places += [place for place in found if any(place)]
            sites += [place.site for place in found]
            latest, reach = found[-1].site, run[-1] + 2
        elif kind == "condition":
            for at in run:
                concept = tree.refine(lexicon.conditions[tokens[at].text], (), latest if at <= reach else None)
                advised += ["treatment"] * (tree.is_a(concept, "post_treatment_state") or tree.is_a(concept, "device"))
                if tree.is_a(concept, "post_treatment_state") or concept == "physiological_change":
                    continue  # in a remark, a resection is a proposal and "within normal" a verdict
                concepts.append(concept)
                if not (at <= reach and latest):
                    sites.append(tree.site_of(concept))
        elif kind == "examination":
            advised += [examinations[tokens[at].text] for at in run if not _guides_biopsy(tokens, at, lexicon, tree)]
    return Mentions(
        tuple(dict.fromkeys(filter(None, sites))),
        tuple(dict.fromkeys(concepts)),
        _examination(advised, tree),
        read_interval(key, lexicon),
        tuple(places),
    )


def _places(run: list[Token], lexicon: Lexicon, tree: Tree) -> list[Place]:
    """Each organ of a run that lists them without commas, or else the one site that the run names."""
    pieces: list[list[Token]] = [[]]
    last = None
    for token in run:
        concept = lexicon.places.get(token.text)
        if concept and tree.concepts[concept].kind == "anatomy":
            related = (
                last is None or tree.is_a(concept, last) or tree.is_a(last, concept) or tree.compose(concept, last)
            )
            if not related and tree.region_of(concept):
                pieces.append([])
            last = concept
        pieces[-1].append(token)
    return [settle(read_place(Place(), piece, lexicon, tree), tree) for piece in pieces]


def _examination(named: list[str], tree: Tree) -> str | None:
    """The first examination named, in its narrowest wording; a bare "follow up" only if there is no other."""
    asked = [concept for concept in named if concept not in NO_FOLLOW_UP] or named
    specific = [concept for concept in asked if concept != "follow_up"] or asked
    if not specific:
        return None
    return next((concept for concept in specific[1:] if specific[0] in tree.lineage(concept)[1:]), specific[0])


def _guides_biopsy(tokens: list[Token], at: int, lexicon: Lexicon, tree: Tree) -> bool:
    """Whether an examination is only the way to the biopsy that is named next."""
    examinations = lexicon.groups["examination"]
    own = examinations[tokens[at].text]
    following = next((i for i in range(at + 1, len(tokens)) if tokens[i].text in examinations), None)
    if following is None or own == "biopsy" or not tree.is_a(examinations[tokens[following].text], "biopsy"):
        return False
    between = "".join(token.text for token in tokens[at + 1 : following])
    return bool(cue("guiding").fullmatch(between) or (own in _GUIDES and cue("with_biopsy").fullmatch(between)))


def _is_inside_word(tokens: list[Token], at: int, lexicon: Lexicon) -> bool:
    """Whether a one-character term is more likely a piece of an unknown word."""
    if len(tokens[at].text) > 1:
        return False
    neighbours = tokens[max(at - 1, 0) : at + 2]
    if any(other is not tokens[at] and other.text in lexicon.places for other in neighbours):
        return False
    return any(map(is_unknown_stem, neighbours))
