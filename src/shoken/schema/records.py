"""A report at each stage: `Report` as read, `Marked` by a model or a person, and its interpreted `Record`.

Each is a plain dictionary, the same in Python and in JSON, and holds all of the stage before.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final, NotRequired, Required, TypedDict

from shoken.schema.lesions import Advice, Certainty, Lesion, Observation, Score

if TYPE_CHECKING:
    from typing_extensions import ReadOnly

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

SECTIONS: Final = ("history", "findings", "impression", "addendum")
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
    "report_status",
)
#: What marking and interpreting add to a report.
RESULTS: Final = (
    "entities",
    "relations",
    "remarks",
    "findings",
    "lesions",
    "advice",
    "scores",
    "values",
    "examined",
    "background",
)


class Span(TypedDict):
    """A labelled stretch of a report; offsets count code points in the text as given."""

    label: str
    start: int
    end: int


class Part(Span):
    """One segment of a message, which a later message can correct by its name."""

    name: str
    #: Empty, or one of those in `shoken.schema.parts`.
    change: str
    #: Those of the edition that brought it, in a report that was put together from several.
    version: NotRequired[str]
    report_status: NotRequired[str]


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
    #: Where a statement of normality is of one side only.
    side: NotRequired[str]


class Graph(TypedDict):
    #: Indices into the record's ``entities``: the finding, then its attributes in text order.
    entities: list[int]


class Finding(Graph, Observation):
    """A finding graph with what it means."""

    section: str


class Report(TypedDict, total=False):
    """A report as it was read, with whatever its input and its processing say about it."""

    id: str
    #: The input gave no id, so ``id`` is a row number or a file name, and is unique only within ``source``.
    id_generated: bool
    #: ``ok``, or else ``empty``, ``unsupported_language``, ``over_limit``, ``unreadable``, ``failed``, ``withdrawn``.
    status: str
    reason: str
    text: Required[str]
    sections: list[Span]
    parts: list[Part]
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
    #: ``preliminary``, ``final``, ``amended``, ``appended`` or ``withdrawn``, where the input says.
    report_status: str
    meta: dict[str, Any]
    language: str
    model: str
    #: Its positive labels, where a person or a labeler gave any.
    labels: list[str]


class Marks(TypedDict):
    entities: list[Entity]
    relations: list[list[int]]
    remarks: list[Remark]


class Marked(Report, Marks):
    """A report with its entities, relations and remarks."""


class Graphed(Marked):
    """A marked report with its finding graphs, as annotation files hold it. A `Record` is one too."""

    findings: "ReadOnly[Sequence[Graph]]"


class Record(Marked):
    """A marked report with what it asserts. One that could not be structured has a ``reason``, and empty lists."""

    findings: list[Finding]
    lesions: list[Lesion]
    advice: list[Advice]
    #: Categories on the reporting scales, and SUV.
    scores: list[Score]
    #: Other named values, such as percentages and ratios.
    values: list[Score]
    #: The modality that its words give, and the regions that its title names.
    examined: list[str]
    #: The patient's known cancers, ``immunosuppression`` and ``screening``.
    background: list[str]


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


def certainty_of(entity: Entity) -> Certainty:
    if entity.get("factuality") == "negative":
        return Certainty.ABSENT
    return Certainty.SUSPECTED if entity.get("hedged") else Certainty.PRESENT
