"""Which words are of which lesion, where a report names a finding once and then goes through its lesions in turn.

The schema gives every graph of a finding all its features, changes and diagnoses.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.languages import any_cue
from shoken.languages.sentences import ITEM_NUMBER, STOP
from shoken.schema.records import CHANGE, RESULT, SEGMENT, Finding

#: What opens an item, the surest first. The last does so only after a description.
_OPENINGS = tuple(map(re.compile, (rf"\n|{ITEM_NUMBER.pattern}", STOP.pattern, ";", "[,、]")))
#: The number of what leads into all the items.
_LEAD = -1

#: A lesion's segments and its size. An earlier size, or a part's, splits a graph and makes no other lesion.
Key = tuple[frozenset[int], float | None]


class _Item(NamedTuple):
    start: int
    #: Where the sites and sizes lie that tell its lesions from the others.
    first: int
    last: int
    lesions: frozenset[Key]
    #: Whether more than a comma parts it from the item before.
    apart: bool


class Itemised:
    def __init__(self, graphs: Sequence[Finding], context: Context) -> None:
        """``graphs`` are those of one finding entity."""
        self._context, index = context, graphs[0]["entities"][0]
        self._finding = context.entities[index]
        marks = [context.entities[i] for i in context.sources[index]]
        #: The label of each mark that describes, by its start. Sizes are paired with sites by rules of their own.
        self._said = {
            mark["start"]: mark["label"]
            for mark in marks
            if mark["label"] != SEGMENT and not (mark["label"] == RESULT and any(map(str.isdigit, mark["text"])))
        }
        self._said |= {
            r["start"]: r["label"] for r in context.remarks if r["label"] == "advice" and index in r["about"]
        }
        self._items = self._find_items(graphs) if self._said else []
        #: The measured lesions in order, of which a report may speak as the former and the latter.
        self._pair = list(dict.fromkeys(key for key in map(self._key, graphs) if key[1]))
        self._starts = [item.start for item in self._items]
        #: The labels that each item has.
        self._has = {(self._item_at(at), label) for at, label in self._said.items()}

    def own_entities(self, graph: Finding) -> list[int]:
        """A graph's entities, without those that are said of another lesion."""
        entities = self._context.entities
        return [i for i in graph["entities"] if self.is_of(entities[i]["start"], graph)]

    def is_of(self, at: int, graph: Finding) -> bool:
        """Whether the mark at an offset is said of a graph."""
        if at in self._said and len(self._pair) == 2 and self._key(graph) in self._pair:
            start = self._context.sentences.around(at)[0]
            if told := list(any_cue(("former", "latter"), file="courses").finditer(self._context.plain, start, at)):
                return (
                    bool(course_cue("all_of_them").search(self._context.plain, told[-1].end(), at))
                    or self._key(graph) == self._pair[told[-1].lastgroup == "latter"]
                )
        if not self._items or at not in self._said:
            return True
        label, number, key = self._said[at], self._item_at(at), self._key(graph)
        own = next((n for n, item in enumerate(self._items) if key in item.lesions), _LEAD)
        answered = (own, label) in self._has
        if number == own:
            return True
        if number == _LEAD:
            return not (answered and label in (CHANGE, RESULT))
        if self._is_of_all(at, number):
            return True
        if own == _LEAD:
            return not (answered and label == CHANGE)
        if number == self._item_at(self._finding["start"]):  # the others are more of the same
            return not answered
        item = self._items[number]
        if number < len(self._items) - 1 or at < item.last or any((n, label) in self._has for n in range(number)):
            return False
        return not item.apart or at >= self._context.sentences.around(item.last - 1)[1]

    def _is_of_all(self, at: int, number: int) -> bool:
        """Whether a word for "all of them" leads to a mark, or it follows a list whose items are a line each."""
        plain, item = self._context.plain, self._items[number]
        if course_cue("all_of_them").search(plain, max(self._context.sentences.around(at)[0], item.last), at):
            return True
        before = plain[self._items[number - 1].first : item.start] if 0 < number == len(self._items) - 1 else ""
        return before.endswith("\n") and "\n" not in before.strip() and plain.find("\n", item.last, at) >= 0

    def _item_at(self, at: int) -> int:
        return bisect_right(self._starts, at) - 1

    def _key(self, graph: Finding) -> Key:
        entities = self._context.entities
        segments = frozenset(i for i in graph["entities"] if entities[i]["label"] == SEGMENT)
        return segments, None if graph["size_shared"] else graph["size_mm"]

    def _telling(self, graphs: Sequence[Finding]) -> list[tuple[int, int, frozenset[Key]]]:
        """The start and end of each site and size that only some of the lesions have, with those lesions."""
        context, keys = self._context, set(map(self._key, graphs))
        if len({segments for segments, _ in keys}) == 1 and not (graphs[0]["multiple"] or graphs[0]["count"]):
            return []  # a second size at one site may be that of a wall or a septum
        holders: dict[int, set[Key]] = {}
        for graph in graphs:
            segments, size = key = self._key(graph)
            narrowest = [i for i in segments if segments.isdisjoint(context.targets[i])]
            for i in graph["entities"]:
                mark = context.entities[i]
                sized = size and mark["label"] == RESULT and context.length(i).current == size
                if sized or i in narrowest or (i in segments and sum(i in other for other, _ in keys) == 1):
                    holders.setdefault(i, set()).add(key)
        spans = ((context.entities[i], own) for i, own in holders.items() if own != keys)
        return sorted(((mark["start"], mark["end"], frozenset(own)) for mark, own in spans), key=lambda each: each[0])

    def _find_items(self, graphs: Sequence[Finding]) -> list[_Item]:
        plain, said, name = self._context.plain, sorted(self._said), self._finding
        items: list[_Item] = []
        for start, end, own in self._telling(graphs):
            done = items[-1].last if items else name["end"] if name["end"] <= start else start
            openings = [[match.end() for match in pattern.finditer(plain, done, start)] for pattern in _OPENINGS]
            apart = any(openings[:-1])
            parted = apart or bisect_left(said, done) < bisect_left(said, start) or done <= name["start"] < start
            if items and (own <= items[-1].lesions or not parted):
                items[-1] = items[-1]._replace(last=end, lesions=items[-1].lesions | own)
            elif any(own & item.lesions for item in items):
                return []  # the sites come first, and then their sizes
            else:
                opening = next((ends[-1] for ends in openings if ends), start if items or start > name["start"] else 0)
                items.append(_Item(opening, start, end, own, apart))
        # Sites before the finding, with no size, only say where the lesions after it are.
        if len(items) > 1 and items[0].last <= name["start"] < items[1].first:
            return items if any(size for _, size in items[0].lesions) else items[1:]
        return items
