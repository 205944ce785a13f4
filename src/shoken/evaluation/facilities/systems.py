"""The systems that an analysis compares: models to run, and predictions made earlier."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from shoken.batch.jobs import StructureJob
from shoken.batch.parallel import parallel_map
from shoken.batch.progress import shown
from shoken.errors import ShokenError
from shoken.evaluation.graph_scores import Items, items_found, items_of
from shoken.evaluation.pairing import check_texts, pair_by_id
from shoken.formats.annotated import read_annotated
from shoken.schema.records import Graphed

_BATCH = 50


def run_systems(
    gold: Sequence[Graphed],
    models: Sequence[str] = (),
    predictions: Sequence[Path] = (),
    vocabulary: Sequence[Path] = (),
) -> dict[str, list[Items | None]]:
    """What each system finds in each report, or None where it has no result. With none named, the shipped model."""
    given = [*models, *map(str, predictions)] or ["shipped"]
    names = [Path(name).name.removesuffix(".jsonl") for name in given]
    names = names if len(set(names) - {""}) == len(names) else given
    if len(set(names)) < len(names):
        raise ShokenError("The same model or predictions are named twice.")
    earlier = [_read(gold, path) for path in predictions]
    run = [_run(gold, StructureJob(model, tuple(vocabulary))) for model in given[: len(given) - len(predictions)]]
    return dict(zip(names, run + earlier, strict=True))


def _read(gold: Sequence[Graphed], path: Path) -> list[Items | None]:
    pairs = pair_by_id(gold, list(read_annotated([path])), ("the reference", str(path)))
    check_texts(pairs, str(path))
    return [items_of(found) if found.get("status", "ok") == "ok" else None for _, found in pairs]


def _run(gold: Sequence[Graphed], job: StructureJob) -> list[Items | None]:
    job.load()  # a bad folder is refused before any worker starts
    found = parallel_map(partial(_find, job), gold, crashed=lambda _: None, batch=_BATCH)
    return list(shown(found, "reports", len(gold)))


def _find(job: StructureJob, gold: Graphed) -> Items | None:
    structurer = job.load()
    found = structurer(gold)
    return items_found(gold, found, structurer.extractor) if found["status"] == "ok" else None
