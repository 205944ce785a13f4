"""The Python interface to scoring."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

from shoken.api import Paths, as_paths
from shoken.batch.jobs import LabelJob
from shoken.batch.parallel import Execution
from shoken.errors import ShokenError
from shoken.evaluation.generated.metrics import compare
from shoken.evaluation.generated.summaries import FOREIGN, Summariser, Summary
from shoken.evaluation.generated.system_scores import score_reports
from shoken.formats.readers import ReadOptions
from shoken.formats.readers.objects import report_from_mapping, report_from_object
from shoken.schema.records import Report
from shoken.vocabulary import load_vocabulary


def score(
    generated: Any,
    reference: Any,
    *,
    baseline: Any = None,
    scheme: str | Path | None = None,
    model: str | Path | None = None,
    vocabulary: Paths = (),
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    workers: int | None = None,
) -> dict[str, Any]:
    """Score generated reports against their references, as ``shoken score --json`` does.

    Each is a text, a list of texts (paired by position), a dictionary from id to text, rows or a data frame.

    Args:
        baseline: A second system's reports, for a paired test.
        resamples: For the intervals and the test; 0 for neither.
    """
    options = ReadOptions(columns=columns or {})
    return score_reports(
        _reports(generated, options),
        _reports(reference, options),
        None if baseline is None else _reports(baseline, options),
        job=LabelJob(model, as_paths(vocabulary), language, scheme),
        resamples=max(resamples, 0),
        seed=seed,
        execution=Execution(workers),
    )


@overload
def reward(generated: str | None, reference: str, **options: Any) -> float: ...
@overload
def reward(generated: Iterable[str | None], reference: Iterable[str], **options: Any) -> list[float]: ...
def reward(  # type: ignore[misc]
    generated: Any,
    reference: Any,
    *,
    label_weight: float = 0.0,
    unsupported: float | None = None,
    scheme: str | Path | None = None,
    model: str | Path | None = None,
    vocabulary: Paths = (),
    language: str | None = None,
) -> Any:
    """A reward from 0 to 1 for each generated text, worked out in this process. Recent texts are not read again.

    Args:
        reference: One for each generated text, or one for all of them.
        label_weight: The share of the F1 over labels; the rest is the F1 over findings.
        unsupported: The reward for a generated text in an unsupported language, which is otherwise an error.
    """
    if not 0 <= label_weight <= 1:
        raise ShokenError("label_weight must be from 0 to 1.")
    single = generated is None or isinstance(generated, str)
    texts = [generated] if single else list(generated)
    references = [reference] * len(texts) if isinstance(reference, str) else list(reference)
    if len(texts) != len(references):
        raise ShokenError(f"There are {len(texts):,} generated texts and {len(references):,} references.")
    job = LabelJob(model, as_paths(vocabulary), language, scheme)
    fingerprint, terms, rewards = job.fingerprint(), load_vocabulary(job.vocabulary), list[float]()
    for pair in zip(texts, references, strict=True):
        ours, theirs = (_summary(report_from_object(t, ReadOptions(), 1)["text"], job, fingerprint) for t in pair)
        if theirs.status != "ok":
            why = "in an unsupported language" if theirs.status == FOREIGN else theirs.status
            raise ShokenError(f"Reference {len(rewards) + 1} is {why}, so it gives no reward.")
        if ours.status != FOREIGN:
            _, labels, findings = compare(ours, theirs, terms)
            rewards.append(label_weight * labels + (1 - label_weight) * findings)
        elif unsupported is not None:
            rewards.append(float(unsupported))
        else:
            raise ShokenError(
                f"Generated text {len(rewards) + 1} is in an unsupported language. "
                "To give such texts a fixed reward in training, pass unsupported=0."
            )
    return rewards[0] if single else rewards


@lru_cache(maxsize=16384)
def _summary(text: str, job: LabelJob, _fingerprint: str) -> Summary:
    return Summariser(job)([job.load()({"id": "1", "text": text})])[0]


def _reports(given: Any, options: ReadOptions) -> list[Report]:
    if isinstance(given, bytes | os.PathLike):
        raise TypeError(f"Expected text, rows or a data frame, not {type(given).__name__}. For files: shoken.read().")
    if given is None or isinstance(given, str):
        given = [given]
    elif isinstance(given, Mapping):
        if report := report_from_mapping(given, options, 1):
            return [report]
        given = [{"id": name, "text": text} for name, text in given.items()]
        options = ReadOptions()
    elif hasattr(given, "columns"):
        given = given.to_dict("records") if hasattr(given, "iloc") else given.iter_rows(named=True)
    return [report_from_object(item, options, number) for number, item in enumerate(given, 1)]
