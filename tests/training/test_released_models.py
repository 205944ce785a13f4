"""Tiny model folders of format 1, which release 0.1.0 trained on the texts here."""

import json
import shutil
from pathlib import Path

import pytest

import shoken
from shoken.errors import ShokenError
from shoken.extraction.structurer import load_structurer
from shoken.schema.marks import marks_of
from shoken.training.finetuning import fine_tune
from shoken.vocabulary import load_vocabulary


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / "models-1.zip", folder)
    assert {json.loads(path.read_bytes())["format_version"] for path in folder.glob("*/model.json")} == {1}
    return folder


def knows(folder, records):
    return all(marks_of(load_structurer(folder)(record)) == marks_of(record) for record in records[:2])


@pytest.mark.parametrize("name", ["characters", "paper"])
def test_a_structurer_gives_the_answers_that_it_gave(released, records, name):
    assert knows(released / name, records)


def test_a_labeler_gives_the_labels_that_it_gave(released):
    labels = [shoken.label(text, model=released / "labeler")["labels"] for text in ("双肺纹理增多。", "左侧胸腔积液。")]
    assert labels == [["肺纹理增多"], ["胸腔积液"]]


def test_fine_tuning_writes_a_folder_that_lists_its_labels(released, records, tmp_path):
    settings = {"epochs": 1, "learning_rate": 1e-6, "head_learning_rate": 1e-6}
    fine_tune(records, tmp_path, released / "paper", load_vocabulary(), **settings)
    assert knows(tmp_path, records)
    manifest = json.loads((tmp_path / "model.json").read_bytes())
    assert (manifest["format_version"], manifest["labels"][0], manifest["plain"]) == (2, "finding", False)
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"id": "x", "labels": ["mood"]}), encoding="utf-8")
    with pytest.raises(ShokenError, match="mood"):
        load_structurer(tmp_path)
