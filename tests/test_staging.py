import json

import pytest

import shoken
from shoken.patients.staging import group_of, stage_of
from shoken.vocabulary import load_vocabulary

P = "[右上葉|S >1]に[25mm|R >1]の[結節|F+ 1]があり、[肺癌|D+ >1]です。"
Z = "[左肺下叶|S >1]见[肿块|F+ 1]，[4.5cm|R >1]，考虑[肺癌|D? >1]。"


def node(site, base=P):
    return base + f"[{site}|S >n][リンパ節|S n >2][腫大|F+ 2]あり。"


CASES = [
    (P, "T1c N0 M0"),
    (Z, "T2b N0 M0"),
    ("[左S6|S >1]に[35mm|R >1]の[GGN|F+ 1]、[充実部|I >r][12mm|R r >1]、[肺癌|D? >1]疑い。", "T1b N0 M0"),
    ("[左S6|S >1]に[15mm|R >1]の[pure GGN|F+ 1]、[AIS|D? >1]疑い。", "Tis N0 M0"),
    *((P + f"[{s}|S >2]に[浸潤|F+ 2]。", f"{t} N0 M0") for s, t in [
        ("臓側胸膜", "T2a"), ("壁側胸膜", "T3"), ("心膜", "T3"), ("横隔神経", "T3"), ("左房", "T4"), ("椎体", "T4")]),
    (P + "[胸壁|S >2]への[浸潤|F? 2]を疑います。", "T3 N0 M0"),
    (P + "[胸壁|S >2]への[浸潤|F? 2]も否定できません。", "T1c N0 M0"),
    (Z + "不除外[胸壁|S >2][受侵|F? 2]。", "T2b N0 M0"),
    (P + "[右上葉|S >2]は[無気肺|F+ 2]。", "T2a N0 M0"),
    *((P + f"[{s}|S >2]に[結節|F+ 2]、[転移|D? >2]を疑う。", code) for s, code in [
        ("同一肺葉内", "T3 N0 M0"), ("右下葉", "T4 N0 M0"), ("左下葉", "T1c N0 M1a"), ("肝", "T1c N0 M1b")]),
    *((node(s), f"T1c {n} M0") for s, n in [
        ("#11R", "N1"), ("#4R", "N2"), ("#7", "N2"), ("#4L", "N3"), ("#5", "N3"),
        ("対側縦隔", "N3"), ("右鎖骨上窩", "N3")]),
    (node("#4R") + "[反応性|D? >2]を疑う。", "T1c N0 M0"),
    (Z + "[4R区|S >2]见[肿大淋巴结|F+ 2]。", "T2b N3 M0"),
    (P + "[右|S >2][胸水|F+ 2]あり。", "T1c N0 M0"),
    (Z + "[左侧|S >2][恶性胸腔积液|F+ 2]。", "T2b N0 M1a"),
    (Z + "[肝|S >2][多发|Q >2][转移|F+ 2]。", "T2b N0 M1c"),
    (P + "cT4N3M1cです。", "T1c N0 M0"),
    ("[右下葉|S >1]に[肺炎|F+ 1]。[左上葉|S >2]に[5mm|R >2]の[結節|F+ 2]。", "None None None"),
    ("[直腸癌|F+]。[右下葉|S >1]に[35mm|R >1]の[腫瘤|F+ 1]、[転移|D+ >1]です。", "None None None"),
]  # fmt: skip


@pytest.mark.parametrize(("markup", "code"), CASES)
def test_rules(record, markup, code):
    assert "{t} {n} {m}".format(**stage_of(record(markup), load_vocabulary())) == code


def test_editions_and_the_stated_stage(record):
    one = stage_of(record(node("#4R") + "T因子はT2a、N3、Stage IIIBと考えます。"), load_vocabulary(), edition=9)
    assert (one["n"], one["stage"]) == ("N2a", "IIB")
    assert one["stated"] == {"t": "T2a", "n": "N3", "m": None, "stage": "IIIB"}
    assert [group_of("T1", "N0", "M0"), group_of("TX", "N0", "M0"), group_of("T3", "N2", "M0")] == ["IA", None, "IIIB"]


def test_command_and_python_agree(run, tmp_path):
    text = "右肺上葉に長径45mmの腫瘤を認め、肺癌を疑います。右肺門リンパ節腫大を認めます。"
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert json.loads(run("stage", path).out)["stage"] == shoken.stage(text)["stage"] == "IIB"
    run("stage", path, "-o", tmp_path / "a.csv")
    assert "T2b,N1,M0,IIB" in (tmp_path / "a.csv").read_text(encoding="utf-8-sig")
