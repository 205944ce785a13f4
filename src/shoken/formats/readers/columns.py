"""Which column of a table is what."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, zip_longest

from shoken.errors import ColumnError, ShokenError
from shoken.languages import language_data
from shoken.languages.folding import fold

#: The fields that make up ``text``, in order, and the section of each.
TEXT_FIELDS = {
    "history": "history",
    "clinical_diagnosis": "history",
    "clinical_description": "history",
    "text": "findings",
    "findings": "findings",
    "impression": "impression",
    "addendum": "addendum",
}
BODY = ("text", "findings", "impression")
#: Columns that are known by their names, but stay in ``meta``.
_NOT_FIELDS = ("line_number", "remarks")
_LONGEST_NAME = 200


def name_key(name: str) -> str:
    """A name without its case, width, spacing, script and punctuation."""
    return re.sub(r"[-_.:*#\[\]【】]", "", fold(name[:_LONGEST_NAME]))


@cache
def _usual_names() -> dict[str, list[str]]:
    tables = language_data("columns").values()
    tiers = {field: zip_longest(*(t.get(field, ()) for t in tables), fillvalue=()) for field in chain(*tables)}
    return {field: [name_key(name) for tier in own for name in chain(*tier)] for field, own in tiers.items()}


def match_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Field to column name, or nothing when no column holds report text or a chosen one is missing."""
    return _match_columns(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=64)
def _match_columns(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    keys = {name_key(name): name for name in reversed(names)}
    fields = {field: usual for field, usual in _usual_names().items() if field not in _NOT_FIELDS}
    if unknown := [field for field, _ in chosen if field not in fields]:
        raise ShokenError(f"There is no field {unknown[0]!r}; the fields are {', '.join(fields)}.")
    if any(name_key(name) not in keys for _, name in chosen):
        return {}
    columns = {field: name if name in names else keys[name_key(name)] for field, name in chosen}
    whole_text_chosen = "text" in columns
    for field, usual in fields.items():
        if field not in columns and not (whole_text_chosen and field in TEXT_FIELDS):
            found = (keys[key] for key in usual if key in keys and keys[key] not in columns.values())
            if name := next(found, None):
                columns[field] = name
    if "text" in columns and "findings" in columns:  # the whole report beside its parts
        del columns["text"]
    return columns if any(field in columns for field in BODY) else {}


def header_score(cells: Sequence[str], chosen: Mapping[str, str]) -> tuple[int, int]:
    """How much a row looks like a header. A title may be one usual name, but a header has more, or more cells."""
    fields = len(match_columns(cells, chosen))
    if fields == 1 and any(cell.endswith("。") for cell in cells):  # a label beside its text, as on a form
        fields = 0
    return fields, sum(map(bool, cells)) if fields else 0


@lru_cache(maxsize=1024)
def is_named(name: str, field: str) -> bool:
    return name_key(name) in _usual_names()[field]


def is_usual(name: str) -> bool:
    return any(is_named(name, field) for field in _usual_names())


def section_named(name: str) -> str | None:
    """The section that a column of this name would be."""
    key = name_key(name)
    return next((s for field, s in TEXT_FIELDS.items() if field != "text" and key in _usual_names()[field]), None)


def no_text_column(source: str, chosen: Mapping[str, str], names: Sequence[str] = ()) -> ColumnError:
    # The first row may be a report and not a header, so it is not quoted.
    if chosen:
        return ColumnError(f"{source}: found no header with a text column and {', '.join(chosen.values())}.", names)
    usual = ", ".join(table["findings"][0][0] for table in language_data("columns").values())
    return ColumnError(
        f"{source}: found no text column (text, impression, {usual}, ...). Name it with --text-column.", names
    )
