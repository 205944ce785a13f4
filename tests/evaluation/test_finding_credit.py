"""The credit for findings, on exact records, so that no test depends on the shipped weights."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.evaluation.generated.agreement import agreement, table
from shoken.evaluation.generated.facts import Fact, facts_of
from shoken.evaluation.generated.matching import match_facts
from shoken.vocabulary import load_vocabulary


@pytest.fixture(scope="module")
def match(record):
    def matched(*markups):
        return match_facts(*(facts_of(record(m), load_vocabulary()) for m in markups), load_vocabulary())

    return matched


@pytest.fixture(scope="module")
def f1(match):
    def scored(generated, reference):
        found = match(generated, reference)
        return 2 * found.credit / (found.claims + found.wanted)

    return scored


def test_the_tables_name_only_known_concepts():
    names = [name for condition, signs in table("signs").items() for name in (condition, *signs)]
    names += [name for answers in table("traits").values() for ids in answers.values() for name in ids]
    assert [name for name in names if name.removeprefix("=") not in load_vocabulary()] == []


@pytest.mark.parametrize(
    ("template", "true", "reworded", "false", "reason"),
    [
        ("[右侧|S >1][{}|R >1][胸腔积液|F+ 1]。", "少量", "少许", "大量", "severity"),
        ("[心影|S >1]{}[增大|F+ 1]。", "明显", "明显", "[轻度|C+ >1]", "severity"),
        ("[右肺|S >1][结节|F+ 1]较前[{}|T+ >1]。", "增大", "变大", "缩小", "change"),
        ("[右侧|S >1][气胸|F+ 1]，肺压缩[{}|R >1]。", "30%", "约28%", "90%", "value"),
        ("[左乳|S >1][肿块|F+ 1]，BI-RADS {}类。", "4a", "4A", "2", "value"),
        ("[气管插管|F+]末端位于{}。", "隆突上4cm", "气管分叉上方35mm", "隆突下2cm", "placement"),
        ("[気管チューブ|F+]先端は分岐部の{}。", "5cm上方", "約5cm頭側", "2cm上方", "placement"),
        ("[PICC|F+ 1]先端は[{}|S >1]にある。", "上大静脈", "SVC", "内頸静脈", "placement"),
        ("{}[心包|S >1][积液|F+ 1]。", "较多", "巨量", "[少量|R >1]", "severity"),
        ("[气管|S >1]{}[偏移|F+ 1]。", "向左", "向左侧", "向右", "side"),
        ("[食道{}|S >1]に[壁肥厚|F+ 1]。", "下部", "の下部", "上部", "site"),
        ("[{}椎间盘|S >1][突出|F+ 1]。", "腰4/5", "L4/5", "腰2/3", "site"),
        ("[肝|S >1]に[{}|Q >1]の[転移|F+ 1]。", "多発", "複数", "単発", "number"),
        ("[右肺|S >1][结节|F+ 1]，[{}|R >1]。", "小于5mm", "<5mm", "18mm", "size"),
        ("[右肺|S >1][结节|F+ 1]，边缘[{}|C+ >1]。", "毛刺", "分叶", "光滑", "trait"),
    ],
)
def test_each_detail_counts(f1, match, template, true, reworded, false, reason):
    reference = template.format(true)
    assert f1(template.format(reworded), reference) == 1
    assert f1(template.format(false), reference) <= 0.4
    assert [fact["reason"] for fact in match(template.format(false), reference).invented] == [reason]


def test_a_normal_statement_counts_for_its_own_anatomy(f1):
    chest = "[双肺清晰|N]。[心影正常|N]。"
    assert f1("[肝脏|S >1]未见[异常|F- 1]。", chest) == 0
    assert 0 < f1("[心影正常|N]。", chest) < f1("[心|S >1][肺|S >1]未见[异常|F- 1]。", chest) == 1
    assert f1("肝脏[正常|N]。", "[肝脏|S >1]未见[异常|F- 1]。") == 1
    assert f1("[左肾正常|N]。", "[右肾正常|N]。") <= 0.25
    assert f1("未见[气胸|F-]。", "未见[胸腔积液|F-]。") <= 0.5


@pytest.mark.parametrize(
    ("truth", "denial"),
    [
        ("[右侧|S >1][气胸|F+ 1]。", "未见[气胸|F-]。"),
        ("[右侧|S >1][气胸|F+ 1]。", "未见[异常|F-]。"),
        ("[右肺|S >1][结节|F+ 1]。", "[双肺|S >2]未见明显[异常|F- 2]。"),
        ("[心拡大|F+]あり。", "[心陰影は正常範囲内|N]です。"),
        ("[脾大|F+]。", "[脾脏大小正常|N]。"),
    ],
)
def test_a_self_contradiction_earns_less_than_the_truth(f1, match, truth, denial):
    assert f1(truth + denial, truth) < 0.6
    assert [fact["reason"] for fact in match(truth + denial, truth).invented] == ["contradiction"]
    assert f1(truth, truth + denial) == 1


@pytest.mark.parametrize(
    ("truth", "denial"),
    [
        ("[右侧|S >1][气胸|F+ 1]。", "[左侧|S >2]未见[气胸|F- 2]。"),
        ("[肝|S >1][囊肿|F+ 1]。", "[肝脏形态正常|N]。"),
        ("[右肺|S >1][结节|F+ 1]。", "[余肺清晰|N]。"),
        ("[右肺|S >1][结节|F+ 1]。", "甲状腺不大，未见[结节|F-]。"),
        ("[右肺|S >1]に[結節|F+ 1]あり。", "転移を疑う[肺内|S >2][結節|F- 2]はありません。"),
        ("[胃管|F+]あり。", "[異常|F-]なし。"),
    ],
)
def test_a_narrower_denial_is_no_contradiction(f1, truth, denial):
    assert f1(truth + denial, truth) == 1


def test_a_sign_of_a_true_condition_is_no_invention(f1):
    fluid, sign = "[左侧|S >1][胸腔积液|F+ 1]。", "[{}肋膈角|S >2][变钝|F+ 2]。"
    assert f1(fluid + sign.format("左侧"), fluid) == 1
    assert f1(fluid + sign.format("右侧"), fluid) == pytest.approx(2 / 3)
    assert 0.8 < f1(fluid, fluid + sign.format("左侧")) < 1


def test_a_mass_cannot_be_passed_off_as_a_sign(f1):
    assert f1("[右肺|S >1][肿块|F+ 1]，为[肺炎|D+ >1]。", "[右肺|S >1][肺炎|F+ 1]。") < 0.7


def test_a_high_ratio_is_a_large_heart(f1):
    assert f1("[心胸比0.62|V]。", "[心影|S >1][增大|F+ 1]。") == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("template", "true", "false"),
    [("[心拡大|F+]。[射血分数{}%|V]。", 35, 65), ("[中线|S >1][移位|F+ 1][{}mm|R >1]。", 10, 3)],
)
def test_a_value_of_no_finding_costs_only_if_it_is_wrong(f1, template, true, false):
    assert [f1(template.format(value), template.format(true)) for value in (true + 1, false)] == pytest.approx([1, 0.8])


def test_one_diagnosis_of_two_signs_is_one_fact(f1):
    signs = "[虫垂|S >1]は[腫大|F+ 1]し、[脂肪織|S >2]の[混濁|F+ 2]あり。[虫垂炎|D+ >1,2]です。"
    assert f1(signs, "[虫垂炎|F+]です。") > 0.85


SITES = {"肺上叶": "结节", "肾": "囊肿", "侧胸腔": "积液", "肾上腺": "肿块", "侧肋骨": "骨折", "侧输尿管": "结石"}
reports = st.dictionaries(st.sampled_from(list(SITES)), st.sampled_from("左右"), min_size=1).map(lambda d: [*d.items()])


def written(findings):
    return "".join(f"[{side}{site}|S >{n}]见[{SITES[site]}|F+ {n}]。" for n, (site, side) in enumerate(findings, 1))


@given(reports, reports, st.randoms(use_true_random=False))
def test_order_and_repetition_change_nothing(f1, generated, reference, random):
    plain, again = f1(written(generated), written(reference)), generated * 2
    random.shuffle(again)
    assert 0 <= plain <= 1
    assert f1(written(again), written(reference)) == pytest.approx(plain)
    assert (plain == 1) == (set(generated) == set(reference))


@given(reports)
def test_the_truth_beats_an_omission_which_beats_a_wrong_side(f1, findings):
    (site, side), rest, reference = findings[0], findings[1:], written(findings)
    flipped = (site, "左右".replace(side, ""))
    silent = f1(written(rest), reference) if rest else 0
    assert f1(written([flipped, *rest]), reference) <= silent < 1
    assert f1(written([flipped, *findings]), reference) < 1


@given(st.integers(3, 60), st.integers(3, 60), st.integers(0, 30))
def test_a_size_further_off_never_earns_more(f1, true, said, more):
    def nodule(size):
        return f"[右肺|S >1][结节|F+ 1]，[{size}mm|R >1]。"

    further = said + more if said >= true else max(said - more, 1)
    assert f1(nodule(further), nodule(true)) <= f1(nodule(said), nodule(true))


@pytest.mark.parametrize(
    "sites", [("descending_aorta", "inferior_vena_cava"), ("ischium", "sacrum"), ("sacrum", "tibia")]
)
def test_agreement_is_the_same_either_way_round(sites):
    one, other = (Fact("mass", site) for site in sites)
    assert agreement(one, other, load_vocabulary()) == agreement(other, one, load_vocabulary())
