"""Which of a finding's measurements is its size, and which its earlier size, its solid part or only a bound."""

import re
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import Final

from shoken.interpreting.context import Context, kinds
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import leads_on
from shoken.schema.graphs import Path, pair_sizes
from shoken.schema.lesions import Change, Sizes
from shoken.schema.records import CHANGE, QUANTITY, RESULT, SEGMENT, Entity, Finding
from shoken.vocabulary.measurements import read_interval

UNMEASURED: Final[Sizes] = {
    "size_mm": None,
    "previous_size_mm": None,
    "solid_size_mm": None,
    "short_axis_mm": None,
    "size_below_mm": None,
    "size_above_mm": None,
}
#: How many characters a word may stand from the measurement that it qualifies.
_NEAR = 14
#: And the side that it is given for.
_SIDE_BEFORE = 12
#: Sizes that are at most this far apart are a list.
_LISTED = 8
#: The smallest change of size that counts where the report has no word for it.
_CHANGE_MM, _CHANGE_SHARE = 2.0, 0.1
_MM = attrgetter("mm")
#: After an item, a grade that closes its bracket: the item is that grade's, and no later size's.
_GRADED = re.compile(r"[^\d()]{0,8}\d[^\d()]{0,2}\)")
_DATE = re.compile(r"((?:19|20)\d\d)(?:\D(\d\d?))?(?:\D(\d\d?))?")


@dataclass(slots=True, eq=False)
class _Measure:
    entity: int
    start: int
    end: int
    mm: float
    previous: float | None
    shortest: float | None
    #: Its item's folded words, and their concepts.
    name: str
    items: frozenset[str]
    #: The item that names an earlier time.
    time: str
    #: The field of `Sizes` that a bound goes into.
    bound: str | None
    earlier: bool
    #: The current size that an earlier size or a second axis belongs to.
    partner: "_Measure | None" = None

    @property
    def solid(self) -> bool:
        return "solid_part" in self.items and "whole_lesion" not in self.items

    @property
    def date(self) -> tuple[int, ...]:
        return tuple(map(int, match.groups("0"))) if (match := _DATE.search(self.name)) else ()


def size_change(before: float | None, after: float | None) -> Change | None:
    if before is None or after is None:
        return None
    if abs(after - before) < max(_CHANGE_MM, _CHANGE_SHARE * before):
        return Change.STABLE
    return Change.INCREASED if after > before else Change.DECREASED


def side_of_size(size: Entity, context: Context) -> str | None:
    """The side that the words before a size give it for."""
    side = cue("sizes_side").search(context.plain, max(size["start"] - _SIDE_BEFORE, 0), size["start"])
    return context.reader.place((side[0],)).side if side else None


def sizes_by_side(finding: Finding, context: Context) -> dict[str, Sizes]:
    """Each side's sizes, if a graph has a size for both. A side holds until the other is named."""
    results = [i for i in finding["entities"] if context.entities[i]["label"] == RESULT]
    groups: dict[str, list[int]] = {}
    side = None
    for i in results if len(results) > 1 else ():
        if side := side_of_size(context.entities[i], context) or side:
            groups.setdefault(side, []).append(i)
    if len(groups) < 2:
        return {}
    index, concept, site = finding["entities"][0], finding["concept"], finding["site"]
    found = {
        side: Measurements(context, index, [()], own).of(own, (), concept, site)[0] for side, own in groups.items()
    }
    return found if all(sizes["size_mm"] for sizes in found.values()) else {}


class Measurements:
    """The lengths that point at one finding, shared out among its segment paths."""

    def __init__(self, context: Context, finding: int, paths: list[Path], only: list[int] | None = None) -> None:
        self._context, entities = context, context.entities
        self._start = entities[finding]["start"]
        attributes = sorted(context.sources[finding], key=lambda i: entities[i]["start"])
        labels = {entities[i]["label"] for i in attributes}
        #: Several lesions and no word of change: "from 5 mm to 10 mm" is then a range.
        self._ranged = QUANTITY in labels and CHANGE not in labels
        results = [i for i in only or attributes if entities[i]["label"] == RESULT and self._is_own(i, finding)]
        self._all = [m for i in results if (m := self._read(i))]
        #: Whether any of its values is a length.
        self.any = bool(self._all)
        #: The paths that end in each sentence.
        self._local: dict[int, list[Path]] = {}
        for path in filter(None, paths if len(paths) > 1 else ()):
            self._local.setdefault(context.sentences.number(max(entities[i]["start"] for i in path)), []).append(path)
        if len(self._all) > 1:
            self._tell_times()
            self._pair_up([entities[i]["start"] for i in attributes if entities[i]["label"] == SEGMENT])
        self._of_path = self._share_out(paths) if len(paths) > 1 else {}

    def _is_own(self, result: int, finding: int) -> bool:
        """A value that points at several findings is of those that no stop or semicolon parts it from, if any."""
        context = self._context
        if len(targets := context.targets[result]) < 2:
            return True
        at = context.entities[result]["start"]
        start, end = context.sentences.around(at)
        near = [i for i in targets if start <= context.entities[i]["start"] < end]
        near = [i for i in near if context.plain.find(";", *sorted((at, context.entities[i]["start"]))) < 0] or near
        return not near or finding in near

    def _share_out(self, paths: list[Path]) -> dict[Path, list[int]]:
        """Each path's current sizes. One that has some of the paths in its own sentence goes to no other."""
        context, found = self._context, {path: list[int]() for path in paths}
        groups: dict[tuple[Path, ...], list[int]] = {}
        for m in self._all:
            if not (m.earlier or m.solid or m.partner):
                groups.setdefault(tuple(self._local.get(context.sentences.number(m.start), paths)), []).append(m.entity)
        for own, sizes in groups.items():
            apart = (
                len(sizes) > 1 or self._is_of_last(own, sizes[0], listed=len(groups) > 1) or self._have_brackets(own)
            )
            paired = self._paired(own, sizes) if apart else [sizes] * len(own)
            for path, its in zip(own, paired, strict=True):
                found[path] += its
        return found

    def _is_of_last(self, paths: tuple[Path, ...], size: int, *, listed: bool) -> bool:
        """Whether sites before the finding only lead into one after it, which is what was measured.

        That one is the largest, or in the size's clause, or the first of a list that goes on in other sentences.
        """
        context = self._context
        if not all(paths):
            return False
        first, last, at = (context.entities[i]["start"] for i in (paths[0][-1], paths[-1][-1], size))
        beside = last < at and not any(comma in context.plain[last:at] for comma in ",、")
        return first < self._start < last and (listed or beside or context.says("largest", self._start, at))

    def _have_brackets(self, paths: tuple[Path, ...]) -> bool:
        """Whether each site is followed by a bracket of its own, so that a size in one is of no other."""
        context = self._context
        opened = [{i for i in path if context.plain.startswith("(", context.entities[i]["end"])} for path in paths]
        return all(opened) and len(set().union(*opened)) >= len(paths)

    def _paired(self, paths: tuple[Path, ...], sizes: list[int]) -> list[list[int]]:
        """A path stands where the segments do that tell it from the others."""
        entities, shared = self._context.entities, set(paths[0]).intersection(*paths)
        own = [tuple(i for i in path if i not in shared) or path for path in paths]
        spare = len(own) - len(sizes)
        if spare > 0 and all(entities[i]["start"] < entities[sizes[0]]["start"] for path in own for i in path):
            return [*[[] for _ in range(spare)], *[[size] for size in sizes]]  # the first only say where they all are
        return pair_sizes(own, sizes, entities)

    def of(self, members: list[int], path: Path, concept: str | None, site: str | None) -> tuple[Sizes, int | None]:
        """The sizes of the graph with these entities, and the entity that gave its size."""
        vocabulary, sizes = self._context.vocabulary, UNMEASURED.copy()
        # A stenosis has a size where its length or two axes are given. Any other figure is its calibre.
        spread = vocabulary.is_a(concept, "stenosis") and any(m.shortest or "extent" in m.items for m in self._all)
        if concept in kinds("unsized", vocabulary) and not spread:
            return sizes, None
        own = [m for m in self._all if m.entity in members]
        current = [m for m in own if not (m.earlier or m.solid or m.partner)] or [m.partner for m in own if m.partner]
        current = [m for m in current if m.solid or m.entity in self._of_path.get(path, [m.entity])]
        current = current or [m for m in self._all if [m.entity] == self._of_path.get(path)]
        own = [m for m in self._all if m in current or m.partner in current or (m in own and not m.partner)]
        own = [m for m in own if m in current or m.partner or m.earlier or m.solid]
        if concept in kinds("tubular", vocabulary):
            own = [m for m in own if m.shortest or "extent" not in m.items]
        longest, past = None, []
        for m in sorted(own, key=_MM):  # so the longest stays
            if m.solid or (m.partner and m.partner.solid):
                sizes["solid_size_mm"] = sizes["solid_size_mm"] if m.earlier else m.mm
            elif m.earlier:
                past += [m] * (not m.bound)
            elif m.bound:
                sizes[m.bound] = m.mm  # type: ignore[literal-required]
            else:
                # The earlier length of another axis is not that of this one.
                sizes["previous_size_mm"] = m.previous or (
                    sizes["previous_size_mm"] if m.mm == sizes["size_mm"] else None
                )
                longest, sizes["size_mm"] = m, m.mm
                nodal = vocabulary.is_a(concept, "enlargement") or vocabulary.is_a(site, "lymph_node")
                if "short_axis" in m.items or (m.shortest and nodal):
                    sizes["short_axis_mm"] = m.shortest or m.mm
        if past and not sizes["previous_size_mm"]:
            sizes["previous_size_mm"] = self._latest(past, longest)
        return sizes, longest.entity if longest else None

    def _latest(self, past: list[_Measure], now: _Measure | None) -> float | None:
        """The longest length at the last study: by its item, by its time, or as the nearest to the present one."""
        order, at = self._order(past), now.start if now else 0
        last = max(past, key=lambda m: ("latest" in m.items, "oldest" not in m.items, order[m], -abs(m.start - at)))
        # Another axis at that time has another item. With the same item it is a step further back.
        last = max((m for m in past if m is last or (m.time == last.time != "" and m.name != last.name)), key=_MM)
        if now and "thickness" not in now.items:
            axes = (m for m in self._all if not m.earlier and (m.partner or m) is (now.partner or now))
            thick = [m for m in axes if "thickness" in m.items]
            if thick and ("thickness" in last.items or thick[0].start < last.start < now.start):
                return None  # it is that of the thickness, and the size is a length
        return last.mm

    def _order(self, past: list[_Measure]) -> dict[_Measure, tuple[int, ...]]:
        """A key that grows with each size's time, where all are dated, counted back, or counted on from a treatment."""
        if len(past) < 2 or all(m.date for m in past):
            return {m: m.date for m in past}
        if sum(bool(cue("this_year").search(m.time)) for m in past) == 1:
            return {m: (bool(cue("this_year").search(m.time)),) for m in past}
        lexicon = self._context.reader.lexicon
        for name, sign in (("ago", -1), ("since", 1)):
            if all(cue(name).search(m.time) for m in past):
                days = {m: read_interval(cue("ago").sub("", m.time), lexicon) or 0 for m in past}
                if all(days.values()):
                    return {m: (sign * days[m],) for m in past}
        return dict.fromkeys(past, ())

    def _read(self, index: int) -> _Measure | None:
        context = self._context
        entity, plain = context.entities[index], context.plain
        mm, previous, shortest = context.length(index)
        if mm is None or context.in_legend(entity["start"]):
            return None
        start, end = entity["start"], entity["end"]
        names = [context.entities[i] for i in context.sources[index]]
        names = [name for name in names if not _GRADED.match(plain, name["end"], start)]
        words = [fold(name["text"]) for name in names]
        if heading := context.columns.study(start, end):
            words = [heading, *(word for word in words if not context.is_time(word))]
        items = frozenset[str]().union(*map(context.reader.items, words))
        if cue("solid_after").match(plain, end) or context.says("solid_before", start - _NEAR, start):
            items |= {"solid_part"}
        if extends := cue("extent_after").match(plain, end):
            items |= {"extent"}
        if "other_measure" in items or cue("distance_after").match(plain, end):
            return None
        if context.says("sum_before", start - _NEAR, start):
            return None
        if not (names or extends) and context.says("distance_before", start - _NEAR, start):
            return None
        if self._ranged and context.says("range", start, end):
            previous = None
        # A bound's word may be inside the mark or just outside it.
        digits = [at for at in range(start, end) if plain[at].isdigit()] or [start]
        bound = None
        for name in ("below", "above"):
            after = cue(f"{name}_after").search(plain, digits[-1], end + _NEAR)
            if (after and after.start() <= end) or context.says(f"{name}_before", start - _NEAR, digits[0]):
                bound = bound or f"size_{name}_mm"
        time = next(filter(context.is_time, words), "")
        earlier = previous is None and bool(time)
        return _Measure(index, start, end, mm, previous, shortest, " ".join(words), items, time, bound, earlier)

    def _tell_times(self) -> None:
        """An earlier size is known by its item, by a word for a time before it, or by leading on to the present one."""
        context, done = self._context, 0
        worded: list[_Measure] = []
        for first, second in pairwise(self._all):
            gap = fold(context.text[first.end : min(second.start, first.end + _NEAR)])
            if leads_on(gap) and not (self._ranged and cue("range").fullmatch(gap)):
                first.earlier, first.partner, second.earlier = True, second, False
                second.items |= first.items & {"solid_part"}
            elif not second.solid and self._is_now(second, first.end):
                alone = not (first.previous or any(m.earlier for m in self._all))
                # An unknown item between an earlier size and the present one names a time.
                between = self._all[0].earlier and first.name and not first.items
                worded += [first] * bool((first is self._all[0] and alone) or between)
        for m in self._all:
            start = max(done, context.sentences.around(m.start)[0])
            last = max((match.end() for match in cue("earlier").finditer(context.plain, start, m.start)), default=0)
            # Far from its size, the word needs one for the present to answer it.
            near = m.start - last <= _NEAR or context.says("now", m.end, self._all[-1].start)
            told = last and near and not context.says("now", last, m.start)
            if not m.previous and (told or cue("earlier_after").match(context.plain, m.end)):
                worded.append(m)
            done = m.end
        if all(m.earlier and m.date for m in self._all) and len({m.date for m in self._all}) > 1:
            max(self._all, key=lambda m: m.date).earlier = False  # a series in which this study has its date too
        if any(not (m.earlier or m.solid) and m not in worded for m in self._all):
            for m in worded:
                m.earlier = True

    def _is_now(self, m: _Measure, floor: int) -> bool:
        """Whether the words around a size, after the one before it, call it the present one."""
        context = self._context
        reached = m.start - floor > _LISTED and not self._local and cue("reached_after").match(context.plain, m.end)
        return bool(reached) or context.says("now", max(floor, m.start - _NEAR), m.start)

    def _pair_up(self, sites: list[int]) -> None:
        latest = None
        for m in self._all:
            if m.earlier or m.solid:
                continue
            # A short axis, an extent or another item after a length is of the same lesion.
            minor = m.items & {"short_axis", "extent"}
            other = (
                latest
                and m.name
                and latest.name not in ("", m.name)
                and not any(latest.start < at < m.start for at in sites)
            )
            sentence = self._context.sentences.number(m.start)
            anew = sentence in self._local and latest and latest.start < self._context.sentences.starts[sentence]
            if latest and (other or (minor and not minor & latest.items)) and not anew:
                m.partner = latest
            else:
                latest = m
        now = [m for m in self._all if not (m.earlier or m.partner)]
        past = [m for m in self._all if m.earlier and not m.partner]
        whole = [m for m in now if not m.solid]
        for at, m in enumerate(past if now else ()):
            before, after = [n for n in now if n.start < m.start], [n for n in whole if n.start > m.start]
            if len(past) == len(whole) > 1:
                m.partner = whole[at]
            elif after and (not before or past[0].start < now[0].start):
                m.partner = after[0]
            elif before[-1:] and before[-1].solid and len(before) > 1 and m.mm**2 >= before[-1].mm * before[-2].mm:
                m.partner = before[-2]  # nearer to the whole than to the solid part that it follows
            else:
                m.partner = (before or now)[-1]
        for m in reversed(self._all):
            if m.partner and m.partner.earlier:  # of three in a row, the first is the oldest
                m.items |= {"oldest"}
            m.partner = m.partner and (m.partner.partner or m.partner)
