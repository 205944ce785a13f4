"""A stored report's labels: which scheme applies, and how labels outlast a load that does not make them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Final

from shoken.labeling import Scheme, derive_labels, load_scheme
from shoken.languages.folding import fold, fold_pattern
from shoken.store.knowledge import Knowledge

#: A record, with the label fields of `shoken.schema.labels.Labelled` where it has labels.
Result = dict[str, Any]
#: Names the model of labels that a trained labeler gave, which no change to the graphs alters.
LABELS_BY: Final = "labels_by"
_FIELDS = ("labels", "parents", "certainty", "evidence", "denied", "outside_scheme", "doubts", "scheme", LABELS_BY)


@cache
def default_scheme() -> Scheme:
    return load_scheme()


def labelled(record: Result, knowledge: Knowledge, *, afresh: bool = False) -> Result:
    """The record with labels from its graphs, if it names a scheme or is of a chest radiograph, and has none yet."""
    if record["status"] != "ok" or LABELS_BY in record or ("labels" in record and not afresh):
        return record
    if "scheme" in record:
        scheme = knowledge.schemes.get(record["scheme"])
    else:
        scheme = default_scheme() if is_chest_radiograph(record) else None
    return {**record, **derive_labels(record, scheme, knowledge.vocabulary)} if scheme else record  # type: ignore[arg-type]


def carried_over(old: Result, new: Result, knowledge: Knowledge) -> Result:
    """A new result, with the graphs or the labels that only the old one has, as far as they still hold."""
    same_text = old["text"] == new["text"]
    if "entities" not in new:
        return {**without_labels(old), **new, "model": old.get("model")} if same_text else new
    if "scheme" not in old or (LABELS_BY in old and not same_text):
        return new
    if LABELS_BY in old:
        return without_labels(new) | {name: old[name] for name in _FIELDS if name in old}
    return labelled(without_labels(new) | {"scheme": old["scheme"]}, knowledge)


def without_labels(record: Result) -> Result:
    return {name: value for name, value in record.items() if name not in _FIELDS}


def is_chest_radiograph(record: Result) -> bool:
    cues = _cues()
    if (modality := record.get("modality")) and not cues["modality"].search(fold(modality)):
        return False
    text = fold(record["text"])
    return bool(
        cues["chest"].search(text) if modality else cues["words"].search(text) and not cues["other_words"].search(text)
    )


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    data = tomllib.loads((Path(__file__).parent / "data" / "radiographs.toml").read_text(encoding="utf-8"))
    return {name: re.compile(fold_pattern(pattern)) for name, pattern in data.items()}
