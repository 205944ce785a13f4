"""Everything that one marked term says: a compound may name several findings, or several shapes of one."""

from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from shoken.languages import cue
from shoken.vocabulary.conditions import Condition
from shoken.vocabulary.lexicon import key_of
from shoken.vocabulary.sites import Place
from shoken.vocabulary.term_reader import TermReader

_CACHE_SIZE = 16384
#: Before one of these, a condition only describes what follows.
_LINKING = ("like", "of", "origin")
_COMPLICATIONS = ("rupture", "perforation", "torsion", "invasion")
#: The vocabulary files these under their organs, so only the words tell them apart.
_TISSUES = ("interstitial", "of_bone_cortex")


class Meaning(NamedTuple):
    concept: str | None
    site: str | None
    side: str | None
    #: The characteristics, and the concept of the term before they and the site narrowed it.
    features: tuple[str, ...]
    place: Place


@lru_cache(_CACHE_SIZE)
def meanings_of(
    reader: TermReader, text: str, site_words: tuple[str, ...], place: Place, features: tuple[str, ...]
) -> tuple[Meaning, ...]:
    """A meaning for each finding in a compound and for each of its shapes; the head's first."""
    head = reader.condition(text)
    features = (*head.characteristics, *features, *["multiple"] * head.multiple)
    features += tuple(tissue for words in (*site_words, text) for tissue in _tissues(reader, words))
    shapes = [feature for feature in features if _is_shape(reader, feature)]
    others = tuple(feature for feature in features if feature not in shapes)
    found = (
        reader.combine(Condition(concept, head.place), place, chosen)
        for concept in dict.fromkeys((head.concept, *_inner(reader, text, head.concept)))
        for chosen in [(shape, *others) for shape in shapes] or [others]
    )
    listed = (reader.combine(each, Place()) for each in _at_listed_sites(reader, text))
    said = tuple(dict.fromkeys((*features, *filter(None, [head.concept]))))
    return tuple(
        dict.fromkeys(Meaning(c, at.site, at.side, said, Place(*at[:3], place.outer)) for c, at in chain(found, listed))
    )


@lru_cache(_CACHE_SIZE)
def tumour_treated(reader: TermReader, text: str) -> str | None:
    """The words for the tumour in "lung cancer after chemotherapy", unless it was operated on."""
    lexicon, is_a = reader.lexicon, reader.tree.is_a
    words = [token.text for token in lexicon.tokens(key_of(text))]
    named = list(map(lexicon.conditions.get, words))
    if any(is_a(concept, "postoperative_state") for concept in named) or cue("aftermath").search(key_of(text)):
        return None
    return next(("".join(words[:end]) for end, concept in enumerate(named, 1) if is_a(concept, "neoplasm")), None)


@lru_cache(_CACHE_SIZE)
def features_of(reader: TermReader, text: str) -> tuple[str, ...]:
    """The concepts of a characteristic, with every shape that it lists."""
    lexicon = reader.lexicon
    last = reader.characteristic(text)
    if last is None or lexicon.whole(key_of(text), "characteristic"):
        return (last,) if last else ()
    named = lexicon.named(key_of(text), "characteristic")
    return tuple(dict.fromkeys((*(c for c in named if _is_shape(reader, c)), last)))


@lru_cache(_CACHE_SIZE)
def _at_listed_sites(reader: TermReader, text: str) -> list[Condition]:
    """What a head says of the sites listed before its own: liver, lung and bone metastases are three."""
    *sites, last = cue("listed_site").split(key_of(text))
    if not sites:
        return []
    endings = (reader.lexicon.conditions.get(last[cut:]) for cut in range(1, len(last)))
    head = next((concept for concept in endings if concept and not reader.tree.site_of(concept)), None)
    places = (reader.place((site,)) for site in sites if not reader.condition(site).concept)
    return [Condition(head, place) for place in places if head and place.site]


@lru_cache(_CACHE_SIZE)
def _tissues(reader: TermReader, text: str) -> list[str]:
    return [named for named in reader.lexicon.named(key_of(text), "characteristic") if named in _TISSUES]


@lru_cache(_CACHE_SIZE)
def _is_shape(reader: TermReader, feature: str) -> bool:
    """Whether a characteristic makes a kind of shadow, as "nodular" does and "round" does not."""
    return reader.tree.is_a(feature, "shape") and reader.tree.compose("opacity", feature) is not None


@lru_cache(_CACHE_SIZE)
def _inner(reader: TermReader, text: str, head: str | None) -> list[str]:
    """The conditions that an unlisted compound names. What an operation was for is not there now."""
    lexicon, tree, key = reader.lexicon, reader.tree, key_of(text)
    if lexicon.whole(key, "condition"):
        return []
    tokens = [token.text if token.known else "" for token in lexicon.tokens(key)]
    words = [None, *map(lexicon.words.get, tokens), None]
    # What has burst, or grows into its neighbour, is itself there.
    complication = any(tree.is_a(head, kind) for kind in _COMPLICATIONS)
    named = [
        lexicon.conditions[token]
        for at, token in enumerate(tokens)
        if token in lexicon.conditions and len(token) > 1 and words[at] != "negation" and not words[at + 1]
        if head is None or complication or words[at + 2] not in _LINKING
    ]
    if any(tree.is_a(concept, kind) for concept in (head, *named) for kind in ("post_treatment_state", "device")):
        return [concept for concept in named if tree.is_a(concept, "device")]
    all_count = (
        head is None or complication or tree.is_a(head, "recurrence")
    )  # a cancer that has recurred is that cancer
    return [concept for concept in named if all_count or tree.concepts[concept].kind == "finding"]
