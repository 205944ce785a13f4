"""The normalised fields of graphs and remarks, from marked-up sentences."""

import copy
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoken.schema.markup import parse
from shoken.schema.records import Finding, Record
from shoken.vocabulary import describe, load_vocabulary

VOCABULARY = load_vocabulary()
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def described(markup: str, language: str | None = None) -> Record:
    record = parse(markup)
    if language:
        record["language"] = language
    describe(record, VOCABULARY)
    return record


def last(markup: str, *fields: str, language: str | None = None) -> tuple[Any, ...]:
    graph: dict[str, Any] = dict(described(markup, language)["findings"][-1])
    return tuple(graph[field] for field in fields)


def test_a_whole_graph() -> None:
    markup = (
        "[右肺下葉S6|S >1]に[長径|I >r][18×15mm大|R r >1]の[不整な|C+ >1][結節|F+ 1]が[2個|Q >1]、"
        "[増大|T+ >1]([前回|I >p][9mm|R p >1])。[転移|D? >1]を疑う。"
    )
    (graph,) = described(markup)["findings"]
    assert set(graph) == set(Finding.__annotations__)
    wanted = {
        "text": "結節",
        "certainty": "present",
        "section": "findings",
        "concept": "nodule",
        "site": "lung_right_s6",
        "site_text": "右肺下葉S6",
        "side": "right",
        "size_mm": 18,
        "previous_size_mm": 9,
        "solid_size_mm": None,
        "size_shared": False,
        "count": 2,
        "multiple": True,
        "change": "increased",
    }
    assert {name: graph[name] for name in wanted} == wanted
    said = [(a["text"], a["concept"], a["certainty"]) for a in (*graph["diagnoses"], *graph["characteristics"])]
    assert said == [("転移", "lung_metastasis", "suspected"), ("不整な", "irregular", "present")]


@pytest.mark.parametrize(
    ("wordings", "expected"),
    [
        (
            ["[右|S >1][胸水|F+ 1]", "[右侧胸腔|S >1][积液|F+ 1]", "[右胸水貯留|F+]"],
            "pleural_effusion pleural_cavity right",
        ),
        (["[心拡大|F+]", "[心影|S >1][增大|F+ 1]", "[心影|S >1][饱满|F+ 1]"], "cardiomegaly heart None"),
        (
            ["[GGN|F+]", "[すりガラス|C+ >1][結節|F+ 1]", "[すりガラス|C- >1][結節|F- 1]"],
            "ground_glass_nodule None None",
        ),
        (["[part-solidGGN|F+]", "[充実成分|C+ >1]のある[GGN|F+ 1]"], "part_solid_nodule None None"),
        (
            ["[肝転移|F+]", "[肝|S >1][転移|F+ 1]", "[多発肝転移|F+]", "[肝脏|S >1][转移瘤|F+ 1]"],
            "liver_metastasis liver None",
        ),
        (
            ["[左下葉|S >1][肺癌|F+ 1]", "[左下葉肺癌|F+]", "[左肺下叶|S >1][癌|F+ 1]"],
            "lung_cancer lung_left_lower_lobe left",
        ),
        (["[胆石|F+]", "[胆囊|S >1][结石|F+ 1]"], "gallstone gallbladder None"),
        (["[脾動脈瘤|F+]", "[脾動脈|S >1]に[瘤|F+ 1]"], "aneurysm splenic_artery None"),
        (["[胸壁結節|F+]", "[胸壁|S >1]に[結節|F+ 1]"], "nodule chest_wall None"),
        (["[双肺|S >1][纹理增多|F+ 1]", "[两肺纹理增粗|F+]"], "increased_lung_markings lung both"),
        (["[条索状|C+ >1][高密度影|F+ 1]", "[索状影|F+]", "[纤维索条影|F+]"], "linear_opacity None None"),
        (["[右|S >1][乳癌术后|F+ 1]", "[右乳房|S >1][術後変化|F+ 1]"], "postoperative_state breast right"),
        (
            ["[縦隔|S >n][リンパ節|S n >1][腫大|F+ 1]", "[縦隔|S >1]に[腫大リンパ節|F+ 1]", "[纵隔淋巴结肿大|F+]"],
            "lymphadenopathy mediastinal_lymph_node None",
        ),
        (
            ["[右下葉|S >b]の[気管支|S b >1][拡張|F+ 1]", "[右下葉|S >1]に[気管支拡張|F+ 1]"],
            "bronchiectasis lung_right_lower_lobe right",
        ),
    ],
)
def test_wordings_of_one_fact_agree(wordings: list[str], expected: str) -> None:
    for markup in wordings:
        assert " ".join(map(str, last(markup, "concept", "site", "side"))) == expected, markup


@pytest.mark.parametrize(
    ("text", "site", "side"),
    [
        ("右S6", "lung_right_s6", "right"),
        ("肝右葉S6", "liver_s6", None),
        ("S6", None, None),
        ("左肺下葉S9/10領域", "lung_left_lower_lobe", "left"),
        ("左上葉S1+2c", "lung_left_s1_2", "left"),
        ("右肺上叶后段", "lung_right_s2", "right"),
        ("両肺下葉胸膜下", "lung_lower_lobe", "both"),
        ("中葉", "lung_right_middle_lobe", "right"),
        ("左中葉", "lung_left", "left"),
        ("左室", "left_ventricle", None),
        ("甲状腺左葉", "thyroid_left_lobe", "left"),
        ("右副腎", "adrenal_gland", "right"),
        ("右肺動脈", "pulmonary_artery", "right"),
        ("左腎周囲", "perirenal_space", "left"),
        ("胆嚢周囲", "pericholecystic_region", None),
        ("傍胸骨", "chest", None),
        ("胆嚢頸部", "gallbladder", None),
        ("距骨頸部", "foot_bone", None),
        ("瘤頸部", None, None),
        ("肝脾", "abdomen", None),
        ("Th3椎体", "vertebra_t3", None),
        ("Th8-11椎体", "thoracic_spine", None),
        ("下位胸椎", "thoracic_spine", None),
        ("右肝なんとか", "liver_right_lobe", None),
    ],
)
def test_sites(text: str, site: str | None, side: str | None) -> None:
    assert last(f"[{text}|S >1]に[結節|F+ 1]", "site", "side", "site_text") == (site, side, text)


@pytest.mark.parametrize(
    ("markup", "site"),
    [
        ("[肝|S >a]の[S6|S a >1]に[結節|F+ 1]", "liver_s6"),
        ("[S6|S a >1]([肝|S >a])に[結節|F+ 1]", "liver_s6"),
        ("[S6|S >1]に[結節|F+ 1]、[HCC|D? >1]", "liver_s6"),
        ("[肝|S >1]に[嚢胞|F+ 1]。[S6|S >2]に[結節|F+ 2]", "liver_s6"),
        ("[肝|S >1]に[嚢胞|F+ 1]。\n[S6|S >2]に[結節|F+ 2]", "liver_s6"),
        ("[S6|S >2]に[結節|F+ 2]", None),
    ],
)
def test_a_bare_segment_takes_its_organ_from_context(markup: str, site: str | None) -> None:
    assert last(markup, "site") == (site,)


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("陳旧性炎症性変化", "post_inflammatory_change"),
        ("リウマチ結節", "nodule"),
        ("転移性病変", "metastasis"),
        ("肺炎様陰影", "opacity"),
        ("肝細胞癌(HCC)", "hepatocellular_carcinoma"),
        ("顎下腺癌", "carcinoma"),
        ("副腎癌", "carcinoma"),
        ("心嚢液", "pericardial_effusion"),
        ("静脈瘤", "varix"),
        ("非小細胞肺癌", "non_small_cell_lung_cancer"),
        ("输液港置入术后", "venous_port"),
        ("中心静脉导管（PICC）", "picc"),
        ("漏斗胸畸形", "pectus_excavatum"),
        ("透亮度下降", "opacity"),
        ("髄膜瘤", "meningocele"),
        ("非腫瘍性病変", None),
        ("偽結節", None),
        ("結節性硬化症候", None),
        ("胆嚢", None),
        ("scarf", None),
    ],
)
def test_compounds_take_their_head_or_nothing(text: str, concept: str | None) -> None:
    assert last(f"[{text}|F+]あり", "text", "concept") == (text, concept)


def test_a_part_of_an_organ_is_not_the_organ() -> None:
    assert last("[冠動脈|S >1]の[拡張|F+ 1]", "concept") == ("dilatation",)


def test_false_friends_follow_the_language() -> None:
    assert last("[腫瘤|F+]", "concept", language="ja") == ("mass",)
    assert last("[腫瘤|F+]", "concept", language="zh") == ("neoplasm",)


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        ("[1.5cm|R >1]", (15, None, None)),
        ("[３．２×２．１ＣＭ|R >1]", (32, None, None)),
        ("[1.2cm×8mm|R >1]", (12, None, None)),
        ("[9mm→12mm|R >1]", (12, 9, None)),
        ("[22×11→12×4mm|R >1]", (12, 22, None)),
        ("[21mmから9mm|R >1]", (9, 21, None)),
        ("[短径|I >a][8mm|R a >1][長径|I >b][14mm|R b >1]", (14, None, None)),
        ("[1.2厘米|R >1][原|I >p][8mm|R p >1]", (12, 8, None)),
        ("[20mm|R >1][充実部|I >s][6mm|R s >1]", (20, None, 6)),
        ("[前後径|I >a][8mm|R a >1]", (8, None, None)),
        ("[CT値|I >a][40HU|R a >1][3cm³|R >1][0.8×10-3mm2/s|R >1]", (None, None, None)),
        ("[胸膜からの距離|I >a][5mm|R a >1]", (None, None, None)),
        ("[数mm大|R >1]", (None, None, None)),
    ],
)
def test_sizes(measures: str, expected: tuple[float | None, ...]) -> None:
    assert last(f"{measures}の[結節|F+ 1]", "size_mm", "previous_size_mm", "solid_size_mm") == expected


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        ("[35mm|R >1]から[22mm|R >1]に[縮小|T+ >1]", (22, 35, None)),
        ("由[3.2cm|R >1]缩小至[2.1cm|R >1]", (21, 32, None)),
        ("[6mm|R >1]→[18mm|R >1]→[11mm|R >1]", (11, 18, None)),
        ("[12mm(前回15mm)|R >1]", (12, 15, None)),
        ("[9mm（前片6mm）|R >1]", (9, 6, None)),
        ("[前回|I >a][9mm→12mm|R a >1]", (12, 9, None)),
        ("[10mm|R >1]([前回|I >a][8mm|R a >1]、[前々回|I >b][14mm|R b >1])", (10, 8, None)),
        ("[10mm|R >1]([初回|I >b][14mm|R b >1])", (10, 14, None)),
        ("[15mm|R >1]、[充実部|I >a][7mm|R a >1]([前回|I >b][4mm|R b >1])", (15, None, 7)),
        ("[15mm|R >1]、[充実部|I >a][7mm|R a >1]([前回|I >b][13mm|R b >1])", (15, 13, 7)),
        ("[15mm|R >1]、[充実部|I >a][3mm|R a >1]→[6mm|R >1]", (None, None, 6)),
        ("[1,5cm|R >1]", (15, None, None)),
        ("[3,5mm|R >1]", (5, None, None)),
        ("[十二毫米|R >1]", (12, None, None)),
        ("[十数ミリ|R >1]", (None, None, None)),
    ],
)
def test_earlier_sizes(measures: str, expected: tuple[float | None, ...]) -> None:
    assert last(f"[結節|F+ 1]{measures}", "size_mm", "previous_size_mm", "solid_size_mm") == expected


def test_a_measured_solid_part_makes_a_ground_glass_nodule_part_solid() -> None:
    assert last("[すりガラス結節|F+ 1]の[充実部|I >a]は[6mm|R a >1]", "concept") == ("part_solid_nodule",)


@pytest.mark.parametrize("sizes", ["[5mm|R >1]から[10mm|R >1]", "[5mmから10mm|R >1]"])
def test_a_range_over_several_lesions_is_no_growth(sizes: str) -> None:
    assert last(f"{sizes}の[結節|F+ 1]が[多発|Q >1]", "size_mm", "previous_size_mm") == (10, None)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[T2高信号域|F+]", "high_signal_area None None"),
        ("[淡いT1低信号域|F+]", "low_signal_area None None"),
        ("[肝|S >1]に[T1/T2高信号域|F+ 1]", "high_signal_area liver None"),
        ("[T2肺癌|F+]", "lung_cancer lung None"),
        ("[T2椎体高信号域|F+]", "high_signal_area vertebra_t2 None"),
        ("[T2骨折|F+]", "fracture vertebra_t2 None"),
        ("[上行大動脈瘤|F+]あり", "aortic_aneurysm ascending_aorta None"),
        ("[升主动脉瘤|F+]", "aortic_aneurysm ascending_aorta None"),
        ("[左中大脳動脈瘤|F+]あり", "cerebral_aneurysm middle_cerebral_artery left"),
        ("[胰尾|S >1][包裹性积液|F+ 1]", "loculated_collection pancreas_tail None"),
        ("[胰尾包裹性积液|F+]", "loculated_collection pancreas_tail None"),
        ("[右侧|S >1][包裹性积液|F+ 1]", "loculated_pleural_effusion pleural_cavity right"),
        ("[右肺|S >1][气胸|F+ 1]", "pneumothorax pleural_cavity right"),
        ("[骨盤内|S >1]に[腹水|F+ 1]", "ascites pelvis None"),
        ("[右前胸壁皮下|S >1]に[腫瘤|F+ 1]", "mass chest_wall_subcutaneous_tissue right"),
        ("[前胸壁|S >a]の[皮下|S a >1]に[腫瘤|F+ 1]", "mass chest_wall_subcutaneous_tissue None"),
        ("[腸間膜脂肪織|S >1]の[濃度上昇|F+ 1]", "fat_stranding mesentery None"),
        ("[胃周囲脂肪織|S >a]の[リンパ節|S a >1][腫大|F+ 1]", "lymphadenopathy abdominal_lymph_node None"),
        ("[S4/5|S >a]の[肝実質内|S a >1]に[結節|F+ 1]", "nodule liver None"),
        ("[両側(右>左)|S >1]の[胸水|F+ 1]", "pleural_effusion pleural_cavity both"),
        ("[胸椎|S >a]の[硬膜下|S a >1]に[腫瘤|F+ 1]", "mass spinal_subdural_space None"),
    ],
)
def test_the_site_is_the_stated_one(markup: str, expected: str) -> None:
    assert " ".join(map(str, last(markup, "concept", "site", "side"))) == expected


def test_a_space_lies_in_its_region() -> None:
    assert VOCABULARY.is_a("subdural_space", "head")
    assert {"chest_wall", "subcutaneous_tissue"} <= set(VOCABULARY.ancestors("chest_wall_subcutaneous_tissue"))


def test_a_shift_is_no_size() -> None:
    assert last("[5mm|R >1]の[正中偏位|F+ 1]", "size_mm") == (None,)


@pytest.mark.parametrize(
    ("markup", "shared"),
    [
        ("[肝|S >1]と[脾|S >1]に[12mm|R >1]までの[結節|F+ 1]", True),
        ("[肝|S >1]に[8mm|R >1]、[脾|S >1]に[12mm|R >1]の[結節|F+ 1]", False),
        ("[肝|S >1]と[脾|S >1]に[結節|F+ 1]", False),
    ],
)
def test_shared_sizes(markup: str, shared: bool) -> None:
    assert [graph["size_shared"] for graph in described(markup)["findings"]] == [shared, shared]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("一枚", (1, False)),
        ("単発", (1, False)),
        ("十二个", (12, True)),
        ("2〜3個", (None, True)),
        ("3個から5個", (5, True)),
        ("2から3個", (None, True)),
        ("ふたつ", (2, True)),
        ("十数個", (None, True)),
    ],
)
def test_counts(text: str, expected: tuple[int | None, bool]) -> None:
    assert last(f"[{text}|Q >1][結節|F+ 1]", "count", "multiple") == expected


@pytest.mark.parametrize(
    ("markup", "change"),
    [
        ("[結節|F+ 1]は[3mm程度増大|T+ >1]", "increased"),
        ("[結節|F+ 1]の[増大|T- >1]なし", "stable"),
        ("[结节|F+ 1]较前[相仿|T- >1]", "stable"),
        ("[渗出|F+ 1]较前[吸收|T+ >1]", "decreased"),
        ("[胸水|F- 1]は[消失|T+ >1]", "resolved"),
        ("[积液|F+ 1][未见明显增多|T+ >1]", "stable"),
        ("[结节|F+ 1][部分增大，部分缩小|T+ >1]", "changed"),
        ("[新たな|T+ >1][結節|F+ 1]", "new"),
        ("[新たな|T- >1][結節|F- 1]なし", None),
    ],
)
def test_change(markup: str, change: str | None) -> None:
    assert last(markup, "change") == (change,)


def test_certainty_and_section() -> None:
    record = described("--- findings\n[結節|F? 1]。[その他|O >2]に[結節|F- 2]なし。\n--- impression\n[胸水|F-]なし。")
    assert [(graph["certainty"], graph["section"]) for graph in record["findings"]] == [
        ("suspected", "findings"),
        ("no_other", "findings"),
        ("absent", "impression"),
    ]


@pytest.mark.parametrize(
    ("text", "examination", "days"),
    [
        ("3ヶ月後のCTで再検", "ct", 90),
        ("3〜6か月後のHRCT", "high_resolution_ct", 180),
        ("半年后复查", "follow_up", 180),
        ("两周后复查胸片", "radiography", 14),
        ("年1回の経過観察", "follow_up", 365),
        ("2025年3月のCTと比較", "ct", None),
        ("半年から1年後にCT", "ct", 365),
        ("2年間は6か月ごとにCT", "ct", 180),
        ("3か月前のCTと比較し、1年後に再検", "ct", 365),
        ("3か月前後でCT", "ct", 90),
        ("一个半月后复查胸片", "radiography", 45),
        ("抗炎治疗2周后复查", "follow_up", 14),
        ("抗炎治疗2周后，3个月复查", "follow_up", 90),
        ("禁煙", "treatment", None),
        ("12か月後にCT", "ct", 360),
    ],
)
def test_advice(text: str, examination: str | None, days: int | None) -> None:
    (remark,) = described(f"[{text}|A]")["remarks"]
    assert (remark["examination"], remark["interval_days"]) == (examination, days)


@pytest.mark.parametrize(
    ("markup", "sites", "concepts"),
    [
        ("[肝転移の有無は評価困難|U]", ["liver"], ["liver_metastasis"]),
        ("[肝胆胰脾大小正常|N]", ["liver", "gallbladder", "pancreas", "spleen"], []),
        ("[心影正常范围内|N]", ["heart"], []),
        ("[ご心配なら頭部MRI|A]", ["head"], []),
    ],
)
def test_what_remarks_name(markup: str, sites: list[str], concepts: list[str]) -> None:
    (remark,) = described(markup)["remarks"]
    assert (remark["sites"], remark["concepts"]) == (sites, concepts)


def test_a_record_without_results_is_left_alone() -> None:
    record: Record = {"id": "1", "status": "empty", "text": ""}
    describe(record, VOCABULARY)
    assert record == {"id": "1", "status": "empty", "text": ""}


PIECES = st.one_of(
    st.sampled_from(sorted(VOCABULARY.terms)),
    st.sampled_from(["右", "左", "S6", "周囲", "/", "→", "12", "0.5", "mm", "十", "半", "年", "=", "の"]),
    st.text(st.characters(exclude_characters="[]|\\", exclude_categories=["Z", "C"]), min_size=1, max_size=2),
)
TEXTS = st.lists(PIECES, min_size=1, max_size=4).map("".join)


@QUICK
@given(st.lists(TEXTS, min_size=10, max_size=10))
def test_any_text_gives_known_concepts_and_the_same_answer_twice(texts: list[str]) -> None:
    marks = ["S >s", "S s >1", "I >r", "R r >1", "C+ >1", "F+ 1", "Q >1", "T+ >1", "D? >1", "A >1"]
    record = described("".join(f"[{text}|{mark}]" for text, mark in zip(texts, marks, strict=True)))
    (graph,) = record["findings"]
    assert graph["concept"] is None or VOCABULARY[graph["concept"]].kind in ("finding", "diagnosis")
    assert graph["site"] is None or VOCABULARY[graph["site"]].kind == "anatomy"
    assert graph["side"] in (None, "left", "right", "both")
    again = copy.deepcopy(record)
    describe(again, VOCABULARY)
    assert again == record


@QUICK
@given(st.lists(st.integers(1, 300), min_size=1, max_size=3), st.sampled_from(["×", " x ", "*"]))
def test_the_size_is_the_longest_in_either_unit(lengths: list[int], by: str) -> None:
    for text in (by.join(map(str, lengths)) + "mm", by.join(f"{length / 10}cm" for length in lengths)):
        assert last(f"[{text}|R >1][結節|F+ 1]", "size_mm") == (max(lengths),)
