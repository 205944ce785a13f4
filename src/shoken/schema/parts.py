"""A report's text as its parts, and an edition completed with the parts and facts that it leaves unsaid."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Final, NamedTuple, cast

from shoken.languages.sections import body_of, find_sections
from shoken.languages.sentences import STOP
from shoken.schema.editions import APPENDED, PRELIMINARY, rank_of
from shoken.schema.marks import Mark, annotations, marks_of, within
from shoken.schema.records import FIELDS, SECTIONS, Marked, Span

#: What a part does to the stored ones. The first two touch only those of its name, and leave the rest of its section.
CORRECTED, DELETED, NOT_RESENT = "corrected", "deleted", "not_resent"
_TEXTLESS: Final = (DELETED, NOT_RESENT)
_OF_THE_PATIENT: Final = ("sex", "age", "meta")
_SHORTEST_CUT: Final = 20


class Piece(NamedTuple):
    """A `shoken.schema.records.Part` or a section, with its text and marks."""

    label: str
    text: str
    name: str = ""
    change: str = ""
    marks: Sequence[Mark] = ()
    #: It is told from the rest of the text by its heading, and was no column or segment of its own.
    headed: bool = False
    #: Those of the edition that brought it.
    version: str = ""
    report_status: str = ""


def assembled(pieces: Iterable[Piece], *, marked: bool = False) -> dict[str, Any]:
    """The ``text``, ``sections`` and ``parts`` of a report, and its marks if they are asked for."""
    lines: list[str] = []
    parts: list[dict[str, Any]] = []
    marks: list[Mark] = []
    end = -1
    for piece in _ordered(pieces):
        start = end + 1
        span = {"start": max(end, 0), "end": max(end, 0)}
        if piece.change not in _TEXTLESS:
            lines.append(piece.text)
            span = {"start": start, "end": (end := start + len(piece.text))}
        parts.append({"label": piece.label, **span, "name": piece.name, "change": piece.change})
        if piece.version or piece.report_status:
            parts[-1] |= {"version": piece.version, "report_status": piece.report_status}
        before = len(marks)
        marks += [Mark(m[0], m[1] + start, m[2] + start, m[3], [t + before for t in m[4]]) for m in piece.marks]
    text, filled = "\n".join(lines), (part for part in parts if part["change"] not in _TEXTLESS)
    runs = [list(run) for _, run in groupby(filled, lambda part: part["label"])]
    sections = [{"label": run[0]["label"], "start": run[0]["start"], "end": run[-1]["end"]} for run in runs]
    return {"text": text, "sections": sections, "parts": parts, **(annotations(text, marks) if marked else {})}


def completed_text(new: Mapping[str, Any], old: Mapping[str, Any], *, late: bool = False) -> dict[str, Any] | None:
    """`assembled` from an edition and what it leaves standing of the one before, or None if that is nothing.

    The one before is ``late`` if it came second. Parts of ``new`` may then be older still.
    """
    brought, held = _pieces(new), _pieces(old)
    if late:
        pieces = _replayed(
            brought, held, () if old.get("report_status") == PRELIMINARY else rank_of(old.get("version"))
        )
    else:
        pieces = _merged(brought, held, new.get("report_status"))
    return None if _ordered(pieces) == _ordered(brought) else assembled(pieces, marked=True)


def completed_facts(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    """An edition's facts, with those that only the one before gave."""
    moved = len({new.get("patient_id"), old.get("patient_id")} - {None}) > 1
    facts = {name: old[name] for name in (*FIELDS, "meta") if name in old and not (moved and name in _OF_THE_PATIENT)}
    given = {k: v for k, v in new.get("meta", {}).items() if v not in (None, "") or k not in facts.get("meta", ())}
    meta = facts.get("meta", {}) | given
    return facts | {name: new[name] for name in FIELDS if new.get(name)} | ({"meta": meta} if meta else {})


def _ordered(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: SECTIONS.index(piece.label))


def _merged(brought: list[Piece], held: list[Piece], status: str | None) -> list[Piece]:
    brought = [_uncut(piece, held) for piece in brought]
    new_text, old_text = ("\n".join(piece.text for piece in side) for side in (brought, held))
    opening = next((piece.text for piece in held if piece.label != "history" and _says(piece)), "")
    if status == APPENDED and opening not in new_text:  # it holds only what was added
        added = [piece for piece in brought if piece.label != "history" and piece.text not in old_text]
        return [*held, *(piece._replace(label="addendum") for piece in added)]
    repeats = {p.text for p in brought if _says(p)} <= {p.text for p in held}
    pieces: list[Piece] = []
    for label in SECTIONS:
        own, stored = ([piece for piece in side if piece.label == label] for side in (brought, held))
        if any(_says(piece) or piece.change == DELETED for piece in own):
            pieces += _revised(own, stored)
        else:  # a whole text that has been written anew may have dropped a heading on purpose
            lasting = [p for p in stored if repeats or label == "findings" or not p.headed]
            pieces += [p for p in lasting if not (_says(p) and not repeats and p.text in new_text)] or own
    return pieces


def _replayed(stored: list[Piece], late: list[Piece], rank: tuple[int, ...]) -> list[Piece]:
    """What would stand had the editions come in order: the stored parts that are older, the late one, and the rest."""
    pieces = [piece for piece in stored if piece.version and rank_of(piece.version) < rank]
    newer = [piece for piece in stored if piece not in pieces]
    touched = {piece.label for piece in pieces}
    pieces = _merged(late, pieces, next((piece.report_status for piece in late), None)) if pieces else late

    def turn(piece: Piece) -> tuple[tuple[int, ...], bool]:
        return rank_of(piece.version), piece.report_status == APPENDED

    for (_, appended), group in groupby(sorted(newer, key=turn), turn):
        # An edition that left older parts of a section standing did not send that section whole.
        own = [p._replace(change=p.change or CORRECTED) if p.name and p.label in touched else p for p in group]
        pieces = _merged(own, pieces, APPENDED if appended else None)
        touched |= {piece.label for piece in own}
    return pieces


def _uncut(piece: Piece, held: list[Piece]) -> Piece:
    """The stored piece, if this is the same cut short within a sentence, as by an export's limit on a cell."""
    text = piece.text.rstrip().removesuffix("...").removesuffix("…")
    if len(text) < _SHORTEST_CUT or STOP.match(text[-1]) or piece.change:
        return piece
    alike = (p for p in held if (p.label, p.version) == (piece.label, piece.version) and p.text.startswith(text))
    longer = (p for p in alike if p.text[len(text) :][:1].strip() and piece.report_status in ("", p.report_status))
    return next(longer, piece)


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
    # Lines of one observation stand in the order of their sub-ids, whichever came first.
    ordered = list(dict.fromkeys(piece.name for piece in stored))
    for name in (name for name in by_name if name not in ordered):
        kind, _, sub = name.rpartition("/")
        after = (
            x for x, n in enumerate(ordered) if n.startswith(f"{kind}/") and rank_of(n[len(kind) :]) > rank_of(sub)
        )
        ordered.insert(next(after, len(ordered)), name)
    return [piece for name in ordered for piece in by_name[name]]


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
            "name" not in span and body_of(text, [Span(label="findings", start=span["start"], end=span["end"])]) != own,
            *(span.get(name, report.get(name)) or "" for name in ("version", "report_status")),
        )
        for span in spans
    ]


def _says(piece: Piece) -> bool:
    """Whether it is more than a heading or a dash."""
    words = body_of(piece.text, [{"label": "findings", "start": 0, "end": len(piece.text)}])
    return any(map(str.isalnum, words))
