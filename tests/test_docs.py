"""Every ``sh`` and ``python`` block of the docs, today's and the released, runs page by page beside the examples."""

import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED, NAMES = (ROOT / "tests/released/docs-0.1.0.txt").read_text(encoding="utf-8").split("\n# Names\n")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def links(page):
    """Each link within the project, as a path and an anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8"))
    return [(Path(os.path.normpath(page.parent / target)) if target else page, anchor) for target, anchor in found]


def blocks(text):
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def examples():
    """Today's pages, and the released ones whose examples have changed since."""
    today = {name_of(page): blocks(page.read_text(encoding="utf-8")) for page in PAGES}
    released = {f"0.1.0-{page.split()[0]}": blocks(page) for page in RELEASED.split("\n# Page ")[1:]}
    changed = {name: own for name, own in released.items() if own not in today.values()}
    return [pytest.param(own, id=name) for name, own in (today | changed).items() if own]


@pytest.mark.parametrize("name", NAMES.split())
def test_released_import_paths_work(name):
    assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("page", examples())
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]}
    earlier = ""
    for language, code in page:
        if language == "python":  # a block may go on from those before it
            code = earlier = code if "import shoken" in code else earlier + code
        command = [sys.executable, "-c", code] if language == "python" else ["bash", "-eo", "pipefail", "-c", code]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        assert result.returncode == 0, f"{code}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert [name_of(page) for page in PAGES[1:] if page not in linked] == []
