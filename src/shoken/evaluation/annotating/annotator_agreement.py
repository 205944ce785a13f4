"""Agreement between two annotators, as in Tagawa et al., Appendix C."""

from collections.abc import Sequence
from typing import Any

from shoken.errors import ShokenError
from shoken.evaluation.graph_scores import METRICS, evaluate_graphs, list_errors
from shoken.evaluation.pairing import check_texts, pair_by_id
from shoken.schema.records import Graphed

_NAMES = ("the first set", "the second set")


def measure_agreement(first: Sequence[Graphed], second: Sequence[Graphed], *, listed: bool = False) -> dict[str, Any]:
    """Scores on the reports that both annotated, with the first as the reference. The paper's is ``relations``."""
    shared = {record["id"] for record in first} & {record["id"] for record in second}
    if not shared:
        raise ShokenError("Reports pair by id, and the two sets have no id in common.")
    pairs = pair_by_id([r for r in first if r["id"] in shared], [r for r in second if r["id"] in shared], _NAMES)
    check_texts(pairs, "each set")
    scores = evaluate_graphs(pairs)
    result = {
        "reports": len(pairs),
        "only_in_first": [record["id"] for record in first if record["id"] not in shared],
        "only_in_second": [record["id"] for record in second if record["id"] not in shared],
        **{metric: scores[metric] for metric in METRICS},
    }
    if listed:
        result["disagreements"] = [
            {"marked_by": "first" if error.pop("error") == "missed" else "second", **error}
            for error in list_errors(pairs)
        ]
    return result
