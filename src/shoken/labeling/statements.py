"""Finding graphs as flat statements, one for each thing that a label could rest on.

The same fact reaches the graphs as a finding, a diagnosis or a characteristic, in a known term or inside an unknown
compound, with its site linked or only near. Statements give all of these one shape.
"""

from collections.abc import Iterator
from typing import NamedTuple

from shoken.labeling.wording import Body
from shoken.schema.records import CHARACTERISTICS, DIAGNOSIS, Entity, Finding, Record, sign_of
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.conditions import Reading
from shoken.vocabulary.sites import Place

_CERTAINTIES = {"+": "present", "?": "suspected", "-": "absent"}
#: How far back, in characters and within one sentence, a finding with no site looks for one.
_REACH = 40


class Statement(NamedTuple):
    start: int
    end: int
    certainty: str
    concept: str | None = None
    site: str | None = None
    side: str | None = None
    #: The concepts of everything else that the graph asserts.
    context: frozenset[str] = frozenset()


def statements_of(record: Record, body: Body, vocabulary: Vocabulary) -> Iterator[list[Statement]]:
    """The statements of each graph, those of its finding first."""
    reading = _Reading(record, body, vocabulary)
    return (reading.statements(graph) for graph in record["findings"])


class _Reading:
    def __init__(self, record: Record, body: Body, vocabulary: Vocabulary) -> None:
        self.entities, self.body, self.vocabulary = record["entities"], body, vocabulary
        self.reader = vocabulary.reader(body.language)

    def statements(self, graph: Finding) -> list[Statement]:
        finding, *members = (self.entities[i] for i in graph["entities"])
        absent = sign_of(finding) == "-"
        place = Place(graph["site"] or self._site_near(finding, graph["site_text"]), graph["side"])
        features = [
            (entity, concept)
            for entity in members
            if entity["label"] == CHARACTERISTICS and (absent or sign_of(entity) != "-")
            for concept in self._features(entity["text"])
        ]
        found = [(finding, *read) for read in self._read(finding["text"], place, tuple(c for _, c in features))]
        for entity in members:
            if entity["label"] == DIAGNOSIS:
                own = self.reader.condition(entity["text"]).place.site
                found += [(entity, *read) for read in self._read(entity["text"], Place() if own else place, ())]
        for entity, concept in features:
            if self.vocabulary[concept].kind != "characteristic":
                found.append((entity, *self.reader.combine(Reading(concept), place)))
        context = frozenset(
            (
                *(concept for _, concept in features),
                *self.reader.condition(finding["text"]).characteristics,
                *(concept for entity, concept, _ in found if concept and (absent or sign_of(entity) != "-")),
            )
        )
        return [
            Statement(e["start"], e["end"], _CERTAINTIES[sign_of(e)], concept, at.site, at.side, context)
            for e, concept, at in dict(zip(((e["start"], c, p) for e, c, p in found), found, strict=True)).values()
        ]

    def _features(self, text: str) -> list[str]:
        concept = self.reader.characteristic(text)
        return [concept] if concept else []

    def _read(self, text: str, place: Place, features: tuple[str, ...]) -> Iterator[tuple[str | None, Place]]:
        """A term's concept; one for each shape, as 斑点状、条索状影 is two kinds of shadow."""
        reader = self.reader
        reading = reader.condition(text)
        if reading.concept is None and (named := reader.mentions(text).concepts):
            yield from (reader.combine(Reading(concept), place, features) for concept in named)
            return
        features = (*reading.characteristics, *features)
        shapes = [feature for feature in features if self.vocabulary.is_a(feature, "shape")]
        others = tuple(feature for feature in features if feature not in shapes)
        bare = reading._replace(characteristics=())
        for chosen in [(shape, *others) for shape in shapes] or [others]:
            yield reader.combine(bare, place, chosen)

    def _site_near(self, finding: Entity, site_text: str | None) -> str | None:
        """The last site named in the finding's own words or before them in its clause."""
        start = max(self.body.clause_at(finding["start"]).start, finding["start"] - _REACH)
        sites = self.reader.mentions(site_text or self.body.text[start : finding["start"]]).sites
        return sites[-1] if sites else None
