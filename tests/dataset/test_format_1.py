"""``dataset-1.zip`` holds three studies' export, and the data set and private folder that release 0.1.0 made of it."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import shoken

PUBLISHED = ("set/*/*.png", "set-private/mapping.csv", "set-private/key")


@pytest.fixture(autouse=True)
def _released(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / "dataset-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


def published():
    return {path: path.read_bytes() for pattern in PUBLISHED for path in Path().glob(pattern)}


def test_building_again_keeps_every_pseudonym_split_text_and_image():
    before = published()
    assert shoken.build_dataset("reports.csv", "dicom", "set").studies == 3
    assert published() == before
    texts = (Path(folder, "annotation.json").read_text("utf-8") for folder in ("set-private/unscreened", "set"))
    old, new = (json.loads(text.replace("[姓名]", "[…]")) for text in texts)
    assert new == {split: [entry | {"other_abnormality": False} for entry in own] for split, own in old.items()}
    assert sum(path.suffix == ".png" for path in before) == 3


def test_an_old_journal_saves_no_image_from_screening():
    before = published()
    lost, *done = images = sorted(Path("set").glob("*/*.png"))
    # The journal knows files by their place and time, which unpacking changes; so it is told again, in format 1's way.
    with closing(sqlite3.connect("set-private/journal")) as journal, journal:
        for pair in ((film, image) for film in Path("dicom").glob("*/*") for image in images):
            files = [(str(path.absolute()), path.stat().st_size, path.stat().st_mtime_ns) for path in pair]
            entry = f"({shoken.__version__!r}, Rendering(size=None, window='standard'), {files!r})"
            journal.execute("INSERT INTO done VALUES (?)", (hashlib.sha256(entry.encode()).digest(),))
    for path in (lost, Path("set/annotation.json")):
        path.unlink()
    times = [path.stat().st_mtime_ns for path in done]
    shoken.build_dataset("reports.csv", "dicom", "set")
    assert published() == before
    assert [path.stat().st_mtime_ns for path in done] != times
