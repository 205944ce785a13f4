"""What whole passages assert, given the right marks."""

import pytest

import shoken
from shoken.interpreting.advice import follow_up_by_lesion


def positive(made, *names):
    found = [lesion for lesion in made["lesions"] if lesion["certainty"] in ("present", "suspected")]
    return [tuple(lesion[name] for name in names) if len(names) > 1 else lesion[names[0]] for lesion in found]


@pytest.mark.parametrize(
    ("markup", "sites"),
    [
        ("【肝】\n[9mm|R >1]の[結節|F+ 1]あり。", ["liver"]),
        ("【肝】\n[異常|F-]なし。\n【その他】\n[結節|F+]あり。", [None]),
        ("[左下葉|S >1]に[瘢痕|F+ 1]。同部に[結節|F+]あり。", ["lung_left_lower_lobe"] * 2),
        ("[左肺下叶|S >1]见[条索影|F+ 1]。另见一[结节|F+]。", ["lung_left_lower_lobe", "lung"]),
        ("脾：[np|N]\n膵：[尾部|S >1]に[腫瘤|F+ 1]", ["pancreas_tail"]),
    ],
)
def test_a_site_comes_from_the_heading_or_the_words_before(record, markup, sites):
    assert positive(record(markup), "site") == sites


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[肺|S >1]に[5mm未満|R >1]の[結節|F+ 1]", {"size_mm": None, "size_below_mm": 5}),
        ("[肺|S >1]见[结节|F+ 1]，均小于[4mm|R >1]", {"size_mm": None, "size_below_mm": 4}),
        ("[10mm以上|R >1]の[結節|F- 1]なし", {"certainty": "no_other", "size_above_mm": 10, "size_mm": None}),
        ("[リンパ節|S >1][腫大|F+ 1]、[短径|I >r][13mm|R r >1]", {"size_mm": 13, "short_axis_mm": 13}),
        ("[大動脈瘤|F+ 1]、[径|I >a][48mm|R a >1]、[長さ|I >b][90mm|R b >1]", {"size_mm": 48}),
        ("乳頭から[25mm|R >1]に[11mm|R >1]の[腫瘤|F+ 1]", {"size_mm": 11}),
        ("前回の[腫瘤|F+ 1]([40mm|R >1])は現在[22mm|R >1]", {"size_mm": 22, "previous_size_mm": 40}),
        ("[9mm|R >1]の[結節|F- 1]は[消失|T+ >1]", {"change": "resolved", "size_mm": None, "previous_size_mm": 9}),
        ("[大量|R >1][胸腔积液|F+ 1]", {"severity": "severe"}),
        ("[軽度|C+ >1]の[水腎症|F+ 1]", {"severity": "mild"}),
        ("[气管插管|F+ 1]末端位于[右主支气管|S >1]", {"placement": "misplaced"}),
    ],
)
def test_measurements_and_degrees(record, markup, expected):
    lesion = record(markup)["lesions"][-1]
    assert {name: lesion[name] for name in expected} == expected


def test_several_and_the_largest_is_one_lesion(record):
    made = record("[两肺|S >1]见[多发|Q >1][结节|F+ 1]，最大者位于[右肺中叶|S >1]，约[11mm|R >1]。")
    assert positive(made, "site", "size_mm", "multiple") == [("lung_right_middle_lobe", 11, True)]


@pytest.mark.parametrize(
    "markup",
    [
        "[肝S3|S >1]、[肝S8|S >1]にそれぞれ[6mm|R >1]、[17mm|R >1]の[嚢胞|F+ 1]",
        "[6mm|R >1]、[17mm|R >1]の[嚢胞|F+ 1]が[肝S3|S >1]、[肝S8|S >1]にあります",
        "[肝S3|S >1]、[8|S >1]分别见[囊肿|F+ 1]，约[6mm|R >1]、[17mm|R >1]",
    ],
)
def test_sizes_pair_with_sites_in_order(record, markup):
    assert positive(record(markup), "site", "size_mm") == [("liver_s3", 6), ("liver_s8", 17)]


@pytest.mark.parametrize(
    ("addendum", "expected"),
    [
        ("【訂正】嚢胞は右ではなく左です。", [("left", 12)]),
        ("【訂正】嚢胞は12mmではなく21mmです。", [("right", 21)]),
        ("【追記】[胆石|F+]あり。", [("right", 12), (None, None)]),
        ("【訂正】[右腎|S >9]の[嚢胞|F- 9]は誤りで、認めません。", []),
    ],
)
def test_an_addendum_corrects_or_adds(record, addendum, expected):
    made = record(f"[右腎|S >1]に[12mm|R >1]の[嚢胞|F+ 1]あり。\n--- addendum\n{addendum}")
    assert positive(made, "side", "size_mm") == expected


@pytest.mark.parametrize(
    ("advice", "lesions", "days"),
    [
        ("[半年後に高分解能CT|A >2]を", [1], 180),
        ("[甲状腺エコー|A]を", [2], None),
        ("1年後に[上部消化管内視鏡|A]を", [], 365),
    ],
)
def test_advice_is_for_what_its_examination_shows(record, advice, lesions, days):
    made = record(f"[右肺|S >1]に[結節|F+ 1]。[甲状腺|S >2]に[腫瘤|F+ 2]。\n{advice}")
    assert [(a["lesions"], a["interval_days"]) for a in made["advice"]] == [(lesions, days)]


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("BI-RADS：4b类", ["bi_rads:4b"]),
        ("BI-RADS 7", []),
        ("Bosniak IIF", ["bosniak:2f"]),
        ("ＳＵＶｍａｘ　３．１→７．５", ["suv:7.5"]),
        ("SUVmax 4.0（前回SUVmax 9.9）", ["suv:4.0"]),
        ("pT1bN0M0", ["tnm:t1bn0m0"]),
        ("LR-4", ["li_rads:4"]),
        ("Agatston score 1,204", ["agatston:1204"]),
        ("Lung-RADS 4以上の場合は精査", []),
    ],
)
def test_scores(record, text, scores):
    assert [f"{s['name']}:{s['value']}" for s in record(f"[腫瘤|F+]あり。{text}。")["scores"]] == scores


def test_a_score_is_of_its_lesion_in_searches_and_tables(record, db, found, tmp_path):
    two = "[左乳|S >1][肿块|F+ 1]，BI-RADS 4A类。[右乳|S >2][囊肿|F+ 2]，BI-RADS 2类。"
    stenosis = "[LAD|S >1]に[75%|R >1]の[狭窄|F+ 1]"
    shoken.load(db, [record(two, id="a"), record(stenosis, id="b"), record("効果判定：PD", id="c")])
    assert [(hit["side"], hit["scores"]) for hit in shoken.search(db, score="BI-RADS>=4")] == [("left", "bi_rads:4a")]
    assert (found(score="stenosis_percent>50%"), found(score="recist=pd"), found(score="suv")) == (["b"], ["c"], [])
    shoken.export(db, tmp_path / "scores.csv", table="scores")
    assert len((tmp_path / "scores.csv").read_text(encoding="utf-8").splitlines()) == 5
    with pytest.raises(shoken.ShokenError, match="choose from"):
        found(score="bi_rads=9")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[両側腎|S >1]のうち[右腎下極|S >1]に[41mm|R >1]の[腫瘤|F+ 1]", [("kidney", "right", 41)]),
        ("[胃体|S >1]、[胃窦|S >1][壁增厚|F+ 1]，厚[17mm|R >1]", [("stomach", None, 17)]),
        ("[肝右叶|S >2][术后|F+ 2]，[切缘|S >1]见[结节|F+ 1]，[9mm|R >1]", [("liver", None, 9)]),
        ("[胆囊|S >2][增大|F+ 2]，[颈部|S >1]见[强回声|F+ 1]，[8mm|R >1]", [("gallbladder", None, 8)]),
        ("[骨盤内|S >1]に[70mm|R >1]の[腫瘤|F+ 1]。[子宮筋腫|D? >1]を疑う。", [("uterus", None, 70)]),
        ("[左乳|S >2][术后|F+ 2]。[皮肤|S >3][水肿|F+ 3]。另见[结节|F+ 1]，[6mm|R >1]", [("breast", "left", 6)]),
        ("[肾|S >1][囊肿|F+ 1]较旧片([14mm|R >1])缩小，现[7mm|R >1]", [("kidney", None, 7)]),
    ],
)
def test_whose_size_it_is(record, markup, expected):
    assert [row for row in positive(record(markup), "site", "side", "size_mm") if row[2]] == expected


@pytest.mark.parametrize(
    ("markup", "change"),
    [("前回の[結節|F-]は指摘できません。", "resolved"), ("前回のCTと同じく[結節|F-]はありません。", None)],
)
def test_an_earlier_lesion_that_is_denied_has_resolved(record, markup, change):
    assert record(markup)["lesions"][0]["change"] == change


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("肝転移：SD", ["recist:sd"]),
        ("腹膜透析 PD", []),
        ("cT3以上", ["tnm:t3"]),
        ("前回CT3か月前、T2で高信号", []),
        ("SUV最大值6.2，延迟相7.4", ["suv:6.2", "suv:7.4"]),
    ],
)
def test_short_tokens_are_scores_only_where_they_cannot_be_anything_else(record, text, scores):
    assert [f"{s['name']}:{s['value']}" for s in record(f"[結節|F+]あり。{text}。")["scores"]] == scores


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[肝|S >1]见[肿块|F+ 1]，推压[肝中静脉|S >1]，约[30mm|R >1]", [("liver", None, 30)]),
        ("[膵|S >1]の[腫瘤|F+ 1]は[胃|S >1]に接し、[25mm|R >1]です", [("pancreas", None, 25)]),
        ("[肝|S >1][肿块|F+ 1]，[右肾|S >2][积水|F+ 2]。另见[子灶|F+ 3]，[8mm|R >3]", [("liver", None, 8)]),
        ("[脾|S >1][嚢胞|F+ 1]。[肝|S >2]に[9mm|R >1,2]の[結節|F+ 2]。", [("liver", None, 9)]),
        (
            "[两肺|S >1][多发|Q >1][结节|F+ 1]，左侧大者位于[上叶|S >1]，[7mm|R >1]",
            [("lung_left_upper_lobe", "left", 7)],
        ),
    ],
)
def test_a_neighbour_is_not_where_a_lesion_lies(record, markup, expected):
    assert [row for row in positive(record(markup), "site", "side", "size_mm") if row[2]] == expected


@pytest.mark.parametrize(
    ("markup", "concepts"),
    [
        ("3年前のCTでは[胸水|F+]を認めていました。[胆石|F+]あり。", ["gallstone"]),
        ("上次CT示[胸腔积液|F+]。[胆囊结石|F+]。", ["gallstone"]),
        ("前回は[胸水|F+ 1]が少量でした。今回は[増加|T+ >1]しています。", ["pleural_effusion"]),
        ("前回は小さかった[胆石|F+]を認めます。", ["gallstone"]),
        ("前片示[胸腔积液|F+]，现仍可见。", ["pleural_effusion"]),
        ("[ステントグラフト|F+ 1]あり、[瘤径|I >r][44mm|R r >1]。", ["aneurysm"]),
    ],
)
def test_only_what_this_study_shows_is_a_lesion(record, markup, concepts):
    assert positive(record(markup), "concept") == concepts


def test_a_correction_that_repeats_the_wrong_side(record):
    made = record("[左肾|S >1][囊肿|F+ 1]。\n--- addendum\n更正：[左肾|S >2][囊肿|F+ 2]应为右肾囊肿。")
    assert positive(made, "side") == ["right"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[胆嚢内|S >1]に[結石|F+ 1]", [("gallstone", "gallbladder")]),
        ("[胆囊|S >1]见[强回声团|F+ 1]>>[胆囊|S >2][结石|F+ 2]", [("abnormal_echo", "gallbladder")]),
        ("[椎間板|S >a]の[後方|S a >1][突出|F+ 1]", [("disc_herniation", "intervertebral_disc")]),
        ("[颈内动脉C7段|S >1][狭窄|F+ 1]", [("stenosis", "internal_carotid_artery")]),
    ],
)
def test_sites_that_their_last_word_must_not_replace(record, markup, expected):
    assert positive(record(markup), "concept", "site") == expected


def test_the_impressions_word_for_a_change_beats_a_small_difference_in_size(record):
    made = record("[4.5mm|R >1]の[動脈瘤|F+ 1]([前回|I >p][3mm|R p >1])>>[動脈瘤|F+ 2]、[増大|T+ >2]")
    assert positive(made, "change") == ["increased"]


def test_a_summing_up_leaves_out_what_another_statement_explains(record):
    findings = "[左顶叶|S >1][结节|F+ 1]。[双侧基底节|S >2][多发|Q >2][长T2信号|F+ 2]。"
    made = record(findings + ">>[脑|S >3][多发|Q >3][转移瘤|F+ 3]。[双侧基底节|S >4][腔梗|F+ 4]。")
    assert [[said["text"] for said in x["restatements"]] for x in made["lesions"]] == [["转移瘤"], ["腔梗"]]


def test_scores_are_asked_for_as_reports_write_them(record, db, found):
    texts = {"a": "BI-RADS 4A", "b": "BI-RADS 4C", "c": "TR5", "d": "LR-5", "e": "CTR 61%", "f": "pT2N0M0 術後"}
    texts["g"] = "钙化积分：LM 0，LAD 36.5，总分40"
    shoken.load(db, [record(f"[腫瘤|F+]。{text}。", id=name) for name, text in texts.items()])
    asked = ["bi_rads>=4b", "TR5", "LR-5", "CTR>50%", "tnm", "agatston=40"]
    assert [found(score=score) for score in asked] == [["b"], ["c"], ["d"], ["e"], [], ["g"]]


def test_a_legend_gives_no_advice(record):
    made = record("[右乳|S >1][囊肿|F+ 1]。\n注：1类：阴性；2类：良性；3类：建议[6个月复查|A >1]；4类：可疑。")
    assert made["advice"] == []


@pytest.mark.parametrize(
    ("markup", "sizes"),
    [
        ("[肝|S >1][転移|F+ 1] [20mm|R >1]\n[長径|I >r]の和は[60mm|R r >1]", [20]),
        ("[左乳|S >1]见[结节|F+ 1]，距乳头3cm处[9×4mm|R >1]", [9]),
        ("[支气管|S >1][狭窄|F+ 1]，[3mm|R >1]", [None]),
        ("[EVAR後|F+ 1]。瘤[径|I >r][40mm|R r >1]", [40]),
    ],
)
def test_sums_distances_and_calibres_are_no_sizes(record, markup, sizes):
    assert positive(record(markup), "size_mm") == sizes


@pytest.mark.parametrize(
    "legend",
    [
        "カテゴリー1：異常なし\nカテゴリー3：[6か月後の再検|A]\nカテゴリー5：[悪性|F+]",
        "BI-RADS:1阴性;2良性;3[短期随访|A];5[恶性|F+]",
    ],
)
def test_a_legend_gives_no_score_finding_or_advice(record, legend):
    made = record(f"[右乳房|S >1]に[嚢胞|F+ 1]、カテゴリー2。\n{legend}")
    assert ([s["value"] for s in made["scores"]], len(made["lesions"]), made["advice"]) == (["2"], 1, [])


def test_rising_categories_of_real_lesions_are_no_legend(record):
    made = record("[右乳房|S >1]に[嚢胞|F+ 1]、カテゴリー2。\n左：カテゴリー3\n総合：カテゴリー4")
    assert [score["value"] for score in made["scores"]] == ["2", "3", "4"]


@pytest.mark.parametrize(
    ("advice", "purpose", "days"),
    [
        ("[経過観察|A >1]は不要です。", "waived", None),
        ("急ぐ必要はないものの、一度[MRI|A >1]を。", "work_up", None),
        ("[超音波と採血|A >1]を3か月以内にお願いします。", "work_up", 90),
    ],
)
def test_what_follows_a_piece_of_advice_qualifies_it(record, advice, purpose, days):
    made = record(f"[肝|S >1][嚢胞|F+ 1]。{advice}")
    assert [(a["purpose"], a["interval_days"]) for a in made["advice"]] == [(purpose, days)]
    assert bool(follow_up_by_lesion(made)) == (purpose != "waived")


def test_advice_after_a_list_is_for_each_thing_that_it_names(record):
    made = record("[肝|S >1][腫瘤|F+ 1]。[腎|S >2][結節|F+ 2]。[胆石|F+]。[肝と腎の精査|A]を。")
    assert [advice["lesions"] for advice in made["advice"]] == [[1, 2]]


@pytest.mark.parametrize(
    ("term", "concepts"),
    [
        ("脳、肝、骨転移", {"brain_metastasis", "liver_metastasis", "bone_metastasis"}),
        ("肝細胞癌破裂", {"rupture", "hepatocellular_carcinoma"}),
        ("肝細胞癌の骨転移", {"bone_metastasis"}),
    ],
)
def test_a_diagnosis_names_all_that_is_there(record, term, concepts):
    (lesion,) = record(f"[腫瘤|F+ 1]あり、[{term}|D? >1]を疑う。")["lesions"]
    assert {said["concept"] for said in (*lesion["diagnoses"], *lesion["components"])} == concepts


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[両葉|S >a]の[肝内胆管|S a >1][拡張|F+ 1]", ("dilatation", "intrahepatic_bile_duct")),
        ("[大網|S >1]に[網状|C+ >1]の[濃度上昇|F+ 1]", ("increased_density", "omentum")),
        ("[腸腰筋前面|S >1]に[液体貯留|F+ 1]", ("fluid_collection", "retroperitoneum")),
        ("[両肺尖|S >1]に[気腫|F+ 1]", ("emphysema", "lung_apex")),
    ],
)
def test_a_site_gives_no_concept_of_another_organ(record, markup, expected):
    assert positive(record(markup), "concept", "site") == [expected]


@pytest.mark.parametrize(
    ("markup", "concept"),
    [
        ("[肝|S >1][转移瘤化疗后|F+ 1]，较前[缩小|T+ >1]。", "liver_metastasis"),
        ("[胃窦癌化疗后|F+ 1]，较前[进展|T+ >1]。", "gastric_cancer"),
        ("[肺癌化学療法後|F+ 1]、[縮小|T+ >1]しています。", "lung_cancer"),
        ("[肺癌化疗后|F+]。", "post_chemotherapy_state"),
        ("[肺癌放疗后改变|F+ 1]，较前[减轻|T+ >1]。", "post_radiation_state"),
        ("[卵巢癌术后化疗后|F+ 1]，较前[好转|T+ >1]。", "post_chemotherapy_state"),
    ],
)
def test_a_treated_tumour_is_there_if_it_grows_or_shrinks(record, markup, concept):
    assert positive(record(markup), "concept") == [concept]


def test_a_neighbour_marked_with_its_verb_is_no_site(record):
    made = record("[左肺下叶|S >1]见[结节|F+ 1]，[紧邻降主动脉|S >1]及[食管|S >1]，约[16mm|R >1]。")
    assert positive(made, "site", "size_mm") == [("lung_left_lower_lobe", 16)]


@pytest.mark.parametrize(
    ("advice", "days"),
    [
        ("半年ごとのCT", 180),
        ("2年毎のMRI", 730),
        ("3か月ごとのCT", 90),
        ("2週毎のX線", 14),
        ("年2回の超音波", 180),
        ("年に3〜4回の超音波", 120),
        ("年1回の超音波", 365),
        ("隔年のMRI", 730),
        ("来月のCT", 30),
        ("6M後のMRI", 180),
        ("每年复查两次超声", 180),
        ("每年1-2次超声", 365),
        ("每季度复查CT", 90),
        ("下周复查胸片", 7),
    ],
)
def test_an_interval_may_be_a_rate_or_a_word(record, advice, days):
    assert record(f"[肝|S >1][結節|F+ 1]。[{advice}|A >1]。")["advice"][0]["interval_days"] == days


def test_the_score_of_a_compared_study_is_not_this_one(record):
    made = record("比較：2024年3月（Lung-RADS 3）\n[右肺|S >1][結節|F+ 1]。Lung-RADS 4A")
    assert [score["value"] for score in made["scores"]] == ["4a"]


@pytest.mark.parametrize(
    ("markup", "site"),
    [
        ("[肝左葉表面|S >p]の[腹膜|S p >1][播種|F+ 1]。", "peritoneum"),
        ("[前立腺|S >1]は[腫大|F+ 1]し、[左底部|S >2]に[腫瘤|F+ 2]があり[膀胱浸潤|D? >2]を疑う。", "prostate"),
        ("[左下内深頸領域|S >1]に[腫大|F+ 1]。", "cervical_lymph_node"),
    ],
)
def test_a_lesion_is_not_in_what_it_covers_or_invades(record, markup, site):
    assert positive(record(markup), "site")[-1] == site


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("肺の結節は[半年後のCT|A >3]を。", ["結節"]),
        ("[半年後の胸部CT|A >3]を。", ["結節"]),
        ("副腎については[MRI|A >3]を。", ["腫瘤"]),
        ("左は[MRI|A >3]を。", ["腫瘤"]),
        ("嚢胞は[1年後の超音波|A >1]で。", ["嚢胞"]),
        ("[1年後の超音波|A >3]を。", ["嚢胞"]),
    ],
)
def test_advice_is_for_what_its_sentence_names(record, advice, expected):
    made = record(f"[右肺|S >1]に[結節|F+ 1]。\n[左副腎|S >2]に[腫瘤|F+ 2]。\n[肝|S >3]に[嚢胞|F+ 3]。\n{advice}")
    assert [made["lesions"][number - 1]["text"] for number in made["advice"][0]["lesions"]] == expected
