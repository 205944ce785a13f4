"""A stored report's labels: which scheme applies, and how labels outlast a load that does not make them."""

from functools import cache
from typing import Any, Final, cast

from shoken.interpreting import interpreted
from shoken.interpreting.study import is_chest_film
from shoken.labeling import Scheme, derive_labels, load_scheme
from shoken.schema.records import Marked
from shoken.store.knowledge import Knowledge

#: A record, with the label fields of `shoken.schema.labelled.Labelled` where it has labels.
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
        scheme = default_scheme() if is_chest_film(interpreted(cast(Marked, record), knowledge.vocabulary)) else None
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
