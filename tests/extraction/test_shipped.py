import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.extraction.folder import SHIPPED
from shoken.extraction.structurer import MAX_CHARACTERS, load_structurer
from shoken.schema.marks import marks_of, violations
from shoken.schema.markup import parse, render


def structure(text, **options):
    return load_structurer(**options)({"id": "1", "text": text})


@pytest.mark.parametrize(
    "markup",
    [
        "[左肺下葉|S >1]に[長径|I >r][17mm|R r >1]の[不整な|C+ >1][結節|F+ 1]を認めます。[肺癌|D? >1]を疑います。",
        "[肝S5|S >1]に[腫瘤|F+ 1]を認める。腫瘤は前回より[増大|T+ >1]している。",
        "[縦隔|S >n]、[腋窩|S >n][リンパ節|S n >1][腫大|F- 1]なし。[腹水|F-]なし。",
        "[右|S >1][気胸|F- 1]は[消失|T+ >1]しています。",
        "臨床情報：膵癌疑い。\r\n[膵|S >1]に[腫瘤|F- 1]は認めません。",
        "[右肺中葉|S >1]に[⻑径|I >r][２１ ｍｍ⼤|R r >1]の[浸\r\n潤影|F+ 1]を認めます。",
        "[右肾|S >1]见[一|Q >1][类圆形|C+ >1][低密度影|F+ 1]，考虑[囊肿|D? >1]。",
        "[雙肺|S >1][紋理增多|F+ 1]，[縱隔|S >2]未見[增寬|F- 2]。",
    ],
)
def test_known_answers(markup):
    wanted = parse(markup)
    assert render(structure(wanted["text"]) | {"sections": []}) == render(wanted)


def test_remarks_are_kept_apart_from_findings():
    record = structure("右上葉に結節を認めます。3ヶ月後のCTで再検してください。その他、肺野に異常はありません。")
    assert [(r["label"], r["about"]) for r in record["remarks"]] == [("advice", [1]), ("other", [3])]
    assert [finding["certainty"] for finding in record["findings"]] == ["present", "no_other"]


@pytest.mark.parametrize("filler", ["胸水は認めません。", "撮像条件は前回と同一"])
def test_a_finding_at_the_end_of_a_long_report_is_found(filler):
    text = filler * (20_000 // len(filler)) + "\n左腎に9mmの結石を認めます。"
    last = structure(text)["findings"][-1]
    assert (last["text"], last["site_text"], last["size_mm"]) == ("結石", "左腎", 9)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "empty"),
        (" \n-", "empty"),
        ("【所見】\n【診断】", "empty"),
        ("臨床情報：肺癌疑い。", "empty"),
        ("The lungs are clear.", "unsupported_language"),
        ("肝" * (MAX_CHARACTERS + 1), "over_limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_report_with_no_result_says_why(text, status):
    record = structure(text)
    assert (record["status"], record["findings"], record["text"]) == (status, [], text)
    assert record["reason"]


pieces = [
    "右肺",
    "に",
    "結節",
    "3㎝",
    "を認める",
    "。",
    "\r\n",
    "⻑径",
    "なし",
    "ｶﾞｽ",
    "未见",
    "😀",
    " ",
    "診断：",
    "\x00",
]


@given(st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=30).map("".join))
def test_any_text_gives_exact_offsets_and_a_valid_record(text):
    record = structure(text)
    assert record["status"] != "failed"
    assert all(text[e["start"] : e["end"]] == e["text"] for e in record["entities"] + record["remarks"])
    assert list(violations(marks_of(record))) == []


def test_a_model_folder_is_checked(tmp_path):
    with pytest.raises(ShokenError, match="not a shoken model folder"):
        load_structurer(tmp_path)
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tagger.onnx").write_bytes(b"cut short")
    with pytest.raises(ShokenError, match="damaged"):
        load_structurer(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}), encoding="utf-8")
    with pytest.raises(ShokenError, match="Upgrade"):
        load_structurer(tmp_path)


def test_the_shipped_model_stays_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20_000_000
