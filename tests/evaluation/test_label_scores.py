import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from shoken.cli import main
from shoken.errors import ShokenError
from shoken.evaluation.gold import read_gold
from shoken.evaluation.label_scores import evaluate_labels
from shoken.evaluation.model_scores import evaluate
from shoken.labeling import load_scheme

NAMES = load_scheme().names[:4]
LABELS = st.lists(st.sampled_from(NAMES), unique=True)


@given(st.lists(st.tuples(LABELS, LABELS), max_size=12))
def test_scores_agree_with_scikit_learn(rows):
    rows = [*rows, (list(NAMES), []), ([], [NAMES[0]])]  # so that every kappa is defined
    scores = evaluate_labels([({"labels": a}, {"labels": b}) for a, b in rows], load_scheme())
    gold, found = (np.array([[name in row[side] for name in NAMES] for row in rows]) for side in (0, 1))
    for average in ("macro", "weighted", "micro"):
        assert scores[average]["f1"] == pytest.approx(f1_score(gold, found, average=average, zero_division=0))
    kappas = [cohen_kappa_score(gold[:, x], found[:, x]) for x in range(len(NAMES))]
    assert [scores["each"][name]["kappa"] for name in NAMES] == pytest.approx(kappas)
    assert scores["macro"]["kappa"] == pytest.approx(np.mean(kappas))
    assert scores["weighted"]["kappa"] == pytest.approx(np.average(kappas, weights=gold.sum(axis=0)))


def test_predictions_pair_by_id_and_errors_are_listed():
    gold = [{"id": "a", "labels": ["PICC"]}, {"id": "b", "labels": []}]
    result = evaluate(gold, [{"id": "b", "labels": ["未见明显异常"]}, {"id": "a", "labels": ["PICC"]}], errors=True)
    assert result["labels"]["false_normal"] == 0.5
    assert [(error["id"], error["error"]) for error in result["errors"]] == [("b", "spurious")]


def test_a_label_outside_the_scheme_is_an_error():
    with pytest.raises(ShokenError, match="气胸"):
        evaluate([{"id": "a", "text": "气胸。", "labels": ["气胸"]}])


def test_the_command_runs_the_model(tmp_path, capsys):
    path = tmp_path / "gold.jsonl"
    path.write_text(json.dumps({"id": "a", "findings": "心影增大。", "labels": ["心影增大", "PICC"]}), encoding="utf-8")
    with pytest.raises(SystemExit):
        main(["evaluate", str(path), "--json"])
    assert json.loads(capsys.readouterr().out)["labels"]["micro"]["recall"] == 0.5
    with pytest.raises(SystemExit):
        main(["evaluate", str(path), "--errors"])
    assert "weighted by frequency" in capsys.readouterr().out


def test_gold_labels_from_a_table(tmp_path):
    names, path = load_scheme().names, tmp_path / "gold.csv"
    marks = ",".join("1" if name == "心影增大" else "0" for name in names)
    for content in (
        f"id,text,{','.join(names)}\na,心影增大。,{marks}\n",
        "id,text,疾病标签\na,心影增大。,心影增大；\n",
    ):
        path.write_text(content, encoding="utf-8")
        assert [record["labels"] for record in read_gold([path], "labels")] == [["心影增大"]]
    path.write_text("id,text,心影增大\na,心影增大。,1\n", encoding="utf-8")
    with pytest.raises(ShokenError, match="no 0/1 column for: 未见明显异常"):
        read_gold([path], "labels")


@pytest.mark.parametrize("command", [["evaluate"], ["train", "labeler", "-o", "model", "--encoder", "."]])
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"text": "右肺", "entities": [{"label": "segment", "start": 0, "end": 2}]}, "leads to no finding"),
        ({"memo": "心影增大。"}, "has no text"),
        ({"text": "心影增大。", "date": "01/02/2024"}, "several ways"),
    ],
)
def test_faulty_gold_is_refused(tmp_path, monkeypatch, capsys, command, row, fault):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.jsonl").write_text(json.dumps(row | {"labels": ["心影增大"]}), encoding="utf-8")
    with pytest.raises(SystemExit, match="1"):
        main([*command, "gold.jsonl"])
    assert fault in capsys.readouterr().err


def test_a_broken_row_of_a_gold_table_is_named(tmp_path):
    (tmp_path / "gold.csv").write_text("id,text,labels\na,心影增大,余正常。,心影增大\n", encoding="utf-8")
    with pytest.raises(ShokenError, match="line 2 has 4 cells"):
        read_gold([tmp_path / "gold.csv"], "labels")
