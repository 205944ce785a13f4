"""The layout of structured reports: one row for each lesion."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from shoken.formats.record_layout import Columns, Highlight, Line, Row, View
from shoken.interpreting.advice import follow_up_by_lesion
from shoken.schema.lesions import Attribute, Certainty, Lesion, Score
from shoken.schema.records import Record, certainty_of

_REMARKS = {"advice": "Advice", "unassessable": "Not assessable"}


class LesionLayout:
    name = "findings"
    columns: ClassVar[Columns] = {
        "finding": str,
        "certainty": str,
        "concept": str,
        "site_text": str,
        "site": str,
        "side": str,
        "size_mm": float,
        "previous_size_mm": float,
        "solid_size_mm": float,
        "size_shared": bool,
        "count": int,
        "multiple": bool,
        "change": str,
        "diagnoses": str,
        "characteristics": str,
        "advice": str,
        "section": str,
        "start": int,
        "end": int,
        "sentence": str,
        "number": int,
        "in_impression": bool,
        "short_axis_mm": float,
        "size_below_mm": float,
        "size_above_mm": float,
        "severity": str,
        "placement": str,
        "scores": str,
        "report_scores": str,
        "report_advice": str,
    }

    def rows(self, record: Record) -> Iterator[Row]:
        """A report with no lesion has a row only for its scores or its advice."""
        advice = "; ".join(a["text"] for a in follow_up_by_lesion(record).get(None, ())) or None
        own = {"report_scores": list_scores(_scores_of(record, None)), "report_advice": advice}
        for cells in lesion_cells(record) or [{}] * any(own.values()):
            yield tuple(map((cells | own).get, self.columns))

    def view(self, record: Record) -> View:
        lesions = record["lesions"]
        lines = [
            Line(
                (
                    lesion["text"],
                    lesion["certainty"].replace("_", " "),
                    lesion["site_text"] or "",
                    _size(lesion),
                    lesion["change"] or "",
                    _details(lesion, record),
                    *((name or "").replace("_", " ") for name in (lesion["concept"], lesion["site"])),
                ),
                "absent" if lesion["certainty"] == Certainty.NO_OTHER else lesion["certainty"],
                sorted({i for graph in lesion["graphs"] for i in record["findings"][graph]["entities"]}),
                _section(lesion).capitalize() if _section(lesion) != before else "",
            )
            for lesion, before in zip(lesions, ["findings", *map(_section, lesions)], strict=False)
        ]
        notes = [(_REMARKS[r["label"]], r["text"]) for r in record["remarks"] if r["label"] in _REMARKS]
        notes += [("Scores", scores)] if (scores := list_scores(_scores_of(record, None))) else []
        header = ("Finding", "Certainty", "Site", "Size", "Change", "Details", "Concept", "Anatomy")
        return View(highlights_of(record), header, lines, notes, spare=("Anatomy", "Concept"))


def lesion_cells(record: Record) -> list[dict[str, Any]]:
    """Each lesion as the cells of a row, the same for a table and for the database."""
    advised = follow_up_by_lesion(record)
    return [
        {
            **lesion,
            "finding": lesion["text"],
            "section": _section(lesion),
            "diagnoses": list_attributes(lesion["diagnoses"]),
            "characteristics": list_attributes(lesion["characteristics"]),
            "advice": "; ".join(dict.fromkeys(a["text"] for a in advice)) or None,
            "advice_examination": next((a["examination"] for a in advice if a["examination"]), None),
            "advice_days": min((a["interval_days"] for a in advice if a["interval_days"]), default=None),
            "scores": list_scores(_scores_of(record, lesion["number"])),
        }
        for lesion in record["lesions"]
        for advice in [advised.get(lesion["number"], ())]
    ]


def highlights_of(record: Record) -> list[Highlight]:
    """A record's entities, each at its own index, and then its remarks."""
    signs = ("" if (own := certainty_of(e)) == Certainty.PRESENT else own for e in record["entities"])
    entities = [
        Highlight(e["start"], e["end"], e["label"], sign) for e, sign in zip(record["entities"], signs, strict=True)
    ]
    return entities + [Highlight(r["start"], r["end"], r["label"]) for r in record["remarks"]]


def list_attributes(attributes: Iterable[Attribute]) -> str | None:
    """The attributes in one cell, each with its certainty unless it is present."""
    present = Certainty.PRESENT
    return (
        "; ".join(a["text"] + ("" if a["certainty"] == present else f" ({a['certainty']})") for a in attributes) or None
    )


def list_scores(scores: Iterable[Score]) -> str | None:
    return "; ".join(f"{score['name']}:{score['value']}" for score in scores) or None


def _scores_of(record: Record, lesion: int | None) -> list[Score]:
    return [score for score in (*record["scores"], *record["values"]) if score["lesion"] == lesion]


def _section(lesion: Lesion) -> str:
    return "findings" if lesion["in_findings"] else "impression"


def _details(lesion: Lesion, record: Record) -> str:
    others = [a for a in lesion["restatements"] if a["concept"] != lesion["concept"]]
    said = list_attributes([*others, *lesion["diagnoses"], *lesion["characteristics"]])
    misplaced = "misplaced" if lesion["placement"] == "misplaced" else None
    return "; ".join(filter(None, (misplaced, said, list_scores(_scores_of(record, lesion["number"])))))


def _size(lesion: Lesion) -> str:
    sizes = (
        ("", lesion["size_mm"]),
        ("<", lesion["size_below_mm"]),
        (">", lesion["size_above_mm"]),
        ("solid ", lesion["solid_size_mm"]),
        ("was ", lesion["previous_size_mm"]),
    )
    parts = [f"{word}{size:g}mm" for word, size in sizes if size is not None]
    if lesion["size_shared"]:
        parts.append("shared")
    if (lesion["count"] or 0) > 1 or lesion["multiple"]:
        parts.append(f"×{lesion['count']}" if lesion["count"] else "multiple")
    return ", ".join(parts)
