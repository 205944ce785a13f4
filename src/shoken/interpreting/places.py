"""The site of a finding that names none, or only a part: from its heading, its line's label or the words before."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from functools import cached_property

from shoken.interpreting.context import Context, facts, kinds
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.sentences import ITEM
from shoken.schema.records import DIAGNOSIS, FINDING, SEGMENT, Entity
from shoken.vocabulary.sites import FILLING, Place, narrow, settle

_TITLE = r"[^\n。:,、【】\[\]<>〈〉]{1,16}"
#: Words in brackets, before a colon, a gap, a bar or dots, or alone on their line.
_LABEL = re.compile(
    rf"(?:{ITEM.pattern})? *(?:[【\[<〈](?P<heading>[^\n【】\[\]<>〈〉]{{1,20}})[】\]>〉]"
    rf"|(?P<label>{_TITLE}?)(?:\** ?:\**(?P<bare> *\n)?|(?<=^.)\)|  | ?(?:\.\.|[…|]))|(?P<line>{_TITLE}) *\n)",
    re.MULTILINE,
)
#: How many sentences back the subject of a description, and a heading, may be.
_SUBJECT_REACH, _HEADING_REACH = 3, 40
#: How many characters of a report may be its title and history, and how many before a finding may point at a lesion.
_OPENING, _BACK = 100, 24
_PRESENT, _FOCAL = 1, 2
_OTHER_SIDE = {"left": "right", "right": "left"}


class Said(Enum):
    """How a finding is stated. The more that is said of it, the further its place is looked for."""

    DENIED = auto()
    NAMED = auto()
    MEASURED = auto()


class Scope(IntEnum):
    """Where a place was named, seen from a finding."""

    SENTENCE = 0
    #: The label of its line, or the heading above it.
    HEADING = 1
    #: One of the last sentences, or the label of an earlier line.
    RECENT = 2
    FAR = 3


class Surroundings:
    """The places that a report has spoken of so far."""

    def __init__(self, context: Context) -> None:
        self._context, self._tree, self._organ = context, context.tree, context.organ
        # A list of normal organs is no subject for what follows.
        self._anchors: list[tuple[int, Place]] = [
            (remark["start"], places[0])
            for remark in context.remarks
            if remark["label"] == "normal" and (places := context.reader.mentions(remark["text"]).places)
            if len({self._organ(place.site) for place in places if place.site}) <= 1
        ]
        #: How much of a subject the finding at an offset is. What is denied or normal has no weight.
        self._weights: dict[int, int] = {}
        self._starts = [entity["start"] for entity in context.entities]

    def add(self, offset: int, concept: str | None, place: Place, said: Said) -> None:
        if (place.site or place.side) and concept not in kinds("accompanying", self._context.vocabulary):
            insort(self._anchors, (offset, place), key=_offset)
            if said != Said.DENIED:
                focal = concept in kinds("focal", self._context.vocabulary)
                self._weights[offset] = max(self._weights.get(offset, 0), _FOCAL if focal else _PRESENT)

    def whole_of(self, part: str, start: int) -> tuple[str, ...]:
        """The site that a bare part belongs to: the last that has such a part, or else the report's only one."""
        for _, place in self._before(start, far=True):
            if place.site and self._tree.compose(part, place.site):
                return (place.site,)
        wholes = {self._organ(made): site for site in self._subjects if (made := self._tree.compose(part, site))}
        return tuple(wholes.values()) if len(wholes) == 1 else ()

    @cached_property
    def _subjects(self) -> tuple[str, ...]:
        """The sites that the report names anywhere in its marks, and then in its opening."""
        context, reader = self._context, self._context.reader
        marked = (
            reader.place((e["text"],))
            if e["label"] == SEGMENT
            else reader.combine(reader.condition(e["text"]), Place())[1]
            for e in context.entities
            if e["label"] in (SEGMENT, FINDING, DIAGNOSIS)
        )
        opening = context.text[: min(self._starts[0], _OPENING)]
        return tuple(dict.fromkeys((*(place.site for place in marked if place.site), *reader.mentions(opening).sites)))

    def place(self, start: int, end: int, concept: str | None, own: Place, words: str, *, said: Said) -> Place:
        """``own``, with what the text before adds. ``words`` are those of its segments."""
        context, tree = self._context, self._tree
        sentence, denied = context.sentences.around(start)[0], said == Said.DENIED
        unplaced = concept in kinds("unplaced", context.vocabulary)
        measured = said == Said.MEASURED and not unplaced
        if own.site and (words or denied or tree.region_of(own.site)):
            return own if own.side or denied else own._replace(side=self._side(start, own.site, words, measured))
        described = concept in kinds("descriptive", context.vocabulary) or (
            words and not denied and (concept == "fluid_collection" or context.reader.is_bare_part(words))
        )
        described = described or (measured and concept in kinds("benign", context.vocabulary))
        if described and not (own.site or denied) and (host := self._lesion_meant(sentence, start)):
            return settle(Place(self._organ(host.outer or host.site or ""), own.side or host.side), tree)
        same = context.says("same_place", max(sentence, start - 12), end)
        reach = Scope.HEADING
        if not denied and (same or (described and context.section(start)["label"] != "impression")):
            reach = Scope.RECENT
        side = own.side
        for scope, place in self._before(start, far=False, labels_only=denied or unplaced or bool(own.site)):
            sideless = own.side and scope == Scope.RECENT and place.site in kinds("central", context.vocabulary)
            if scope > reach or (sideless and not same):
                continue
            near = scope < Scope.RECENT or same or (measured and self._is_paired(place.site))
            if near or self._is_by_side(place) or context.says("same_side", sentence, end):
                side = side or place.side
            if place.site and place.site not in kinds("anywhere", context.vocabulary):
                site = place.site if same or scope == Scope.HEADING else self._organ(place.outer or place.site)
                if cue("other_side").search(fold(words)):
                    side = _OTHER_SIDE.get(place.side or "")
                return settle(
                    Place(narrow(site, own.site, tree) if not own.site else self._within(own, site), side), tree
                )
        if described and not (own.site or denied) and (organ := self._only_organ(start)):
            return settle(Place(organ, side), tree)
        return own._replace(side=side)

    def _lesion_meant(self, sentence: int, start: int) -> Place | None:
        """The last lesion's place, if the words since the last place that was named point back at a lesion."""
        before = self._anchors[: bisect_left(self._anchors, start, key=_offset)]
        if not before or not self._context.says("of_lesion", max(sentence, start - _BACK, before[-1][0] + 1), start):
            return None
        floor = self._context.section(start)["start"]
        return next(
            (place for at, place in reversed(before) if at >= floor and self._weights.get(at) == _FOCAL and place.site),
            None,
        )

    def _only_organ(self, start: int) -> str | None:
        """The organ of a report that has so far spoken of no other, as that of an ultrasound of one gland does."""
        before = [place.site for _, place in self._before(start, far=True) if place.site]
        named = set(map(self._organ, before or self._subjects)) & kinds("organs", self._context.vocabulary)
        return named.pop() if len(named) == 1 and (self._context.is_sectional or "breast" in named) else None

    def owner(self, start: int, concept: str | None, own: Place, measured: bool) -> Place | None:
        """The organ that a vague site belongs to: that of a surgical margin, or the one whose neck or head is meant."""
        context = self._context
        owners = facts("kinds")["parts"].get(own.site)
        described = measured or concept in kinds("descriptive", context.vocabulary) or concept == "fluid_collection"
        if owners is None or not described or concept in kinds("through_wall", context.vocabulary):
            return None
        organs, operated = context.vocabulary.members(owners), self._tree.is_a(own.site, "surgical_site")
        if own.outer and not (own.site == "anastomosis" and self._tree.is_region(own.outer)):
            return Place(own.outer, own.side) if operated or own.outer in organs else None
        named = [(scope, p) for scope, p in self._before(start, far=False) if p.site not in (None, own.site, *FILLING)]
        # The left neck is the neck, whatever the last sentence was about.
        for reach in (Scope.RECENT, Scope.HEADING)[bool(own.side) and not operated :]:
            place = next((place for scope, place in named if scope <= reach), None)
            if place and place.site and place.site in organs:
                return Place(self._tree.compose(own.site or "", place.site) or self._organ(place.site), place.side)
        # A join whose wall is thick, and that nothing else claims, is one of the gut.
        thick = own.site == "anastomosis" and self._tree.is_a(concept, "thickening")
        return Place("digestive_tract") if thick else None

    def nodes(self, start: int, own: Place) -> Place:
        """Nodes that name no region lie in their sentence's or heading's; those along the aorta, in the last one."""
        reach = Scope.HEADING if own.site == "lymph_node" else Scope.RECENT
        near = [place.site for scope, place in self._before(start, far=False) if scope <= reach and place.site]
        if near and own.site == "lymph_node" and own.side and self._tree.is_a(near[0], "lymph_node"):
            return own._replace(site=near[0])  # those on one side of the nodes just named
        region = next(filter(None, map(self._context.vocabulary.region, near)), None)
        if own.site != "lymph_node":
            return own._replace(site="aortic_arch_lymph_node" if region == "chest" else "retroperitoneal_lymph_node")
        return own._replace(site=self._within(own, region)) if region else own

    def is_below_the_diaphragm(self, start: int) -> bool:
        """Whether the last tumour before an offset is of an organ whose node stations have numbers of their own."""
        before = self._anchors[: bisect_left(self._anchors, start, key=_offset)]
        sites = (place.site for at, place in reversed(before) if self._weights.get(at) == _FOCAL and place.site)
        vocabulary, near = self._context.vocabulary, (p.site for _, p in self._before(start, far=False) if p.site)
        return next(sites, None) in kinds("own_stations", vocabulary) and vocabulary.region(next(near, None)) != "chest"

    def _within(self, own: Place, site: str) -> str | None:
        """A system that runs through the body, such as the lymph nodes, narrowed by where the report is."""
        return own.site and (self._tree.compose(own.site, site) or own.site)

    def _side(self, start: int, site: str, words: str, measured: bool) -> str | None:
        """The side of the line's label, of the organ just spoken of, or that "same side" or "other side" refers to."""
        context, key, organ = self._context, fold(words), self._organ(site)
        same, other = cue("same_side").match(key), cue("other_side").search(key)
        if not (same or other or self._is_paired(site)):
            labelled = (
                self._before(start, far=False, labels_only=True)
                if site in kinds("two_sided", context.vocabulary)
                else ()
            )
            return next((p.side for scope, p in labelled if scope == Scope.HEADING and p.side in _OTHER_SIDE), None)
        clause = max(context.sentences.around(start)[0], *(context.plain.rfind(stop, 0, start) for stop in ",、"))
        if not (same or other) and (sides := cue("bare_side").findall(context.plain, max(clause, start - 12), start)):
            return context.reader.place((sides[-1],)).side
        by_side = self._is_by_side(Place(site))
        listed = self._tree.is_a(site, "thoracic_lymph_node") and len(cue("other_side").findall(context.plain)) > 1
        # To name the whole organ again is to start anew; to name a part of it, or nothing, is to go on.
        goes_on = by_side or organ != site or (measured and context.reader.place((words,)).site != organ)
        anywhere = kinds("anywhere", context.vocabulary)
        neighbour = facts("kinds")["sided_by"].get(organ) if measured else None
        far, labels_only = by_side or listed or bool(same and measured), not (same or other or goes_on or neighbour)
        for scope, place in self._before(start, far=far, labels_only=labels_only):
            its = place.site not in anywhere and place.site and self._organ(place.site)
            if same or other:
                # In a list of nodes, each is placed against the tumour, and not against the node before it.
                if place.side in _OTHER_SIDE and not (listed and self._tree.is_a(place.site, "lymph_node")):
                    return _OTHER_SIDE[place.side] if other else place.side
            elif place.side == "both" and its == organ == "pleura" and scope == Scope.SENTENCE:
                return place.side
            elif place.side == "both" or (its and its not in (organ, neighbour) and not by_side):
                break
            elif its and its not in (organ, neighbour):
                continue
            elif place.side and (
                scope == Scope.HEADING or (its and its == neighbour) or (goes_on and (its or scope == Scope.SENTENCE))
            ):
                return place.side
        return None

    def _is_paired(self, site: str | None) -> bool:
        return site is not None and self._organ(site) in kinds("paired", self._context.vocabulary)

    def _is_by_side(self, place: Place) -> bool:
        return place.side != "both" and place.site in kinds("by_side", self._context.vocabulary)

    def _before(self, start: int, *, far: bool, labels_only: bool = False) -> Iterator[tuple[Scope, Place]]:
        """The places named before an offset, nearest first. Unless ``far``, the search ends at the heading above."""
        context = self._context
        plain, starts, own = context.plain, context.sentences.starts, context.sentences.number(start)
        floor = 0 if far else context.section(start)["start"]
        line, labelled = plain.rfind("\n", 0, start), False
        for number in range(own, max(own - _HEADING_REACH, -1), -1):
            first, last = starts[number], min(starts[number + 1], start)
            if first < floor:
                return
            scope = Scope.SENTENCE if number == own else Scope.RECENT
            scope = Scope.FAR if labelled or own - number > _SUBJECT_REACH else scope
            label = _LABEL.match(plain, first, last if number < own else start + 18)
            if label and label["line"] and (number == own or not self._is_heading(first, last)):
                label = None
            if not labels_only and (far or scope < Scope.FAR):
                yield from ((scope, place) for place in self._named(label.end() if label else first, last))
            if label and label.start() < start and not context.says("same_subject", *label.span()):
                alone = not label["label"] or label["bare"] is not None
                named = context.reader.mentions(label["heading"] or label["label"] or label["line"]).places
                if len({self._organ(place.site) for place in named if place.site}) == 1 or len(named) == 1:
                    scope = Scope.HEADING if alone or first > line else Scope.FAR if labelled else Scope.RECENT
                    yield scope, named[0]._replace(side=next((p.side for p in named if p.side), None))
                    if not named[0].site:
                        continue
                if alone and not far:
                    return
                labelled = True

    def _named(self, start: int, end: int) -> list[Place]:
        """The places of a stretch's findings and normal statements, last first; or else the first that it names."""
        anchors = self._anchors
        marked = anchors[bisect_left(anchors, start, key=_offset) : bisect_left(anchors, end, key=_offset)]
        whole = self._context.sentences.around(start)[1] <= end
        if marked or start >= end or (whole and any(e["label"] == SEGMENT for e in self._marks(start, end))):
            # What a whole sentence was about is its lesion, more than what it went on to say of the neighbours.
            marked.sort(key=lambda anchor: (-whole * self._weights.get(anchor[0], 0), -anchor[0]))
            return [place for _, place in marked]
        return list(self._context.reader.mentions(self._context.text[start : min(end, start + 24)]).places[:1])

    def _marks(self, start: int, end: int) -> list[Entity]:
        return self._context.entities[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _is_heading(self, start: int, end: int) -> bool:
        """Whether a sentence has its line to itself, and no mark but sites."""
        plain = self._context.plain
        before = plain[plain.rfind("\n", 0, start) + 1 : start]
        return not before.strip() and all(entity["label"] == SEGMENT for entity in self._marks(start, end))


def _offset(anchor: tuple[int, Place]) -> int:
    return anchor[0]
