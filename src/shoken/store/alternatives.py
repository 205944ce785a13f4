"""A search term that names several things: "lung nodule or mass", "liver/kidney cyst", or two organs side by side."""

from itertools import pairwise

from shoken.languages import cue
from shoken.languages.detection import term_language
from shoken.languages.folding import fold_in_place
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.concepts import BODY
from shoken.vocabulary.lexicon import key_of


def alternatives(text: str, vocabulary: Vocabulary, field: str) -> list[str]:
    """Each thing that the text names, with the words that it shares with its neighbours."""
    if vocabulary.lookup(text):
        return [text]
    groups = [
        [part for piece in _alternatives(item, vocabulary) for part in _rivals(piece, vocabulary)]
        for item in _split(text, "list_separator", vocabulary)
    ]
    for group in groups:
        for at in range(1, len(group)):
            group[at] = _with_place_of(group[at - 1], group[at], vocabulary)
    parts, of_sites = [part for group in groups for part in group], field == "site"
    for at in reversed(range(0 if field == "characteristic" else len(parts) - 1)):
        own = vocabulary.resolve(parts[at])
        if not (own.site if of_sites else own.concept) or vocabulary.lookup(parts[at], "characteristic"):
            parts[at] = _with_head_of(parts[at + 1], parts[at], vocabulary, of_sites=of_sites)
    return list(dict.fromkeys(parts)) or [text]


def place_before(text: str, vocabulary: Vocabulary) -> str:
    """The longest start of a term that is a site or a side and nothing else, with any space after it."""
    for cut in reversed(range(1, len(text))):
        inside_word = (pair := text[cut - 1 : cut + 1]).isascii() and pair.isalnum()
        tokens = vocabulary.reader(term_language(text)).lexicon.tokens(key_of(text[:cut]))
        if not inside_word and tokens and all(known for _, known in tokens):
            concept, site, side = vocabulary.resolve(text[:cut])
            if not concept and (site or side):
                return text[:cut]
    return ""


def _alternatives(text: str, vocabulary: Vocabulary) -> list[str]:
    """A term of which no part is known stays whole, to be searched as text."""
    pieces = _split(text, "alternative", vocabulary)
    return pieces if any(any(vocabulary.resolve(piece)) or vocabulary.lookup(piece) for piece in pieces) else [text]


def _split(text: str, separator: str, vocabulary: Vocabulary) -> list[str]:
    """A separator inside a listed term is none."""
    plain, lexicon = fold_in_place(text), vocabulary.reader(term_language(text)).lexicon
    edges, at = {0}, 0
    for token in lexicon.tokens(key_of(text)):
        edges.add(at := at + len(token.text))
    cuts = [m.span() for m in cue(separator).finditer(plain) if not m[0] or len(key_of(text[: m.start()])) in edges]
    pieces = (text[start:end].strip() for (_, start), (end, _) in pairwise([(0, 0), *cuts, (len(text), 0)]))
    return [piece for piece in pieces if piece]


def _rivals(text: str, vocabulary: Vocabulary) -> list[str]:
    """Words side by side are one term, unless the later would push out what the earlier says."""
    if vocabulary.lookup(text):
        return [text]
    words = text.split()
    if len(words) == 1 and vocabulary.resolve(text).site == BODY:
        words = [token.text for token in vocabulary.reader(term_language(text)).lexicon.tokens(key_of(text))]
    parts, is_a = words[:1], vocabulary.is_a
    for word in words[1:]:
        joined = f"{parts[-1]} {word}"
        first, second, both = map(vocabulary.resolve, (parts[-1], word, joined))
        if first.concept:
            describes = vocabulary.reader(term_language(joined)).condition(joined).characteristics
            rival = second.concept and not (describes or is_a(both.concept, first.concept))
        else:
            rival = first.site and second.site and not is_a(both.site, first.site)
        if rival and not vocabulary.lookup(joined):
            parts.append(word)
        else:
            parts[-1] = joined
    return parts if len(parts) > 1 else [text]


def _with_place_of(before: str, text: str, vocabulary: Vocabulary) -> str:
    """The text after as much of the earlier term's site as it can take: a site narrows it, and a side never changes."""
    own, whole = vocabulary.resolve(text), vocabulary.resolve(before)
    place = before
    while not own.side and (place := place_before(place.rstrip(), vocabulary)):
        shared, joined = vocabulary.resolve(place), vocabulary.resolve(place + text)
        if own.concept:
            fits = vocabulary.resolve(before[len(place) :]).concept and not (own.site and shared.site)
        else:
            inside = not shared.site or (vocabulary.is_a(joined.site, shared.site) and joined.site != shared.site)
            fits = not whole.concept and joined.site and inside and shared.site != whole.site
        if fits:
            return place + text
    return text


def _with_head_of(after: str, text: str, vocabulary: Vocabulary, *, of_sites: bool) -> str:
    """A site, a side or a characteristic stands for itself with the end of the next term."""
    own = vocabulary.resolve(text)
    if not (own.site or own.side or vocabulary.lookup(text, "characteristic")):
        return text
    kind = "characteristic" if own.concept or not any(own) else "anatomy" if own.site else "side"
    cuts = [cut for cut in range(1, len(after)) if vocabulary.lookup(after[:cut], kind)]
    cuts.sort(reverse=kind != "side")  # a side takes the place of the side alone
    heads = (after[cut:].strip() for cut in (*cuts, *[len(place_before(after, vocabulary))] * (not own.concept)))
    head = next((h for h in heads if vocabulary.resolve(h)[1 if of_sites else 0]), "")
    return f"{text} {head}" if head and head.isascii() else text + head
