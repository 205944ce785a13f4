"""The second paper's metrics for labels: F1 and Cohen's kappa, for each label and averaged."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from shoken.batch.jobs import LabelJob
from shoken.errors import ShokenError
from shoken.evaluation.counts import Counts
from shoken.evaluation.pairing import pair_by_id
from shoken.labeling import Scheme, load_scheme
from shoken.schema.labelled import Labelled
from shoken.schema.records import Report

Pairs = Sequence[tuple[Report, Report]]

_AVERAGED = ("precision", "recall", "f1", "kappa")


def evaluate_labeler(
    gold: Sequence[Report],
    predictions: Sequence[Report] | None = None,
    model: str | Path | None = None,
    vocabulary: Sequence[str | Path] = (),
    scheme: str | Path | None = None,
    *,
    errors: bool = False,
) -> dict[str, Any]:
    """The scores of ``predictions``, or else of ``model``, against labelled records."""
    if predictions is None:
        labeler = LabelJob(model, tuple(map(Path, vocabulary)), None, scheme).load()
        chosen = labeler.scheme
        chosen.check_labels(gold)
        if bare := [record["id"] for record in gold if "text" not in record]:
            raise ShokenError(f"Report {bare[0]} has no text to label.")
        pairs = [(record, cast(Report, labeler(record))) for record in gold]
    else:
        chosen = load_scheme(scheme)
        chosen.check_labels([*gold, *predictions])
        pairs = pair_by_id(gold, predictions)
    result = {
        "model": ", ".join(sorted({found.get("model", "unknown") for _, found in pairs})),
        "reports": len(pairs),
        "failed": sum(found.get("status", "ok") != "ok" for _, found in pairs),
        "labels": evaluate_labels(pairs, chosen),
    }
    return result | ({"errors": list(_errors(pairs, chosen))} if errors else {})


def evaluate_labels(pairs: Pairs, scheme: Scheme) -> dict[str, Any]:
    """Scores for (gold, predicted) pairs. Means leave out labels that neither side ever has."""
    sets = [(set(gold["labels"]), set(found["labels"])) for gold, found in pairs]
    counts = {name: Counts() for name in scheme.names}
    for wanted, found in sets:
        for name in wanted | found:
            counts[name] += Counts(name in wanted and name in found, name in found, name in wanted)
    each = {name: {**own.to_json(), "kappa": kappa(own, len(sets))} for name, own in counts.items()}
    seen = [row for row in each.values() if row["gold"] or row["predicted"]]
    total = sum(counts.values(), Counts())
    abnormal = [found for wanted, found in sets if scheme.normal not in wanted]
    return {
        "scheme": scheme.name,
        "macro": {rate: sum(row[rate] for row in seen) / (len(seen) or 1) for rate in _AVERAGED},
        "weighted": {rate: sum(row[rate] * row["gold"] for row in seen) / (total.gold or 1) for rate in _AVERAGED},
        "micro": total.to_json(),
        "false_normal": sum(scheme.normal in found for found in abnormal) / (len(abnormal) or 1),
        "each": each,
    }


def kappa(counts: Counts, reports: int) -> float:
    """Cohen's kappa for one label. Two sides that give one and the same answer throughout agree fully, by 1."""
    by_chance = counts.gold * (reports - counts.predicted) + counts.predicted * (reports - counts.gold)
    disagreements = counts.gold + counts.predicted - 2 * counts.correct
    return 1 - disagreements * reports / by_chance if by_chance else 1.0


def _errors(pairs: Pairs, scheme: Scheme) -> Iterator[dict[str, str]]:
    for gold, found in pairs:
        for name in scheme.names:
            if (name in gold["labels"]) != (name in found["labels"]):
                own = cast(Labelled, found)
                evidence = own.get("evidence", {}).get(name) or own.get("denied", {}).get(name)
                error = "missed" if name in gold["labels"] else "spurious"
                context = evidence[0]["sentence"] if evidence else ""
                yield {"id": gold["id"], "metric": "labels", "error": error, "item": name, "context": context}
