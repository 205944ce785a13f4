import json

import pytest

from shoken.cli import main
from shoken.errors import ShokenError
from shoken.evaluation.model_scores import evaluate_structurer
from shoken.schema.markup import parse

GOLD = "[肝|S >1]と[脾|S >1]に[嚢胞|F+ 1]あり。[腹水|F-]なし。"


def record(markup, name="1"):
    return {"id": name, "facility": "A", **parse(markup)}


def test_scores_count_exact_matches():
    predicted = record("[肝|S >1]と脾に[嚢胞|F? 1]あり。[腹水|F+]なし。")
    result = evaluate_structurer([record(GOLD)], [predicted], errors=True)
    counts = {m: [result[m][k] for k in ("correct", "predicted", "gold")] for m in ("entities", "relations", "fgs")}
    assert counts == {"entities": [2, 3, 4], "relations": [1, 1, 2], "fgs": [1, 2, 3]}
    assert result["fgs"]["f1"] == result["facilities"]["A"]["fgs"]["f1"] == pytest.approx(0.4)
    assert result["entities"]["labels"]["segment"]["recall"] == 0.5
    assert [(e["error"], e["item"]) for e in result["errors"] if e["metric"] == "fgs"] == [
        ("missed", "[嚢胞|F+] [脾|S]"),
        ("missed", "[腹水|F-]"),
        ("spurious", "[腹水|F+]"),
    ]


def test_unmatched_ids_and_changed_text_are_errors():
    with pytest.raises(ShokenError, match=r"Only in the reference: 1\nOnly in the predictions: 2"):
        evaluate_structurer([record(GOLD)], [record(GOLD, "2")])
    with pytest.raises(ShokenError, match="another text"):
        evaluate_structurer([record(GOLD)], [record("[腹水|F-]なし。")])


def test_the_command_scores_the_shipped_model_also_on_gold_entities(tmp_path, capsys):
    (tmp_path / "gold.txt").write_text(f"=== 1 | facility=A\n{GOLD}\n", encoding="utf-8")
    for flags in (["--errors"], ["--json"]):
        with pytest.raises(SystemExit, match="0"):
            main(["evaluate", str(tmp_path), *flags])
    table, _, line = capsys.readouterr().out.strip().rpartition("\n")
    result = json.loads(line)
    assert result["fgs"]["f1"] == result["relations_on_gold_entities"]["f1"] == 1
    assert "Finding graphs (FGS)" in table
