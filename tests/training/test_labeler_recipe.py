import json
import shutil

import pytest
import torch

import shoken as api
from shoken.errors import ShokenError
from shoken.formats.annotated import read_annotated
from shoken.labeling import load_labeler, load_scheme
from shoken.labeling.trained import TrainedLabeler, texts_of
from shoken.training.labeler import examples_of, train_labeler
from shoken.training.recipe import LabelerRecipe

NORMAL = "未见明显异常"
ROWS = [
    ("双肺纹理增多。", "咳嗽", ["肺纹理增多"]),
    ("双肺清晰。", "体检", [NORMAL]),
    ("胸腔积液，心影增大。", "咳嗽", ["心影增大", "胸腔积液"]),
    ("右气胸。", "咳嗽", []),
    # Only the clinical field tells these two apart.
    ("双肺清晰，见管影。", "置picc", [NORMAL, "PICC"]),
    ("双肺清晰，见管影。", "体检", [NORMAL]),
    ("双肺清晰。" * 14 + "胸腔积液。", "体检", ["胸腔积液"]),
]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.jsonl"
    rows = [{"findings": text, "sex": "男", "clinical_description": c, "labels": labels} for text, c, labels in ROWS]
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def trained(table, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labeler")
    schedule = LabelerRecipe().schedule.changed(epochs=120, learning_rate=2e-3, head_learning_rate=1e-2)
    recipe = LabelerRecipe(str(tiny_encoder), schedule=schedule)
    return folder, train_labeler(read_annotated([table]), folder, recipe, load_scheme())


def test_it_learns_and_the_label_command_uses_it(shoken, trained, table, tmp_path):
    assert shoken("label", table, "--model", trained[0], "--workers", 0, "-o", tmp_path / "out.jsonl") == 0
    found = list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))
    assert [record["labels"] for record in found] == [labels for _, _, labels in ROWS]
    assert (found[3]["parents"], found[4]["parents"]) == ([], ["正常", "设备"])
    for ending in ("csv", "html"):
        assert shoken("label", table, "--model", trained[0], "--workers", 0, "-o", tmp_path / f"out.{ending}") == 0


def test_it_has_two_encoders_and_heads_of_14_and_7(trained):
    report, clinical = trained[1].readers.values()
    assert report.head.out_features == 14 + 7
    assert not torch.equal(*(r.encoder.pretrained.get_input_embeddings().weight for r in (report, clinical)))


def test_the_export_answers_as_torch_does(trained, table):
    folder, model = trained
    records = list(read_annotated([table]))
    wanted = model.scores(model.batch(examples_of(records, load_scheme()))).sigmoid()[:, :14]
    found = [list(TrainedLabeler(folder).probabilities(record).values()) for record in records]
    assert torch.allclose(torch.tensor(found), wanted, atol=1e-4)


def test_a_disease_excludes_the_normal_label(trained, monkeypatch):
    labeler = TrainedLabeler(trained[0])
    monkeypatch.setattr(labeler, "probabilities", lambda _: {NORMAL: 0.99, "PICC": 0.9, "肺结节": 0.6})
    assert labeler({"text": "双肺清晰。"})["labels"] == ["PICC", "肺结节"]


@pytest.mark.parametrize(
    ("text", "status"), [("", "empty"), ("Clear.", "unsupported_language"), ("異常なし。", "unsupported_language")]
)
def test_a_report_that_it_cannot_read_is_not_normal(trained, text, status):
    record = api.label(text, model=trained[0])
    assert (record["status"], record["labels"]) == (status, [])


def test_it_gives_no_other_scheme(trained):
    with pytest.raises(ShokenError, match="only the labels it was trained on"):
        load_labeler(trained[0], scheme="chexpert")


def test_history_goes_to_the_clinical_encoder():
    record = {"text": "临床诊断：肺炎\n影像所见：双肺清晰。", "sex": "男", "age": "082Y00M20D"}
    assert texts_of(record) == {"report": "双肺清晰。", "clinical": "男。82岁。临床诊断：肺炎"}


def test_one_command_runs_the_ablations(shoken, table, tiny_encoder, tmp_path, capsys):
    command = ("train", "labeler", table, "--encoder", tiny_encoder, "--epochs", 1, "--ablations", "-o", tmp_path)
    assert shoken(*command, "--test", table, "--json") == 0
    assert list(json.loads(capsys.readouterr().out)) == ["full", "no-hierarchy", "no-dual", "baseline"]
    assert {path.parent.name for path in tmp_path.glob("*/clinical.onnx")} == {"full", "no-hierarchy"}
    assert shoken(*command, "--test", table) == 0
    output = capsys.readouterr()
    assert "Weighted kappa" in output.out
    assert "Training" not in output.err


def test_one_command_compares_encoders_on_any_scheme(shoken, tiny_encoder, slow_encoder, tmp_path, capsys):
    scheme = tmp_path / "mine.toml"
    scheme.write_text('[[labels]]\nname = "air"\nrules = [{ concepts = ["pneumothorax"] }]', encoding="utf-8")
    data = tmp_path / "data.txt"
    data.write_text("".join(f"=== {n} | labels=air\n右气胸。\n" for n in range(11)), encoding="utf-8")
    command = ("train", "labeler", data, "--encoder", tiny_encoder, "--encoder", slow_encoder, "-o", tmp_path / "out")
    assert shoken(*command) == 1
    assert "has the label 'air'" in capsys.readouterr().err
    assert shoken(*command, "--scheme", scheme, "--no-dual", "--epochs", 2, "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert [(s["reports"], s["labels"]["macro"]["f1"]) for s in scores.values()] == [(2, 1), (2, 1)]
    scheme.unlink()
    moved = shutil.move(tmp_path / "out" / slow_encoder.name, tmp_path / "moved")
    assert api.label("右气胸。", model=moved)["labels"] == ["air"]


def test_a_scheme_needs_no_rules_to_train_and_label(shoken, tiny_encoder, tmp_path):
    scheme, data, folder = tmp_path / "own.toml", tmp_path / "data.txt", tmp_path / "model"
    scheme.write_text('labels = [{ name = "急" }, { name = "缓" }]', encoding="utf-8")
    data.write_text("=== 1 | labels=急\n右气胸。\n=== 2 | labels=缓\n双肺纹理增多。\n", encoding="utf-8")
    options = ["--scheme", scheme, "--encoder", tiny_encoder, "--epochs", 1, "--no-dual", "--test", data]
    assert shoken("train", "labeler", data, *options, "-o", folder) == 0
    assert list(api.label("右气胸。", model=folder, scheme=scheme)["probabilities"]) == ["急", "缓"]
