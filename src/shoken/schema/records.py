"""The record of one report: a plain dictionary, the same in Python and in JSON."""

from typing import Any, Final, NotRequired, TypedDict

FINDING: Final = "finding"
DIAGNOSIS: Final = "diagnosis"
CHARACTERISTICS: Final = "characteristics"
CHANGE: Final = "temporal_change"
SEGMENT: Final = "segment"
RESULT: Final = "measurement_result"
ITEM: Final = "measurement_item"
QUANTITY: Final = "quantity"

#: Markup letter to name.
ENTITY_LABELS: Final[dict[str, str]] = {
    "F": FINDING,
    "D": DIAGNOSIS,
    "C": CHARACTERISTICS,
    "T": CHANGE,
    "S": SEGMENT,
    "R": RESULT,
    "I": ITEM,
    "Q": QUANTITY,
}
REMARK_LABELS: Final[dict[str, str]] = {"A": "advice", "O": "other", "U": "unassessable", "N": "normal", "V": "value"}
LABELS: Final = ENTITY_LABELS | REMARK_LABELS
SIGNED: Final = frozenset({FINDING, DIAGNOSIS, CHARACTERISTICS, CHANGE})

#: The eight relation types, as (subject, object).
RELATION_TYPES: Final = (
    (SEGMENT, FINDING),
    (DIAGNOSIS, FINDING),
    (CHARACTERISTICS, FINDING),
    (CHANGE, FINDING),
    (RESULT, FINDING),
    (QUANTITY, FINDING),
    (ITEM, RESULT),
    (SEGMENT, SEGMENT),
)
#: Everything that may point at something: the relations, and remarks about findings.
LINK_TYPES: Final = (*RELATION_TYPES, ("advice", FINDING), ("other", FINDING))

SECTIONS: Final = ("history", "findings", "impression")
#: Facts about a report that keep a name of their own. Any other column goes into ``meta``.
FIELDS: Final = (
    "patient_id",
    "accession",
    "date",
    "facility",
    "modality",
    "version",
    "sex",
    "age",
    "clinical_diagnosis",
    "clinical_description",
)


class Span(TypedDict):
    """A labelled stretch of a report; offsets count code points in the text as given."""

    label: str
    start: int
    end: int


class Entity(Span):
    text: str
    factuality: NotRequired[str]
    hedged: NotRequired[bool]


class Remark(Span):
    text: str
    #: Indices into ``entities`` of the findings that the remark is about.
    about: list[int]
    examination: NotRequired[str | None]
    interval_days: NotRequired[int | None]
    #: The anatomy concepts that the remark names.
    sites: NotRequired[list[str]]
    #: The finding concepts that the remark names.
    concepts: NotRequired[list[str]]


class Attribute(TypedDict):
    """A diagnosis or characteristic of a graph."""

    text: str
    concept: str | None
    certainty: str


class Finding(TypedDict, total=False):
    """One finding graph. The graph rules give ``entities``; the vocabulary fills in the rest."""

    #: Indices into the record's ``entities``: the finding, then its attributes in text order.
    entities: list[int]
    text: str
    #: ``present``, ``suspected``, ``absent``, or ``no_other`` for a denial narrowed by "other than the above".
    certainty: str
    section: str
    concept: str | None
    site: str | None
    site_text: str | None
    #: ``left``, ``right`` or ``both``.
    side: str | None
    size_mm: float | None
    previous_size_mm: float | None
    solid_size_mm: float | None
    #: One size was given for several sites, so it need not be this graph's own.
    size_shared: bool
    count: int | None
    multiple: bool
    #: ``new``, ``increased``, ``decreased``, ``stable``, ``resolved`` or ``changed``.
    change: str | None
    diagnoses: list[Attribute]
    characteristics: list[Attribute]


class Record(TypedDict, total=False):
    """A report. Readers fill in the first block, and structuring adds the second."""

    id: str
    #: The input gave no id, so ``id`` is a row number or a file name, and is unique only within ``source``.
    id_generated: bool
    #: ``ok``, or else ``empty``, ``unsupported_language``, ``over_limit``, ``unreadable``, ``failed``.
    status: str
    reason: str
    text: str
    sections: list[Span]
    #: The file that the report came from.
    source: str
    patient_id: str
    accession: str
    date: str
    facility: str
    modality: str
    version: str
    sex: str
    age: str
    clinical_diagnosis: str
    clinical_description: str
    meta: dict[str, Any]

    language: str
    model: str
    entities: list[Entity]
    relations: list[list[int]]
    remarks: list[Remark]
    findings: list[Finding]
    labels: list[str]


def make_entity(label: str, text: str, start: int, end: int, sign: str = "") -> Entity:
    """The entity at ``text[start:end]``; ``sign`` is ``+``, ``-`` or ``?`` and counts only for signed labels."""
    entity: Entity = {"label": label, "start": start, "end": end, "text": text[start:end]}
    if label in SIGNED:
        entity["factuality"] = "negative" if sign == "-" else "positive"
        entity["hedged"] = sign == "?"
    return entity


def sign_of(entity: Entity) -> str:
    """``+``, ``-`` or ``?``, and the empty string for an entity that carries no sign."""
    if "factuality" not in entity:
        return ""
    return "-" if entity["factuality"] == "negative" else "?" if entity.get("hedged") else "+"
