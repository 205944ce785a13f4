"""The ten complexity metrics of Tagawa et al., Table 5, on annotated or predicted records."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from statistics import fmean

from shoken.evaluation.graph_scores import items_of
from shoken.languages.folding import fold
from shoken.languages.sentences import sentences
from shoken.schema.records import Graphed

COMPLEXITY = {
    "ooe": "Out of entity",
    "el": "Entity length",
    "rl": "Report length",
    "rr": "Report relations",
    "rg": "Report graphs",
    "gr": "Graph relations",
    "pg": "Positive graphs",
    "pgl": "Positive graph length",
    "mg": "Multiple-finding graphs",
    "pmg": "Positive multiple-finding graphs",
}


def known_entities(training: Iterable[Graphed]) -> frozenset[str]:
    """What the out-of-entity rate counts as seen: the folded text of every entity."""
    return frozenset(fold(entity["text"]) for record in training for entity in record["entities"])


def complexity(record: Graphed, known: Collection[str] | None = None) -> dict[str, float | None]:
    """Shares are fractions. An average over nothing is None, as is ``ooe`` without the ``known`` entities."""
    entities, graphs = record["entities"], list(items_of(record)["fgs"].elements())
    spans = sentences(record["text"]) or [(0, 0)]
    starts = [start for start, _ in spans]
    homes = [spans[max(bisect_right(starts, graph.finding.start) - 1, 0)] for graph in graphs]
    crowding = Counter(homes)
    positive = [graph.finding.factuality == "positive" for graph in graphs]
    multiple = [crowding[home] > 1 for home in homes]
    return {
        "ooe": None if known is None else _mean(fold(entity["text"]) not in known for entity in entities),
        "el": _mean(entity["end"] - entity["start"] for entity in entities),
        "rl": len(record["text"]),
        "rr": len(record["relations"]),
        "rg": len(graphs),
        "gr": _mean(len(graph.relations) for graph in graphs),
        "pg": _mean(positive),
        "pgl": _mean(end - start for start, end in {home for home, yes in zip(homes, positive, strict=True) if yes}),
        "mg": _mean(multiple),
        "pmg": _mean(a and b for a, b in zip(positive, multiple, strict=True)),
    }


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
