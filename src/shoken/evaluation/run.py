"""Evaluating a model, or predictions that were made earlier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shoken.errors import ShokenError
from shoken.evaluation.graphs import evaluate_graphs, list_errors
from shoken.evaluation.pairing import pair_by_id
from shoken.extraction.network import Network
from shoken.extraction.structurer import load_structurer
from shoken.schema.records import Record


def evaluate_structurer(
    gold: Sequence[Record],
    predictions: Sequence[Record] | None = None,
    model: str | Path | None = None,
    vocabulary: Sequence[str | Path] = (),
    *,
    errors: bool = False,
) -> dict[str, Any]:
    """The scores of ``predictions``, or else of ``model``, against annotated records."""
    if unannotated := [record["id"] for record in gold if "entities" not in record or "text" not in record]:
        raise ShokenError(f"Report {unannotated[0]} has no text or no entities to score against.")
    network = None
    if predictions is None:
        structurer = load_structurer(model, vocabulary=vocabulary)
        network = structurer.extractor if isinstance(structurer.extractor, Network) else None
        pairs = [(record, structurer(record)) for record in gold]
    else:
        pairs = pair_by_id(gold, predictions)
    result = {"model": ", ".join(sorted({found.get("model", "unknown") for _, found in pairs}))}
    return result | evaluate_graphs(pairs, network) | ({"errors": list(list_errors(pairs))} if errors else {})
