import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.patients.staging import stage_of
from shoken.patients.staging.stage_groups import group_of
from shoken.vocabulary import load_vocabulary

P = "[右上葉|S >1]に[25mm|R >1]の[結節|F+ 1]があり、[肺癌|D+ >1]です。"
Z = "[左肺下叶|S >1]见[肿块|F+ 1]，[4.5cm|R >1]，考虑[肺癌|D? >1]。"
G = "[左S6|S >1]に[15mm|R >1]の[GGN|F+ 1]。"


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
    *((f"[{site}|S >1]に{words}[{name}|F+ 1]、[肺癌|D? >1]疑い。", f"{t} N0 M0") for site, words, name, t in [
        ("左下葉", "", "結節", "T1"), ("左下葉", "", "腫瘤", "T2"), ("左下葉", "巨大な", "腫瘤", "T4"),
        ("左下葉", "", "浸潤影", "TX"), ("左肺門部", "", "病変", "T2"), ("左下葉", "[7cm|R >1]を超える", "腫瘤", "T4"),
        ("左下葉", "[5cm|R >1]以上の", "腫瘤", "T3"), ("左下葉", "巨大な[65mm|R >1]の", "腫瘤", "T3")]),
    ("[左肺下叶|S >1]见巨大[肿块|F+ 1]，考虑[肺癌|D? >1]。", "T4 N0 M0"),
    (G + "[肺癌|D? >1]疑い。", "T1 N0 M0"),
    (G + "[充実部|C- >1]なし。[肺癌|D? >1]疑い。", "Tis N0 M0"),
    (G + "[MIA|D? >1]疑い。", "T1mi N0 M0"),
    (G + "[肺癌|D? >1]疑い。[右下葉|S >2]に[55mm|R >2]の[腫瘤|F+ 2]。", "T3 N0 M0"),
    (P + "[心膜への浸潤|D? >1]を疑う。", "T3 N0 M0"),
    ("[左上葉|S >1]に[40mm|R >1]の[腫瘤|F+ 1]、[肺癌胸壁浸潤|D+ >1]。", "T3 N0 M0"),
    (P + "[気管分岐部|S >2]まで[腫瘍|F+ 2]が及ぶ。", "T4 N0 M0"),
    (Z + "[左肺动脉|S >2]被[包绕|F+ 2]。", "T2b N0 M0"),
    (Z + "[左肺动脉|S >2,3]被[包绕|F+ 2]、[变窄|F+ 3]。", "T4 N0 M0"),
    (P + "[両肺|S >2]に[小結節|F+ 2]が[多発|Q >2]。", "T1c N0 M0"),
    (P + "[両肺|S >2]に[びまん性|C+ >2]の[粒状影|F+ 2]。", "T4 N0 M1a"),
    (P + "[両肺|S >2]に[びまん性|C+ >2]の[粒状影|F+ 2]、[細気管支炎|D? >2]疑い。", "T1c N0 M0"),
    (P + "[両肺|S >2]に[小結節|F+ 2]が[多発|Q >2]。[肝|S >3][転移|F+ 3]あり。", "T4 N0 M1b"),
    (P + "[多発|Q >2][肺|S >2][転移|F+ 2]あり。", "T4 N0 M1a"),
    (P + "[末梢|S >2]に[複数|Q >2]の[結節|F+ 2]、[肺内転移|D+ >2]。", "T3 N0 M0"),
    (P + "[両肺|S >2]に[小葉間隔壁肥厚|F+ 2]、[癌性リンパ管症|D? >2]疑い。", "T1c N0 M1a"),
    (P + "[右肺門|S >2][リンパ節|F+ 2]と一塊です。", "T1c N1 M0"),
    (Z + "[左肺门|S >2][淋巴结|F+ 2]与肿块融合。", "T2b N1 M0"),
    (P + "[縦隔|S >n][リンパ節|S n >2]は[両側性|C+ >2]に[腫大|F+ 2]。", "T1c N3 M0"),
    (node("右肺門")[:-3] + "、[気管左側|S >3]にも[腫大|F+ 3]。", "T1c N3 M0"),
    *((node(s), f"T1c {n} M0") for s, n in [("#12", "N1"), ("対側", "N3"), ("右葉気管支間", "N1"), ("右斜角筋", "N3")]),
    ("[左下葉|S >1]に[47mm|R >1]の[不整形|C+ >1][腫瘤|F+ 1]。", "T2b N0 M0"),
    ("[左下葉|S >1]に[12mm|R >1]の[不整形|C+ >1][結節|F+ 1]。", "None None None"),
    (P + "[右肺門|S >n][リンパ節|S n >2]に[直接浸潤|F+ 2]。", "T1c N1 M0"),
    ("[左下葉|S >1]に[15mm|R >1]の[結節|F+ 1]。[遠隔転移|F- 2]なし。", "T1b N0 M0"),
    ("[左下葉|S >1]に[4mm|R >1]の[結節|F+ 1]。[遠隔転移|F- 2]なし。", "None None None"),
    ("[胃癌術後|F+]。[左下葉|S >1]に[15mm|R >1]の[結節|F+ 1]。[遠隔転移|F- 2]なし。", "None None None"),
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


@given(st.lists(st.integers(1, 150), min_size=2, max_size=2).map(sorted), st.sampled_from([8, 9]))
def test_a_larger_tumour_is_never_a_lower_category(record, sizes, edition):
    small, large = (stage_of(record(P.replace("25", str(n))), load_vocabulary(), edition=edition) for n in sizes)
    assert small["t"] <= large["t"]
    assert small["stage"].replace("III", "J") <= large["stage"].replace("III", "J")


SPREAD = {
    "[胸壁|S >2]に[浸潤|F+ 2]。": "T3 N0 M0",
    "[左房|S >3]に[浸潤|F+ 3]。": "T4 N0 M0",
    "[胸壁|S >4]の[骨破壊|F- 4]なし。": "T1c N0 M0",
    "[#7|S >a][リンパ節|S a >5][腫大|F+ 5]あり。": "T1c N2 M0",
    "[左肺門|S >b][リンパ節|S b >6][腫大|F+ 6]あり。": "T1c N3 M0",
    "[肝|S >7]に[転移|F+ 7]。": "T1c N0 M1b",
    "[左腎|S >8]に[80mm|R >8]の[嚢胞|F+ 8]。": "T1c N0 M0",
}


@given(st.lists(st.sampled_from(list(SPREAD)), unique=True, min_size=1))
def test_the_highest_criterion_wins_in_any_order(record, sentences):
    staged = stage_of(record(P + "".join(sentences)), load_vocabulary())
    each = zip(*(SPREAD[sentence].split() for sentence in sentences), strict=True)
    assert [staged[part] for part in "tnm"] == list(map(max, each))


@given(st.sampled_from([case for case in CASES if not re.search("[#R]\\d|\\d[RL]区", case[0])]))
def test_a_mirrored_patient_has_the_same_stage(record, case):
    mirrored = case[0].replace("左房", "心房").translate(str.maketrans("左右", "右左"))
    assert "{t} {n} {m}".format(**stage_of(record(mirrored), load_vocabulary())) == case[1]


def test_command_and_python_agree(run, tmp_path):
    text = "右肺上葉に長径45mmの腫瘤を認め、肺癌を疑います。右肺門リンパ節腫大を認めます。"
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert json.loads(run("stage", path).out)["stage"] == shoken.stage(text)["stage"] == "IIB"
    run("stage", path, "-o", tmp_path / "a.csv")
    assert "T2b,N1,M0,IIB" in (tmp_path / "a.csv").read_text(encoding="utf-8-sig")
