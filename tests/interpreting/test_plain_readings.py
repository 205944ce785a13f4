"""Words that a radiologist reads one way, though their parts suggest another."""

import pytest

from shoken.vocabulary import load_vocabulary

NODES = "非標的病変：[リンパ節|S >1][転移|F+ 1]は[縮小|T+ >1]。\n"


@pytest.mark.parametrize(
    ("markup", "roles"),
    [
        ("[左C区域|S >1]、NT 35mmに[21mm|R >1]の[腫瘤|F+ 1]。", [None]),
        ("NT1 [肝|S >1][転移|F+ 1]", ["non_target"]),
        (NODES + "[骨|S >2][転移|F+ 2]。", ["non_target", "non_target"]),
        (NODES + "[新|T- >2][病変|F- 2]なし。[脾腫|F+]。", ["non_target", None, None]),
        (NODES + "新病変：なし。[脾腫|F+]。", ["non_target", None]),
    ],
)
def test_roles(record, markup, roles):
    assert [lesion.get("role") for lesion in record(markup)["lesions"]] == roles


@pytest.mark.parametrize(
    ("advice", "purpose"),
    [
        ("1年後にCT再検", "watching"),
        ("12个月后CT复查", "watching"),
        ("半年後にMRI", "watching"),
        ("CT复查", "work_up"),
        ("1か月後に生検", "work_up"),
        ("2周后复查CT除外骨折", "work_up"),
    ],
)
def test_another_look_after_a_wait_is_watching(record, advice, purpose):
    assert record(f"[右肺|S >1][結節|F+ 1]。[{advice}|A >1]。")["advice"][0]["purpose"] == purpose


@pytest.mark.parametrize(
    ("markup", "concept", "site"),
    [
        ("[中线结构|S >1][左移|F+ 1]约[4mm|R >1]", "midline_shift", "brain_midline"),
        ("腰椎MRI\n[後壁|S >1]の[突出|F- 1]はありません。", "protrusion", "vertebra"),
        ("腰椎：[後方|S >1]への[突出|F+ 1]。", "disc_herniation", "lumbar_disc"),
        ("经阴道超声\n未见[异常|F-]。", "abnormality", None),
        ("胆：[ポリープ|F+]。", "gallbladder_polyp", "gallbladder"),
        ("[前降支|S >1][混合斑块|F+ 1]", "mixed_coronary_plaque", "left_anterior_descending_artery"),
        ("[肝周|S >1]见[液体信号|F+ 1]", "ascites", "peritoneal_cavity"),
        ("[右肾|S >1]见[液体信号|F+ 1]", "fluid_signal", "kidney"),
        ("[肋骨骨皮质|S >1][不连续|F+ 1]", "fracture", "rib"),
        ("[肋骨|S >a][骨皮质|S a >1][中断|F+ 1]", "fracture", "rib"),
        ("[膈肌|S >1][不连续|F+ 1]", "discontinuity", "diaphragm"),
        ("[左IC-PC|S >1]に[漏斗状|C+ >1][拡張|F+ 1]", "infundibular_dilatation", "cerebral_artery"),
        ("[骶管|S >1][囊肿|F+ 1]", "perineural_cyst", "sacral_canal"),
        ("[淋巴门消失|F+]", "nodal_hilum_loss", "lymph_node"),
        ("[甲状腺|S >1][囊实性|C+ >1][结节|F+ 1]", "solid_and_cystic_nodule", "thyroid_gland"),
        ("[两肺|S >1]见[无壁透亮区|F+ 1]", "emphysema", "lung"),
        ("[副腎|S >1][偶発腫|F+ 1]", "mass", "adrenal_gland"),
    ],
)
def test_concept_and_site(record, markup, concept, site):
    (lesion,) = record(markup)["lesions"]
    assert (lesion["concept"], lesion["site"]) == (concept, site)


def test_as_is_a_shadow_where_it_describes_and_a_stenosis_where_it_is_diagnosed(record):
    stone, valve = record("[結石|F+ 1]、[AS|C+ >1](+)。[石灰化|F+ 2]があり[AS|D? >2]疑い。")["lesions"]
    assert (stone["features"][0], stone["components"]) == ("acoustic_shadow", [])
    assert valve["diagnoses"][0]["concept"] == "valvular_disease"


@pytest.mark.parametrize(
    ("term", "concept"),
    [
        ("renal cell carcinoma", "kidney_cancer"),
        ("gastric carcinoma", "gastric_cancer"),
        ("pancreatic ductal adenocarcinoma", "pancreatic_cancer"),
        ("transitional cell carcinoma", "urothelial_carcinoma"),
        ("cervical carcinoma", "cervical_cancer"),
        ("esophageal adenocarcinoma", "esophageal_cancer"),
        ("Tarlov嚢胞", "perineural_cyst"),
    ],
)
def test_names(term, concept):
    assert load_vocabulary().resolve(term).concept == concept


@pytest.mark.parametrize("term", ["脳梗塞", "ラクナ梗塞", "脳出血", "くも膜下出血"])
def test_a_stroke_is_an_infarct_or_a_bleed(term):
    vocabulary = load_vocabulary()
    assert vocabulary.is_a(vocabulary.resolve(term).concept, vocabulary.resolve("脳卒中").concept)
