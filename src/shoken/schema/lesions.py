"""What a report asserts: its lesions, advice and scores."""

from enum import StrEnum
from typing import Final, NotRequired, TypedDict


class _Word(StrEnum):
    """Equal to its text and shown as it, so a record is the same in Python and in JSON."""

    __repr__ = str.__repr__


class Certainty(_Word):
    PRESENT = "present"
    SUSPECTED = "suspected"
    ABSENT = "absent"
    #: A narrowed denial: none other, none new, or none over a size.
    NO_OTHER = "no_other"


class Change(_Word):
    NEW = "new"
    INCREASED = "increased"
    DECREASED = "decreased"
    STABLE = "stable"
    RESOLVED = "resolved"
    CHANGED = "changed"


class Reference(_Word):
    """What a report says of whether a lesion is one that was spoken of before."""

    KNOWN = "known"
    #: Not the one that an earlier study showed.
    SEPARATE = "separate"
    #: Not the one just described.
    ANOTHER = "another"


class Purpose(_Word):
    WORK_UP = "work_up"
    WATCHING = "watching"
    #: The report says that no follow-up is needed.
    WAIVED = "waived"


#: Advice with any of these values asks for nothing.
ASKS_NOTHING: Final = {"examination": "clinical_correlation", "purpose": Purpose.WAIVED}
POSITIVE: Final = (Certainty.PRESENT, Certainty.SUSPECTED)


class Attribute(TypedDict):
    """Something said of a finding, at its offsets in the report."""

    text: str
    concept: str | None
    certainty: Certainty
    start: int
    end: int
    #: Where it lies, for a diagnosis, a component or a restatement.
    site: NotRequired[str | None]
    side: NotRequired[str | None]
    #: The concepts that its own words add, such as ``old``.
    features: NotRequired[list[str]]
    #: Given only for a diagnosis that is suspected no more than that it cannot be excluded.
    unexcluded: NotRequired[bool]


class Sizes(TypedDict):
    """In millimetres. A bound is no size."""

    size_mm: float | None
    previous_size_mm: float | None
    solid_size_mm: float | None
    short_axis_mm: float | None
    size_below_mm: float | None
    size_above_mm: float | None


class Tip(TypedDict):
    """How far a device ends from a landmark."""

    #: ``carina``, ``cavoatrial_junction`` or ``cardia``.
    landmark: str
    #: Negative below it.
    above_mm: float


class Observation(Sizes):
    """What a finding graph and a lesion both have."""

    text: str
    start: int
    end: int
    certainty: Certainty
    concept: str | None
    site: str | None
    site_text: str | None
    #: ``left``, ``right`` or ``both``.
    side: str | None
    #: One size was given for several sites, so it need not be this one's own.
    size_shared: bool
    count: int | None
    multiple: bool
    change: Change | None
    #: ``mild``, ``moderate`` or ``severe``, for a degree or an amount.
    severity: str | None
    #: For a device, ``in_place`` or ``misplaced``.
    placement: str | None
    diagnoses: list[Attribute]
    characteristics: list[Attribute]
    #: The further findings that its words name, as a compound of two does.
    components: list[Attribute]
    #: The concepts of all that characterises it, whether marked apart or written into its name.
    features: list[str]


class Lesion(Observation):
    """All that one report says about one lesion, or one denial."""

    #: Its place among the report's lesions, from 1.
    number: int
    #: Indices into the record's ``findings``.
    graphs: list[int]
    in_findings: bool
    in_impression: bool
    sentence: str
    restatements: list[Attribute]
    #: The further sites of a lesion that reaches over several, or of the smaller ones of several lesions.
    other_sites: list[Attribute]
    #: The rest are given only where the report says so. It is suspected no more than that it cannot be excluded.
    unexcluded: NotRequired[bool]
    #: Where it lies from the main lesion: ``same_lobe``, ``other_lobe``, ``ipsilateral`` or ``contralateral``.
    relation: NotRequired[str]
    #: The report's list that it stands in, for judging response: ``target``, ``non_target`` or ``new_lesion``.
    role: NotRequired[str]
    #: It has no size, but is called huge or fills a lobe.
    bulky: NotRequired[bool]
    #: It is a node, or holds one, that has grown together with a mass or with others.
    matted: NotRequired[bool]
    #: It is there, but too small to measure.
    too_small: NotRequired[bool]
    #: It is said to have progressed beyond doubt.
    unequivocal: NotRequired[bool]
    tip: NotRequired[Tip]
    #: For a displacement, ``left`` or ``right``.
    toward: NotRequired[str]
    reference: Reference | None
    #: Its standing number, where the report numbers its lesions or targets.
    listed_as: int | None


class Advice(TypedDict):
    text: str
    start: int
    end: int
    examination: str | None
    interval_days: int | None
    #: The near end of the interval; None where there is none, or it is only a deadline.
    earliest_days: int | None
    #: None for treatment and clinical correlation.
    purpose: Purpose | None
    #: The anatomy that it names.
    sites: list[str]
    #: The numbers of the lesions that it is for; none where it stands by itself.
    lesions: list[int]
    sentence: str


class Score(TypedDict):
    """A category on a reporting scale, or a named value."""

    name: str
    value: str
    text: str
    start: int
    end: int
    #: The number of the lesion that it is of.
    lesion: int | None
