"""Filling in the normalised fields of a record's finding graphs and remarks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from shoken.schema.records import (
    CHANGE,
    CHARACTERISTICS,
    DIAGNOSIS,
    ITEM,
    QUANTITY,
    RESULT,
    SEGMENT,
    Attribute,
    Entity,
    Finding,
    Record,
    Remark,
)
from shoken.vocabulary.measurements import Size
from shoken.vocabulary.reader import DENIABLE, Reader
from shoken.vocabulary.sites import Place
from shoken.vocabulary.vocabulary import Vocabulary

_KANA = re.compile("[ぁ-ヺｦ-ﾝ]")
_SHORT_PHRASE = 30
#: How far back, in characters and within one line, a bare S6 looks for its organ.
_CONTEXT_REACH = 120
#: A length given for one of these is a distance, not a size.
_UNSIZED = ("displacement", "device")


def describe(record: Record, vocabulary: Vocabulary) -> None:
    """Fill in, in place, every field of the record's findings and the optional fields of its remarks."""
    reader = vocabulary.reader(record.get("language") or _language(record.get("text", ""), vocabulary))
    for remark in record.get("remarks", ()):
        _describe_remark(remark, reader)
    if findings := record.get("findings"):
        report = _Report(record, reader)
        sizes = [(graph["entities"][0], report.describe(graph)) for graph in findings]
        uses = Counter(sizes)
        for graph, size in zip(findings, sizes, strict=True):
            graph["size_shared"] = size[1] is not None and uses[size] > 1


def _language(text: str, vocabulary: Vocabulary) -> str | None:
    """For a record that names no language. Only a short phrase of Japanese can do without kana."""
    if _KANA.search(text):
        return "ja"
    return vocabulary.guess_language(text) if len(text) <= _SHORT_PHRASE else "zh"


def _describe_remark(remark: Remark, reader: Reader) -> None:
    if remark["label"] in ("advice", "normal", "unassessable"):
        mentions = reader.mentions(remark["text"])
        remark["sites"], remark["concepts"] = list(mentions.sites), list(mentions.concepts)
        if remark["label"] == "advice":
            remark["examination"], remark["interval_days"] = mentions.examination, mentions.interval_days


def _certainty(entity: Entity) -> str:
    return "absent" if entity.get("factuality") == "negative" else "suspected" if entity.get("hedged") else "present"


class _Report:
    """What the graphs of one record share."""

    def __init__(self, record: Record, reader: Reader) -> None:
        self.reader = reader
        self.text = record.get("text", "")
        self.entities = entities = record["entities"]
        self.items: dict[int, frozenset[str]] = {}
        self.narrower: dict[int, list[int]] = {}
        for subject, target in record.get("relations", ()):
            if entities[subject]["label"] == ITEM:
                self.items[target] = reader.items(entities[subject]["text"]).union(self.items.get(target, ()))
            elif entities[target]["label"] == SEGMENT:
                self.narrower.setdefault(subject, []).append(target)
        self.courses = self._courses(record.get("relations", ()))
        self.narrowed = {
            i for remark in record.get("remarks", ()) if remark["label"] == "other" for i in remark["about"]
        }
        self.sections = sorted((span["start"], span["end"], span["label"]) for span in record.get("sections", ()))
        self.section_starts = [start for start, _, _ in self.sections]
        #: The site of the graph before this one, and where its path starts.
        self.latest: tuple[str, int] | None = None

    def describe(self, graph: Finding) -> int | None:
        """Fill in one graph, and return the entity that gave its size."""
        reader, entities = self.reader, self.entities
        index, *members = graph["entities"]
        finding = entities[index]
        by_label: dict[str, list[int]] = {}
        for member in members:
            by_label.setdefault(entities[member]["label"], []).append(member)

        certainty = _certainty(finding)
        absent = certainty == "absent"
        characteristics: list[Attribute] = [
            {
                "text": (e := entities[i])["text"],
                "concept": reader.characteristic(e["text"]),
                "certainty": _certainty(e),
            }
            for i in by_label.get(CHARACTERISTICS, ())
        ]
        # Under a denied finding its characteristics are denied with it, and still say what kind of thing is denied.
        features = tuple(
            c["concept"] for c in characteristics if c["concept"] and (absent or c["certainty"] != "absent")
        )
        diagnoses = [entities[i] for i in by_label.get(DIAGNOSIS, ())]
        path = self._path(by_label.get(SEGMENT, []))
        texts = tuple(entities[i]["text"] for i in path)
        start = entities[path[0]]["start"] if path else finding["start"]
        reading, stated = reader.condition(finding["text"]), reader.place(texts)
        context = self._context(diagnoses, start) if stated.part or reading.place.part else ()
        concept, place = reader.combine(reading, stated, features, context)
        if place.site:
            self.latest = place.site, start

        count, multiple = None, reading.multiple or "scattered" in features or "multifocal" in features
        for i in by_label.get(QUANTITY, ()):
            number, several = reader.count(entities[i]["text"])
            count, multiple = count or number, multiple or several
        if diagnoses and not multiple and count is None:
            multiple = any(reader.condition(d["text"]).multiple and _certainty(d) != "absent" for d in diagnoses)

        graph["text"] = finding["text"]
        graph["certainty"] = "no_other" if absent and index in self.narrowed else certainty
        graph["section"] = self._section(finding["start"])
        graph["concept"] = concept
        graph["site"] = place.site
        graph["site_text"] = " ".join(texts) or None
        graph["side"] = place.side
        results = by_label.get(RESULT, ())
        if results and any(reader.tree.is_a(concept, unsized) for unsized in _UNSIZED):
            results = ()
        sized = self._sizes(graph, results)
        if multiple and CHANGE not in by_label and sized is not None and "から" in entities[sized]["text"]:
            graph["previous_size_mm"] = None  # 5mmから10mmの結節が多発 is a range
        if graph["solid_size_mm"] and concept == "ground_glass_nodule":
            graph["concept"] = "part_solid_nodule"
        graph["size_shared"] = False
        graph["count"] = count
        graph["multiple"] = multiple
        graph["change"] = self._change(by_label[CHANGE], absent) if CHANGE in by_label else None
        graph["diagnoses"] = [
            {"text": d["text"], "concept": self._diagnosis(d["text"], place), "certainty": _certainty(d)}
            for d in diagnoses
        ]
        graph["characteristics"] = characteristics
        return sized

    def _courses(self, relations: Sequence[Sequence[int]]) -> dict[int, Size]:
        """For each measurement in a run such as 35mmから22mm, the run's last size and the one before it."""
        entities, courses = self.entities, dict[int, Size]()
        measured = sorted((target, subject) for subject, target in relations if entities[subject]["label"] == RESULT)
        if len(measured) < 2:
            return {}
        changed = {target for subject, target in relations if entities[subject]["label"] == CHANGE}
        several = {target for subject, target in relations if entities[subject]["label"] == QUANTITY}
        for (finding, first), (other, second) in reversed(list(pairwise(measured))):
            gap = self.text[entities[first]["end"] : entities[second]["start"]]
            if finding == other and len(gap) <= _SHORT_PHRASE and self.reader.leads_on(gap):
                before, now = (self.reader.size(entities[i]["text"]).current for i in (first, second))
                is_range = gap == "から" and finding in several and finding not in changed
                if now and before and not is_range:
                    courses[first] = courses.setdefault(second, Size(now, before))
                    if "solid_part" in self.items.get(first, ()):
                        self.items[second] = self.items[first]
        return courses

    def _path(self, segments: list[int]) -> list[int]:
        """A graph's segments from the widest to the narrowest, which need not be their order in the text."""
        if len(segments) < 2:
            return segments
        members = set(segments)
        following = {i: j for i in segments for j in self.narrower.get(i, ()) if j in members}
        inner = set(following.values())
        path = [i for i in segments if i not in inner][:1]
        while path and path[-1] in following and len(path) < len(segments):
            path.append(following[path[-1]])
        return path if len(path) == len(segments) else segments

    def _context(self, diagnoses: list[Entity], start: int) -> tuple[str, ...]:
        """The organs that a bare part may belong to: those of its diagnoses, then the one just spoken of."""
        sites = [self.reader.combine(self.reader.condition(d["text"]), Place())[1].site for d in diagnoses]
        if self.latest:
            site, at = self.latest
            if 0 <= start - at <= _CONTEXT_REACH and "\n" not in self.text[at:start]:
                sites.append(site)
        return tuple(filter(None, sites))

    def _section(self, offset: int) -> str:
        at = bisect_right(self.section_starts, offset) - 1
        return self.sections[at][2] if at >= 0 and offset < self.sections[at][1] else "findings"

    def _diagnosis(self, text: str, place: Place) -> str | None:
        """A diagnosis is read at the graph's site unless it names its own: 転移 in the liver is 肝転移."""
        reading = self.reader.condition(text)
        return self.reader.combine(reading, Place() if reading.place.site else place)[0]

    def _sizes(self, graph: Finding, results: Sequence[int]) -> int | None:
        size = previous = oldest = solid = source = None
        after_solid = False
        for i in sorted(results):
            current, earlier = self.courses.get(i) or self.reader.size(self.entities[i]["text"])
            items = self.items.get(i, frozenset())
            if current is None or "other_measure" in items:
                continue
            past = "earlier" in items and earlier is None
            if "solid_part" in items and "whole_lesion" not in items:
                solid, after_solid = solid if past else max(current, solid or 0), True
            elif past and after_solid and solid and (size is None or current**2 < size * solid):
                continue  # 15mm、充実部7mm(前回4mm): nearer to the solid part, so it is that part's earlier size
            elif past and "oldest" in items:
                oldest = max(current, oldest or 0)
            elif past:
                previous = max(current, previous or 0)
            else:
                after_solid = False
                if size is None or current > size:
                    size, source = current, i
                if earlier is not None:
                    previous = max(earlier, previous or 0)
        graph["size_mm"], graph["previous_size_mm"], graph["solid_size_mm"] = size, previous or oldest, solid
        return source

    def _change(self, changes: list[int], absent: bool) -> str | None:
        """A stated change wins over a denied one, and a direction over a bare "changed"."""
        stated, stable = [], False
        for i in changes:
            change = self.reader.change(self.entities[i]["text"])
            if change == "stable":
                stable = True
            elif self.entities[i].get("factuality") != "negative":
                stated += [change] if change else []
            elif change in DENIABLE and not absent:
                stable = True
        if stated:
            return next((change for change in stated if change != "changed"), "changed")
        return "stable" if stable else None
