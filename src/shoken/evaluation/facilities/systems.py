"""The systems that an analysis compares: models to run, and predictions made earlier."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from shoken.batch.parallel import map_batches
from shoken.batch.progress import ProgressBar
from shoken.errors import ShokenError
from shoken.evaluation.graph_scores import items_of, relations_on_gold
from shoken.evaluation.pairing import pair_by_id
from shoken.extraction.network import Network
from shoken.extraction.structurer import load_structurer
from shoken.formats.annotated import read_annotated
from shoken.schema.records import Record

#: What each metric counts in one report.
Items = dict[str, Counter[Any]]
ON_GOLD = "relations_on_gold_entities"

_BATCH = 50


def run_systems(
    gold: Sequence[Record],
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
    earlier = [list(_read(gold, path)) for path in predictions]
    run = [_run(gold, model, vocabulary) for model in given[: len(given) - len(predictions)]]
    return dict(zip(names, run + earlier, strict=True))


def _read(gold: Sequence[Record], path: Path) -> Iterator[Items | None]:
    for wanted, found in pair_by_id(gold, list(read_annotated([path])), ("the reference", str(path))):
        if found.get("text", wanted["text"]) != wanted["text"]:
            raise ShokenError(f"Report {wanted['id']} has another text in {path}, so offsets cannot be compared.")
        yield items_of(found) if found.get("status", "ok") == "ok" else None


def _run(gold: Sequence[Record], model: str, vocabulary: Sequence[Path]) -> list[Items | None]:
    load_structurer(model, vocabulary=vocabulary)  # a bad folder is refused before any worker starts
    batches = (list(gold[start : start + _BATCH]) for start in range(0, len(gold), _BATCH))
    found: list[Items | None] = []
    with (
        closing(ProgressBar(lambda: len(gold))) as bar,
        closing(map_batches(partial(_find, model, vocabulary), batches, crashed=_no_result)) as results,
    ):
        for result in results:
            found += result
            bar.update(len(found), len(found))
    return found


def _no_result(_: Record) -> list[Items | None]:
    return [None]


def _find(model: str, vocabulary: Sequence[Path], gold: list[Record]) -> list[Items | None]:
    structurer = load_structurer(model, vocabulary=vocabulary)

    def items(record: Record) -> Items | None:
        if (found := structurer(record))["status"] != "ok":
            return None
        if isinstance(structurer.extractor, Network):
            return items_of(found) | {ON_GOLD: relations_on_gold(record, structurer.extractor)}
        return items_of(found)

    return list(map(items, gold))
