"""Where a finding graph lies: what its segments name, and what its diagnoses and surroundings make of that."""

import re
from itertools import pairwise

from shoken.interpreting.context import Context, kinds
from shoken.interpreting.places import Said, Surroundings
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.graphs import Path
from shoken.schema.lesions import Certainty
from shoken.schema.records import SEGMENT, Entity, certainty_of
from shoken.vocabulary.lexicon import key_of
from shoken.vocabulary.sites import FILLING, NEAR, Place, narrow, step

_NUMBER = re.compile(r"\d{1,2}[a-cLR]?$")


def _is_bare_station(words: str) -> bool:
    return cue("bare_station").fullmatch(fold(words)) is not None


class Siting:
    def __init__(self, context: Context) -> None:
        self.context, self.reader, self.entities = context, context.reader, context.entities
        self.surroundings = Surroundings(context)

    def path(self, segments: list[int]) -> Path:
        """A graph's segments from the widest to the narrowest, which need not be their order in the text."""
        if len(segments) < 2:
            return tuple(segments)
        following = {wide: narrow for narrow in segments for wide in self.context.sources[narrow] if wide in segments}
        path = [i for i in segments if i not in following.values()][:1]
        while path and path[-1] in following and len(path) < len(segments):
            path.append(following[path[-1]])
        path = path if len(path) == len(segments) else segments
        return tuple(path[1:] if self._are_rivals(*path[:2]) or self._is_overruled(*path[:2]) else path)

    def _are_rivals(self, wide: int, narrow: int) -> bool:
        """Whether the second opens a line of its own, for the other side than the first."""
        first, second = (cue("side").findall(self.entities[i]["text"]) for i in (wide, narrow))
        opens = self.context.plain[self.entities[narrow]["start"] - 1] == "\n"
        return opens and {self.reader.place((side,)).side for side in (*first[:1], *second[:1])} == {"left", "right"}

    def _is_overruled(self, wide: int, narrow: int) -> bool:
        """Whether an organ on an earlier line leads to a part on a line that opens with another organ."""
        entities, context = self.entities, self.context
        line = context.plain.rfind("\n", entities[wide]["end"], entities[narrow]["start"]) + 1
        label = next((e for e in entities[wide:narrow] if e["start"] >= line), None) if line else None
        if not label or label["label"] != SEGMENT or label["start"] > line + 1:
            return False
        sites = [self.reader.place((e["text"],)).site for e in (entities[wide], label)]
        organs = {context.organ(site) for site in sites if site} & kinds("organs", context.vocabulary)
        return len(organs) == 2

    def words(self, path: Path, entity: Entity) -> tuple[str, ...]:
        """The words of a path's segments."""
        words = tuple(map(self._spelt_out, path))
        if len(path) > 1 and self.entities[path[-1]]["end"] == entity["start"] and self._is_no_site(words, entity):
            return words[:-1]
        return words

    def place(self, entity: Entity, path: Path, words: tuple[str, ...], diagnoses: list[Entity], said: Said) -> Place:
        """The place that its segments name, with what its diagnoses and the text before it add."""
        context, reader, denied = self.context, self.reader, said == Said.DENIED
        start = min(self.entities[path[0]]["start"], entity["start"]) if path else entity["start"]
        last = self.entities[path[0]]["start"] if path else start
        term, stated = reader.condition(context.wording(entity)), reader.place(words)
        if path and not (stated.site or stated.part) and len(context.targets[path[0]]) > 1:
            start = max(start, entity["start"])  # what shares its bare side is the nearest thing to go by
        concept, place = reader.combine(term, stated)
        readings = [
            reader.combine(reader.condition(d["text"]), Place())
            for d in diagnoses
            if denied or certainty_of(d) != Certainty.ABSENT
        ]
        # What it invades is not where it is.
        readings = [reading for reading in readings if reading[0] not in kinds("accompanying", context.vocabulary)]
        anywhere = kinds("anywhere", context.vocabulary)
        implied = tuple(at.site for _, at in readings if at.site and at.site not in anywhere)
        if place.site and not denied:
            if owner := self.surroundings.owner(
                start, concept, stated, said == Said.MEASURED and place.site == stated.site
            ):
                return owner
            numbered = (
                (
                    reader.tree.is_a(place.site, "thoracic_lymph_node")
                    or (place.site == "lymph_node" and _NUMBER.search(words[0] if words else ""))
                )
                and words
                and all(map(_is_bare_station, words))
            )
            if numbered and self.surroundings.is_below_the_diaphragm(start):
                return Place("abdominal_lymph_node")
            if place.site in ("lymph_node", "periaortic_lymph_node"):
                return self.surroundings.nodes(start, place)
            measured = said == Said.MEASURED and stated.site not in FILLING
            if (meant := self._meant(concept, self._beside(concept, words, place), readings, measured)) != place:
                stated = place = meant
        if place.site and (place.side or denied) and not (stated.part or term.place.part):
            return self._by_landmark(concept, words, stated) if words else stated
        if part := stated.part or term.place.part:
            place = reader.combine(term, stated, (), implied)[1] if implied else place
            if not place.site:
                place = reader.combine(term, stated, (), self.surroundings.whole_of(part, max(start, last)))[1]
            stated = Place(place.site, place.side) if place.site else stated
        named = "".join(words) or ("." if term.place.site or term.place.part else "")
        at = last if place.site and words else start
        around = self.surroundings.place(at, entity["end"], concept, place, named, said=said)
        if not place.site and implied and not reader.tree.is_a(around.site, implied[0]):
            around = Place(implied[0], place.side)
        if around.site != place.site:
            walled = around.site in kinds("spinal_column", context.vocabulary) and cue("wall").search(fold(named))
            stated = Place("vertebra" if walled else around.site)
        if not words and not place.site:
            words = (context.text[max(context.sentences.around(start)[0], start - 12) : start],)
        return self._by_landmark(concept, words, stated._replace(side=around.side))

    def _beside(self, concept: str | None, words: tuple[str, ...], place: Place) -> Place:
        """A mass on the left of the aorta is not in it."""
        vocabulary = self.context.vocabulary
        possible = words and place.site in kinds("midline", vocabulary) and concept in kinds("focal", vocabulary)
        return step(place, NEAR, vocabulary.tree) if possible and cue("alongside").search(fold(words[-1])) else place

    def _meant(
        self, concept: str | None, place: Place, readings: list[tuple[str | None, Place]], measured: bool
    ) -> Place:
        """What a space or a region stands for, by the finding's diagnoses: its nodes, or one of its organs."""
        tree, vocabulary = self.context.tree, self.context.vocabulary
        implied = {at.site for _, at in readings if at.site}
        nodal = implied and all(tree.is_a(site, "lymph_node") for site in implied)
        if measured and place.site in kinds("stations", vocabulary) and concept in kinds("solid", vocabulary):
            nodal = nodal or all(diagnosis in kinds("nodal", vocabulary) for diagnosis, _ in readings)
        if nodal and place.site in kinds("spaces", vocabulary):
            return Place(narrow(place.site, "lymph_node", tree), place.side)
        # A diagnosis says where in a region the finding is, unless its rivals say otherwise.
        only = implied.pop() if len(implied) == 1 else None
        if place.site and tree.is_region(place.site) and tree.is_a(only, place.site):
            return Place(only, place.side)
        return place

    def _by_landmark(self, concept: str | None, words: tuple[str, ...], place: Place) -> Place:
        """On a film, ribs and the heart say where in the lung a shadow is."""
        context, tree = self.context, self.context.tree
        if concept not in kinds("shadows", context.vocabulary) or tree.is_a(place.site, "lung"):
            return place
        near = not place.site or tree.region_of(place.site) in ("chest", "back", "upper_limb")
        near = near or place.site == "supraclavicular_region"
        if near and cue("landmark").search(fold("".join(words))) and not context.is_sectional:
            return Place("lung", place.side)
        return place

    def _is_no_site(self, words: tuple[str, ...], entity: Entity) -> bool:
        """Whether the segment joined to a finding is only a direction, or the start of its name in another organ."""
        reader, own = self.reader, self.reader.place(words[-1:])
        if not any(own):
            return True
        whole = reader.lexicon.whole(key_of(words[-1] + entity["text"]), "condition")
        implied = whole and reader.tree.site_of(whole)
        return bool(implied and not reader.tree.is_a(own.site, implied) and reader.place(words[:-1]).site == implied)

    def _spelt_out(self, segment: int) -> str:
        """A segment's words. A bare number in a list has the words of the item before it: S4, 7 is S4 and S7.

        Each of two sites that a finding lies between has the words of both.
        """
        for first, second in pairwise(self.entities[max(segment - 1, 0) : segment + 2]):
            paired = first["label"] == second["label"] == SEGMENT and second["start"] - first["end"] == 1
            if paired and (between := cue("between_after").match(self.context.plain, second["end"])):
                return self.context.text[first["start"] : between.end()]
        own, before = self.entities[segment], self.entities[max(segment - 1, 0)]
        if _NUMBER.fullmatch(own["text"]) and before["label"] == SEGMENT and 0 < own["start"] - before["end"] <= 2:
            return _NUMBER.sub("", self._spelt_out(segment - 1)) + own["text"]
        return own["text"]
