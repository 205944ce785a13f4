"""Scoring one or two systems' reports against references."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, Final

from shoken.batch.jobs import LabelJob
from shoken.batch.parallel import Execution
from shoken.batch.processing import results
from shoken.errors import ShokenError
from shoken.evaluation.generated.metrics import Scorer
from shoken.evaluation.generated.resampling import bootstrap, interval, paired_p_values
from shoken.evaluation.generated.summaries import FOREIGN, Summariser
from shoken.evaluation.pairing import pair_by_id
from shoken.schema.records import Report
from shoken.vocabulary import load_vocabulary

CONVENTIONS: Final = {
    "suspected": "counts as positive",
    "ce": "micro-averaged over the scheme's labels; ce_macro is the mean over labels that either side has",
    "finding": "micro-averaged partial credit over asserted findings and diagnoses, matched one to one; "
    "each false statement takes a fifth of its report's credit",
    "tokens": "sacreBLEU's zh tokeniser for Chinese and its char tokeniser for Japanese",
    "intervals": "95% percentile bootstrap over reports",
    "p": "two-sided paired approximate randomisation",
}


def score_reports(
    generated: Sequence[Report],
    reference: Sequence[Report],
    baseline: Sequence[Report] | None = None,
    *,
    job: LabelJob,
    resamples: int = 1000,
    seed: int = 0,
    execution: Execution | None = None,
) -> dict[str, Any]:
    """The metrics, with ``per_report`` details. A reference that cannot be read is left out, and listed."""
    systems = [_paired(reference, generated, "the generated reports")]
    systems += [] if baseline is None else [_paired(reference, baseline, "the baseline")]
    scheme, size = job.load().scheme, len(reference)
    summaries = list(results(job, chain(reference, *systems), Summariser(job), execution))
    if foreign := [reference[i]["id"] for i in range(size) if summaries[i].status == FOREIGN]:
        raise ShokenError(f"Reference {foreign[0]} cannot be scored (unsupported_language; {len(foreign):,} in all).")
    kept = [i for i in range(size) if summaries[i].status == "ok"]
    if not kept:
        statuses = ", ".join(sorted({summary.status for summary in summaries[:size]}))
        raise ShokenError(f"No reference report could be read ({statuses or 'there are none'}).")
    references, *generations = ([summaries[n * size + i] for i in kept] for n in range(len(systems) + 1))
    for name, system in zip(("generated", "baseline"), generations, strict=False):
        if 2 * (count := sum(summary.status == FOREIGN for summary in system)) > len(kept):
            raise ShokenError(f"{count:,} of the {len(kept):,} {name} reports are in an unsupported language.")
    scorer = Scorer(references, scheme.names, load_vocabulary(job.vocabulary))
    table, details = scorer.table(generations[0])
    sums, resamples = table.sum(axis=0), resamples if len(kept) > 1 else 0
    scores = scorer.metrics(sums)
    result: dict[str, Any] = {"reports": len(kept), **scores}
    draws = bootstrap(scorer.metrics, table, resamples, seed) if resamples else {}
    result["intervals"] = {name: interval(values) for name, values in draws.items()}
    if baseline is not None:
        other = scorer.table(generations[1])[0]
        result["baseline"] = {
            name: {"score": value, "difference": scores[name] - value}
            for name, value in scorer.metrics(other.sum(axis=0)).items()
        }
        if resamples:
            others = bootstrap(scorer.metrics, other, resamples, seed)
            for name, p in paired_p_values(scorer.metrics, table, other, resamples, seed).items():
                result["baseline"][name] |= {"interval": interval(draws[name] - others[name]), "p": p}
    return result | {
        "labels": {name: counts.to_json() for name, counts in scorer.label_counts(sums).items()},
        "failed_generations": dict(Counter(s.status for s in generations[0] if s.status != "ok")),
        "skipped_references": {
            reference[i]["id"]: s.status for i, s in enumerate(summaries[:size]) if s.status != "ok"
        },
        "model": references[0].model,
        "scheme": scheme.name,
        "resamples": resamples,
        "conventions": dict(CONVENTIONS),
        "per_report": [{"id": reference[i]["id"], **own} for i, own in zip(kept, details, strict=True)],
    }


def _paired(reference: Sequence[Report], other: Sequence[Report], name: str) -> list[Report]:
    """In the references' order. Two lone reports with no ids of their own are a pair, whatever their files' names."""
    if len(reference) == len(other) == 1 and reference[0].get("id_generated") and other[0].get("id_generated"):
        return list(other)
    return [report for _, report in pair_by_id(reference, other, ("the reference", name))]
