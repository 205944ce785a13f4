"""What each finding graph means."""

import re
from collections import Counter
from itertools import groupby, pairwise

from shoken.interpreting.compounds import features_of, meanings_of, tumour_treated
from shoken.interpreting.context import Context, kinds
from shoken.interpreting.courses import (
    change_of,
    changes_by_size,
    course_cue,
    cured_by,
    is_viable,
    settle_course,
    was_there,
)
from shoken.interpreting.devices import placement_of
from shoken.interpreting.itemising import Itemised
from shoken.interpreting.naming import attribute, concept_of, measures_a_sac, read_terms, severity_of, without_origins
from shoken.interpreting.places import Said
from shoken.interpreting.siting import Siting
from shoken.interpreting.sizes import UNMEASURED, Measurements
from shoken.languages import cue
from shoken.languages.sentences import ITEM as LIST_ITEM
from shoken.schema.graphs import Path, finding_graphs
from shoken.schema.lesions import Certainty, Change
from shoken.schema.records import (
    CHANGE,
    CHARACTERISTICS,
    DIAGNOSIS,
    QUANTITY,
    RESULT,
    SEGMENT,
    Entity,
    Finding,
    certainty_of,
)
from shoken.vocabulary.sites import Place, settle

#: A round shadow in the lung up to this size is a nodule.
_ROUND, _NODULE_MM = frozenset({"round", "oval"}), 30
_ABSENT = Certainty.ABSENT


def findings_of(context: Context) -> list[Finding]:
    """The report's finding graphs, each with its meaning."""
    reading, found = _GraphReader(context), []
    graphs = (graph["entities"] for graph in finding_graphs(context.entities, context.relations))
    for index, group in groupby(graphs, lambda members: members[0]):
        found += reading.findings(index, list(group))
    return found


class _GraphReader:
    def __init__(self, context: Context) -> None:
        self.context, self.reader, self.entities = context, context.reader, context.entities
        self.siting = Siting(context)
        #: The organ and side of each measured mass so far that has no diagnosis.
        self.masses: set[tuple[str, str | None]] = set()
        self.narrowed = {i for remark in context.remarks if remark["label"] == "other" for i in remark["about"]}

    def findings(self, index: int, graphs: list[list[int]]) -> list[Finding]:
        """The graphs of one finding entity."""
        entities = self.entities
        paths = [self.siting.path([i for i in members if entities[i]["label"] == SEGMENT]) for members in graphs]
        measured = any(entities[i]["label"] == RESULT for i in self.context.sources[index])
        measurements = Measurements(self.context, index, list(dict.fromkeys(paths))) if measured else None
        read = [self._finding(members, path, measurements) for members, path in zip(graphs, paths, strict=True)]
        if measured and len(graphs) > 1:
            uses = Counter(source for source, _ in {(s, path) for (_, s), path in zip(read, paths, strict=True)})
            for finding, source in read:
                finding["size_shared"] = source is not None and uses[source] > 1
        found = [finding for finding, _ in read]
        if len(found) > 1:
            items = Itemised(found, self.context)
            for finding, path in zip(found, paths, strict=True):
                if (members := items.own_entities(finding)) != finding["entities"]:
                    kept = {"entities": finding["entities"], "size_shared": finding["size_shared"]}
                    finding.update(self._finding(members, path, measurements)[0] | kept)  # type: ignore[typeddict-item]
            self._carry_sides(found)
        if measured and len(graphs) > 1:
            changes = [entities[i] for i in sorted(self.context.sources[index]) if entities[i]["label"] == CHANGE]
            sized = [(finding, size) for finding in found if (size := finding["size_mm"])]
            if own := changes_by_size(changes, [size for _, size in sized], self.context):
                for finding, size in sized:
                    finding["change"] = change_of(own[size], finding["certainty"], self.context)
        return found

    def _carry_sides(self, graphs: list[Finding]) -> None:
        """A side holds for the sites listed after it, if there are two of each."""
        context = self.context
        for before, graph in pairwise(graphs):
            site, side = graph["site"], before["side"]
            if site and side and not graph["side"]:
                pleural = graph["concept"] in kinds("one_a_side", context.vocabulary) and side != "both"
                if pleural or {site, before["site"]} <= kinds("two_sided", context.vocabulary):
                    graph["site"], graph["side"] = settle(Place(site, side), context.tree)[:2]

    def _is_denied_at(self, path: Path, finding: Entity) -> bool:
        """Whether a site that comes after the finding has a denial for all that is said of it: "none on the left"."""
        last = max((self.entities[i]["end"] for i in path), default=0)
        if last <= finding["end"]:
            return False
        for other in map(self.entities.__getitem__, range(max(path) + 1, len(self.entities))):
            if other["label"] != SEGMENT or not cue("listed_site").fullmatch(self.context.plain, last, other["start"]):
                break
            last = other["end"]
        return cue("denied_there").match(self.context.plain, last) is not None

    def _is_denied_only_later(self, index: int) -> bool:
        """Whether nothing but a comma lies between a finding and another of its sites, whose denial it is."""
        entities, after = self.entities, index + 1
        if after not in self.context.sources[index] or entities[after]["label"] != SEGMENT:
            return False
        gap = self.context.plain[entities[index]["end"] : entities[after]["start"]]
        sited = any(i < index and entities[i]["label"] == SEGMENT for i in self.context.sources[index])
        return sited and gap in (",", "、") and self._is_denied_at((after,), entities[index])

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
        if elsewhere := self._is_denied_at(path, entity):
            certainty, parts, measurements = _ABSENT, {}, None
        elif certainty == _ABSENT and self._is_denied_only_later(members[0]):
            certainty = Certainty.PRESENT
        change = change_of(parts[CHANGE], certainty, self.context) if CHANGE in parts else None
        if certainty == _ABSENT and CHANGE not in parts and was_there(members[0], self.context):
            change = Change.RESOLVED
        denied, diagnoses = certainty == _ABSENT, without_origins(parts.get(DIAGNOSIS, []), self.context)
        # Under a denied finding its characteristics are denied with it, and still say what kind of thing is denied.
        described = [e for e in parts.get(CHARACTERISTICS, ()) if denied or certainty_of(e) != _ABSENT]
        features = tuple(
            feature for e in described for feature in features_of(reader, self.context.wording(e, "characteristic"))
        )
        words = self.siting.words(path[:-1] if row else path, entity)
        unnamed = RESULT in parts and not reader.condition(entity["text"]).concept
        if row or (unnamed and any(reader.place((entity["text"],)))):
            words += (entity["text"],)  # a target list names a lesion by its site alone
        said = Said.DENIED if denied else Said.MEASURED if measurements and measurements.any else Said.NAMED
        place = self.siting.place(entity, path, words, diagnoses, Said.NAMED if elsewhere else said)
        name = self.context.wording(entity)
        if treatment := cured_by(members[0], self.context):
            name, diagnoses = name + treatment, []
        head, *others = meanings_of(reader, name, words, place, features)
        # A treated tumour that grows, shrinks or is called viable is still there, as is a mass after drugs.
        treated = reader.tree.is_a(head.concept, "post_treatment_state")
        lives = treated and (change in (Change.INCREASED, Change.DECREASED) or is_viable(members[0], self.context))
        if treated and head.concept in kinds("treated_by_drugs", self.context.vocabulary) and head.site:
            lives = lives or any(
                self.context.organ(head.site) == organ and head.side in (None, side) for organ, side in self.masses
            )
        if lives and (tumour := tumour_treated(reader, name)):
            head, others = meanings_of(reader, tumour, words, place, features)[0], [head, *others]
        if measurements and measures_a_sac(head, members, self.context):
            head, others = head._replace(concept=reader.tree.refine("aneurysm", (), head.site)), [head, *others]

        sizes, source = measurements.of(members, path, head.concept, head.site) if measurements else (UNMEASURED, None)
        if sizes["size_mm"] and head.site and not (denied or diagnoses) and reader.tree.is_a(head.concept, "mass"):
            self.masses.add((self.context.organ(head.site), head.side))
        is_small = 0 < (sizes["size_mm"] or 0) <= _NODULE_MM
        if is_small and not _ROUND.isdisjoint(features) and reader.tree.is_a(head.site or "lung", "lung"):
            head, *others = meanings_of(reader, name, words, place, (*features, "nodular"))
        self.siting.surroundings.add(
            self.entities[path[0] if path else members[0]]["start"], head.concept, head.place, said
        )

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
            "concept": concept_of(entity, head, sizes, self.context),
            "site": head.site,
            "site_text": " ".join(words) or None,
            "side": head.side
            or next((side for e in described if (side := reader.place((e["text"],)).side) == "both"), None),
            **sizes,
            "size_shared": False,
            "count": count,
            "multiple": multiple,
            "change": change,
            "severity": None if denied else severity_of(entity, head, path, parts.get(RESULT, []), self.context),
            "placement": None if denied else placement_of(entity, head, path, self.context),
            "diagnoses": [],
            "characteristics": [
                attribute(e, reader.characteristic(self.context.wording(e, "characteristic")), certainty_of(e))
                for e in parts.get(CHARACTERISTICS, ())
            ],
            "components": [],
            "features": [feature for feature in head.features if feature not in ("multiple", head.concept)],
        }
        settle_course(finding, narrowed=CHANGE in parts or members[0] in self.narrowed)
        if others or diagnoses or described:
            read_terms(finding, entity, others, diagnoses, described, head.place, self.context)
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
