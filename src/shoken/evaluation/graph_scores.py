"""Entity, relation and finding graph scores (FGS), all by exact match of span, label and factuality."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from shoken.errors import ShokenError
from shoken.evaluation.counts import Counts
from shoken.evaluation.pairing import check_texts
from shoken.extraction.network import Network
from shoken.extraction.structurer import join_sections, split_sections
from shoken.schema.graphs import finding_graphs
from shoken.schema.marks import select
from shoken.schema.records import ENTITY_LABELS, Graphed

Pair = tuple[Graphed, Graphed]
#: What each metric counts in one report.
Items = dict[str, Counter[Any]]
METRICS = ("entities", "relations", "fgs")
ON_GOLD = "relations_on_gold_entities"
TITLES = {
    "entities": "Entities",
    "relations": "Relations",
    "fgs": "Finding graphs (FGS)",
    ON_GOLD: "Relations on gold entities",
}

_LETTERS = {name: letter for letter, name in ENTITY_LABELS.items()}
_SIGNS = {"positive": "+", "negative": "-", "": ""}


class EntityKey(NamedTuple):
    start: int
    end: int
    label: str
    factuality: str

    def kind(self) -> str:
        return f"{self.label} ({self.factuality})" if self.factuality else self.label

    def entities(self) -> list["EntityKey"]:
        return [self]


class RelationKey(NamedTuple):
    subject: EntityKey
    target: EntityKey

    def kind(self) -> str:
        return f"{self.subject.label} > {self.target.label}"

    def entities(self) -> list[EntityKey]:
        return [self.subject, self.target]


class GraphKey(NamedTuple):
    finding: EntityKey
    attributes: frozenset[EntityKey]
    relations: frozenset[RelationKey]

    def kind(self) -> str:
        return self.finding.kind()

    def entities(self) -> list[EntityKey]:
        return [self.finding, *sorted(self.attributes)]


def items_of(record: Graphed) -> Items:
    entities, relations = record.get("entities", []), record.get("relations", [])
    keys = [EntityKey(e["start"], e["end"], e["label"], e.get("factuality", "")) for e in entities]
    targets = defaultdict(list)
    for subject, target in relations:
        targets[subject].append(target)
    graphs: Counter[GraphKey] = Counter()
    for graph in record["findings"] if "findings" in record else finding_graphs(entities, relations):
        finding, *attributes = members = graph["entities"]
        links = frozenset(RelationKey(keys[a], keys[b]) for a in members for b in targets[a] if b in members)
        graphs[GraphKey(keys[finding], frozenset(keys[i] for i in attributes), links)] += 1
    return {
        "entities": Counter(keys),
        "relations": Counter(RelationKey(keys[a], keys[b]) for a, b in relations),
        "fgs": graphs,
    }


def items_found(gold: Graphed, predicted: Graphed, extractor: object = None) -> Items:
    """The predicted items. A network that made them is also asked for the relations between the gold entities."""
    if not isinstance(extractor, Network):
        return items_of(predicted)
    parts = (
        (start, extractor.link(text, select(marks, (i for i, mark in enumerate(marks) if mark.label in _LETTERS))))
        for start, text, marks in split_sections(gold)
    )
    marks = join_sections(parts)
    keys = {key.start: key for key in items_of(gold)["entities"]}
    links = Counter(RelationKey(keys[mark.start], keys[marks[t].start]) for mark in marks for t in mark.targets)
    return items_of(predicted) | {ON_GOLD: links}


class Tally:
    """Counts for each metric, by facility and by kind of item."""

    def __init__(self) -> None:
        self.cells: dict[str, dict[tuple[str, str], Counts]] = defaultdict(lambda: defaultdict(Counts))

    def add(self, facility: str, wanted: Items, found: Items) -> dict[str, tuple[Counter[Any], Counter[Any]]]:
        """Count one report. Returns what each metric wanted and found in it."""
        compared = {metric: (wanted["relations" if metric == ON_GOLD else metric], b) for metric, b in found.items()}
        for metric, (a, b) in compared.items():
            cells = self.cells[metric]
            for item in a | b:
                cells[facility, item.kind()] += Counts(min(a[item], b[item]), b[item], a[item])
        return compared

    def kinds(self, metric: str) -> list[str]:
        return sorted({kind for _, kind in self.cells[metric]})

    def score(self, metric: str, facilities: Container[str] | None = None, kind: str | None = None) -> dict[str, float]:
        cells = self.cells[metric].items()
        own = (c for (f, k), c in cells if (facilities is None or f in facilities) and kind in (None, k))
        return sum(own, Counts()).to_json()

    def scores(self, facilities: Container[str]) -> dict[str, dict[str, float]]:
        return {metric: self.score(metric, facilities) for metric in self.cells}


def evaluate_graphs(pairs: Sequence[Pair], extractor: object = None) -> dict[str, Any]:
    """Scores as fractions: overall, for each label and for each facility. ``extractor`` is as for `items_found`."""
    if not pairs:
        raise ShokenError("There is no report to evaluate.")
    check_texts(pairs)
    tally = Tally()
    for gold, predicted in pairs:
        tally.add(gold.get("facility", ""), items_of(gold), items_found(gold, predicted, extractor))
    result: dict[str, Any] = {"reports": len(pairs), "failed": sum(p.get("status", "ok") != "ok" for _, p in pairs)}
    for metric in tally.cells:
        labels = {kind: tally.score(metric, kind=kind) for kind in tally.kinds(metric)}
        result[metric] = {**tally.score(metric), "labels": labels}
    facilities = sorted({gold.get("facility", "") for gold, _ in pairs} - {""})
    return result | {"facilities": {name: tally.scores([name]) for name in facilities}}


def list_errors(pairs: Sequence[Pair]) -> Iterator[dict[str, Any]]:
    """Every missed and every spurious entity, relation and graph, with the text around it."""
    for gold, predicted in pairs:
        text, wanted, found = gold["text"], items_of(gold), items_of(predicted)
        for metric in METRICS:
            wrong = [("missed", item) for item in wanted[metric] - found[metric]]
            wrong += [("spurious", item) for item in found[metric] - wanted[metric]]
            for error, item in sorted(wrong, key=lambda pair: pair[1].entities()[0]):
                keys = item.entities()
                start = keys[0].start
                yield {
                    "id": gold["id"],
                    "metric": metric,
                    "error": error,
                    "start": start,
                    "item": " ".join(
                        f"[{text[k.start : k.end]}|{_LETTERS[k.label]}{_SIGNS[k.factuality]}]" for k in keys
                    ),
                    "context": " ".join(text[max(start - 30, 0) : keys[0].end + 30].split()),
                }
