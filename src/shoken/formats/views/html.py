"""A self-contained HTML page, and the highlighting that other pages can share."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from shoken.formats.atomic import write_atomically
from shoken.formats.record_layout import Highlight, Layout
from shoken.formats.views import facts_of, view_of
from shoken.schema.records import Record

#: ``highlight.css`` here styles what `highlight` returns, on any page.
ASSETS = Path(__file__).parent / "assets"


def highlight(text: str, highlights: Sequence[Highlight]) -> Markup:
    """The text as HTML, each highlight a ``<mark class="LABEL CERTAINTY" data-i="INDEX">``.

    Where highlights overlap the marks nest, the shortest innermost. The element's text content is exactly ``text``.
    """
    starting: dict[int, list[int]] = {}
    for index, span in enumerate(highlights):
        starting.setdefault(span.start, []).append(index)
    parts: list[str] = []
    active: list[int] = []
    for start, end in pairwise(sorted({0, len(text), *starting, *(span.end for span in highlights)})):
        active = [i for i in (*active, *starting.get(start, ())) if highlights[i].end > start]
        for index in sorted(active, key=lambda i: highlights[i].start - highlights[i].end):
            _, _, label, certainty = highlights[index]
            kind = escape(f"{label} {certainty}".strip())
            parts.append(f'<mark class="{kind}" data-i="{index}">')
        # An HTML parser drops a bare carriage return and NUL, which would shift every offset after it.
        parts.append(str(escape(text[start:end])).replace("\r", "&#13;").replace("\0", "\ufffd"))
        parts.append("</mark>" * len(active))
    return Markup("".join(parts))


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@dataclass(frozen=True)
class Page:
    layout: Layout

    def encode(self, records: list[Record]) -> bytes:
        return "".join(map(self._article, records)).encode(errors="replace")

    def _article(self, record: Record) -> str:
        text, view = view_of(self.layout, record)
        template = _templates().get_template("report.html")
        marked = highlight(text, view.highlights)
        return template.render(record=record, facts=facts_of(record), text=marked, view=view, name=self.layout.name)

    def assemble(self, path: Path, batches: Callable[[], Iterable[bytes]]) -> None:
        style = "".join((ASSETS / name).read_text(encoding="utf-8") for name in ("highlight.css", "page.css"))
        script = (ASSETS / "page.js").read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        template = _templates().get_template("page.html")
        page = template.render(name=self.layout.name, style=Markup(style), script=Markup(script), digest=digest)
        before, after = page.encode().split(b"<!-- reports -->")
        with write_atomically(path) as file:
            file.write(before)
            file.writelines(batches())
            file.write(after)
