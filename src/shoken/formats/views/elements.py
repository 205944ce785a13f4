"""Pages as trees, which are written as HTML files or sent as JSON to the web page. Text in them stays text."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from shoken.formats.atomic import write_file
from shoken.formats.views.html import ASSETS

#: A name, its attributes, and then its children, which are elements or strings.
Element = list[Any]
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def element(name: str, *children: Element | str | None, **attributes: object) -> Element:
    """``name`` may end in a class, as in ``p.notice``. An underscore in an attribute's name is a hyphen."""
    tag, _, style = name.partition(".")
    own = {key.replace("_", "-"): str(value) for key, value in attributes.items()} | ({"class": style} if style else {})
    return [tag, own, *filter(None, children)]


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Element:
    def cell(value: Any) -> Element:
        return element("td", f"{value:,}" if isinstance(value, int) else value)

    head = element("tr", *(element("th", heading) for heading in headings))
    return element("table", element("thead", head), element("tbody", *(element("tr", *map(cell, r)) for r in rows)))


def report_link(row: Mapping[str, Any]) -> Element:
    """A report's id, which the web page turns into a link."""
    return element("span", row["report_id"], data_report=row["report_key"], data_number=row.get("number") or "")


def write_page(path: Path, title: str, language: str, content: Element) -> None:
    """One file that needs no network and runs no script."""
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("title", title),
        element("style", (ASSETS / "sheet.css").read_text(encoding="utf-8")),
    )
    page = _built(element("html", head, element("body", content), lang=language, translate="no"))
    write_file(path, b"<!doctype html>\n" + ElementTree.tostring(page, encoding="utf-8", method="html"))


def _built(tree: Element) -> ElementTree.Element:
    tag, attributes, *children = tree
    node = ElementTree.Element(tag, attributes)
    for child in children:
        if not isinstance(child, str):
            node.append(_built(child))
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + child
        else:
            node.text = (node.text or "") + child
    return node
