"""Entity, relation and finding graph scores (FGS), all by exact match of span, label and factuality."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from shoken.errors import ShokenError
from shoken.evaluation.counts import Counts
from shoken.extraction.network import Network
from shoken.extraction.structurer import join_sections, split_sections
from shoken.schema.graphs import finding_graphs
from shoken.schema.marks import select
from shoken.schema.records import ENTITY_LABELS, Record

Pair = tuple[Record, Record]
METRICS = ("entities", "relations", "fgs")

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


def items_of(record: Record) -> dict[str, Counter[Any]]:
    """What each metric counts in a record."""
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


def relations_on_gold(gold: Record, network: Network) -> Counter[RelationKey]:
    """The relations that the network finds when it is given the gold entities."""
    parts = (
        (start, network.link(text, select(marks, (i for i, mark in enumerate(marks) if mark.label in _LETTERS))))
        for start, text, marks in split_sections(gold)
    )
    marks = join_sections(parts)
    keys = {key.start: key for key in items_of(gold)["entities"]}
    return Counter(RelationKey(keys[mark.start], keys[marks[t].start]) for mark in marks for t in mark.targets)


def evaluate_graphs(pairs: Iterable[Pair], network: Network | None = None) -> dict[str, Any]:
    """Scores as fractions: overall, for each label and for each facility.

    With the ``network`` that made the predictions, relations are also scored on the gold entities.
    """
    by_label: dict[str, dict[str, Counts]] = defaultdict(lambda: defaultdict(Counts))
    by_facility: dict[str, dict[str, Counts]] = defaultdict(lambda: defaultdict(Counts))
    reports = failed = 0
    for gold, predicted in pairs:
        if predicted.get("text", gold["text"]) != gold["text"]:
            raise ShokenError(
                f"Report {gold['id']} has another text in the predictions, so offsets cannot be compared."
            )
        reports += 1
        failed += predicted.get("status", "ok") != "ok"
        wanted, found = items_of(gold), items_of(predicted)
        if network:
            wanted["relations_on_gold_entities"] = wanted["relations"]
            found["relations_on_gold_entities"] = relations_on_gold(gold, network)
        for metric in wanted:
            by_facility[gold.get("facility", "")][metric] += Counts.of(wanted[metric], found[metric])
            for kind in {item.kind() for item in wanted[metric] | found[metric]}:
                by_label[metric][kind] += Counts.of(_of_kind(wanted[metric], kind), _of_kind(found[metric], kind))
    if not reports:
        raise ShokenError("There is no report to evaluate.")
    result: dict[str, Any] = {"reports": reports, "failed": failed}
    for metric in next(iter(by_facility.values())):
        labels = {kind: counts.to_json() for kind, counts in sorted(by_label[metric].items())}
        result[metric] = {**sum(by_label[metric].values(), Counts()).to_json(), "labels": labels}
    result["facilities"] = {
        facility: {metric: counts.to_json() for metric, counts in metrics.items()}
        for facility, metrics in sorted(by_facility.items())
        if facility
    }
    return result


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


def _of_kind(items: Counter[Any], kind: str) -> Counter[Hashable]:
    return Counter({item: count for item, count in items.items() if item.kind() == kind})
