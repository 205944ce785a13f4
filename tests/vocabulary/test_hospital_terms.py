"""The words of a general hospital's reports get the right concept and site, on exact graphs."""

import pytest

from shoken.schema.markup import parse
from shoken.vocabulary import describe, load_vocabulary

VOCABULARY = load_vocabulary()


def graph(path, finding):
    """The graph of a finding at a path of segments, widest first."""
    segments = "".join(
        f"[{text}|S {n} >{n + 1}]" if n else f"[{text}|S >1]"
        for n, text in enumerate(path.split(" / ") if path else ())
    )
    count = len(path.split(" / ")) if path else 0
    record = parse(f"{segments}[{finding}|F+ {count}]。" if count else f"[{finding}|F+]。")
    describe(record, VOCABULARY)
    return record["findings"][0]


@pytest.mark.parametrize(
    ("path", "finding", "site"),
    [
        ("#4R", "リンパ節腫大", "lower_paratracheal_lymph_node"),
        ("#7", "リンパ節腫大", "subcarinal_lymph_node"),
        ("左胃動脈幹（#7）", "リンパ節腫大", "abdominal_lymph_node"),
        ("左肺門（#11）", "リンパ節腫大", "interlobar_lymph_node"),
        ("#16b1", "リンパ節腫大", "retroperitoneal_lymph_node"),
        ("纵隔2R", "肿大淋巴结", "upper_paratracheal_lymph_node"),
        ("胃周 / 6组", "肿大淋巴结", "abdominal_lymph_node"),
        ("6组", "肿大淋巴结", "lymph_node"),
        ("右锁上", "肿大淋巴结", "supraclavicular_lymph_node"),
        ("双侧锁骨区", "肿大淋巴结", "supraclavicular_lymph_node"),
        ("左閉鎖領域", "リンパ節腫大", "pelvic_lymph_node"),
        ("右閉鎖 / リンパ節", "腫大", "pelvic_lymph_node"),
        ("右IV", "リンパ節腫大", "cervical_lymph_node"),
        ("右侧Ⅱ区", "肿大淋巴结", "cervical_lymph_node"),
        ("左レベルIII", "リンパ節腫大", "cervical_lymph_node"),
        ("左腋窩レベルI", "リンパ節腫大", "axillary_lymph_node"),
        ("#2 肝", "転移", "liver"),
        ("冠動脈 / #6", "狭窄", "left_anterior_descending_artery"),
        ("冠動脈 / #13", "狭窄", "left_circumflex_artery"),
        ("RCA #2", "狭窄", "right_coronary_artery"),
        ("右C区域10時方向", "腫瘤", "breast_upper_outer_quadrant"),
        ("左乳2点钟方向", "结节", "breast"),
        ("左乳頭直下", "腫瘤", "subareolar_region"),
        ("甲状腺 / 右葉", "結節", "thyroid_right_lobe"),
        ("肝脏 / 右叶", "结节", "liver_right_lobe"),
        ("前列腺 / 中叶", "增生", "prostate"),
        ("前立腺 / 左辺縁域", "低信号域", "prostate_peripheral_zone"),
        ("精巣上体 / 頭部", "嚢胞", "scrotum"),
        ("心室中隔基部", "菲薄化", "myocardium"),
        ("第5跖骨基底", "骨折", "foot_bone"),
        ("右肺下叶后段", "团块影", "lung_right_lower_lobe"),
        ("两肺 / 右上叶尖段", "结节", "lung_right_s1"),
        ("頸髄C2レベル", "高信号", "spinal_cord"),
        ("頸髄 / C2", "高信号", "spinal_cord"),
        ("C2-7水平脊髓", "高信号", "spinal_cord"),
        ("L4/5椎间盘", "突出", "lumbar_disc"),
        ("L4/5椎管", "狭窄", "spinal_canal"),
        ("左L5神経根", "圧排", "spinal_nerve_root"),
        ("腹部大動脈 / 腎動脈レベル", "石灰化", "abdominal_aorta"),
        ("左房前上壁", "血栓", "left_atrium"),
        ("右傍結腸溝", "膿瘍", "paracolic_gutter"),
        ("左眼球后极", "结节", "eyeball"),
        ("肝脏 / 右叶近膈顶", "囊肿", "liver_right_lobe"),
        ("右中间支气管", "狭窄", "bronchus_intermedius"),
        ("右室心尖部", "血栓", "right_ventricle"),
        ("横行結腸間膜", "血腫", "mesentery"),
        ("Splenic hilum", "nodule", "splenic_hilum"),
        ("Rt. CIA", "aneurysm", "iliac_artery"),
        ("Lt. popliteal v.", "thrombus", "lower_limb_vein"),
    ],
)
def test_sites(path, finding, site):
    assert graph(path, finding)["site"] == site


@pytest.mark.parametrize(
    ("path", "finding", "query"),
    [
        ("膵頭部", "BD-IPMN", "膵嚢胞"),
        ("膵体部", "嚢胞性病変", "膵嚢胞"),
        ("胰尾", "囊性结节", "胰腺囊肿"),
        ("胰体", "假性囊肿", "pancreatic cyst"),
        ("胰头", "囊腺瘤", "胰腺囊肿"),
        ("", "肝内胆管癌", "肝癌"),
        ("甲状腺", "乳頭癌", "甲状腺癌"),
        ("前降支近段", "混合斑块", "冠状动脉钙化"),
        ("左内頸動脈", "動脈瘤", "脳動脈瘤"),
        ("右側頭部", "硬膜外血腫", "頭蓋内出血"),
        ("L4/5", "LDH", "椎間板ヘルニア"),
        ("L5/S1椎间盘", "膨出", "椎间盘突出"),
        ("右肺動脈下葉枝", "血栓", "肺塞栓"),
        ("両肺", "転移結節", "肺結節"),
        ("両肺", "転移結節", "肺転移"),
        ("左肾", "集合系统分离", "肾积水"),
        ("", "心タンポナーデ", "心嚢液"),
        ("", "非結核性抗酸菌症", "肺部感染"),
        ("子宮", "myoma", "子宮筋腫"),
        ("肝", "bright liver", "脂肪肝"),
        ("右侧", "包裹性积液", "胸腔积液"),
    ],
)
def test_a_search_finds_its_kinds(path, finding, query):
    found, asked = graph(path, finding), VOCABULARY.resolve(query)
    assert VOCABULARY.is_a(found["concept"], asked.concept)
    assert VOCABULARY.is_a(found["site"], asked.site)


@pytest.mark.parametrize(
    ("path", "finding", "other"),
    [
        ("右傍結腸溝", "被包化液体貯留", "ascites"),
        ("盆腔", "包裹性积液", "ascites"),
        ("切缘", "包裹性积液", "pleural_effusion"),
        ("胆嚢周囲", "液体貯留", "ascites"),
        ("左腎", "尿瘤", "hydronephrosis"),
        ("甲状腺", "乳頭癌", "breast_cancer"),
        ("右下肺", "乳头影", "nodule"),
        ("右肺", "前癌病変", "lung_cancer"),
        ("胸椎", "硬膜外血腫", "intracranial_hemorrhage"),
        ("胸椎", "急性硬膜外血腫", "intracranial_hemorrhage"),
        ("甲状腺", "回声不均", "lesion"),
        ("甲状腺", "弥漫性摄取增高", "lesion"),
        ("右肺门", "偏小", "low_lung_volume"),
        ("", "間質性腎炎", "interstitial_pneumonia"),
        ("", "膀胱タンポナーデ", "cardiac_tamponade"),
    ],
)
def test_what_a_finding_is_not(path, finding, other):
    concept = graph(path, finding)["concept"]
    assert concept
    assert not VOCABULARY.is_a(concept, other)


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("扩张的肠袢", "dilatation"),
        ("圧排のみ", "compression"),
        ("viable HCC", "hepatocellular_carcinoma"),
        ("s/p XYZ", "postoperative_state"),
        ("結節状", "nodule"),
        ("non viable HCC", None),
        ("肺炎もどき病", None),
    ],
)
def test_a_head_that_is_not_the_last_word(text, concept):
    assert graph("", text)["concept"] == concept


def test_a_cancer_that_has_recurred_is_that_cancer():
    assert [part["concept"] for part in graph("肝S8", "HCC局所再発")["components"]] == ["hepatocellular_carcinoma"]


@pytest.mark.parametrize(
    ("text", "concept", "site"),
    [
        ("舌下神経鞘腫", "schwannoma", None),
        ("小型円形細胞腫瘍", "neoplasm", None),
        ("冠動脈瘤", "aneurysm", "coronary_artery"),
        ("下行結腸癌", "colon_cancer", "descending_colon"),
        ("吸収値はやや低下", "low_attenuation_area", None),
        ("造影効果が軽度低下", "hypoenhancing_area", None),
        ("密度明显减低", "low_attenuation_area", None),
        ("便塊貯留", "retained_contents", None),
    ],
)
def test_a_term_is_found_across_a_word_boundary_or_a_particle(text, concept, site):
    found = graph("", text)
    assert found["concept"] == concept
    assert site in (None, found["site"])
