"""What labelling adds to a record."""

from typing import NotRequired, TypedDict

from shoken.schema.records import Report


class Evidence(TypedDict):
    """The words that a verdict rests on; offsets count code points in the record's ``text``."""

    start: int
    end: int
    text: str
    #: ``present``, ``suspected`` or ``absent``; ``normal`` for a statement of normality; ``unread`` for wording that
    #: may be abnormal and is in no finding graph; ``unassessable``.
    certainty: str
    concept: str | None
    site: str | None
    #: The anatomy as the report words it.
    site_text: NotRequired[str | None]
    side: str | None
    sentence: str
    #: The number of the lesion that it is of.
    lesion: NotRequired[int | None]


class Labels(TypedDict, total=False):
    #: The positive ones, in the scheme's order.
    labels: list[str]
    scheme: str
    parents: list[str]
    #: Each positive label to ``definite`` or ``suspected``.
    certainty: dict[str, str]
    #: Each positive label to what makes it so.
    evidence: dict[str, list[Evidence]]
    #: Each negative label that the report speaks of, to its denials.
    denied: dict[str, list[Evidence]]
    #: Abnormalities that no label covers.
    outside_scheme: list[Evidence]
    #: What kept a report with no known abnormality from being called normal.
    doubts: list[Evidence]


class Labelled(Report, Labels):
    """A labelled report. Where the labels were derived from lesions, it is also a whole `Record`."""
