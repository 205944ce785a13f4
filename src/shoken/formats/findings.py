"""The layout of structured reports: one row for each finding graph."""

import re
from collections.abc import Iterable, Iterator
from typing import ClassVar

from shoken.formats.layout import Columns, Highlight, Line, Row, View
from shoken.schema.records import Attribute, Finding, Record, sign_of

#: How many characters on each side of a finding its quoted sentence may take.
_REACH = 200
# A line break ends a sentence only where it does not look like a hard wrap.
_SENTENCE_END = re.compile(r"[。｡！？]|[.．](?!\d)(?<!\d.)|\n(?=\s*\n|\s*[・●■【\[#＃]|\s*\d+[.．、)）](?!\d))")
_CERTAINTIES = {"-": "absent", "?": "suspected"}
_REMARKS = {"advice": "Advice", "unassessable": "Not assessable"}


class FindingsLayout:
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
    }

    def rows(self, record: Record) -> Iterator[Row]:
        advice: dict[int, list[str]] = {}
        for remark in record.get("remarks", ()):
            for index in remark["about"] if remark["label"] == "advice" else ():
                advice.setdefault(index, []).append(remark["text"])
        for graph in record["findings"]:
            index = graph["entities"][0]
            entity = record["entities"][index]
            cells = {
                **graph,
                "finding": entity["text"],
                "diagnoses": list_attributes(graph["diagnoses"]) or None,
                "characteristics": list_attributes(graph["characteristics"]) or None,
                "advice": "; ".join(advice.get(index, ())) or None,
                "start": entity["start"],
                "end": entity["end"],
                "sentence": sentence_around(record, entity["start"], entity["end"]),
            }
            yield tuple(map(cells.get, self.columns))

    def view(self, record: Record) -> View:
        graphs = record["findings"]
        lines = [
            Line(
                (
                    graph["text"],
                    graph["certainty"].replace("_", " "),
                    graph["site_text"] or "",
                    _size(graph),
                    graph["change"] or "",
                    list_attributes([*graph["diagnoses"], *graph["characteristics"]]),
                    *((graph[name] or "").replace("_", " ") for name in ("concept", "site")),
                ),
                "absent" if graph["certainty"] == "no_other" else graph["certainty"],
                graph["entities"],
                graph["section"].capitalize() if graph["section"] != before else "",
            )
            for graph, before in zip(graphs, ["findings", *(graph["section"] for graph in graphs)], strict=False)
        ]
        notes = [(_REMARKS[r["label"]], r["text"]) for r in record.get("remarks", ()) if r["label"] in _REMARKS]
        header = ("Finding", "Certainty", "Site", "Size", "Change", "Details", "Concept", "Anatomy")
        return View(highlights_of(record), header, lines, notes, spare=("Anatomy", "Concept"))


def highlights_of(record: Record) -> list[Highlight]:
    """A record's entities, each at its own index, and then its remarks."""
    entities = [
        Highlight(e["start"], e["end"], e["label"], _CERTAINTIES.get(sign_of(e), "")) for e in record["entities"]
    ]
    return entities + [Highlight(r["start"], r["end"], r["label"]) for r in record.get("remarks", ())]


def sentence_around(record: Record, start: int, end: int) -> str:
    """The sentence that holds ``text[start:end]``, on one line, and cut short where it is very long."""
    text = record["text"]
    first, last = max(0, start - _REACH), end + _REACH
    for section in record.get("sections", ())[:_REACH]:
        if section["start"] <= start < section["end"]:
            first, last = max(first, section["start"]), min(last, section["end"])
    for match in _SENTENCE_END.finditer(text, first, last):
        if match.end() <= start:
            first = match.end()
        elif match.start() >= end:
            last = match.end()
            break
    return " ".join(text[first:last].split())


def list_attributes(attributes: Iterable[Attribute]) -> str:
    """The attributes in one cell, each with its certainty unless it is present."""
    return "; ".join(a["text"] + ("" if a["certainty"] == "present" else f" ({a['certainty']})") for a in attributes)


def _size(graph: Finding) -> str:
    sizes = (("", graph["size_mm"]), ("solid ", graph["solid_size_mm"]), ("was ", graph["previous_size_mm"]))
    parts = [f"{word}{size:g}mm" for word, size in sizes if size is not None]
    if graph["size_shared"]:
        parts.append("shared")
    if (graph["count"] or 0) > 1 or graph["multiple"]:
        parts.append(f"×{graph['count']}" if graph["count"] else "multiple")
    return ", ".join(parts)
