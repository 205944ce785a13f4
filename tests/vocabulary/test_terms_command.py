"""`shoken terms` and `shoken.terms`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken


def test_a_term_has_names_synonyms_and_kinds():
    entry = shoken.terms("膵嚢胞")
    (meaning,) = entry["meanings"]
    assert (entry["listed"], entry["site"], meaning["concept"]) == (True, "pancreas", "pancreatic_cyst")
    assert meaning["names"] == {"en": "pancreatic cyst", "ja": "膵嚢胞", "zh": "胰腺囊肿"}
    assert "cyst" in meaning["broader"]
    assert "ipmn" in meaning["narrower"]
    assert shoken.terms("pancreatic_cyst")["meanings"] == shoken.terms("　胰腺囊腫 ")["meanings"] == [meaning]


def test_a_compound_is_read_by_its_pieces():
    entry = shoken.terms("左腎の小嚢胞")
    assert (entry["listed"], entry["meanings"][0]["concept"], entry["side"]) == (False, "renal_cyst", "left")


def test_a_word_with_several_meanings():
    assert [m["concept"] for m in shoken.terms("石灰化")["meanings"]] == ["calcification", "calcified"]
    assert [shoken.terms("腫瘤", language=code)["meanings"][0]["concept"] for code in ("ja", "zh")] == [
        "mass",
        "neoplasm",
    ]


@pytest.mark.parametrize(("word", "near"), [("pnuemothorax", "pneumothorax"), ("甲状腺癇", "thyroid_gland")])
def test_an_unknown_word_gets_near_misses(word, near):
    entry = shoken.terms(word)
    assert not entry["meanings"]
    assert near in entry["suggestions"]


@pytest.mark.parametrize(("word", "language"), [(" ", None), ("肺" * 201, None), (None, None), ("肺", "jp")])
def test_bad_input(word, language):
    with pytest.raises(shoken.ShokenError):
        shoken.terms(word, language=language)


@given(st.text(st.sampled_from("左右肺肝S#14/、レベル水平の癌(x."), min_size=1, max_size=12))
def test_any_word_has_meanings_or_suggestions_but_not_both(word):
    entry = shoken.terms(word)
    assert not (entry["meanings"] and entry["suggestions"])


def test_command(run):
    printed = run("terms", "IPMN", "pnuemothorax", status=1).out
    assert "IPMN: ipmn (diagnosis)" in printed
    assert "pneumothorax / 気胸 / 气胸" in printed


def test_json_and_own_terms(run, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("term,concept,parent\n星形結節,star_nodule,nodule\n", encoding="utf-8")
    own, wider = map(json.loads, run("terms", "星形結節", "結節", "--json", "--vocabulary", path).out.splitlines())
    assert own == shoken.terms("星形結節", vocabulary=str(path))
    assert own["meanings"][0]["concept"] == "star_nodule"
    assert "star_nodule" in wider["meanings"][0]["narrower"]
