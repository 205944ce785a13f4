"""Evaluating a model, or predictions that were made earlier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shoken.errors import ShokenError
from shoken.evaluation.graph_scores import evaluate_graphs, list_errors
from shoken.evaluation.label_scores import evaluate_labeler
from shoken.evaluation.pairing import pair_by_id
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.structurer import load_structurer
from shoken.labeling import LABELERS
from shoken.schema.records import Graphed


def evaluate_structurer(
    gold: Sequence[Graphed],
    predictions: Sequence[Graphed] | None = None,
    model: str | Path | None = None,
    vocabulary: Sequence[str | Path] = (),
    *,
    errors: bool = False,
) -> dict[str, Any]:
    """The scores of ``predictions``, or else of ``model``, against annotated records."""
    if unannotated := [record["id"] for record in gold if "entities" not in record or "text" not in record]:
        raise ShokenError(f"Report {unannotated[0]} has no text or no entities to score against.")
    extractor = None
    pairs: list[tuple[Graphed, Graphed]]
    if predictions is None:
        structurer = load_structurer(model, vocabulary=vocabulary)
        extractor, pairs = structurer.extractor, [(record, structurer(record)) for record in gold]
    else:
        pairs = pair_by_id(gold, predictions)
    result = {"model": ", ".join(sorted({found.get("model", "unknown") for _, found in pairs}))}
    return result | evaluate_graphs(pairs, extractor) | ({"errors": list(list_errors(pairs))} if errors else {})


def evaluate(
    gold: Sequence[Graphed],
    predictions: Sequence[Graphed] | None = None,
    model: str | Path | None = None,
    vocabulary: Sequence[str | Path] = (),
    scheme: str | Path | None = None,
    *,
    errors: bool = False,
) -> dict[str, Any]:
    """Graph scores where both sides have entities, and label scores for the gold reports that have labels."""
    if not gold:
        raise ShokenError("There are no annotated reports to score against.")
    if predictions is None:
        has_graphs, has_labels = read_manifest(locate(model))["kind"] not in LABELERS, True
    else:
        has_graphs, has_labels = (any(key in record for record in predictions) for key in ("entities", "labels"))
    labelled = [record for record in gold if "labels" in record] if has_labels else []
    result: dict[str, Any] = {}
    if not labelled or (has_graphs and all("entities" in record for record in gold)):
        result = evaluate_structurer(gold, predictions, model, vocabulary, errors=errors)
    if labelled:
        others = {record["id"] for record in gold if "labels" not in record}
        given = None if predictions is None else [record for record in predictions if record["id"] not in others]
        scores = evaluate_labeler(labelled, given, model, vocabulary, scheme, errors=errors)
        result = scores | result | ({"errors": result.get("errors", []) + scores["errors"]} if errors else {})
    return result
