"""Each pair of reports as a row of statistics, and the metrics as functions of the rows' sum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoken.evaluation.counts import Counts
from shoken.evaluation.generated.matching import Match, match_facts
from shoken.evaluation.generated.overlap import ORDER, Cider, bleu, bleu_statistics, ngrams, rouge_l, tokenize
from shoken.evaluation.generated.resampling import Table
from shoken.evaluation.generated.summaries import Summary
from shoken.vocabulary import Vocabulary

_RATES = ("precision", "recall", "f1")


def compare(generated: Summary, reference: Summary, vocabulary: Vocabulary) -> tuple[Match, float, float]:
    """One pair's matched facts, its F1 over labels and its F1 over findings.

    Where neither report has a label, the labels agree only as far as the findings do, or nonsense would earn a reward
    by saying nothing.
    """
    match = match_facts(generated.facts, reference.facts, vocabulary)
    labels, facts = len(generated.labels) + len(reference.labels), match.claims + match.wanted
    finding_f1 = 2 * match.credit / facts if facts else float(bool(reference.text) and generated.text == reference.text)
    return match, 2 * len({*generated.labels} & {*reference.labels}) / labels if labels else finding_f1, finding_f1


class Scorer:
    """Scores any number of systems against one list of references."""

    def __init__(self, references: Sequence[Summary], names: Sequence[str], vocabulary: Vocabulary) -> None:
        self._references, self._names, self._vocabulary = references, names, vocabulary
        self._tokens = [tokenize(reference.text, reference.language) for reference in references]
        self._cider = Cider(self._tokens)

    def table(self, generations: Sequence[Summary]) -> tuple[Table, list[dict[str, Any]]]:
        """Each report's statistics, and its details."""
        rows, details = [], []
        for generated, reference, wanted in zip(generations, self._references, self._tokens, strict=True):
            match, label_f1, finding_f1 = compare(generated, reference, self._vocabulary)
            tokens = tokenize(generated.text, reference.language)
            grams = ngrams(tokens), ngrams(wanted)
            rouge = float(rouge_l(tokens, wanted))
            given, true = ([name in summary.labels for name in self._names] for summary in (generated, reference))
            facts = (match.credit, match.claims, match.wanted)
            both = map(min, given, true)
            rows.append(
                np.array([*both, *given, *true, *facts, 1, rouge, self._cider(*grams), *bleu_statistics(*grams)])
            )
            details.append(
                {
                    "status": generated.status,
                    "label_f1": label_f1,
                    "finding_f1": finding_f1,
                    "rouge_l": rouge,
                    "missed_labels": [name for name in reference.labels if name not in generated.labels],
                    "invented_labels": [name for name in generated.labels if name not in reference.labels],
                    "missed": match.missed,
                    "invented": match.invented,
                }
            )
        return np.array(rows, dtype=np.float64), details

    def label_counts(self, sums: Table) -> dict[str, Counts]:
        columns = sums[: 3 * len(self._names)].round().astype(int).reshape(3, -1).tolist()
        return {name: Counts(*counts) for name, *counts in zip(self._names, *columns, strict=True)}

    def metrics(self, sums: Table) -> dict[str, float]:
        labels = [counts for counts in self.label_counts(sums).values() if counts.predicted or counts.gold]
        credit, generated, wanted, reports, rouge, cider, *counts = sums[3 * len(self._names) :].tolist()
        micro, findings = sum(labels, Counts()), Counts(credit, generated, wanted)
        return {
            **{f"ce_{rate}": getattr(micro, rate) for rate in _RATES},
            **{f"ce_macro_{rate}": sum(getattr(c, rate) for c in labels) / (len(labels) or 1) for rate in _RATES},
            **{f"finding_{rate}": getattr(findings, rate) for rate in _RATES},
            **{f"bleu_{order}": bleu(counts, order) for order in range(1, ORDER + 1)},
            "rouge_l": rouge / reports,
            "cider": cider / reports,
        }
