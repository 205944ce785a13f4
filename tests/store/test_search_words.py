"""Conditions as a radiologist words them."""

import pytest

import shoken
from shoken.interpreting.scores import score_names
from shoken.languages import language_data
from shoken.store.filters import read_score
from shoken.vocabulary import load_vocabulary

REPORTS = {
    "moderate": "[中等度|C+ >1]の[脂肪肝|F+ 1]。[左肺|S >2]に[結節|F? 2]、SUVmax 5.0。",
    "little": "[右|S >1][胸水|F+ 1]が[少量|R >1]。[右肺|S >2]に[結節|F+ 2]、SUVmax 2.1。",
    "thyroid": "[甲状腺|S >1][结节|F+ 1]，TI-RADS 4a类。[重度|C+ >2][脂肪肝|F+ 2]。",
}


@pytest.fixture(scope="module")
def db(tmp_path_factory, record):
    path = tmp_path_factory.mktemp("words") / "a.duckdb"
    shoken.load(path, [record(markup, id=name) for name, markup in REPORTS.items()])
    return path


@pytest.mark.parametrize(
    ("condition", "words", "expected"),
    [
        ("severity", ["中等度", "中度", "中等量", "中程度", "Ｍｏｄｅｒａｔｅ"], {"moderate"}),
        ("severity", ["少量", "轻度", "少许", "軽度・少量"], {"little"}),
        ("severity", ["高度", "著明", "大量"], {"thyroid"}),
        ("certainty", ["疑い", "可疑"], {"moderate"}),
        ("score", ["SUV 5以上", "SUVmax5.0及以上", "suv 5 or more"], {"moderate"}),
        ("score", ["SUV 5未満", "ＳＵＶ２．１以下"], {"little"}),
        ("score", ["TI-RADS 4a类", "TI-RADS 4类及以上"], {"thyroid"}),
        ("score", ["TI-RADS 4b级以上"], set()),
    ],
)
def test_a_condition_in_a_reports_words(db, condition, words, expected):
    for word in words:
        assert {hit["report_id"] for hit in shoken.search(db, **{condition: word})} == expected, word


@pytest.mark.parametrize(
    "condition", [{"severity": "不整"}, {"score": "SUV以上"}, {"score": "RECIST PD以上"}, {"score": "SUV 1.2.3以下"}]
)
def test_words_that_make_no_condition_are_refused(db, condition):
    with pytest.raises(shoken.ShokenError):
        shoken.search(db, **condition)


def test_an_unknown_score_lists_names_and_every_name_in_a_table_can_be_typed(db):
    with pytest.raises(shoken.ShokenError, match="Agatston, BI-RADS, Bosniak"):
        shoken.search(db, score="birad")
    for tables in language_data("tables").values():
        for name in score_names(vocabulary := load_vocabulary()):
            assert read_score(tables["scores"][name], vocabulary) == (name, "", "")
            assert read_score(f"{tables['scores'][name]}>=2", vocabulary) == (name, ">=", "2")
