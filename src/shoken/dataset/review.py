"""The pages on which someone checks a data set before release, and what they leave out."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Template

from shoken.dataset.published import Entry
from shoken.errors import ShokenError
from shoken.formats.atomic import write_file

_NAME = re.compile(r"\bs[b-v]{16}(?:-frontal|-lateral)?\b")
_PAGE = 200


def exclusions(private: Path, deleted: Iterable[str]) -> set[str]:
    """The studies and images that any ``excluded*.txt`` names, once the ``deleted`` images have been added."""
    if lines := "".join(f"\n{name}" for name in deleted):
        own = private / "excluded.txt"
        write_file(own, (own.read_bytes() if own.exists() else b"") + lines.encode() + b"\n")
    names = set()
    for path in private.glob("excluded*.txt"):
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            if match := _NAME.search(line):
                names.add(match[0])
            elif line.strip():
                raise ShokenError(f"{path}, line {number}: name one study or image a line, and save as UTF-8.")
    return names


def write_review(private: Path, folder: Path, entries: list[Entry], notes: dict[str, list[str]]) -> None:
    """``notes`` says by study what was masked and dropped."""
    for old in private.glob("review*.html"):
        old.unlink()
    template = Template((Path(__file__).parent / "data" / "review.html").read_text("utf-8"), autoescape=True)
    starts = range(0, len(entries), _PAGE)
    pages = [f"review-{1 + start // _PAGE}.html" if start else "review.html" for start in starts]
    for page, start in zip(pages, starts, strict=True):
        own = entries[start : start + _PAGE]
        html = template.render(entries=own, notes=notes, pages=pages, root=folder.resolve().as_uri())
        write_file(private / page, html.encode())
