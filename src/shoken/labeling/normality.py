"""Whether a report with no abnormal finding is a normal one."""

from shoken.labeling.statements import Statement
from shoken.labeling.wording import Body
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary


def reassurances(
    record: Record, body: Body, denials: list[Statement], region: str, vocabulary: Vocabulary
) -> list[Statement]:
    found = [s for s in denials if s.site is None or vocabulary.is_a(s.site, region)]
    return found + [
        Statement(r["start"], r["end"], "normal") for r in record.get("remarks", ()) if r["label"] == "normal"
    ]


def doubts(record: Record, body: Body, vocabulary: Vocabulary) -> list[Statement]:
    return [
        Statement(r["start"], r["end"], "unassessable")
        for r in record.get("remarks", ())
        if r["label"] == "unassessable"
    ]
