import json

import polars as pl
import pytest

import shoken
from shoken.cli import main

REFERENCE = "右肺上叶见直径约10mm结节。左侧少量胸腔积液。未见气胸。"
NORMAL = "两肺纹理清晰。心影不大。"


@pytest.mark.parametrize(
    ("generated", "reference"),
    [
        ("左侧胸水。右上肺结节影，约1cm。", REFERENCE),
        ("心肺未见明显异常。", NORMAL),
        ("左侧胸腔积液。右侧胸腔积液。", "双侧胸腔积液。"),
        ("右肺上叶结节，直径8mm。", "所见：右肺上叶见直径8mm结节。\n诊断：右肺结节。"),
        ("肝S6に1cmの嚢胞あり。", "肝S6に径10mm大の嚢胞を認めます。腹水はありません。"),
    ],
)
def test_a_paraphrase_scores_fully(generated, reference):
    assert shoken.reward(generated, reference) == 1


@pytest.mark.parametrize(
    ("generated", "reference", "reason"),
    [
        ("右侧胸腔积液。", "左侧胸腔积液。", "side"),
        ("未见胸腔积液。", "左侧胸腔积液。", "sign"),
        ("右肺上叶见直径25mm结节。", "右肺上叶见直径6mm结节。", "size"),
        ("右肺下叶结节。", "右肺上叶结节。", "site"),
        ("心影增大。", "左侧气胸。", "unmentioned"),
        ("左腎に嚢胞を認めます。", "右腎に嚢胞を認めます。", "side"),
        ("胸水は認めません。", "胸水を認めます。", "sign"),
    ],
)
def test_a_flip_scores_low_and_is_named(generated, reference, reason):
    result = shoken.score(generated, reference)
    assert result["finding_f1"] <= 0.25
    assert [fact["reason"] for fact in result["per_report"][0]["missed"]] == [reason]


def test_a_vaguer_report_earns_part():
    assert 0.5 < shoken.reward("右肺结节。", "右肺上叶磨玻璃结节。") < 1


@pytest.mark.parametrize("generated", ["", None, "!?… 123", "阿巴阿巴，阿巴"])
@pytest.mark.parametrize("reference", [NORMAL, "左侧气胸。", REFERENCE])
def test_saying_nothing_earns_nothing(generated, reference):
    assert shoken.reward(generated, reference, label_weight=0.5) == 0


ENGLISH = "There is a right pneumothorax."


@pytest.mark.parametrize(
    ("generated", "reference", "message"),
    [
        (ENGLISH, ENGLISH, "Reference 1 is in an unsupported language"),
        ([NORMAL, ENGLISH], NORMAL, "Generated text 2 is in an unsupported language.*unsupported=0"),
        ("오른쪽 기흉이 있습니다", NORMAL, "Generated text 1"),
        ([NORMAL] * 2, [NORMAL, " "], "Reference 2 is empty"),
    ],
)
def test_what_cannot_be_judged_is_an_error(generated, reference, message):
    with pytest.raises(shoken.ShokenError, match=message):
        shoken.reward(generated, reference)


def test_a_training_run_can_name_the_reward_of_an_unsupported_language():
    assert shoken.reward([ENGLISH, NORMAL], NORMAL, unsupported=-1) == [-1, 1]
    with pytest.raises(shoken.ShokenError, match="Reference 1"):
        shoken.reward(ENGLISH, ENGLISH, unsupported=0)


def test_score_counts_a_stray_language_and_refuses_a_whole_system():
    assert shoken.score([ENGLISH, NORMAL], [NORMAL] * 2)["failed_generations"] == {"unsupported_language": 1}
    with pytest.raises(shoken.ShokenError, match="2 of the 2 generated reports"):
        shoken.score([ENGLISH] * 2, [NORMAL] * 2)


def test_repetition_earns_nothing_more():
    assert shoken.reward(["左侧胸腔积液。" * 5, "左侧胸腔积液。"], REFERENCE) == pytest.approx([2 / 3] * 2)


def test_an_empty_generation_misses_everything_and_an_empty_reference_is_listed():
    result = shoken.score({"b": "", "a": REFERENCE, "c": NORMAL}, {"a": REFERENCE, "b": REFERENCE, "c": ""})
    assert (result["ce_precision"], result["ce_recall"], result["finding_recall"]) == (1, 0.5, 0.5)
    assert (result["failed_generations"], result["skipped_references"]) == ({"empty": 1}, {"c": "empty"})
    assert result["per_report"][1]["missed_labels"] == ["肺结节", "胸腔积液"]


def test_unmatched_ids_are_named():
    with pytest.raises(shoken.ShokenError, match=r"(?s)reference: b.*generated reports: c"):
        shoken.score({"a": NORMAL, "c": NORMAL}, pl.DataFrame({"id": ["a", "b"], "text": [NORMAL] * 2}))
    with pytest.raises(shoken.ShokenError, match="2 generated texts and 1 references"):
        shoken.reward([NORMAL] * 2, [NORMAL])


def test_intervals_and_the_paired_test():
    references = [REFERENCE, NORMAL] * 15
    generated = [*references[:24], *[NORMAL] * 6]
    result = shoken.score(generated, references, baseline=["心影增大。"] * 30, resamples=200)
    low, high = result["intervals"]["ce_f1"]
    assert low < result["ce_f1"] < high
    assert result["baseline"]["ce_f1"]["p"] < 0.01 < result["baseline"]["ce_f1"]["interval"][0]
    same = shoken.score(generated, references, baseline=generated, resamples=200)
    assert same["baseline"]["ce_f1"] == {"score": result["ce_f1"], "difference": 0, "interval": [0, 0], "p": 1}
    assert same["intervals"] == result["intervals"]


def test_the_command(tmp_path, capsys):
    (tmp_path / "g.csv").write_text(f"id,output\n2,{NORMAL}\n1,左侧胸腔积液。\n", encoding="utf-8")
    (tmp_path / "r.csv").write_text(f"id,text\n1,{REFERENCE}\n2,{NORMAL}\n", encoding="utf-8")
    arguments = ["score", str(tmp_path / "g.csv"), str(tmp_path / "r.csv"), "--generated-column", "output"]
    with pytest.raises(SystemExit):
        main([*arguments, "--json"])
    assert json.loads(capsys.readouterr().out)["ce_f1"] == pytest.approx(0.8)
    with pytest.raises(SystemExit):
        main([*arguments, "--details", "--baseline", arguments[1]])
    assert "nodule" in capsys.readouterr().out
