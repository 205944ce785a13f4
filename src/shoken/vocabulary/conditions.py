"""From the text of a finding, diagnosis or characteristic to its concept.

Japanese and Chinese compounds end in their head, so a compound that is not a listed term takes the concept of its
last known word. An unknown word after that one, or a negating prefix before it, leaves it without a concept.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from shoken.languages import cue
from shoken.vocabulary.concepts import Tree
from shoken.vocabulary.lexicon import ENDINGS, WITHIN, Lexicon, Token
from shoken.vocabulary.sites import FILLING, NEAR, Place, merge, read_place, settle, spell_out

#: Brackets, quotation marks and closing punctuation.
_ASIDE = re.compile(r"(?<=.)\([^()]*\)|[\"'“”「」]|[?。.]+$")
#: An MRI weighting or a tumour stage, unless it is said of a bone.
_BARE_T = re.compile("t[1-4]")
_TISSUES = FILLING | {"joint"}
_TRAILING = WITHIN | ENDINGS
_BRACKETED = re.compile(r"\(([^()]+)\)")


class Condition(NamedTuple):
    """What the text of one entity says by itself."""

    concept: str | None = None
    #: The anatomy written into the text, apart from what the concept implies.
    place: Place = Place()
    characteristics: tuple[str, ...] = ()
    multiple: bool = False


def read_condition(key: str, lexicon: Lexicon, tree: Tree) -> Condition:
    reading = _read(key, lexicon, tree)
    for aside in _BRACKETED.findall(key):
        narrower = lexicon.whole(aside, "condition")
        if reading.concept and tree.is_a(narrower, reading.concept):
            reading = reading._replace(concept=narrower)  # central venous catheter (PICC)
    return reading


def _read(key: str, lexicon: Lexicon, tree: Tree) -> Condition:
    concept = lexicon.whole(key, "condition") or lexicon.whole(key := _bare(key), "condition")
    if concept is None and key.isascii() and len(key) > 3:
        concept = lexicon.whole(key.removesuffix("s"), "condition")
    if concept := concept or lexicon.whole(cue("inside_term").sub("", key), "condition"):
        return Condition(concept)

    for gap in cue("before_head").finditer(key, 1):
        joined = (key[: gap.start()] + key[end:] for end in (gap.end(), gap.start() + 1))  # a term may hold its degree
        if concept := next(filter(None, (lexicon.whole(term, "condition") for term in joined)), None):
            return Condition(concept, characteristics=tuple(lexicon.named(gap[0], "characteristic")))

    tokens = _with_whole_head(_share_ending(lexicon.tokens(spell_out(key)), lexicon), lexicon, tree)
    multiple = any(lexicon.groups["quantity"].get(token.text) == "multiple" for token in tokens)
    at = _head(tokens, lexicon, tree)
    if at is None:
        at = _head(_without_trailer(tokens, lexicon), lexicon, tree)
    if at is None:
        side = lexicon.places.get(tokens[0].text) if tokens else None
        place = Place(side=side if side and tree.concepts[side].kind == "side" else None)
        return Condition(_headless(tokens, lexicon, tree), place)
    *before, head = _return_anatomy(tokens[: at + 1], lexicon)
    concept = lexicon.conditions[head.text]
    characteristics = tuple(
        lexicon.characteristics[text]
        for i, (text, known) in enumerate(before)
        if known and text in lexicon.characteristics and not _is_negated(before, i, lexicon)
    )
    place = _place_before(before, head.text, concept, lexicon, tree)
    return Condition(concept, place, characteristics, multiple)


def read_characteristic(key: str, lexicon: Lexicon, tree: Tree) -> str | None:
    """The concept of a characteristic; for a feature that is a lesion by itself, the finding's concept."""
    if concept := lexicon.whole(key, "characteristic"):
        return concept
    tokens = lexicon.tokens(key)
    for at in reversed(range(len(tokens))):
        text, known = tokens[at]
        if known and text in lexicon.characteristics:
            return None if _is_negated(tokens, at, lexicon) else lexicon.characteristics[text]
        if not known or lexicon.words.get(text) not in ENDINGS:
            break
    return read_condition(key, lexicon, tree).concept


def _bare(key: str) -> str:
    return cue("closing_grade").sub("", _ASIDE.sub("", key))


def _head(tokens: list[Token], lexicon: Lexicon, tree: Tree) -> int | None:
    """The last condition, looking through light endings: a metastatic lesion, but not a pneumonia-like shadow."""
    light, likened = None, False
    for at in reversed(range(len(tokens))):
        text, known = tokens[at]
        word = lexicon.words.get(text) if known else None
        concept = lexicon.conditions.get(text) if known else None
        if word in ENDINGS:
            likened = likened or word == "like"
            if concept and light is None:
                light = at
        elif concept is None or (likened and tree.concepts[concept].kind == "diagnosis"):
            break
        else:
            if at and tree.is_a(lexicon.conditions.get(tokens[at - 1].text), concept) and tokens[at - 1].known:
                at -= 1  # the narrower word of "funnel chest deformity"
            return None if _is_negated(tokens, at, lexicon) else at
    return None if light is None or _is_negated(tokens, light, lexicon) else light


def _without_trailer(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Less what follows a head without changing it: a verb's ending, a grade, or the organ in "dilated bowel"."""
    end = len(tokens)
    for text, known in reversed(tokens):
        if known and text in lexicon.conditions and text not in lexicon.words:
            break
        describes = text in lexicon.places or text in lexicon.characteristics or lexicon.words.get(text) in _TRAILING
        if not (describes if known else not text.isalpha() or cue("inflection").match(text)):
            break
        end -= 1
    return tokens[:end] if end and len(tokens[end - 1].text) > 1 else []


def _headless(tokens: list[Token], lexicon: Lexicon, tree: Tree) -> str | None:
    """What a text with no condition at its end names: "s/p" and an unknown operation, or a bare "nodular"."""
    if not tokens or any(lexicon.words.get(token.text) == "negation" for token in tokens):
        return None
    if tokens[0].text.isascii() and tree.is_a(first := lexicon.conditions.get(tokens[0].text), "post_treatment_state"):
        return first
    last = lexicon.characteristics.get(tokens[-1].text) if tokens[-1].known and len(tokens[-1].text) > 1 else None
    return last and tree.compose("lesion", last)


def _is_negated(tokens: list[Token], at: int, lexicon: Lexicon) -> bool:
    return at > 0 and lexicon.words.get(tokens[at - 1].text) == "negation"


def _with_whole_head(tokens: list[Token], lexicon: Lexicon, tree: Tree) -> list[Token]:
    """A lone last character may end a longer condition of another kind: a schwannoma is no swelling of a sheath."""
    if len(tokens) < 2 or len(last := tokens[-1].text) > 1 or last in lexicon.words or not cue("stem").match(last):
        return tokens
    key = "".join(token.text for token in tokens)
    cut = next((at for at in range(1, len(key) - 1) if key[at:] in lexicon.conditions), None)
    own = lexicon.conditions.get(last)
    if not cut or (own and tree.is_a(lexicon.conditions[key[cut:]], own)):
        return tokens
    return [*lexicon.tokens(key[:cut]), Token(key[cut:], True)]


def _share_ending(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Let a site lend its end to an unknown character after it, where the two make a known condition."""
    shared = list(tokens)
    for at, (site, ending) in enumerate(pairwise(tokens), 1):
        if not ending.known and site.known and site.text in lexicon.places:
            joined = (site.text[cut:] + ending.text for cut in range(1, len(site.text)))
            shared[at] = next((Token(text, True) for text in joined if text in lexicon.conditions), ending)
    return shared


def _return_anatomy(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """Give back what the head took from the organ before it: a gland's carcinoma is no adenocarcinoma.

    A head keeps a tissue, since a lipoma is no swelling of fat.
    """
    if len(tokens) > 1:
        last, head = tokens[-2].text, tokens[-1].text
        for cut in range(len(head) - 1, 0, -1):
            whole = last + head[:cut]
            wall = lexicon.places.get(last) == NEAR and lexicon.words.get(whole) == "within"
            organ = whole in lexicon.places and lexicon.places.get(head[:cut]) not in _TISSUES
            if (organ or wall) and head[cut:] in lexicon.conditions:
                return [*tokens[:-2], Token(whole, True), Token(head[cut:], True)]
    return tokens


def _place_before(before: list[Token], head: str, concept: str, lexicon: Lexicon, tree: Tree) -> Place:
    """The anatomy that stands before the head, with only modifiers between."""
    run: list[Token] = []
    treated, implied = None, tree.site_of(concept)
    skeletal = tree.is_a(implied, "bone") or tree.is_a(implied, "spine")
    for token in reversed(before):
        text, word = token.text, lexicon.words.get(token.text)
        if _BARE_T.fullmatch(text) and not skeletal and not any(t.text in lexicon.places for t in run):
            break
        if token.known and (text in lexicon.places or word in WITHIN or word in ("and", "through")):
            run.append(token)
        elif text in lexicon.conditions and text not in lexicon.characteristics:
            if run or not tree.is_a(concept, "post_treatment_state"):
                break
            treated = treated or tree.site_of(lexicon.conditions[text])
        elif text.isdigit():
            continue
        elif not token.known or word in ("origin", "negation"):
            break
    run.reverse()
    place = read_place(Place(), run, lexicon, tree)
    if implied and run and run[-1] is before[-1]:
        # The head may have taken the end of the anatomy: a splenic artery aneurysm is not in the spleen.
        starts = ("".join(token.text for token in run[-n:]) for n in (3, 2, 1))
        longer = (lexicon.places.get(start + head[:n]) for start in starts for n in range(len(head) - 1, 0, -1))
        place = place._replace(site=next((s for s in longer if tree.is_a(s, implied)), place.site))
    if place.side is None and before and (first := lexicon.places.get(before[0].text)):
        place = place._replace(side=first if tree.concepts[first].kind == "side" else None)
    place = settle(place, tree, (treated, implied))
    return place._replace(site=merge(place.site, treated, tree))
