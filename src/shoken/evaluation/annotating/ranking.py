"""Choosing the reports most worth annotating (Tagawa et al., section 5.4), in one pass and flat memory."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from shoken.batch.jobs import StructureJob
from shoken.batch.parallel import Execution
from shoken.batch.processing import process
from shoken.errors import ShokenError
from shoken.evaluation.complexity import COMPLEXITY, complexity, known_entities
from shoken.extraction.network import Network
from shoken.extraction.structurer import split_sections
from shoken.languages.folding import fold
from shoken.schema.records import Graphed, Report

CRITERIA = ("uncertainty", *COMPLEXITY, "random")

#: Every report is taken to have this many more characters that the model is sure of, or scraps would come first.
_SURE_CHARACTERS = 100
#: Folding without its cache, which is meant for terms and would keep whole reports.
_wording = fold.__wrapped__


class Selection(NamedTuple):
    #: Each chosen report's score and predicted record, best first.
    chosen: list[tuple[float, Graphed]]
    #: Why reports could not be chosen: ``in_training``, or a status.
    left_out: Counter[str]


def _scored(
    job: StructureJob, by: str, known: frozenset[str] | None, seed: int, records: list[Graphed]
) -> list[tuple[float, Graphed]]:
    """Runs in the workers, on a batch of predicted records."""

    def score(record: Graphed) -> float:
        if by == "random":
            return _lot(record, seed)
        if by != "uncertainty":
            return complexity(record, known)[by] or 0.0
        texts = [text for _, text, _ in split_sections(record)]
        return sum(map(_network(job).doubt, texts)) / (sum(map(len, texts)) + _SURE_CHARACTERS)

    return [(score(record), record) for record in records if record["status"] == "ok"]


def select_reports(
    reports: Iterable[Report],
    count: int,
    by: str = "uncertainty",
    *,
    job: StructureJob | None = None,
    training: Sequence[Graphed] = (),
    seed: int = 0,
    execution: Execution | None = None,
) -> Selection:
    """The ``count`` reports that score highest on the model's predictions; ties go by lot.

    No text is chosen twice, and none that is in ``training``.
    """
    job, by = job or StructureJob(), by.lower()
    if by not in CRITERIA:
        raise ShokenError(f"Reports cannot be ranked by {by!r}; choose from {', '.join(CRITERIA)}.")
    if by == "ooe" and not training:
        raise ShokenError("ooe counts entities that the training set lacks; name that set with --training.")
    if by == "uncertainty":
        _network(job)
    annotated = {_wording(record["text"]) for record in training}
    best: list[tuple[float, float, Graphed]] = []
    lots: set[float] = set()
    left_out: Counter[str] = Counter()

    def candidates() -> Iterator[Report]:
        for report in reports:
            if annotated and _wording(report["text"]) in annotated:
                left_out["in_training"] += 1
            elif by != "random" or len(best) < count or _lot(report, seed) > best[0][0]:  # a lost lot needs no model
                yield report

    scorer = partial(_scored, job, by, known_entities(training) if by == "ooe" else None, seed)
    with closing(process(job, candidates(), scorer, execution)) as chunks:
        for chunk in chunks:
            left_out += Counter({status: n for status, n in chunk.statuses.items() if status != "ok"})
            for score, record in chunk.payload:
                if (lot := _lot(record, seed)) not in lots:
                    lots.add(lot)
                    heapq.heappush(best, (score, lot, record))
                    if len(best) > count:
                        lots.remove(heapq.heappop(best)[1])
    return Selection([(score, record) for score, _, record in sorted(best, reverse=True)], left_out)


def _lot(report: Report, seed: int) -> float:
    """A number from 0 to 1 that only the seed and the wording decide, so it also tells a repeated text."""
    return int.from_bytes(hashlib.sha256(f"{seed} {_wording(report['text'])}".encode()).digest()[:8]) / 2**64


def _network(job: StructureJob) -> Network:
    extractor = job.load().extractor
    if not isinstance(extractor, Network):
        raise ShokenError("This model gives no probabilities; rank by something other than uncertainty.")
    return extractor
