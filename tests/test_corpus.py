from collections import Counter
from pathlib import Path

import pytest

from shoken.extraction.structurer import split_sections
from shoken.languages.detection import detect_language
from shoken.languages.sections import find_sections, has_header
from shoken.schema.marks import marks_of
from shoken.schema.markup import read_markup

FILES = sorted((Path(__file__).parents[1] / "corpus").glob("*/*.txt"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_file_follows_the_schema(path):
    records = list(read_markup(path))
    assert records
    for record in records:
        assert record["facility"], record["id"]
        assert detect_language(record["text"]) == path.parent.name, record["id"]
        read = [mark for _, _, marks in split_sections(record) for mark in marks]
        assert len(read) == len(marks_of(record)), f"{record['id']} has a mark in its history"
        sections = find_sections(record["text"], record.get("sections", ()))
        if has_header(record["text"], sections):
            assert all(entity["start"] >= sections[0]["end"] for entity in record["entities"]), record["id"]


def test_ids_and_texts_are_distinct():
    records = [record for path in FILES for record in read_markup(path)]
    for field in ("id", "text"):
        assert [value for value, count in Counter(r[field] for r in records).items() if count > 1] == []
