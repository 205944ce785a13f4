"""A term means the same however the marks divide it, and a piece of a word does not decide its meaning."""

from pathlib import Path
from typing import Any

import pytest

from shoken.schema.markup import parse
from shoken.vocabulary import describe, load_vocabulary
from shoken.vocabulary.lexicon import key_of

VOCABULARY = load_vocabulary()


def finding(markup: str, language: str) -> Any:
    record: Any = parse(markup) | {"language": language}
    describe(record, VOCABULARY)
    return record["findings"][0]


def marked(words: str, language: str) -> Any:
    """The finding of "site head", or of "site gap head"."""
    site, *gap, head = words.split()
    return finding(f"[{site}|S >1]{''.join(gap)}[{head}|F+ 1]", language)


@pytest.mark.parametrize(
    ("language", "words", "concept", "site"),
    [
        ("ja", "食道裂孔 ヘルニア", "hiatal_hernia", "diaphragm"),
        ("ja", "胆嚢壁 は 肥厚", "wall_thickening", "gallbladder"),
        ("ja", "右上顎洞粘膜 は軽度 肥厚", "mucosal_thickening", "maxillary_sinus"),
        ("ja", "胃粘膜 の 肥厚", "mucosal_thickening", "stomach"),
        ("ja", "小葉間隔壁 の 肥厚", "septal_thickening", "lung"),
        ("ja", "周囲脂肪織 の 混濁", "fat_stranding", "adipose_tissue"),
        ("ja", "左腎静脈内 腫瘍塞栓", "tumor_thrombus", "renal_vein"),
        ("ja", "子宮頸部間質 浸潤", "invasion", "uterine_cervix"),
        ("ja", "脂肪 浸潤", "invasion", "adipose_tissue"),
        ("ja", "左下葉枝 に 造影欠損", "filling_defect", "pulmonary_artery"),
        ("ja", "下葉枝 に 造影欠損", "filling_defect", "pulmonary_artery"),
        ("zh", "食管胃底静脉 曲张", "gastroesophageal_varix", "stomach"),
        ("zh", "胃底静脉 明显 曲张", "gastric_varix", "stomach"),
        ("zh", "左腘窝 囊肿", "baker_cyst", "knee"),
        ("zh", "门静脉 导管", "catheter", "portal_vein"),
        ("zh", "胸壁 增厚", "thickening", "chest_wall"),
        ("zh", "左肾 见 水样密度影", "cystic_lesion", "kidney"),
        ("zh", "左肾 见 液性暗区", "fluid_collection", "kidney"),
        ("zh", "左肾 可见 积水", "hydronephrosis", "kidney"),
        ("zh", "左肾 少量 积液", "hydronephrosis", "kidney"),
        ("zh", "右侧胸腔 见 水样密度影", "pleural_effusion", "pleural_cavity"),
        ("zh", "左肾 见 等T1等T2信号", "abnormal_signal", "kidney"),
    ],
)
def test_site_and_head(language: str, words: str, concept: str, site: str) -> None:
    found = marked(words, language)
    assert (found["concept"], found["site"]) == (concept, site)


@pytest.mark.parametrize("language", ["ja", "zh"])
def test_every_term_that_starts_with_anatomy_is_found_when_split(language: str) -> None:
    lexicon, missed = VOCABULARY.reader(language).lexicon, set()
    for term in VOCABULARY.spellings(language, "finding") + VOCABULARY.spellings(language, "diagnosis"):
        for cut in range(1, len(term)) if key_of(term) in lexicon.conditions and not term.isascii() else ():
            site, head = term[:cut], term[cut:]
            if VOCABULARY.lookup(site, "anatomy", language) and key_of(head) in lexicon.conditions:
                concept = marked(f"{site.replace(' ', '')} {head.replace(' ', '')}", language)["concept"]
                sought = VOCABULARY.resolve(term, language).concept
                if sought and not VOCABULARY.is_a(concept, sought):
                    missed.add(term)
    # Split, these mean something else: invaded fat, and a cancer of the nipple.
    assert missed == {"ja": {"脂肪浸潤", "乳頭癌", "乳頭がん"}, "zh": {"脂肪浸润"}}[language]


def test_a_site_marked_as_a_characteristic() -> None:
    assert finding("[血管|C+ >1][畸形|F+ 1]", "zh")["concept"] == "vascular_malformation"


@pytest.mark.parametrize("foci", ["点状强回声", "簇状点状强回声", "点状血流"])
def test_the_shape_of_what_is_inside_is_not_the_nodules(foci: str) -> None:
    assert finding(f"[甲状腺|S >1][结节|F+ 1]，内见[{foci}|C+ >1]", "zh")["concept"] == "nodule"


@pytest.mark.parametrize(
    ("language", "text", "concept"),
    [
        ("zh", "进展", "disease_progression"),
        ("ja", "進展", "invasion"),
        ("zh", "无强化影", "hypoenhancing_area"),
        ("zh", "無強化影", "hypoenhancing_area"),
        ("zh", "等回声附着", "abnormal_echo"),
        ("zh", "血栓回声", "thrombus"),
        ("zh", "结石样回声", "calculus"),
        ("zh", "走行于心肌内", "myocardial_bridge"),
        ("ja", "FA", "fibroadenoma"),
    ],
)
def test_concepts(language: str, text: str, concept: str) -> None:
    assert VOCABULARY.resolve(text, language).concept == concept


def test_a_change_of_calibre_is_only_a_sign() -> None:
    assert finding("[回腸|S >1]に[caliber change|F+ 1]", "ja")["concept"] == "caliber_change"


@pytest.mark.parametrize(
    ("term", "query"),
    [
        ("血気胸", "血胸"),
        ("血気胸", "気胸"),
        ("脓气胸", "脓胸"),
        ("頸椎症性脊髄症", "頸椎症"),
        ("頸椎症性脊髄症", "脊髄症"),
    ],
)
def test_a_term_is_found_by_each_thing_that_it_names(term: str, query: str) -> None:
    assert VOCABULARY.is_a(VOCABULARY.lookup(term), VOCABULARY.lookup(query) or "")


@pytest.mark.parametrize(
    ("path", "site", "side"),
    [
        ("双乳", "breast", "both"),
        ("两下肺", "lung_lower_zone", "both"),
        ("両下肺背側", "lung_lower_zone", "both"),
        ("两下肺动脉分支", "pulmonary_artery", "both"),
        ("两侧肺动脉", "pulmonary_artery", "both"),
        ("双侧大脑前、中动脉", "cerebral_artery", "both"),
        ("左侧股总、股浅、腘静脉", "lower_limb_vein", "left"),
        ("右侧胫前、后动脉", "lower_limb_artery", "right"),
        ("脾门旁", "splenic_hilum", None),
        ("大脑镰旁", "intracranial_space", None),
        ("左鎖骨下動脈分岐直後", "thoracic_aorta", None),
        ("大動脈弓 左鎖骨下動脈分岐直後", "aortic_arch", None),
        ("左腎動脈分岐下", "abdominal_aorta", None),
        ("左锁骨下动脉开口以远", "thoracic_aorta", None),
        ("肾动脉水平以下", "abdominal_aorta", None),
        ("腹腔動脈レベル", "abdominal_aorta", None),
        ("上腸間膜動脈分岐直後", "mesenteric_artery", None),
        ("左鎖骨下動脈起始部", "subclavian_artery", "left"),
    ],
)
def test_places(path: str, site: str, side: str | None) -> None:
    assert VOCABULARY.reader("zh").place(tuple(path.split()))[:2] == (site, side)


@pytest.mark.parametrize(
    ("advice", "examination"),
    [
        ("EUS-FNAをご検討ください", "biopsy"),
        ("US、針生検", "biopsy"),
        ("超音波ガイド下針生検", "biopsy"),
        ("建议CT引导下穿刺活检", "biopsy"),
        ("建议超声引导下细针穿刺", "biopsy"),
        ("建议超声复查，必要时穿刺", "ultrasound"),
        ("造影CT、生検", "contrast_ct"),
    ],
)
def test_a_biopsy_outranks_what_guides_it(advice: str, examination: str) -> None:
    assert VOCABULARY.reader(None).mentions(advice).examination == examination


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("閉塞性黄疸", "閉塞"),
        ("ASO", "動脈硬化"),
        ("腘窝囊肿", "囊肿"),
        ("脂肪肉腫", "肉腫"),
        ("克罗恩病", "炎症性肠病"),
        ("心房中隔欠損", "先天性心疾患"),
        ("胆汁漏", "漏出"),
        ("多発性硬化症", "脱髄"),
        ("デスモイド", "腫瘍"),
    ],
)
def test_a_disease_is_no_synonym_of_its_class(narrow: str, wide: str) -> None:
    assert VOCABULARY.lookup(wide) in VOCABULARY.ancestors(VOCABULARY.lookup(narrow) or "")


def test_a_users_term_wins_over_a_shipped_one(tmp_path: Path) -> None:
    (path := tmp_path / "terms.csv").write_text("term,concept\n裂孔ヘルニア嚢,cyst\n", encoding="utf-8")
    assert load_vocabulary((path,)).own_terms(key_of("食道裂孔ヘルニア嚢")) == [(2, 9, "condition")]


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("ja", "皮下 脂肪腫"),
        ("ja", "直腸前壁 肥厚"),
        ("ja", "椎前軟部組織 腫脹"),
        ("ja", "胆管吻合部 狭窄"),
        ("ja", "L4/5 滑膜嚢胞"),
        ("zh", "肩峰下 滑囊炎"),
        ("zh", "腹壁 切口疝"),
        ("zh", "右肺尖胸膜 增厚"),
    ],
)
def test_a_search_for_the_joined_words_asks_for_what_was_recorded(language: str, words: str) -> None:
    found, query = marked(words, language), VOCABULARY.resolve(words.replace(" ", ""), language)
    assert VOCABULARY.is_a(found["concept"], query.concept or "")
    assert not query.site or VOCABULARY.is_a(found["site"], query.site)


@pytest.mark.parametrize(("site", "meant"), [("大脳鎌", "meninges"), ("胸椎脊柱管内", "spinal_canal")])
def test_a_meningioma_lies_where_its_mass_does(site: str, meant: str) -> None:
    assert finding(f"[{site}|S >1]に[腫瘤|F+ 1]があり、[髄膜腫|D+ >1]です。", "ja")["site"] == meant
