"""Finding graphs as flat statements, one for each thing that a label could rest on.

The same fact reaches the graphs as a finding, a diagnosis or a characteristic, in a known term or inside an unknown
compound, with its site linked or only near. Statements give all of these one shape.
"""

from typing import NamedTuple

from shoken.labeling.terms import features_of, is_interstitial, meanings_of
from shoken.labeling.wording import REACH, Body
from shoken.languages.folding import fold
from shoken.schema.records import CHARACTERISTICS, DIAGNOSIS, Entity, Finding, Record, sign_of
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.sites import Place

_CERTAINTIES = {"+": "present", "?": "suspected", "-": "absent"}
#: The vocabulary reads a bare 增多 in the lung as this, which holds only after words for the markings.
_MARKINGS = "increased_lung_markings"
#: A round shadow up to this size is a nodule.
_ROUND = frozenset({"round", "oval"})
_NODULE_MM = 30
#: What a landmark can give the position of.
_SHADOWS = ("lesion", "calcified_focus", "atelectasis", "inflammation")


class Statement(NamedTuple):
    start: int
    end: int
    #: A graph's certainties, and those that `shoken.schema.labels.Evidence` adds.
    certainty: str
    concept: str | None = None
    site: str | None = None
    side: str | None = None
    #: The concepts of everything that the graph asserts.
    context: frozenset[str] = frozenset()
    section: str = ""
    #: Where the graph's finding starts.
    finding: int = -1
    size_mm: float | None = None
    site_text: str | None = None

    @property
    def asserted(self) -> bool:
        return self.certainty in ("present", "suspected")


def statements_of(record: Record, body: Body, vocabulary: Vocabulary) -> list[Statement]:
    reading = _Reading(record, body, vocabulary)
    return [statement for graph in record["findings"] for statement in reading.statements(graph)]


class _Reading:
    def __init__(self, record: Record, body: Body, vocabulary: Vocabulary) -> None:
        self.entities, self.body, self.vocabulary = record["entities"], body, vocabulary
        self.reader = vocabulary.reader(body.language)
        #: Where the last asserted finding with a site starts, and that site.
        self.latest: tuple[int, str | None] = (-1, None)
        #: Whether there is an impression, and it only denies.
        self.cleared = {g["certainty"] for g in record["findings"] if g["section"] == "impression"} == {"absent"}

    def statements(self, graph: Finding) -> list[Statement]:
        finding, *members = (self.entities[i] for i in graph["entities"])
        if graph["concept"] is None and self.body.cues.says_normal(finding["text"]):
            return []
        if self.body.is_sought(finding["start"]):
            return []
        span = finding["start"], finding["end"]
        gone = graph["change"] == "resolved" and self.body.denies(*span)
        certainty = "absent" if gone else graph["certainty"]
        if graph["certainty"] == "absent" and not graph["change"] and self.body.stands_alone(*span):
            certainty = "present"
        denied = certainty in ("absent", "no_other")
        place = self._place(graph, finding)
        if place.site and not denied:
            self.latest = finding["start"], place.site

        # Under a denied finding its characteristics are denied with it, and still say what kind of thing is denied.
        described = [e for e in members if e["label"] == CHARACTERISTICS and (denied or sign_of(e) != "-")]
        features = tuple(feature for e in described for feature in features_of(self.reader, e["text"]))
        if is_interstitial(self.reader, (graph["site_text"] or "") + finding["text"]):
            features += ("interstitial",)
        if _ROUND.intersection(features) and 0 < (graph["size_mm"] or 0) <= _NODULE_MM:
            features += ("nodular",)
        found = [(finding, certainty, m) for m in meanings_of(self.reader, finding["text"], place, features)]
        for entity in members:
            if entity["label"] == DIAGNOSIS:
                at = Place(side=place.side) if self.reader.condition(entity["text"]).place.site else place
                own = "absent" if gone else _CERTAINTIES[sign_of(entity)]
                found += [(entity, own, m) for m in meanings_of(self.reader, entity["text"], at, ())]
        for entity in described:
            if self._is_lesion(entity["text"]):
                own = certainty if denied else _CERTAINTIES[sign_of(entity)]
                found += [(entity, own, m) for m in meanings_of(self.reader, entity["text"], place, ()) if m.concept]

        if not self.cleared:  # that a shadow may be an artefact changes nothing about it
            found = [(e, c, m) for e, c, m in found if c != "suspected" or m.concept != "artifact" or e is finding]
        held = [(entity, meaning) for entity, own, meaning in found if denied or own != "absent"]
        statements, own_facts = [], (graph["size_mm"], graph["site_text"])
        for entity, own, (concept, site, side, _) in found:
            if concept == _MARKINGS and not self._follows_markings(entity):
                concept = "increase"
            rivals = entity["label"] == DIAGNOSIS  # one diagnosis says nothing about another
            seen = (m for e, m in held if e is entity or not (rivals and e["label"] == DIAGNOSIS))
            context = frozenset(c for m in seen for c in (m.concept, *m.features) if c)
            where = (graph["section"], finding["start"], *(own_facts if entity is finding else (None, None)))
            statements.append(Statement(entity["start"], entity["end"], own, concept, site, side, context, *where))
        return statements

    def _follows_markings(self, entity: Entity) -> bool:
        start = max(self.body.clause_at(entity["start"]).sentence, entity["start"] - REACH)
        return bool(self.body.cues.markings.search(self.body.folded(start, entity["end"])))

    def _is_lesion(self, characteristic: str) -> bool:
        """Whether a characteristic would be a finding by itself: 胸膜增厚, but not 模糊 or 粗大."""
        concept = self.reader.characteristic(characteristic)
        return concept is not None and self.vocabulary[concept].kind != "characteristic"

    def _place(self, graph: Finding, finding: Entity) -> Place:
        """The graph's own place; or else the last one named in its clause, or that of the sentence's last finding."""
        site, words, start = graph["site"], graph["site_text"], finding["start"]
        is_a = self.vocabulary.is_a
        shadow = any(is_a(graph["concept"], kind) for kind in _SHADOWS)
        if site is None:
            clause = self.body.clause_at(start)
            words = words or self.body.text[max(clause.start, start - REACH) : start]
            named = self.reader.mentions(words).sites
            site = named[-1] if named else self.latest[1] if self.latest[0] >= clause.sentence else None
            if shadow and not (named or graph["site_text"]) and is_a(site, "chest") and not is_a(site, "lung"):
                site = None  # a shadow that follows the heart or the pleura is seldom in it
        if shadow and words and not is_a(site, "lung") and self.body.cues.landmark.search(fold(words)):
            site = "lung"
        return Place(site, graph["side"])
