"""A measured lesion's site, side and earlier size, where its own marks do not settle them."""

import pytest

import shoken
from shoken.vocabulary import load_vocabulary


def measured(made, *names):
    return [tuple(lesion[name] for name in names) for lesion in made["lesions"] if lesion["size_mm"]]


@pytest.mark.parametrize(
    ("markup", "site", "side"),
    [
        # The side of what was just spoken of.
        ("[右下葉|S >1]に[腫瘤|F+ 1]。少し離れて[6mm|R >2]の[結節|F+ 2]。", "lung_right", "right"),
        ("[左腎|S >1]は[腫大|F+ 1]。[上極|S >2]に[21mm|R >2]の[低吸収域|F+ 2]。", "kidney", "left"),
        ("[左上葉|S >1]に[空洞|F+ 1]。[胸膜|S >2]の[肥厚|F+ 2]は[9mm|R >2]。", "pleura", "left"),
        ("[左腎|S >1][摘出後|F+ 1]。[腎|S >2]に[9mm|R >2]の[嚢胞|F+ 2]。", "kidney", None),
        ("[左腎|S >1][摘出後|F+ 1]。[残腎|S >2]に[9mm|R >2]の[嚢胞|F+ 2]。", "kidney", "right"),
        # A part of the organ that is being spoken of.
        ("[脾|S >1][損傷|F+ 1]。[被膜下|S >2]に[12mm|R >2]の[血腫|F+ 2]。", "spleen", None),
        ("[胆嚢|S >1]は[緊満|F+ 1]。[頸部|S >2]に[12mm|R >2]の[結石|F+ 2]。", "gallbladder", None),
        ("[総胆管|S >1]は[拡張|F+ 1]。[乳頭部|S >2]に[12mm|R >2]の[腫瘤|F+ 2]。", "duodenum", None),
        ("[肝|S >1][腫瘤|F+ 1]。[B3|S >2]は[5mm|R >2]に[拡張|F+ 2]。", "intrahepatic_bile_duct", None),
        ("[S7|S >1]に[12mm|R >1]の[結節|F+ 1]。[肝硬変|F+]。", "liver_s7", None),
        ("[膵|S >1]に[腫瘤|F+ 1]。[心拡大|F-]なし。主病変の内部に[8mm|R >2]の[嚢胞|F+ 2]。", "pancreas", None),
        # What is beside a site, or reaches from it.
        ("[尿管|S >a]の[膀胱移行部|S a >1]に[4mm|R >1]の[結石|F+ 1]", "ureter", None),
        ("[肝被膜下|S >1]に[9mm|R >1]の[血腫|F+ 1]", "liver", None),
        ("[気管右側|S >1]に[40mm|R >1]の[腫瘤|F+ 1]", "paratracheal_region", "right"),
        ("[気管右側壁|S >1]に[9mm|R >1]の[腫瘤|F+ 1]", "trachea", "right"),
        ("[左肺門〜縦隔|S >1]に[50mm|R >1]の[腫瘤|F+ 1]", "lung_hilum", "left"),
        ("[T9椎体|S >1]及[附件|S >2][骨质破坏|F+ 2]，[20mm|R >2]，[硬化|F+ 1]", "spine", None),
        # Nodes that are not called so.
        ("[左傍大動脈|S >1]に[30mm|R >1]の[腫瘤|F+ 1]", "retroperitoneal_lymph_node", "left"),
        ("[右腋窝|S >1][结节|F+ 1]，[9mm|R >1]，考虑[转移|D? >1]", "axillary_lymph_node", "right"),
        ("[右腋窝|S >1][结节|F+ 1]，[9mm|R >1]，考虑[脂肪瘤|D? >1]", "axilla", "right"),
    ],
)
def test_where_it_lies(record, markup, site, side):
    assert measured(record(markup), "site", "side") == [(site, side)]


def test_each_size_has_the_side_that_it_is_given_for(record):
    made = record("[両側副腎|S >1]に[腫瘤|F+ 1]。右は[30mm|R >1]、左は[18mm|R >1]。")
    assert measured(made, "side", "size_mm", "other_sites") == [("right", 30, []), ("left", 18, [])]


def test_the_side_that_was_not_measured_is_still_found(record, db, found):
    made = record("[双侧胸腔|S >1][积液|F+ 1]，右侧深约[3cm|R >1]", id="a")
    assert measured(made, "side", "size_mm") == [("right", 30)]
    shoken.load(db, [made])
    assert found(finding="pleural_effusion", side="left") == ["a"]


@pytest.mark.parametrize(
    ("measures", "size", "previous"),
    [
        ("[14mm|R >1]あったものが[22mm|R >1]に", 22, 14),
        ("[12mm|R >1]([←|I >a][16mm|R a >1][←|I >b][30mm|R b >1])", 12, 16),
        ("[12mm|R >1]、[2年前|I >a][5mm|R a >1]、[1年前|I >b][8mm|R b >1]", 12, 8),
        ("[12mm|R >1]，[术后3天|I >a][40mm|R a >1]，[术后2周|I >b][25mm|R b >1]", 12, 25),
        ("[12mm|R >1]、[治療前|I >a][40mm|R a >1]、[前回|I >b][20mm|R b >1]", 12, 20),
        ("[长|I >l][24mm|R l >1]，[厚|I >t][4mm|R t >1]，[去年|I >a][厚|I >a][3mm|R a >1]", 24, None),
        ("[长|I >l][24mm|R l >1]，[去年|I >a,b][厚|I >a][3mm|R a >1]，[长|I >b][20mm|R b >1]", 24, 20),
        ("[大小|I >a][13mm|R a >1] [实性部分|I >b][6mm|R b >1]", 13, None),
    ],
)
def test_its_size_at_the_last_study(record, measures, size, previous):
    assert measured(record(f"[結節|F+ 1] {measures}"), "size_mm", "previous_size_mm") == [(size, previous)]


def test_the_length_of_a_stretch_is_a_stenosis_size_and_no_calibre(record):
    assert measured(record("[食道|S >1]は[4cm|R >1]にわたり[狭窄|F+ 1]"), "size_mm") == [(40,)]
    assert measured(record("[主膵管|S >1]は[4cm|R >1]にわたり[拡張|F+ 1]"), "size_mm") == []


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "[両肺|S >a,b]に[結節|F+ 1]。[13mm|R >1]が[右S10|S a >1]、[5mm|R >1]が[左S9|S b >1]。",
            [("lung_right_s10", 13, None), ("lung_left_s9", 5, None)],
        ),
        (
            "[肝|S >1]见[囊肿|F+ 1]，位于[S4|S >1]、[S7|S >1]，分别约[9mm|R >1]、[6mm|R >1]",
            [("liver_s4", 9, None), ("liver_s7", 6, None)],
        ),
        (
            "[肝|S >a,b][転移|F+ 1]は[S7|S a >1]が[40mm|R >1]([前回|I >p][50mm|R p >1])、"
            "[S4|S b >1]が[20mm|R >1]([同|I >q][30mm|R q >1])",
            [("liver_s7", 40, 50), ("liver_s4", 20, 30)],
        ),
        ("[右侧胸膜|S >1][多发|Q >1][结节|F+ 1]，大者位于[第9后肋旁|S >1]，[25mm|R >1]", [("pleura", 25, None)]),
        (
            "[双侧腋窝|S >1]见[多发|Q >1][淋巴结|F+ 1]，[左侧|S >1]大者[8mm|R >1]",
            [("axillary_lymph_node", 8, None)],
        ),
        (
            "[膵|S >1]に[28mm|R >1]の[腫瘤|F+ 1]を認め、治療を行ったところ[15mm|R >1]に縮小した。",
            [("pancreas", 15, 28)],
        ),
    ],
)
def test_one_lesion_for_each_size(record, markup, expected):
    assert [(x["site"], x["size_mm"], x["previous_size_mm"]) for x in record(markup)["lesions"]] == expected


def test_a_hernia_is_not_in_the_organ_that_was_operated_on(record):
    before = "[左腎|S >1]は[部分切除後|F+ 1]。"
    assert measured(record(before + "[切除部|S >2]に[9mm|R >2]の[仮性動脈瘤|F+ 2]"), "site") == [("kidney",)]
    assert measured(record(before + "[創部|S >2]に[9mm|R >2]の[ヘルニア|F+ 2]"), "site") == [("surgical_site",)]


@pytest.mark.parametrize("gap", [" | ", "\t", "｜", "　　", "   "])
@pytest.mark.parametrize(
    ("headings", "sizes"),
    [
        (("前回", "今回"), (14, 9)),
        (("本次", "上次"), (9, 14)),
        (("2026/01/05", "2025/03/01"), (9, 14)),
        (("初回", "前回", "今回"), (21, 14, 9)),
    ],
)
def test_a_column_says_when_its_sizes_were_measured(record, gap, headings, sizes):
    rows = [
        gap.join([f"[肝S{n}|S >{n}][転移|F+ {n}]", *(f"[{size + n}mm|R >{n}]" for size in sizes)]) for n in (2, 5, 8)
    ]
    lesions = record("\n".join([gap.join(["部位", *headings]), *rows]))["lesions"]
    assert [(x["size_mm"], x["previous_size_mm"]) for x in lesions] == [(9 + n, 14 + n) for n in (2, 5, 8)]


def test_a_table_ends_with_its_rows(record):
    made = record("部位\t前回\t今回\n以下は新病変。\n[脾|S >1][結節|F+ 1]\t[7mm|R >1]\t単発")
    assert [(x["size_mm"], x["previous_size_mm"]) for x in made["lesions"]] == [(7, None)]


@pytest.mark.parametrize("words", ["缩小为", "减小为", "已退缩至", "进一步缩至", "明显变小到"])
def test_a_size_that_changes_to_another(record, words):
    (lesion,) = record(f"[脾|S >1][结节|F+ 1]由[3.1cm{words}1.4cm|R >1]。")["lesions"]
    assert (lesion["size_mm"], lesion["previous_size_mm"]) == (14, 31)


@pytest.mark.parametrize(
    ("words", "site", "side"),
    [
        ("L-kidney", "kidney", "left"),
        ("Lt. PZ apex", "prostate_peripheral_zone", "left"),
        ("Rt. apex", "lung_apex", "right"),
    ],
)
def test_english_sides_and_apices(record, words, site, side):
    (lesion,) = record(f"[{words}|S >1]に[6mm|R >1]の[結節|F+ 1]。")["lesions"]
    assert (lesion["site"], lesion["side"]) == (site, side)


@pytest.mark.parametrize(
    "note", ["注：Deauville 5分指摄取显著高于肝脏。", "RECIST：总和增大≥20%为PD。", "TI-RADS 5类表示高度可疑。"]
)
def test_a_category_that_is_only_defined_is_no_score(record, note):
    assert record(f"[甲状腺|S >1][肿瘤|F+ 1]。\n{note}")["scores"] == []


def test_columns_for_two_modalities_are_one_study(record):
    made = record("部位\tPET\tCT\n[脾|S >1]\t集積なし\t[8mm|R >1]の[結節|F+ 1]")
    assert [(x["size_mm"], x["previous_size_mm"]) for x in made["lesions"]] == [(8, None)]


@pytest.mark.parametrize(
    ("markup", "sizes"),
    [
        ("計測（括弧内は前回）\n[脾|S >1][結節|F+ 1] [14mm|R >1]（[9mm|R >1]）", (14, 9, None)),
        ("括号内为基线\n[脾|S >1][结节|F+ 1][14mm|R >1]([9mm|R >1])", (14, 9, None)),
        ("括弧内は前回。[脾|S >1][結節|F+ 1]（[9mm|R >1]）", (9, None, None)),
        ("[卵巣|S >1]の[腫瘤|F+ 1]は[60mm|R >1]。[充実部|C+ >1]（最大[18mm|R >1]）を伴う。", (60, None, 18)),
        ("[下垂体|S >1]の[腫瘤|F+ 1]は横[13×高さ9×前後8mm|R >1]。", (13, None, None)),
    ],
)
def test_brackets_and_named_axes(record, markup, sizes):
    assert [(x["size_mm"], x["previous_size_mm"], x["solid_size_mm"]) for x in record(markup)["lesions"]] == [sizes]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("部位\t前回\t今回\n[肺|S >1][転移|F+ 1]\t[6mm|R >1]\t[消失|T+ >1]", ("absent", "resolved")),
        ("[肝|S >1]の[20mm|R >1]の[腫瘤|F+ 1]の濃染は[消失|T+ >1]。", ("present", "changed")),
        ("[肝|S >1]に[結節|F+ 1]、[昨年の画像にはない|T+ >1]。", ("present", "new")),
        ("[肝|S >1]见[结节|F+ 1]，[前片未见|T+ >1]。", ("present", "new")),
    ],
)
def test_what_has_gone_and_what_was_not_there(record, markup, expected):
    assert [(x["certainty"], x["change"]) for x in record(markup)["lesions"]] == [expected]


@pytest.mark.parametrize("label", ["Kidney ... ", "腎｜", "腎…"])
def test_a_label_before_dots_or_a_bar_gives_the_organ(record, label):
    made = record(f"{label}[右上極|S >1]に[12mm|R >1]の[嚢胞|F+ 1]")
    assert [(x["concept"], x["side"]) for x in made["lesions"]] == [("renal_cyst", "right")]


@pytest.mark.parametrize(
    ("markup", "scores"),
    [
        ("[肝|S >1]に[結節|F+ 1]、前回は認めません（LI-RADS 3）。", [("li_rads", "3")]),
        ("[肝|S >1]に[結節|F+ 1]、前回（LI-RADS 3）。", []),
        ("[結節|F+]が2個あり、SUVmaxはそれぞれ4.2と6.1。", [("suv", "4.2"), ("suv", "6.1")]),
        ("两枚[结节|F+]，SUVmax分别为4.2和6.1。", [("suv", "4.2"), ("suv", "6.1")]),
        ("[転移|F+ 1]は[縮小|T+ >1]している（PR）。", [("recist", "pr")]),
        ("[膵癌|F+]に対する膵頭十二指腸切除（PD）の予定。", []),
        ("[石灰化|F+]あり、カルシウムスコア（Agatston法）は340。", [("agatston", "340")]),
    ],
)
def test_scores_in_brackets_and_lists(record, markup, scores):
    assert [(score["name"], score["value"]) for score in record(markup)["scores"]] == scores


def test_a_definition_is_no_finding(record):
    made = record("[胆石|F+]あり。\n※[総胆管|S >1]は9mm以上を[拡張|F+ 1]としています。")
    assert [lesion["text"] for lesion in made["lesions"]] == ["胆石"]


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ("[腸間膜|S >n][リンパ節|S n >1]は[腫瘤|F+ 1]を形成。", "lymphadenopathy"),
        ("[縦隔|S >n][リンパ節|S n >1][再発|F+ 1]。", "lymph_node_metastasis"),
        ("[侵襲性肺アスペルギルス症|F+]。", "pneumonia"),
    ],
)
def test_a_finding_is_of_the_kind_that_users_search_for(record, markup, kind):
    assert load_vocabulary().is_a(record(markup)["lesions"][0]["concept"], kind)


def test_a_bare_part_in_a_carotid_study_is_of_the_carotid(record):
    made = record("頸動脈エコー\n[右分岐部|S >1]に[厚さ|I >r][2.4mm|R r >1]の[プラーク|F+ 1]。")
    assert [(x["site"], x["side"]) for x in made["lesions"]] == [("carotid_artery", "right")]


def test_an_earlier_grade_does_not_date_the_next_size(record):
    made = record("[右乳|S >1]に[腫瘤|F+ 1]、カテゴリー4（[前回|I >r]3）、[左乳|S >2]に[6mm|R r >2]の[嚢胞|F+ 2]。")
    assert (made["lesions"][1]["size_mm"], made["lesions"][1]["previous_size_mm"]) == (6, None)


def test_what_has_gone_keeps_its_latest_size(record):
    row = "[脾|S >1][腫瘤|F- 1]\t[消失|T+ >1]\t[12mm|R >1]\t[16mm|R >1]"
    made = record(f"病変\t2024/3/1\t2023/9/1\t2023/3/1\n{row}")
    assert [x["previous_size_mm"] for x in made["lesions"]] == [12]


def test_advice_that_names_a_side_is_for_that_side(record):
    made = record("[左肺|S >1]に[結節|F+ 1]、[右肺|S >2]に[結節|F+ 2]。[左肺結節の生検|A >2]を推奨します。")
    assert made["advice"][0]["lesions"] == [1]


def test_a_shared_side_brings_its_organ(record):
    made = record("[肝|S >1][嚢胞|F+ 1]あり。[左|S >2,3][肺癌治療後|F+ 2]、[腫瘤|F+ 3]は[増大|T+ >3]。")
    assert made["lesions"][-1]["site"] == "lung_left"


def test_a_bracket_key_may_go_on_after_its_time(record):
    made = record("括号内为前次测量值。\n[脾|S >1][结节|F+ 1][9mm|R >1]（[6mm|R >1]）。")
    assert [(x["size_mm"], x["previous_size_mm"]) for x in made["lesions"]] == [(9, 6)]
