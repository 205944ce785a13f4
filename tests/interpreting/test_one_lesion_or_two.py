"""What is restated, corrected or measured twice, and is still the right number of lesions."""

import pytest

CYST = "[肝|S >1]に[15mm|R >1]の[嚢胞|F+ 1]。\n"


def listed(made, *names):
    return [tuple(lesion.get(name) for name in names) for lesion in made["lesions"]]


@pytest.mark.parametrize("label", ["判定：", "コメント：", "【判定】\n", "提示：", "判定：C\n1. "])
def test_a_verdict_restates_the_findings(record, label):
    made = record(f"{CYST}{label}[肝|S >2][嚢胞|F+ 2]。")
    assert listed(made, "size_mm", "in_findings", "in_impression") == [(15, True, True)]


def test_a_verdict_ends_with_its_line_and_keeps_its_links(record):
    made = record(f"{CYST}判定：[MRI|A >1]を。\n[肝|S >2]に[嚢胞|F+ 2]。")
    assert listed(made, "in_impression") == [(False,), (False,)]
    assert made["advice"][0]["lesions"] == [1]


@pytest.mark.parametrize(
    ("markup", "sizes"),
    [
        ("[左肾|S >1][结石|F+ 1][9mm×6mm|R >1]。\n更正：[左肾|S >2][结石|F+ 2]应为[7mm×6mm|R >2]。", [7]),
        ("[左肾|S >1][结石|F+ 1][9mm×6mm|R >1]。\n更正：结石9mm×6mm应为7mm×6mm。", [7]),
        ("[肝|S >1][囊肿|F+ 1][15mm|R >1]，[肾|S >2][囊肿|F+ 2][8mm|R >2]。\n更正：肝囊肿大小应为25mm。", [25, 8]),
        ("[肝|S >1][低密度灶|F+ 1][15mm|R >1]。\n更正：肝囊肿大小应为25mm。", [25]),
        (CYST + "訂正：肝嚢胞は正しくは25×20mmです。", [25]),
        (CYST + "訂正：正しくは25mmです。", [25]),
        # Another lesion's size, another measure, and no telling which.
        (CYST + "訂正：腎嚢胞は正しくは25mmです。", [15]),
        ("[右肺|S >1][结节|F+ 1][15mm|R >1]。\n更正：结节实性成分应为5mm。", [15]),
        ("[右肺|S >1][结节|F+ 1][15mm|R >1]。\n更正：结节距胸膜应为5mm。", [15]),
        (CYST + "[肝|S >2]に[8mm|R >2]の[嚢胞|F+ 2]。\n訂正：肝嚢胞は正しくは25mmです。", [15, 8]),
    ],
)
def test_an_addendum_corrects_a_size(record, markup, sizes):
    assert [lesion["size_mm"] for lesion in record(markup)["lesions"]] == sizes


@pytest.mark.parametrize(
    ("site", "shape", "sign", "named", "concepts"),
    [
        ("右侧基底节区", "团片状", "高密度影", "脑出血", ["increased_density"]),
        ("左输尿管上段", "结节状", "致密影", "结石", ["increased_density"]),
        ("左肾", "结节状", "软组织影", "结石", ["nodule", "kidney_stone"]),
        ("右肺", "结节状", "致密影", "肺癌", ["nodule"]),
    ],
)
def test_a_shape_does_not_hide_what_a_density_is_read_as(record, site, shape, sign, named, concepts):
    made = record(f"[{site}|S >1]见[{shape}|C+ >1][{sign}|F+ 1]，[9mm|R >1]。>>[{site}|S >2][{named}|F+ 2]。")
    assert [lesion["concept"] for lesion in made["lesions"]] == concepts
    assert made["lesions"][0]["size_mm"] == 9


def test_dense_fluid_stays_fluid(record):
    made = record("[心包|S >1][高密度|C+ >1][积液|F+ 1]，考虑[积血|D? >1]。>>[心包|S >2][积血|F+ 2]。")
    assert made["lesions"][0]["concept"] == "pericardial_effusion"


def test_each_side_keeps_its_size(record):
    made = record(
        "[两侧胸腔|S >1][积液|F+ 1]，[右侧深|I >a]约[35mm|R a >1]，[左侧深|I >b]约[12mm|R b >1]。"
        ">>[两侧胸腔|S >2][积液|F+ 2]。"
    )
    assert listed(made, "side", "size_mm", "in_impression") == [("right", 35, True), ("left", 12, True)]


@pytest.mark.parametrize(
    ("level", "restated"),
    [("L5/S1", [False, True]), ("腰4/5", [True, False]), ("L3-5", [True, False]), ("L2/3", [False, False, True])],
)
def test_a_disc_is_known_by_its_level(record, level, restated):
    made = record(
        f"[L4/5椎间盘|S >1][突出|F+ 1][6mm|R >1]。[L5/S1椎间盘|S >2][膨出|F+ 2]。>>[{level}椎间盘|S >3][膨出|F+ 3]。"
    )
    assert [lesion["in_impression"] for lesion in made["lesions"]] == restated


def test_a_catheter_lies_where_it_ends(record):
    made = record("[右内頸静脈|S >1]からの[CVカテーテル|F+ 1]先端は[上大静脈|S >1]内。")
    assert listed(made, "site", "placement") == [("superior_vena_cava", "in_place")]


@pytest.mark.parametrize(
    ("markup", "site"),
    [
        ("[肝臓|S >1]と[右腎|S >1]との間に[4cm|R >1]の[腫瘤|F+ 1]。", "abdomen"),
        ("[膀胱|S >1]と[子宮|S >1]の間に[嚢胞|F+ 1]。", "pelvis"),
        ("[脾|S >1]与[左肾|S >1]之间见[3cm|R >1][囊肿|F+ 1]。", "abdomen"),
    ],
)
def test_what_lies_between_two_organs_is_one_lesion_in_neither(record, markup, site):
    assert [lesion["site"] for lesion in record(markup)["lesions"]] == [site]
