"""Listed terms that a model may mark as a site and a head, and that mean more than those two do apart."""

import re
from functools import cache

from shoken.languages import cue
from shoken.vocabulary.lexicon import WITHIN
from shoken.vocabulary.term_reader import TermReader

_LONGEST_SITE = 12


class SplitTerms:
    def __init__(self, reader: TermReader, invading: set[str]) -> None:
        """The ``invading`` words are never joined: fat that is the site of an infiltration is invaded."""
        self._reader, self._lexicon = reader, reader.lexicon
        lexicon = reader.lexicon
        within = {word for word, kind in lexicon.words.items() if kind in WITHIN}
        sites = lexicon.places.keys() | lexicon.disputed["place"] | within
        conditions = lexicon.conditions.keys() | lexicon.disputed["condition"]
        #: Each head, with the sites that it makes a term with, longest first.
        self._heads: dict[str, list[str]] = {}
        for term in sorted(lexicon.conditions, key=len, reverse=True):
            for cut in range(1, len(term)) if not term.isascii() else ():
                site, head = term[:cut], term[cut:]
                if site in sites and head not in invading and (head in conditions or min(len(site), len(head)) > 1):
                    self._heads.setdefault(head, []).append(site)
        self._lengths: dict[str, list[int]] = {}
        for first, length in sorted({(head[0], len(head)) for head in self._heads}, reverse=True):
            self._lengths.setdefault(first, []).append(length)
        self._firsts = re.compile(f"[{re.escape(''.join(self._lengths))}]")
        self._gap = re.compile(f"(?:{cue('before_head').pattern})$")
        self._says_more = cache(self._whole_says_more)

    def spans(self, plain: str) -> list[tuple[int, int]]:
        """Where such terms stand in a folded text, with any particle or degree between site and head."""
        starts: dict[int, int] = {}
        for first in self._firsts.finditer(plain):
            at = first.start()
            for length in self._lengths[first[0]]:
                head = plain[at : at + length]
                if head in self._heads and (start := self._start(plain, at, head)) is not None:
                    if not self._begins_longer(plain, start, at, end := at + len(head)):
                        starts[end] = min(start, starts.get(end, start))
                    break
        return [(start, end) for end, start in starts.items()]

    def _begins_longer(self, plain: str, start: int, at: int, end: int) -> bool:
        """Whether the head runs on into another condition, which makes no term with the site."""
        conditions, ends = self._lexicon.conditions, range(end + 1, min(end + _LONGEST_SITE, len(plain)) + 1)
        longer = [last for last in ends if any(plain[first:last] in conditions for first in range(at, end))]
        return bool(longer) and plain[start : longer[-1]] not in conditions

    def _start(self, plain: str, at: int, head: str) -> int | None:
        gap = self._gap.search(plain, max(at - _LONGEST_SITE, 0), at)
        for end in (at, gap.start()) if gap else (at,):
            for site in self._heads[head]:
                if plain.endswith(site, 0, end):
                    start = end - len(site)
                    wider = (plain[first:end] for first in range(max(end - _LONGEST_SITE, 0), start))
                    whole_site = next((words for words in wider if words in self._lexicon.places), site)
                    return start if self._says_more(whole_site, site, head) else None
        return None

    def _whole_says_more(self, whole_site: str, site: str, head: str) -> bool:
        """``site`` may be only the end of ``whole_site``: a catheter in the portal vein is no venous line."""
        reader, concept = self._reader, self._lexicon.conditions[site + head]
        place = reader.place((whole_site,))
        apart = reader.combine(reader.condition(head), place)[0]
        return reader.condition(whole_site + head).concept == concept and not reader.tree.is_a(apart, concept)
