"""Which lesion a feature, a change, a size, a score or advice is said of, given the right marks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st


def each(made, *names):
    return [tuple(lesion[name] for name in names) if len(names) > 1 else lesion[names[0]] for lesion in made["lesions"]]


ITEMS = [
    ("[右肺下叶|S >1]，[实性|C+ >1]，[5mm|R >1]，[同前|T- >1]", ("solid_nodule", 5, "stable")),
    ("[左肺上叶|S >1]，[磨玻璃|C+ >1]，[8mm|R >1]，[新发|T+ >1]", ("ground_glass_nodule", 8, "new")),
    ("[右肺中叶|S >1]，[12mm|R >1]，[部分实性|C+ >1]，较前[增大|T+ >1]", ("part_solid_nodule", 12, "increased")),
    ("[左肺下叶|S >1]，[3mm|R >1]", ("nodule", 3, None)),
]


@given(
    items=st.permutations(ITEMS),
    count=st.integers(2, 4),
    stop=st.sampled_from(["；", "。", "\n"]),
    numbered=st.booleans(),
)
def test_items_under_one_lead_keep_their_own_features_and_changes(record, items, count, stop, numbered):
    rows = [f"{f'{n}.' * numbered}{markup}" for n, (markup, _) in enumerate(items[:count], 1)]
    made = record("[双肺|S >1][多发|Q >1][结节|F+ 1]：" + stop.join(rows))
    assert each(made, "concept", "size_mm", "change") == [wanted for _, wanted in items[:count]]
    assert len({len(graph["entities"]) for graph in made["findings"] if graph["size_mm"]}) == 1  # graphs stay whole


@pytest.mark.parametrize(
    ("markup", "changes"),
    [
        (
            "[結節|F+ 1]があり、[右S1|S >1]は[8mm|R >1]で[増大|T+ >1]、[左S9|S >1]は[4mm|R >1]で[不変|T- >1]。",
            ["increased", "stable"],
        ),
        ("[结节|F+ 1]，[右上叶|S >1]者[8mm|R >1]，[左下叶|S >1]者[5mm|R >1]，较前[相仿|T- >1]。", ["stable"] * 2),
        ("[结节|F+ 1]：[右上叶|S >1][8mm|R >1]；[左下叶|S >1][5mm|R >1]，均[同前|T- >1]。", ["stable"] * 2),
        ("[結節|F+ 1]\n①[右S1|S >1] [8mm|R >1]\n②[左S9|S >1] [4mm|R >1]\n前回と[同様|T- >1]。", ["stable"] * 2),
        (
            "[结节|F+ 1]较前[相仿|T- >1]：[右上叶|S >1][8mm|R >1]；[左下叶|S >1][5mm|R >1]，[新发|T+ >1]。",
            ["stable", "new"],
        ),
    ],
)
def test_a_change_is_of_its_item_or_of_them_all(record, markup, changes):
    assert each(record(markup), "change") == changes


def test_advice_and_diagnoses_stay_with_their_item(record):
    made = record(
        "[肝|S >a,b]に[腫瘤|F+ 1]。\n1) [S8|S a >1] [20mm|R >1]、[HCC|D? >1]疑い、[造影MRI|A >1]を。\n"
        "2) [S3|S b >1] [9mm|R >1]、[血管腫|D+ >1]、[1年後に再検|A >1]。"
    )
    assert [[d["text"] for d in own] for own in each(made, "diagnoses")] == [["HCC"], ["血管腫"]]
    assert [advice["lesions"] for advice in made["advice"]] == [[1], [2]]


@pytest.mark.parametrize(
    "markup",
    [
        "[右侧胸腔|S >1]见[少量|R >1][积液|F+ 1]，[左侧|S >1]未见。",
        "[右|S >1]に[胸水|F+ 1]を認めますが、[左|S >1]には認めません。",
        "[胸水|F+ 1]：[右|S >1](+)、[左|S >1](-)",
    ],
)
def test_a_site_with_only_a_denial_after_it_lacks_the_finding(record, markup):
    found = each(record(markup), "concept", "side", "certainty")
    assert found == [("pleural_effusion", "right", "present"), ("pleural_effusion", "left", "absent")]


@pytest.mark.parametrize(
    ("markup", "sides"),
    [
        ("[右前頭葉|S >1]、[頭頂葉|S >1]に[梗塞|F+ 1]", ["right", "right"]),
        ("[左侧股静脉|S >1]、[胫后动脉|S >1]见[血栓|F+ 1]", ["left", "left"]),
        ("[右視床|S >1]、[橋|S >1]に[梗塞|F+ 1]", ["right", None]),
        ("左：[総腸骨動脈|S >1]に[ステント|F+ 1]。[浅大腿動脈|S >2]に[狭窄|F+ 2]。", ["left", "left"]),
        ("[左|S >1][気胸|F+ 1]は[肺尖部|S >1]に残る。", ["left"]),
    ],
)
def test_a_side_holds_for_the_sites_after_it_that_have_sides(record, markup, sides):
    assert each(record(markup), "side") == sides


@pytest.mark.parametrize(
    ("markup", "sizes"),
    [
        ("部位 | 前回(mm) | 今回(mm)\n[肝|S >1][転移|F+ 1] | [12|R >1] | [18|R >1]", [(18, 12)]),
        ("径はミリ\n　　前回　　今回\n[肝|S >1][腫瘤|F+ 1]　　[21|R >1]　　[27|R >1]　　壊死あり", [(27, 21)]),
        (
            "単位はmmです。以下に所見を示します。\n[脳室|S >1][拡大|F+ 1]、[Evans index|I >r] [0.36|R r >1]",
            [(None, None)],
        ),
        ("单位：cm\n[右肾|S >1][囊肿|F+ 1] [2.4×1.9|R >1]", [(24, None)]),
        ("[右乳腺|S >1][腫瘤|F+ 1]\n[腫瘤径|I >r](mm)：[9→14|R r >1]", [(14, 9)]),
        ("病変\t大きさ(mm)\tCT値\n[副腎|S >1][結節|F+ 1]\t[15|R >1]\t[32|R >1]", [(15, None)]),
        ("[肝|S >1][嚢胞|F+ 1] [15|R >1]\n（単位：mm）", [(15, None)]),
        ("[肝|S >1][嚢胞|F+ 1] [15|R >1]", [(None, None)]),
        ("[解離|F+ 1]。[偽腔の厚さ|I >a]は[12→8mm|R a >1]。[最大径|I >b]は[38mm|R b >1]。", [(38, None)]),
        (
            "[左肺門|S >n](集積あり)、[#5|S >n][リンパ節|S n >1]([13mm|R >1])の[腫大|F+ 1]",
            [(None, None), (13, None)],
        ),
    ],
)
def test_a_size_takes_its_unit_from_a_heading_and_stays_with_its_own(record, markup, sizes):
    assert each(record(markup), "size_mm", "previous_size_mm") == sizes


@pytest.mark.parametrize(
    ("markup", "concept"),
    [
        ("[肝S8|S >1]の[HCC|F+ 1]はRFA後で、[再発|F-]を認めません。", "post_ablation_state"),
        ("[右|S >1][肺癌|F+ 1]に対して定位照射後です。[局所再発|F-]はありません。", "post_radiation_state"),
        ("[肝S8|S >1]の[HCC|F+ 1]はTACE後で、辺縁に[再発|F?]を疑います。", "hepatocellular_carcinoma"),
        ("[右|S >1][肺癌|F+ 1]は化学療法後で、[再発|F-]なし。", "lung_cancer"),
    ],
)
def test_a_tumour_that_was_destroyed_and_has_not_come_back_is_gone(record, markup, concept):
    assert each(record(markup), "concept")[0] == concept


@pytest.mark.parametrize(
    ("note", "advised"),
    [
        ("备注：直径≥8mm的结节建议[3个月复查|A >1]。", False),
        ("※6mm以上の結節は[6ヶ月後のCT|A >1]を推奨しています。", False),
        ("备注：右肺结节≥8mm者建议[3个月复查|A >1]。", True),
        ("※[3ヶ月後のCT|A >1]をお願いします。", True),
    ],
)
def test_a_footnotes_rule_is_no_advice(record, note, advised):
    assert bool(record(f"[右肺|S >1][5mm|R >1][结节|F+ 1]。\n{note}")["advice"]) is advised


@pytest.mark.parametrize(
    ("markup", "waived"),
    [
        ("[肺癌|F?]疑い。[肝|S >1]に[嚢胞|F+ 1]があります。フォロー不要。", [[2]]),
        ("[肝|S >1]见[囊肿|F+ 1]，无需随访。", [[1]]),
        ("[肝|S >1]に[嚢胞|F+ 1]。[肺癌|F?]疑い。#1は経過観察不要。", []),
        ("[肝|S >1]见[囊肿|F+ 1]，无需治疗。", []),
    ],
)
def test_a_bare_waiver_is_of_the_finding_right_before_it(record, markup, waived):
    made = record(markup)
    assert [advice["lesions"] for advice in made["advice"] if advice["purpose"] == "waived"] == waived
    assert not made["remarks"]


@pytest.mark.parametrize(
    ("later", "count"),
    [
        ("[胆嚢|S >2][ポリープ|F+ 2]は[6ヶ月後に再検|A >2]を。", 1),
        ("\n総合：[胆嚢|S >2][ポリープ|F+ 2]", 1),
        ("\n→[胆嚢|S >2][ポリープ|F+ 2]", 1),
        ("別に[胆嚢|S >2][ポリープ|F+ 2]があり、[6ヶ月後に再検|A >2]を。", 2),
        ("[肝|S >2][嚢胞|F+ 2]は[6ヶ月後に再検|A >2]を。", 2),
    ],
)
def test_a_lesion_that_is_named_again_for_advice_or_a_verdict_is_one(record, later, count):
    made = record(f"[胆嚢|S >1]に[7mm|R >1]の[ポリープ|F+ 1]。{later}")
    assert len(made["lesions"]) == count
    assert all(advice["lesions"] == [count] for advice in made["advice"])


def test_the_others_of_an_impression_leave_out_what_it_has_named(record):
    made = record(
        "[右肺上叶|S >1][结节|F+ 1][8mm|R >1]；[右肺下叶|S >2][结节|F+ 2][5mm|R >2]。"
        ">>[右肺上叶|S >3][结节|F+ 3]；余[两肺|S >4][结节|F+ 4]，考虑[良性|D? >4]。"
    )
    assert list(map(len, each(made, "diagnoses"))) == [0, 1]


@pytest.mark.parametrize(("organ", "site"), [("胃癌", "abdominal_lymph_node"), ("肺癌", "aortic_arch_lymph_node")])
def test_a_bare_station_number_is_read_by_the_tumour(record, organ, site):
    assert each(record(f"[{organ}|F+]。[#6|S >n][リンパ節|S n >1]が[腫大|F+ 1]。"), "site")[1] == site


@pytest.mark.parametrize(
    ("markup", "scores"),
    [
        (
            "[左肾|S >1][囊肿|F+ 1][19mm|R >1]，[右肾|S >2][囊肿|F+ 2][30mm|R >2]。"
            ">>[双肾|S >3][囊肿|F+ 3]（Bosniak I级）",
            [("1", 1), ("1", 2)],
        ),
        ("[骨髓|S >1][代谢增高|F+ 1]，SUVmax 4.0。纵隔血池SUVmax 1.7，肝脏SUVmax 2.9。", [("4.0", 1)]),
    ],
)
def test_a_score_is_of_each_lesion_that_it_sums_up_and_a_yardstick_is_none(record, markup, scores):
    assert [(score["value"], score["lesion"]) for score in record(markup)["scores"]] == scores


def test_a_metastasis_of_a_cancer_is_not_that_cancer(record):
    made = record("[肝|S >1]に[腫瘤|F+ 1]。[肺癌|D? >1]の[転移|D? >1]を疑う。")
    assert [d["concept"] for d in made["lesions"][0]["diagnoses"]] == ["liver_metastasis"]


@pytest.mark.parametrize(("heading", "concept"), [("標的病変", "lymphadenopathy"), ("その他", "visible_lymph_node")])
def test_a_node_that_is_a_target_is_enlarged(record, heading, concept):
    assert each(record(f"【{heading}】\n[傍大動脈|S >1][リンパ節|F+ 1] [18→11mm|R >1]"), "concept") == [concept]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("標的（今回／前回）\n[肺|S >1][転移|F+ 1] [15mm|R >1]／[16mm|R >1]", [("lung", 15, 16)]),
        ("前回/今回\n[肺|S >1][転移|F+ 1] [15mm|R >1]/[21mm|R >1]", [("lung", 21, 15)]),
        ("[肾盂|S >1]及[输尿管|S >1][扩张|F+ 1]，[输尿管|S >1]宽约[13mm|R >1]", [("ureter", 13, None)]),
        ("[肝臓|S >b]：np\n[胆嚢|S >b]：[体部|S b >1]に[3mm|R >1]の[ポリープ|F+ 1]", [("gallbladder", 3, None)]),
        (
            "[左卵巣|S >1]に[11cm|R >1]、[右卵巣|S >1]に[5cm|R >1]の充実部と嚢胞部の混在する[腫瘤|F+ 1]",
            [("ovary", 110, None), ("ovary", 50, None)],
        ),
    ],
)
def test_a_size_is_of_the_study_and_the_site_that_it_is_given_for(record, markup, expected):
    assert [own for own in each(record(markup), "site", "size_mm", "previous_size_mm") if own[1]] == expected


@pytest.mark.parametrize(("sign", "concept"), [("+", "hepatocellular_carcinoma"), ("-", "post_embolization_state")])
def test_a_treated_tumour_with_a_living_part_is_that_tumour(record, sign, concept):
    assert each(record(f"[肝细胞癌介入术后|F+]，[病灶|F+ 1][存活|C{sign} >1]"), "concept")[0] == concept


def test_a_stage_before_the_first_finding_is_history(record):
    assert not record("左乳癌、cT2N1M0。効果判定。[左|S >1][乳癌|F+ 1]は[縮小|T+ >1]。")["scores"]
    assert record("[左|S >1][乳癌|F+ 1]。cT2N1M0。")["scores"]


@pytest.mark.parametrize(("name", "count"), [("髄膜腫", 1), ("転移", 2)])
def test_a_tumour_that_the_impression_only_names_is_the_one_measured_lesion(record, name, count):
    assert len(record(f"[脊柱管内|S >1]に[15mm|R >1]の[腫瘤|F+ 1]。>>[{name}|F+]")["lesions"]) == count


@pytest.mark.parametrize(
    ("markup", "names", "expected"),
    [
        (
            "[右腎|S >1]に[6mm|R >1]の[結石|F- 1]、[左|S >1]には認めません。",
            ("side", "certainty"),
            [("right", "present"), ("left", "absent")],
        ),
        ("[肝|S >1]に前回[認めなかった|T+ >1][結節|F+ 1]あり。", ("change",), ["new"]),
        ("[肝|S >1]见[结节|F+ 1]，前片[未见|T+ >1]。", ("change",), ["new"]),
        ("[肝臓|S >b]：np\n[胆嚢|S >1]：[結石|F+ 1]。[体部|S b >2]に[ポリープ|F+ 2]", ("site",), ["gallbladder"] * 2),
        ("長径(mm)\n1 [右上葉|S >1][結節|F+ 1] [8\n2|R >1] 左下葉", ("size_mm",), [8]),
        ("長径(mm)\n[右上葉|S >1][結節|F+ 1] [8　12|R >1]", ("size_mm",), [None]),
        ("[甲状腺右葉|S >1,a]：[結節|F+ 1]。\n[左葉|S a >2]：[6mm|R >2]の[結節|F+ 2]。", ("side",), ["right", "left"]),
        ("[肺|S >1]に[18mm|R >1]の[結節|F+ 1]。\n--- addendum\n結節は18mmではなく28mmです。", ("size_mm",), [28]),
        ("[肺|S >1][18mm|R >1][结节|F+ 1]。\n--- addendum\n结节不是18mm，而是28mm", ("size_mm",), [28]),
        (
            "[右肺|S >1]见[两枚|Q >1][结节|F+ 1]，约[4mm|R >1]、[10mm|R >1]，前者[实性|C+ >1]，后者[磨玻璃|C+ >1]。",
            ("concept",),
            ["solid_nodule", "ground_glass_nodule"],
        ),
        (
            "[肝S3|S >1]に[14mm|R >1]、[S6|S >1]に[27mm|R >1]の[腫瘤|F+ 1]。>>[肝|S >2][転移|F? 2]疑い。",
            ("in_impression",),
            [True, True],
        ),
        (
            "[肝|S >1]に以下の[病変|F+ 1]を認めます。\n①[S2|S >2] [8mm|R >2] [嚢胞|F+ 2]\n"
            "②[S6|S >3] [23mm|R >3] [血管腫|F+ 3]",
            ("size_mm",),
            [8, 23],
        ),
    ],
)
def test_loosely_marked_lists_and_corrections_give_the_lesions_that_are_meant(record, markup, names, expected):
    assert each(record(markup), *names) == expected


@pytest.mark.parametrize(("side", "found"), [("左", True), ("右", False)])
def test_a_measured_mass_is_the_cancer_that_drugs_were_given_for(record, side, found):
    made = record(f"[{side}肺上叶|S >1][肿块|F+ 1][42mm|R >1]。>>[左|S >2][肺癌化疗后|F+ 2]。")
    assert ("lung_cancer" in [graph["concept"] for graph in made["findings"]]) is found


def test_advice_for_the_others_or_after_a_waiver_is_for_the_right_lesion(record):
    made = record(
        "[右肺|S >1][结节|F+ 1][12mm|R >1]。[左肺|S >2][结节|F+ 2][4mm|R >2]。"
        ">>[右肺|S >3][结节|F+ 3]建议[穿刺|A >3]；其余结节建议[年度复查|A >3]。"
    )
    assert [advice["lesions"] for advice in made["advice"]] == [[1], [2]]
    made = record("[左腎|S >1][嚢胞|F+ 1]はフォロー不要ですが、[膵|S >2][嚢胞|F+ 2]は[MRCP|A >2]で精査を。")
    assert [(advice["purpose"], advice["lesions"]) for advice in made["advice"]] == [("waived", [1]), ("work_up", [2])]


def test_advice_that_names_a_bare_segment_is_for_the_lesion_there(record):
    made = record("[肝S2|S >1]见[结节|F+ 1]；[肝S7|S >2]见[结节|F+ 2]。S2病灶建议[随访|A >2]。")
    assert made["advice"][0]["lesions"] == [1]
