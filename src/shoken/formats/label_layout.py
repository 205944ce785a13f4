"""The layout of labelled reports: one row for each report, with a 0/1 column for each label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from shoken.formats.record_layout import Columns, Highlight, Line, Row, View, free_names
from shoken.languages import language_data
from shoken.languages.sections import body_of, find_sections
from shoken.schema.labelled import Evidence, Labelled
from shoken.schema.records import FINDING, Record

_OWN = ("parents", "suspected", "outside_scheme", "evidence", "text")
_HIGHLIGHTS = {"normal": "normal", "unassessable": "unassessable", "unread": "unassessable"}


@dataclass(frozen=True)
class LabelsLayout:
    #: Each label's name and English name, in the scheme's order.
    labels: tuple[tuple[str, str], ...]
    name = "labels"

    @property
    def columns(self) -> Columns:
        headings = free_names((name for name, _ in self.labels), ("id", "status", "reason", *_OWN))
        return dict.fromkeys(headings, int) | dict.fromkeys(_OWN, str)

    def rows(self, record: Record) -> Iterator[Row]:
        own = cast(Labelled, record)
        lists = (
            own.get("parents", ()),
            [name for name, certainty in own.get("certainty", {}).items() if certainty == "suspected"],
            _phrases(own.get("outside_scheme", ())),
            [f"{name}: {_quoted(items)}" for name, items in own.get("evidence", {}).items()],
        )
        marks = (int(name in own["labels"]) for name, _ in self.labels)
        yield (*marks, *("; ".join(x) or None for x in lists), _readable_again(record))

    def view(self, record: Record) -> View:
        own, english = cast(Labelled, record), dict(self.labels)
        highlights: dict[Highlight, int] = {}

        def line(name: str, verdict: str, style: str, items: Sequence[Evidence]) -> Line:
            marks = (
                Highlight(e["start"], e["end"], _HIGHLIGHTS.get(e["certainty"], FINDING), e["certainty"]) for e in items
            )
            indices = [highlights.setdefault(mark, len(highlights)) for mark in marks]
            return Line((name, english.get(name, ""), verdict, _quoted(items)), style, indices)

        lines = []
        for name in own["labels"]:
            certainty = own.get("certainty", {}).get(name, "")
            style = "suspected" if certainty == "suspected" else "present"
            lines.append(line(name, certainty, style, own.get("evidence", {}).get(name, ())))
        if outside := own.get("outside_scheme"):
            lines.append(line("—", "outside the scheme", "present", outside))
        if doubts := own.get("doubts"):
            lines.append(line("—", "not called normal", "suspected", doubts))
        lines += [line(name, "denied", "absent", items) for name, items in own.get("denied", {}).items()]
        notes = [("Parents", ", ".join(own["parents"]))] if own.get("parents") else []
        return View(list(highlights), ("Label", "Meaning", "Certainty", "Evidence"), lines, notes)


def _readable_again(record: Record) -> str:
    """The report in one cell, which has the same sections when it is read back.

    What came from separate columns gets headings. A clinical field has a column of its own, and is left out.
    """
    text, sections = record["text"], record.get("sections")
    if not sections or sections == find_sections(text):
        return text
    headings = language_data("language")[record["language"] or ""]["headings"]
    carried, lines = (record.get("clinical_diagnosis"), record.get("clinical_description")), list[str]()
    for section in sections:
        label, whole = section["label"], text[section["start"] : section["end"]]
        if label != "history" or whole not in carried:
            body = body_of(text, [{**section, "label": "findings"}])
            lines.append(whole if label == "findings" and not lines else f"{headings[label][0]}：{body}")
    return "\n".join(lines)


def _quoted(items: Sequence[Evidence]) -> str:
    return " / ".join(_phrases(items))


def _phrases(items: Sequence[Evidence]) -> list[str]:
    """Each term after its anatomy, without which "enlarged" or "lost" says little."""
    return list(dict.fromkeys(" ".join(filter(None, (item.get("site_text"), item["text"]))) for item in items))
