"""A report's text as its parts, and an edition completed with the parts and facts that it leaves unsaid."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Final, NamedTuple, cast

from shoken.languages.sections import body_of, find_sections
from shoken.schema.editions import APPENDED
from shoken.schema.marks import Mark, annotations, marks_of, within
from shoken.schema.records import FIELDS, SECTIONS, Marked

#: What a part does to the stored ones. The first two touch only those of its name, and leave the rest of its section.
CORRECTED, DELETED, NOT_RESENT = "corrected", "deleted", "not_resent"
_TEXTLESS: Final = (DELETED, NOT_RESENT)
_OF_THE_PATIENT: Final = ("sex", "age", "meta")


class Piece(NamedTuple):
    """A `shoken.schema.records.Part` or a section, with its text and marks."""

    label: str
    text: str
    name: str = ""
    change: str = ""
    marks: Sequence[Mark] = ()
    #: It is told from the rest of the text by its heading, and was no column or segment of its own.
    headed: bool = False


def assembled(pieces: Iterable[Piece], *, marked: bool = False) -> dict[str, Any]:
    """The ``text``, ``sections`` and ``parts`` of a report, and its marks if they are asked for."""
    lines: list[str] = []
    parts: list[dict[str, Any]] = []
    marks: list[Mark] = []
    end = -1
    for piece in sorted(pieces, key=lambda piece: SECTIONS.index(piece.label)):
        start = end + 1
        span = {"start": max(end, 0), "end": max(end, 0)}
        if piece.change not in _TEXTLESS:
            lines.append(piece.text)
            span = {"start": start, "end": (end := start + len(piece.text))}
        parts.append({"label": piece.label, **span, "name": piece.name, "change": piece.change})
        before = len(marks)
        marks += [Mark(m[0], m[1] + start, m[2] + start, m[3], [t + before for t in m[4]]) for m in piece.marks]
    text, filled = "\n".join(lines), (part for part in parts if part["change"] not in _TEXTLESS)
    runs = [list(run) for _, run in groupby(filled, lambda part: part["label"])]
    sections = [{"label": run[0]["label"], "start": run[0]["start"], "end": run[-1]["end"]} for run in runs]
    return {"text": text, "sections": sections, "parts": parts, **(annotations(text, marks) if marked else {})}


def completed_text(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any] | None:
    """`assembled` from an edition and what it leaves standing of the one before, or None if that is nothing."""
    brought, held = _pieces(new), _pieces(old)
    opening = next((piece.text for piece in held if piece.label != "history" and _says(piece)), "")
    if new.get("report_status") == APPENDED and opening not in new["text"]:  # it holds only what was added
        added = [piece for piece in brought if piece.label != "history" and piece.text not in old["text"]]
        return assembled([*held, *(piece._replace(label="addendum") for piece in added)], marked=True)
    repeats = {p.text for p in brought if _says(p)} <= {p.text for p in held}
    pieces: list[Piece] = []
    for label in SECTIONS:
        own, stored = ([piece for piece in side if piece.label == label] for side in (brought, held))
        if any(_says(piece) or piece.change == DELETED for piece in own):
            pieces += _revised(own, stored)
        else:  # a whole text that has been written anew may have dropped a heading on purpose
            lasting = [p for p in stored if repeats or label == "findings" or not p.headed]
            pieces += [p for p in lasting if not (_says(p) and not repeats and p.text in new["text"])] or own
    stands_alone = pieces == sorted(brought, key=lambda piece: SECTIONS.index(piece.label))
    return None if stands_alone else assembled(pieces, marked=True)


def completed_facts(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    """An edition's facts, with those that only the one before gave."""
    moved = len({new.get("patient_id"), old.get("patient_id")} - {None}) > 1
    facts = {name: old[name] for name in (*FIELDS, "meta") if name in old and not (moved and name in _OF_THE_PATIENT)}
    given = {k: v for k, v in new.get("meta", {}).items() if v not in (None, "") or k not in facts.get("meta", ())}
    meta = facts.get("meta", {}) | given
    return facts | {name: new[name] for name in FIELDS if new.get(name)} | ({"meta": meta} if meta else {})


def _revised(own: list[Piece], stored: list[Piece]) -> list[Piece]:
    """One section. Parts of one name are replaced together, as in HL7 those with one OBX-3 and OBX-4 are."""
    by_name: dict[str, list[Piece]] = {}
    for piece in stored:
        by_name.setdefault(piece.name, []).append(piece)
    seen, resolved = Counter[str](), []
    for piece in own:
        earlier = by_name.get(piece.name, [])[seen[piece.name] :][:1]
        resolved += earlier if piece.change == NOT_RESENT and earlier else [piece]
        seen[piece.name] += 1
    if not all(piece.change for piece in own) or not all(piece.name for piece in stored):
        return resolved
    by_name |= {name: [] for name in seen}
    for piece in resolved:
        by_name[piece.name].append(piece)
    return [piece for pieces in by_name.values() for piece in pieces]


def _pieces(report: Mapping[str, Any]) -> list[Piece]:
    text, marks = report["text"], marks_of(cast(Marked, report))
    sections, parts = find_sections(text, report.get("sections", ())), report.get("parts", ())
    # A sender that puts its headings in the text has sections that its parts know nothing of.
    spans: Sequence[Any] = (
        parts if {p["label"] for p in parts} >= {s["label"] for s in sections} and parts else sections
    )
    return [
        Piece(
            span["label"],
            own := text[span["start"] : span["end"]],
            span.get("name", ""),
            span.get("change", ""),
            within(marks, span["start"], span["end"]),
            "name" not in span and body_of(text, [{**span, "label": "findings"}]) != own,
        )
        for span in spans
    ]


def _says(piece: Piece) -> bool:
    """Whether it is more than a heading or a dash."""
    words = body_of(piece.text, [{"label": "findings", "start": 0, "end": len(piece.text)}])
    return any(map(str.isalnum, words))
