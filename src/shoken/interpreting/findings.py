"""What each finding graph means."""

import re
from collections import Counter
from itertools import groupby, takewhile

from shoken.interpreting.compounds import Meaning, features_of, meanings_of
from shoken.interpreting.context import Context, kinds
from shoken.interpreting.courses import changes_by_size, course_cue, is_of_part, was_new
from shoken.interpreting.devices import placement_of
from shoken.interpreting.places import Surroundings
from shoken.interpreting.sizes import UNMEASURED, Measurements, size_change
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.sentences import ITEM as LIST_ITEM
from shoken.schema.graphs import Path, finding_graphs
from shoken.schema.lesions import POSITIVE, Attribute, Certainty, Change, Sizes
from shoken.schema.records import (
    CHANGE,
    CHARACTERISTICS,
    DIAGNOSIS,
    FINDING,
    ITEM,
    QUANTITY,
    RESULT,
    SEGMENT,
    Entity,
    Finding,
    certainty_of,
)
from shoken.vocabulary.lexicon import key_of
from shoken.vocabulary.sites import Place, narrow
from shoken.vocabulary.term_reader import DENIABLE

_SEVERITIES = ("severe", "moderate", "mild")
#: A round shadow in the lung up to this size is a nodule.
_ROUND, _NODULE_MM = frozenset({"round", "oval"}), 30
_MICRONODULE_MM = 10
_NUMBER = re.compile(r"\d{1,2}[a-cLR]?$")
_ABSENT = Certainty.ABSENT


def findings_of(context: Context) -> list[Finding]:
    """The report's finding graphs, each with its meaning."""
    reading, found = _GraphReader(context), []
    graphs = (graph["entities"] for graph in finding_graphs(context.entities, context.relations))
    for index, group in groupby(graphs, lambda members: members[0]):
        found += reading.findings(index, list(group))
    return found


def attribute(entity: Entity, concept: str | None, certainty: Certainty) -> Attribute:
    start, end = entity["start"], entity["end"]
    return {"text": entity["text"], "concept": concept, "certainty": certainty, "start": start, "end": end}


class _GraphReader:
    def __init__(self, context: Context) -> None:
        self.context, self.reader, self.entities = context, context.reader, context.entities
        self.surroundings = Surroundings(context)
        self.narrowed = {i for remark in context.remarks if remark["label"] == "other" for i in remark["about"]}

    def findings(self, index: int, graphs: list[list[int]]) -> list[Finding]:
        """The graphs of one finding entity."""
        entities = self.entities
        paths = [self._path([i for i in members if entities[i]["label"] == SEGMENT]) for members in graphs]
        measured = any(entities[i]["label"] == RESULT for i in self.context.sources[index])
        measurements = Measurements(self.context, index, list(dict.fromkeys(paths))) if measured else None
        read = [self._finding(members, path, measurements) for members, path in zip(graphs, paths, strict=True)]
        if measured and len(graphs) > 1:
            uses = Counter(source for source, _ in {(s, path) for (_, s), path in zip(read, paths, strict=True)})
            for finding, source in read:
                finding["size_shared"] = source is not None and uses[source] > 1
            changes = [entities[i] for i in sorted(self.context.sources[index]) if entities[i]["label"] == CHANGE]
            sized = [(finding, size) for finding, _ in read if (size := finding["size_mm"])]
            if own := changes_by_size(changes, [size for _, size in sized], self.context):
                for finding, size in sized:
                    finding["change"] = self._change(own[size], finding["certainty"])
        return [finding for finding, _ in read]

    def _finding(self, members: list[int], path: Path, measurements: Measurements | None) -> tuple[Finding, int | None]:
        """One graph, and the entity that gave its size."""
        reader, entity = self.reader, self.entities[members[0]]
        parts: dict[str, list[Entity]] = {}
        row = self._own_row(members, path)
        if row:
            entity, members = self.entities[path[-1]], [members[0], *row]
        for i in members[1:]:
            parts.setdefault(self.entities[i]["label"], []).append(self.entities[i])
        certainty = certainty_of(entity)
        change = self._change(parts[CHANGE], certainty) if CHANGE in parts else None
        if certainty == _ABSENT and CHANGE not in parts and self._was_there(members[0]):
            change = Change.RESOLVED
        denied, diagnoses = certainty == _ABSENT, parts.get(DIAGNOSIS, [])
        # Under a denied finding its characteristics are denied with it, and still say what kind of thing is denied.
        described = [e for e in parts.get(CHARACTERISTICS, ()) if denied or certainty_of(e) != _ABSENT]
        features = tuple(
            feature for e in described for feature in features_of(reader, self.context.wording(e, "characteristic"))
        )
        words = tuple(map(self._spelt_out, path[:-1] if row else path))
        if len(path) > 1 and self.entities[path[-1]]["end"] == entity["start"] and self._is_no_site(words, entity):
            words = words[:-1]
        unnamed = RESULT in parts and not reader.condition(entity["text"]).concept
        if row or (unnamed and any(reader.place((entity["text"],)))):
            words += (entity["text"],)  # a target list names a lesion by its site alone
        place = self._place(entity, path, words, diagnoses, denied)
        name = self.context.wording(entity)
        head, *others = meanings_of(reader, name, words, place, features)
        if measurements and self._measures_a_sac(head, members):
            head, others = head._replace(concept=reader.tree.refine("aneurysm", (), head.site)), [head, *others]

        sizes, source = measurements.of(members, path, head.concept, head.site) if measurements else (UNMEASURED, None)
        is_small = 0 < (sizes["size_mm"] or 0) <= _NODULE_MM
        if is_small and not _ROUND.isdisjoint(features) and reader.tree.is_a(head.site or "lung", "lung"):
            head, *others = meanings_of(reader, name, words, place, (*features, "nodular"))
        self.surroundings.add(self.entities[path[0] if path else members[0]]["start"], head.concept, head.place)

        count, multiple = None, not {"multiple", "scattered", "multifocal"}.isdisjoint(head.features)
        for quantity in parts.get(QUANTITY, ()):
            number, several = reader.count(quantity["text"])
            count, multiple = count or number, multiple or several
        if diagnoses and not multiple and count is None:
            multiple = any(reader.condition(d["text"]).multiple and certainty_of(d) != _ABSENT for d in diagnoses)
        finding: Finding = {
            "entities": members,
            "text": entity["text"],
            "start": entity["start"],
            "end": entity["end"],
            "certainty": certainty,
            "section": self.context.section(entity["start"])["label"],
            "concept": self._concept(entity, head, sizes),
            "site": head.site,
            "site_text": " ".join(words) or None,
            "side": head.side
            or next((side for e in described if (side := reader.place((e["text"],)).side) == "both"), None),
            **sizes,
            "size_shared": False,
            "count": count,
            "multiple": multiple,
            "change": change,
            "severity": None if denied else self._severity(entity, head, path, parts.get(RESULT, [])),
            "placement": None if denied else placement_of(entity, head, path, self.context),
            "diagnoses": [],
            "characteristics": [
                attribute(e, reader.characteristic(self.context.wording(e, "characteristic")), certainty_of(e))
                for e in parts.get(CHARACTERISTICS, ())
            ],
            "components": [],
            "features": [feature for feature in head.features if feature not in ("multiple", head.concept)],
        }
        self._settle(finding, CHANGE in parts)
        if others or diagnoses or described:
            self._read_terms(finding, entity, others, diagnoses, described, head.place)
        return finding, source

    def _own_row(self, members: list[int], path: Path) -> list[int]:
        """The graph's marks in another item of its finding's list, where a site and a size are another lesion."""
        sentences, entities = self.context.sentences, self.entities
        if not path:
            return []
        (first, last), (start, end) = (sentences.around(entities[i]["start"]) for i in (path[-1], members[0]))
        plain, numbered = sentences.plain, course_cue("listed_as")
        rows = ((first, last), (start, end)) if first != start else ()
        items = [item[0] for row in rows if (item := LIST_ITEM.match(plain, *row) or numbered.search(plain, *row))]
        if len(items) < 2 or len({re.sub(r"[\d ①-⑳]", "", item) for item in items}) > 1:  # or a list within an item
            return []
        row = [i for i in members if first <= entities[i]["start"] < last]
        own = [i for i in self.context.sources[members[0]] if start <= entities[i]["start"] < end]
        return row if all(any(entities[i]["label"] == RESULT for i in marks) for marks in (row, own)) else []

    def _settle(self, finding: Finding, compared: bool) -> None:
        """Make certainty, change and sizes agree."""
        size, change = finding["size_mm"], finding["change"]
        if finding["certainty"] != _ABSENT:
            if change == Change.STABLE and size is None and not finding["size_below_mm"]:
                finding["size_mm"] = finding["previous_size_mm"]
            elif change == Change.NEW and size is None:  # what is new had no earlier size
                finding["size_mm"], finding["previous_size_mm"] = finding["previous_size_mm"], None
            elif change in (None, Change.CHANGED):
                finding["change"] = size_change(finding["previous_size_mm"], size) or change
            return
        finding["size_mm"] = finding["short_axis_mm"] = None
        if change == Change.RESOLVED:
            finding["previous_size_mm"] = finding["previous_size_mm"] or size
            return
        # "No new nodule" and "no node over 10 mm" do not say that there is none.
        if compared or finding["size_above_mm"] or finding["entities"][0] in self.narrowed:
            finding["certainty"] = Certainty.NO_OTHER

    def _read_terms(
        self,
        finding: Finding,
        entity: Entity,
        others: list[Meaning],
        diagnoses: list[Entity],
        described: list[Entity],
        place: Place,
    ) -> None:
        """Its diagnoses, and the further findings that its name, its diagnoses and its characteristics hold."""
        reader, sure = self.reader, finding["certainty"]

        def read(term: Entity, meanings: list[Meaning] | tuple[Meaning, ...]) -> list[Attribute]:
            own = certainty_of(term)
            own = own if sure == Certainty.PRESENT or (sure in POSITIVE and own == _ABSENT) else sure  # never surer
            return [
                {**attribute(term, m.concept, own), "site": m.site, "side": m.side, "features": list(m.features)}
                for m in meanings
            ]

        finding["components"] = read(entity, others)
        for diagnosis in diagnoses:
            # It is read at the graph's site unless it names its own.
            at = Place(side=place.side) if reader.condition(diagnosis["text"]).place.site else place
            head, *rest = read(diagnosis, meanings_of(reader, self.context.wording(diagnosis), (), at, ()))
            finding["diagnoses"].append(head)
            finding["components"] += rest
        for feature in described:
            concept = reader.characteristic(feature["text"])
            if concept and reader.tree.concepts[concept].kind != "characteristic":  # a finding by itself
                meanings = meanings_of(reader, feature["text"], (), place, ())
                finding["components"] += read(feature, [meaning for meaning in meanings if meaning.concept])

    def _place(
        self, entity: Entity, path: Path, words: tuple[str, ...], diagnoses: list[Entity], denied: bool
    ) -> Place:
        """The place that its segments name, with what its diagnoses and the text before it add."""
        context, reader = self.context, self.reader
        start = min(self.entities[path[0]]["start"], entity["start"]) if path else entity["start"]
        last = self.entities[path[0]]["start"] if path else start
        term, stated = reader.condition(context.wording(entity)), reader.place(words)
        concept, place = reader.combine(term, stated)
        affirmed = [reader.condition(d["text"]) for d in diagnoses if denied or certainty_of(d) != _ABSENT]
        implied = tuple(site for d in affirmed if (site := reader.combine(d, Place())[1].site))
        if place.site and not denied:
            if owner := self.surroundings.owner(start, concept, stated):
                return owner
            if place.site in ("lymph_node", "periaortic_lymph_node"):
                return self.surroundings.nodes(start, place)
            nodal = implied and all(reader.tree.is_a(site, "lymph_node") for site in implied)
            if nodal and place.site in kinds("spaces", context.vocabulary):
                return Place(narrow(place.site, "lymph_node", reader.tree), place.side)
            # A diagnosis says where in a region the finding is, unless its rivals say otherwise.
            if (
                len(set(implied)) == 1
                and reader.tree.is_region(place.site)
                and reader.tree.is_a(implied[0], place.site)
            ):
                return Place(implied[0], place.side)
        if place.site and (place.side or denied) and not (stated.part or term.place.part):
            return self._by_landmark(concept, words, stated) if words else stated
        if stated.part or term.place.part:
            place = reader.combine(term, stated, (), implied)[1] if implied else place
            if not place.site:
                place = reader.combine(term, stated, (), self.surroundings.organs(max(start, last)))[1]
            stated = Place(place.site, place.side) if place.site else stated
        named = "".join(words) or ("." if term.place.site or term.place.part else "")
        at = last if place.site and words else start
        around = self.surroundings.place(at, entity["end"], concept, place, named, denied=denied)
        if not place.site and implied and not reader.tree.is_a(around.site, implied[0]):
            around = Place(implied[0], place.side)
        if around.site != place.site:
            stated = Place(around.site)
        if not words and not place.site:
            words = (context.text[max(context.sentences.around(start)[0], start - 12) : start],)
        return self._by_landmark(concept, words, stated._replace(side=around.side))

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

    def _concept(self, entity: Entity, head: Meaning, sizes: Sizes) -> str | None:
        if not head.concept and sizes["size_mm"] and any(self.reader.place((entity["text"],))):
            return "lesion"
        if head.concept == "micronodule" and (sizes["size_mm"] or 0) > _MICRONODULE_MM:
            return "nodule"
        if sizes["solid_size_mm"] and head.concept == "ground_glass_nodule":
            return "part_solid_nodule"
        if self.reader.tree.is_a(head.site, "artery") and course_cue("bulge").fullmatch(fold(entity["text"])):
            return self.reader.tree.refine("aneurysm", (), head.site)
        if head.concept == "increased_lung_markings" and "increase" in head.features:
            start = self.context.sentences.around(entity["start"])[0]
            return head.concept if self.context.says("markings", start, entity["end"]) else "increase"
        return head.concept

    def _is_no_site(self, words: tuple[str, ...], entity: Entity) -> bool:
        """Whether the segment joined to a finding is only a direction, or the start of its name in another organ."""
        reader, own = self.reader, self.reader.place(words[-1:])
        if not any(own):
            return True
        whole = reader.lexicon.whole(key_of(words[-1] + entity["text"]), "condition")
        implied = whole and reader.tree.site_of(whole)
        return bool(implied and not reader.tree.is_a(own.site, implied) and reader.place(words[:-1]).site == implied)

    def _measures_a_sac(self, head: Meaning, members: list[int]) -> bool:
        """After a repair, the aneurysm may be named only in the item of its size."""
        context, items = self.context, (e for i in members if (e := self.entities[i])["label"] == ITEM)
        treated = any(context.tree.is_a(head.concept, kind) for kind in ("device", "post_treatment_state"))
        return treated and any(context.says("sac", item["start"] - 1, item["end"]) for item in items)

    def _was_there(self, index: int) -> bool:
        """Whether the words since the last finding of its sentence point at an earlier study's lesion."""
        start = self.entities[index]["start"]
        floor = self.context.sentences.around(start)[0]
        before = takewhile(lambda e: e["start"] >= floor, (self.entities[i] for i in reversed(range(index))))
        return self.context.says("was_there", next((e["end"] for e in before if e["label"] == FINDING), floor), start)

    def _spelt_out(self, segment: int) -> str:
        """A segment's words. A bare number in a list has the words of the item before it: S4, 7 is S4 and S7."""
        own, before = self.entities[segment], self.entities[max(segment - 1, 0)]
        if _NUMBER.fullmatch(own["text"]) and before["label"] == SEGMENT and 0 < own["start"] - before["end"] <= 2:
            return _NUMBER.sub("", self._spelt_out(segment - 1)) + own["text"]
        return own["text"]

    def _path(self, segments: list[int]) -> Path:
        """A graph's segments from the widest to the narrowest, which need not be their order in the text."""
        if len(segments) < 2:
            return tuple(segments)
        following = {wide: narrow for narrow in segments for wide in self.context.sources[narrow] if wide in segments}
        path = [i for i in segments if i not in following.values()][:1]
        while path and path[-1] in following and len(path) < len(segments):
            path.append(following[path[-1]])
        return tuple(path if len(path) == len(segments) else segments)

    def _change(self, changes: list[Entity], certainty: Certainty) -> Change | None:
        """A stated change wins over a denied one, and a direction over a bare "changed"."""
        stated: list[str | None] = []
        stable = False
        for entity in changes:
            change = self.reader.change(entity["text"])
            if change == Change.NEW and was_new(entity, self.context):
                continue
            if change == Change.NEW and certainty != _ABSENT and is_of_part(entity, self.context):
                change = Change.CHANGED if certainty_of(entity) != _ABSENT else change
            if change == Change.STABLE:
                stable = True
            elif certainty_of(entity) != _ABSENT:
                # What is absent and has been absorbed, or has improved, is gone.
                stated += [Change.RESOLVED] if certainty == _ABSENT and change != Change.NEW else [change]
            elif change in DENIABLE and certainty != _ABSENT:
                stable = True
        known = [Change(change) for change in stated if change]
        return min(known, key=lambda change: change == Change.CHANGED) if known else Change.STABLE if stable else None

    def _severity(self, entity: Entity, head: Meaning, path: Path, results: list[Entity]) -> str | None:
        for name in _SEVERITIES if results or head.features else ():
            if name in head.features or any(self.context.says(f"{name}_amount", r["start"], r["end"]) for r in results):
                return name
        start, end, says = entity["start"], entity["end"], self.context.says
        starts = (start, *(self.entities[i]["start"] for i in path if self.entities[i]["end"] == start))
        marked = any(says("marked_before", at - 4, at) for at in starts) or says("marked_within", start, end)
        marked = marked or bool(cue("marked_after").match(self.context.plain, end))
        return "severe" if marked and head.concept not in kinds("focal", self.context.vocabulary) else None
