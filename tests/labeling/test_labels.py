"""The shipped schemes on exact graphs, so that no network is involved."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.interpreting import interpret
from shoken.labeling import derive_labels, load_scheme
from shoken.languages.sections import find_sections
from shoken.schema.markup import parse, read_markup
from shoken.vocabulary import load_vocabulary

NORMAL = "未见明显异常"
CLEAR = "[双肺纹理清晰|N]，[心影|S >h]不[大|F- h]。"


def labelled(markup, scheme=None):
    record = parse(markup) if isinstance(markup, str) else markup
    record["sections"] = find_sections(record["text"], record.get("sections", ()))
    record["language"] = "ja" if any("ぁ" <= c <= "ゖ" for c in record["text"]) else "zh"
    return derive_labels(interpret(record, load_vocabulary()), load_scheme(scheme))


@pytest.mark.parametrize(
    ("markup", "labels"),
    [
        ("[双肺|S >1,2][纹理增多|F+ 1]、[紊乱|F+ 2]", "肺纹理增多"),
        ("[双肺|S >1][纹理紊乱|F+ 1]", ""),
        ("[双肺|S >1][网格影|F+ 1]较前[增多|F+ 2]", "肺间质性病变"),
        ("[右上肺|S >1][纤维硬结灶|F? 1]可能", "肺纤维索条影 肺硬结灶"),
        ("[两上肺|S >1]见[斑点状|C+ >1]、[条索状|C+ >1][致密影|F+ 1]", "肺纤维索条影 肺硬结灶"),
        ("[左下肺|S >1][斑片索条影|F+ 1]", "肺纤维索条影 肺内病变"),
        ("[右下肺|S >1][钙化|C+ >1][结节|F+ 1]", "肺硬结灶"),
        ("[右下肺|S >1][结节|F+ 1]，无[钙化|C- >1]，[肺癌|D? >1]待排", "肺结节"),
        ("[右下肺|S >1][类圆形|C+ >1][高密度影|F+ 1]，约[8mm|R >1]", "肺结节"),
        ("[右下肺|S >1][类圆形|C+ >1][高密度影|F+ 1]，约[5cm|R >1]", "肺内病变"),
        ("[左第2前肋间|S >1]见[小结节影|F+ 1]", "肺结节"),
        ("[甲状腺|S >1][结节|F+ 1]，[肋软骨|S >2][钙化|F+ 2]", ""),
        ("[两肺|S >1]见[沿肺纹理分布|C+ >1]的[点状|C+ >1][模糊影|F+ 1]", "肺内病变"),
        ("[左下肺|S >1][盘状|C+ >1][肺不张|F+ 1]", "肺纤维索条影"),
        ("[左下叶|S >1][不张|F+ 1]", "肺内病变"),
        ("[右侧|S >1][气胸|F+ 1]，[肺|S >2][压缩|F+ 2]约[30%|R >2]", ""),
        ("[右肺癌术后|F+]", ""),
        ("[右肺|S >1][毁损|F+ 1]", "肺内病变"),
        ("[结核球|F+]", "肺内病变"),
        ("[左肋膈角|S >1][变钝|F+ 1]", ""),
        ("[左肋膈角|S >1][变钝|F+ 1]，考虑[少量积液|D? >1]", "胸腔积液"),
        ("[主动脉|S >1][迂曲|F+ 1]，[壁|S >2]见[钙化|F+ 2]", "主动脉迂曲、硬化"),
        ("右侧胸膜[增厚|F+]", "胸膜增厚"),
        ("[右侧|S >1][胸膜增厚粘连|F+ 1]", "胸膜增厚 胸膜粘连"),
        ("[经外周静脉穿刺的中心静脉导管|F+]", "PICC"),
        ("[胸椎|S >1][侧弯|F+ 1]", "脊柱侧弯、脊柱后凸"),
        ("[胸水|F- 1]已[消失|T+ >1]，[肋骨|S >2][骨折|F+ 2]", ""),
        ("[右肺|S >1]に[結節|F+ 1]、[左|S >2][胸水|F+ 2]あり。[心拡大|F-]なし。", "肺结节 胸腔积液"),
    ],
)
def test_definitions(markup, labels):
    assert labelled(markup)["labels"] == labels.split()


@pytest.mark.parametrize(
    ("findings", "impression", "labels"),
    [
        ("[右下肺|S >1]见[结节|F+ 1]", "[右下肺|S >2][钙化灶|F+ 2]", "肺硬结灶"),
        ("[左下肺|S >1]见[结节|F+ 1]", "[右下肺|S >2][钙化灶|F+ 2]", "肺硬结灶 肺结节"),
        ("[右肺|S >1,3]见[结节|F+ 1]及[钙化灶|F+ 3]", "[右肺|S >2][钙化灶|F+ 2]", "肺硬结灶 肺结节"),
        ("[左下肺|S >1][大片|C+ >1][致密影|F+ 1]", "[左侧|S >2][胸腔积液|F+ 2]", "胸腔积液"),
        ("[左下肺|S >1][斑片影|F+ 1]", "[左侧|S >2][胸腔积液|F+ 2]", "肺内病变 胸腔积液"),
        ("[左上肺|S >1]见[卫星灶|F+ 1]", "[浸润型肺结核|F+]", "肺内病变"),
        ("[两下肺|S >1]见[双轨影|F+ 1]", "[支气管扩张|F+]", ""),
    ],
)
def test_the_impression_says_what_a_shadow_is(findings, impression, labels):
    assert labelled(f"--- findings\n{findings}\n--- impression\n{impression}")["labels"] == labels.split()


@pytest.mark.parametrize(
    "text", ["心胸比0.56", "心胸比率约为５６％", "C/T＝15/27", "心胸比＞0.5", "CTR 55%です", "心/胸=0.58"]
)
def test_a_ratio_above_the_threshold_enlarges_the_heart(text):
    assert labelled(text)["labels"] == ["心影增大"]


@pytest.mark.parametrize(
    "text",
    [
        "心胸比0.50",
        "心胸比小于0.55",
        "心胸比0.55，属该年龄正常范围",
        "病史：心胸比0.6\n所见：无",
        "（心胸比率0.51～0.55为轻度）",
        "心胸比0.6以上者为重度",
    ],
)
def test_other_ratios_do_not(text):
    assert "心影增大" not in labelled(text)["labels"]


def test_evidence_certainty_denials_and_what_is_outside():
    markup = "[左肺|S >1][结节|F? 1]可能。[心影|S >2][增大|F+ 2]。未见[胸水|F-]。[余|O >3]无[索条|F- 3]。[气胸|F+]。"
    result = labelled(markup)
    assert result["certainty"] == {"心影增大": "definite", "肺结节": "suspected"}
    assert result["parents"] == ["肺部异常", "心脏异常"]
    (nodule,) = result["evidence"]["肺结节"]
    assert (nodule["start"], nodule["end"], nodule["side"], nodule["sentence"]) == (2, 4, "left", "左肺结节可能。")
    assert list(result["denied"]) == ["胸腔积液"]
    assert [item["concept"] for item in result["outside_scheme"]] == ["pneumothorax"]


@pytest.mark.parametrize(
    "markup",
    [
        CLEAR,
        "未见明显[异常|F-]。",
        "姓名：王某\n检查项目：胸部正位\n" + CLEAR + "本报告仅供临床参考，不作诊断证明。",
        "与2020-01-02片比较：双肺纹理清晰，肋膈角锐利。建议随访。",
        CLEAR + "[右侧|S >1][输液港|F+ 1]，导管经颈内静脉走行。",
        CLEAR + "原[肺炎|F- 1]已[吸收|T+ >1]。希望这能帮到您。",
        "[両肺野|S >1]に[異常陰影|F- 1]を認めません。",
    ],
)
def test_normal(markup):
    result = labelled(markup)
    assert (result["labels"], result["parents"]) == ([NORMAL], ["正常"])
    assert result["evidence"][NORMAL]


@pytest.mark.parametrize(
    "markup",
    [
        CLEAR + "[肋骨|S >1][骨折|F+ 1]。",
        CLEAR + "[泽塔氏征|F+]。",
        CLEAR + "左侧气胸。",
        CLEAR + "可见泽塔氏征。",
        CLEAR + "Poland综合征。",
        CLEAR + "[右位心|N]。",
        CLEAR + "右肺结节较前无明显变化。",
        CLEAR + "右肺结节建议复查。",
        CLEAR + "但有[气胸|F-]。",
        CLEAR + "右膈面欠光整。",
        "1、[两肺|S >1]未见[异常|F- 1]2、右位心",
        "[两肺清晰|N]，心影不大、膈疝",
        CLEAR + "[右膈|S >1][不甚光整|F+ 1]。",
        "[图像模糊，两肺无法观察|U]。未见[异常|F-]。",
        "[肝|S >1]未见[异常|F- 1]。",
        "头颅CT：未见[异常|F-]。",
        "[心电图正常|N]。",
        "[今天天气正常|N]",
        "阿巴阿巴",
        "请行[增强CT|A]以排除肺栓塞。",
        "[両肺野は清明です|N]。肺癌の除外のため[CT|A]をお勧めします。",
        "同前。",
        "[両肺野は清明です|N]。右気胸あり。",
    ],
)
def test_never_normal(markup):
    result = labelled(markup)
    assert (result["labels"], result["parents"]) == ([], [])


@pytest.mark.parametrize(
    ("markup", "labels"),
    [
        ("[心影|S >1][增大|F+ 1]。[左侧|S >2][积液|F+ 2]。", ["心影增大", "胸腔积液"]),
        ("[右膈面|S >1][帐篷状|C+ >1][牵拉|F+ 1]。", ["胸膜粘连"]),
        ("[左上肺|S >1]见[吻合线影|F+ 1]。[气胸|F+]。", []),
        ("[左下肺|S >1]见[囊性|C+ >1][肿块|F+ 1]。", ["肺内病变"]),
        ("[右肺门旁|S >1]见[软组织影|F+ 1]，为[萎陷的右肺|D+ >1]。[右侧|S >2][气胸|F+ 2]。", []),
        ("[右肺门旁|S >1]见[软组织影|F+ 1]，为[肺不张|D+ >1]。", ["肺内病变"]),
        ("[右上肺|S >1]见[空洞|F+ 1]，内有[液体水平|C+ >1]。", ["肺内病变"]),
    ],
)
def test_what_a_shadow_is_decides_its_label(markup, labels):
    assert labelled(markup)["labels"] == labels


def test_a_device_has_its_label_beside_normal():
    assert labelled(CLEAR + "[PICC置管术后|F+]。")["labels"] == [NORMAL, "PICC"]


def test_unread_wording_is_shown():
    assert [doubt["text"] for doubt in labelled(CLEAR + "左侧气胸。")["doubts"]] == ["左侧气胸"]


def test_chexpert():
    markup = "[右侧|S >1][气胸|F+ 1]，[肋骨|S >2][骨折|F+ 2]，[胸腔引流管|F+]在位，[左下肺|S >3][实变|F+ 3]。"
    wanted = ["Consolidation", "Pneumothorax", "Fracture", "Support Devices"]
    assert labelled(markup, "chexpert")["labels"] == wanted
    assert labelled(CLEAR, "chexpert")["labels"] == ["No Finding"]


@given(st.text(alphabet="肺心正常未见异无不大，。：？ \n0.5比胸/x", max_size=40))
def test_any_text_gives_evidence_that_is_in_it(text):
    result = labelled({"text": text, "entities": [], "relations": [], "remarks": []})
    for item in (*result["doubts"], *(item for items in result["evidence"].values() for item in items)):
        assert item["text"] == text[item["start"] : item["end"]] != ""


def test_the_scheme_agrees_with_the_corpus():
    paths = (Path(__file__).parents[2] / "corpus" / "zh").glob("*.txt")
    pairs = [(set(r["labels"]), set(labelled(r)["labels"])) for p in paths for r in read_markup(p) if "labels" in r]
    assert sum(wanted == found for wanted, found in pairs) > 0.94 * len(pairs) > 500
    assert sum(NORMAL in found - wanted for wanted, found in pairs) <= 0.003 * len(pairs)


@pytest.mark.parametrize(
    ("markup", "labels"),
    [
        ("[两肺|S >1]未见[异常|F- 1]，[胸椎|S >2][侧弯|F- 2]", ""),
        ("[两肺|S >1]未见[异常|F- 1] [心影|S >2][增大|F- 2]", ""),
        ("[心影|S >1]不[大|F- 1]，[右侧胸膜|S >2][增厚|F- 2]", ""),
        ("[两肺|S >1]未见[实变|F- 1][心影|S >2][增大|F- 2]", ""),
        ("[两肺|S >1]未见[实变|F- 1]，[双侧胸膜|S >2,3][增厚|F- 2]及[粘连|F- 3]", ""),
        ("[两肺|S >1]未见[实变|F- 1]，[双侧胸膜|S >2]无[增厚|F- 2]", NORMAL),
        ("[两肺|S >1]未见[实变|F- 1]，[胸膜|S >2][增厚|F- 2]或[积液|F-]", NORMAL),
        ("[两肺|S >1,2]未见[结节影|F- 1]，[斑片影|F- 2]", NORMAL),
        ("[两肺|S >1]无[实变|F- 1]，[桶状胸|F-]", ""),
        ("胸片：[两肺清晰|N]，[心脏|S >1]不[大肺纹理增多|F- 1]", ""),
        ("[双肺|S >1]未见[异常|F- 1]，[心影|S >1]呈[滴状|C- >1]", ""),
        ("[两肺|S >1]无[实变|F- 1]，[胸腔积液|F-]或[气胸|F-]", NORMAL),
        ("[两肺|S >1,2,3]无[实变|F- 1]，[空洞|F- 2]，[肿块|F- 3]", NORMAL),
        ("[两肺|S >1]未见[异常|F- 1]，[胸腔积液|F-]未见", NORMAL),
        ("[两肺|S >1]未见明显\n[实质性病变|F- 1]", NORMAL),
    ],
)
def test_a_denial_that_no_word_supports_withholds_normal_and_keeps_its_sign(markup, labels):
    assert labelled(markup)["labels"] == labels.split()


@pytest.mark.parametrize(
    ("markup", "normal"),
    [
        ("入院后急查胸片无明显[异常|F-]。", True),
        ("辅助检查：胸片、心电图均正常。", True),
        ("胸片：未见[肺炎|F-]", True),
        ("胸片没什么问题", True),
        ("胸透：心肺(一)", True),
        ("[心肺膈正常|N]。报告医师：王某", True),
        ("胸片正常吗", False),
        ("胸片不是很正常", False),
        ("胸片有无[异常|F-]", False),
        ("没有拍胸片，心电图正常", False),
        ("胸片上[肋骨|S >1]未见[异常|F- 1]", False),
        ("复查胸片示右位心，[两肺清晰|N]", False),
    ],
)
def test_a_film_quoted_in_a_case_record(markup, normal):
    assert labelled(markup)["labels"] == [NORMAL] * normal


def test_a_misplaced_device_is_never_normal():
    assert labelled(CLEAR + "[胃管|F+ 1]末端位于[胃内|S >1]，未见[打折|C- >1]。")["labels"] == [NORMAL]
    for device in ("[气管插管|F+ 1][过深|C+ >1]", "[胃管|F+ 1]末端位于[右主支气管|S >1]", "[PICC|F+]误入颈内静脉"):
        assert NORMAL not in labelled(CLEAR + device)["labels"]


def test_a_normal_impression_settles_a_suspected_artefact():
    findings = "--- findings\n[双下肺|S >1]见[圆形影|F+ 1]，考虑[乳头影|D? >1]"
    assert labelled(findings + "\n--- impression\n[心肺|S >2]未见[异常|F- 2]")["labels"] == [NORMAL]
    assert labelled(findings)["labels"] == []
