import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shoken

REPORTS = {
    "ggn": "[右肺S6|S >1]に[9mm|R >1]の[GGN|F+ 1]、前回より[増大|T+ >1]。>>[右下葉|S >2][肺癌|F? 2]疑い。",
    "zh": "[左肺上叶|S >1]见[毛刺|C+ >1][结节|F+ 1]，[1.2cm|R >1]，建议[3个月后复查|A >1]。"
    "[肝|S >2][囊肿|F+ 2]。>>[左肺|S >3][结节|F+ 3]。",
    "both": "[両肺|S >1]に[多発|Q >1][結節|F+ 1]あり。[転移|D- >1]は否定的。",
    "denied": "[肺|S >1]に[結節|F- 1]なし。[胸水|F- 2]は[消失|T+ >2]。",
    "narrowed": "[その他|O >1]、[肺|S >1]に[結節|F- 1]なし。[新たな|T- >2][転移|F- 2]なし。[肝転移は評価困難|U]。",
    "liver": "[肝S4|S >1]に[5mm|R >1]の[低吸収域|F+ 1]、[嚢胞|D? >1]を疑う。[甲状腺|S >2]に[4mm|R >2][結節|F+ 2]。",
    "odd": "[腹部|S >1]に[ぽよぽよ徴候|F+ 1]あり、[腹水|F+]あり。ふわふわ線も見える。[=1+1<b>|F+]。",
    "odd-denied": "[ぽよぽよ徴候|F-]はなく、[腹水|F+]あり。",
}


@pytest.fixture(scope="module")
def db(tmp_path_factory, record):
    path = tmp_path_factory.mktemp("search") / "a.duckdb"
    shoken.load(
        path,
        [
            record(markup, id=name, patient_id=f"p{n // 2}", date=f"2023-0{n}-15", facility="AB"[n > 5], modality="CT")
            for n, (name, markup) in enumerate(REPORTS.items(), 1)
        ],
    )
    return path


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        *(({"finding": term}, "ggn zh both liver") for term in ("結節", "结节", "Nodules", "nodule", " 結節　")),
        *(({"finding": term}, "ggn zh both") for term in ("肺結節", "肺结节", "lung nodule", "pulmonary nodules")),
        *(({"finding": term}, "ggn") for term in ("磨玻璃结节", "ｇｇｎ", "ground_glass_nodule", "肺癌", "悪性腫瘍")),
        *(({"finding": "結節", "site": term}, "ggn both") for term in ("右肺", "right lung", "lung_right")),
        *(({"site": term}, "ggn") for term in ("右肺S6", "右下葉", "右肺下叶", "right lower lobe")),
        ({"site": "肺"}, "ggn zh both"),
        ({"finding": "左肺結節"}, "zh both"),
        ({"finding": "毛刺结节"}, "zh"),
        ({"finding": "肝嚢胞"}, "zh liver"),
        ({"finding": "肝嚢胞", "certainty": "present"}, "zh"),
        ({"finding": "肝嚢胞", "certainty": "suspected"}, "liver"),
        ({"finding": ["GGN", "腹水"]}, "ggn odd odd-denied"),
        ({"finding": "結節", "side": "左"}, "zh both"),
        ({"finding": "結節", "side": "both"}, "both"),
        ({"finding": "結節", "min_size": 9}, "ggn zh"),
        ({"finding": "結節", "min_size": 5, "max_size": 10}, "ggn"),
        ({"finding": "肺癌", "min_size": 8, "change": "grown"}, "ggn"),
        ({"finding": "結節", "diagnosis": "lung cancer"}, "ggn"),
        ({"finding": "転移"}, ""),
        ({"finding": "転移", "certainty": "absent"}, "both"),
        ({"finding": "結節", "certainty": "negative"}, "denied"),
        ({"finding": "結節", "certainty": "no_other"}, "narrowed"),
        ({"change": "消失"}, "denied"),
        ({"characteristic": "spiculated"}, "zh"),
        ({"section": "findings-only"}, "zh"),
        ({"section": "impression"}, "ggn zh"),
        ({"finding": "結節", "since": "2023-02", "until": "令和5年3月15日"}, "zh both"),
        ({"finding": "結節", "until": "2023", "facility": "B", "modality": "ct"}, "liver"),
        ({"finding": "結節", "patient": "p1"}, "zh both"),
        ({"finding": "ぽよぽよ"}, "odd"),
        ({"finding": "ぽよぽよ", "certainty": "absent"}, "odd-denied"),
        ({"finding": "ぽよぽよ結節"}, ""),
        ({"finding": "結節", "text": "多発"}, "both"),
        ({"finding": "'; DROP TABLE findings; --", "facility": "$v0_", "site": "%"}, ""),
    ],
    ids=str,
)
def test_filters(found, filters, expected):
    assert sorted(found(**filters)) == sorted(expected.split())


def test_counts_cover_all_hits_and_say_what_had_no_size(db):
    results = shoken.search(db, "結節", min_size=4, limit=1, offset=1)
    assert (results.findings, results.reports, results.patients, results.without_size) == (3, 3, 3, 1)
    assert [(hit["report_id"], hit["size_mm"]) for hit in results] == [("zh", 12)]
    rows = shoken.search(db, "結節", by="patient")
    assert [(row["patient_id"], row["reports"]) for row in rows] == [("p0", 1), ("p1", 2), ("p3", 1)]


def test_text_that_the_model_did_not_mark_is_found_and_said_to_be_so(db):
    results = shoken.search(db, "ふわふわ線")
    assert [(hit["sentence"], hit["certainty"]) for hit in results] == [("ふわふわ線も見える。", None)]
    assert results.text_only == 1


def test_the_command(db, run, tmp_path):
    out, err = run("search", db, "--finding", "結節", "--site", "肺", "--min-size", "8", "--json")
    assert [json.loads(line)["report_id"] for line in out.splitlines()] == ["zh", "ggn"]
    assert "2 findings in 2 reports of 2 patients" in err
    assert "no size: 1 matching finding" in err
    assert "Close to it: すりガラス結節" in run("search", db, "--finding", "すりがらす結節").err
    header, row = run("search", db, "--finding", "GGN").out.splitlines()
    assert dict(zip(header.split("\t"), row.split("\t"), strict=True))["Size"] == "9 mm"
    run("search", db, "--site", "肺", "--by", "report", "-o", tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet")["findings"].to_list() == [1, 1, 1]


@pytest.mark.parametrize(
    "filters",
    [{"side": "up"}, {"since": "soon"}, {"min_size": 9, "max_size": 3}, {"min_size": float("nan")}, {"by": "x"}],
)
def test_bad_values_are_named(db, filters):
    with pytest.raises(shoken.ShokenError):
        shoken.search(db, **filters)


@settings(max_examples=25)
@given(
    term=st.text("結節肺右のS6 a'\"%\\\0$-(", max_size=6), field=st.sampled_from(["finding", "site", "text", "label"])
)
def test_any_term_gives_a_consistent_answer(db, term, field):
    results = shoken.search(db, **{field: term})
    assert len(results) == results.findings >= results.reports >= results.patients


def test_follow_up(tmp_path, record):
    advised = "[右肺|S >1]に[結節|F+ 1]。>>[{}後のCTで再検|A]ください。".format
    reports = [
        *(record(advised("半年"), id=p, patient_id=p, date="2020-01-01") for p in ("back", "lost", "head")),
        record(advised("90年"), id="early", patient_id="early", date="2020-01-01"),
        record("[肺|S >1][結節|F+ 1]，[请结合临床|A >1]。", patient_id="no advice", date="2020-01-01"),
        record("[肺|S >1]に[結節|F- 1]なし。", patient_id="back", date="2020-07-01"),
        record("[脳|S >1]に[出血|F- 1]なし。", patient_id="head", date="2020-07-01"),
        record("[胸水|F-]なし。", patient_id="lost", date="2020-07-01", facility="elsewhere"),
    ]
    shoken.load(db := tmp_path / "a.duckdb", reports)
    expected = {
        "advised": "back lost head early",
        "missing": "lost early",
        "overdue": "lost head",
        "unaddressed": "lost head early",
    }
    for kind, names in expected.items():
        assert [hit["report_id"] for hit in shoken.search(db, follow_up=kind)] == names.split(), kind


def test_an_earlier_and_a_current_size_are_one_lesion(tmp_path, record):
    markup = "[肝S8|S >1]の[転移|F+ 1]は[35mm|R >1]から[22mm|R >1]に[縮小|T+ >1]。"
    markup += "[腎|S >2]に[4mm|R >2]と[4mm|R >2]の[嚢胞|F+ 2]。"
    shoken.load(tmp_path / "a.duckdb", [record(markup)])
    hits = shoken.search(tmp_path / "a.duckdb")
    assert [(hit["size_mm"], hit["previous_size_mm"]) for hit in hits] == [(22, 35), (4, None), (4, None)]


def test_a_search_by_label_counts_the_reports_that_were_never_labelled(tmp_path, record):
    markup = "[右肺|S >1]见[结节|F+ 1]。"
    reports = [record(markup, modality="CT"), record(markup, modality="DR"), record(markup, scheme="chexpert")]
    shoken.load(db := tmp_path / "a.duckdb", reports)
    results = shoken.search(db, label="肺结节")
    assert (results.reports, results.unlabelled) == (1, 2)
    assert "shoken label" in results.summary
    assert shoken.search(db, label="肺结节", modality="DR").unlabelled == shoken.search(db, "结节").unlabelled == 0


@pytest.mark.parametrize(("written", "shown"), [("6mm未満", "<6 mm"), ("10mm以上", ">10 mm"), ("8mm", "8 mm")])
def test_a_size_that_is_a_bound_is_shown(tmp_path, record, run, written, shown):
    shoken.load(db := tmp_path / "a.duckdb", [record(f"[{written}|R >1]の[結節|F+ 1]。")])
    assert run("search", db).out.splitlines()[1].split("\t")[5] == shown
