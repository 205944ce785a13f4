"""The worklist, guidelines, and people's decisions."""

import json
import zipfile

import pytest

import shoken

NODULE = "[右肺上葉|S >1]に[9mm|R >1]の[結節|F+ 1]。"
ADVISED = NODULE + "[6か月後にCTで再検|A >1]を。"
SEEN = "[右肺上葉|S >1]の[結節|F+ 1]は[9mm|R >1]。[フォローは不要|A >1]です。"
SILENT = "胸部CT。[胸水|F-]なし。"


@pytest.fixture
def load(db, record):
    def studies(*given, **fields):
        reports = [
            record(markup, id=f"s{n}", patient_id="p", date=day, **({"modality": kind} if kind else {}), **fields)
            for n, (day, kind, markup) in enumerate(given)
        ]
        shoken.load(db, reports)
        return shoken.followup(db, as_of="2026-06-30")

    return studies


@pytest.mark.parametrize(
    ("later", "state", "verdict"),
    [
        (("2024-07-01", "CT", SEEN), "done", "described"),
        (("2026-01-01", "CT", SEEN), "late", "described"),
        (("2024-01-20", "CT", SEEN), "overdue", "too_early"),
        (("2024-07-01", "CR", "[肺|S >1]に[結節|F- 1]なし。"), "overdue", "other_modality"),
        (("2024-07-01", None, "胸部単純写真。[肺|S >1]に[結節|F- 1]なし。"), "overdue", "other_modality"),
        (("2024-07-01", "CT", "[脳|S >1]に[出血|F- 1]なし。"), "overdue", "other_site"),
        (("2024-07-01", "CT", SILENT), "unmentioned", "silent"),
        (("2024-07-01", "CT", "[左肺|S >1]に[結節|F- 1]なし。"), "unmentioned", "silent"),
        (("2024-07-01", "CT", "[肺|S >1]に[新たな|T- >1][結節|F- 1]なし。"), "unmentioned", "silent"),
        (("2024-07-01", "CT", "[两肺|S >1]未见[结节|F- 1]。"), "done", "gone"),
        (("2024-07-01", "CT", "[両肺は清明|N]。"), "done", "normal"),
    ],
)
def test_what_answers(load, db, later, state, verdict):
    (item,) = load(("2024-01-01", "CT", ADVISED), later)
    assert (item["state"], item["considered"][0]["verdict"], str(item["due"])) == (state, verdict, "2024-06-29")
    assert len(shoken.search(db, follow_up="overdue")) == (state in ("overdue", "unmentioned"))


@pytest.mark.parametrize(
    ("advice", "days", "earliest"),
    [("6～12か月後にCT", 360, 180), ("3个月至半年后复查", 180, 90), ("3か月以内にCT", 90, None),
     ("精査", 90, None), ("CTで経過観察", 365, None), ("随访", 365, None), ("进一步检查", 90, None)],
)  # fmt: skip
def test_when_advice_is_due(load, record, advice, days, earliest):
    (item,) = load(("2024-01-01", "CT", markup := f"[{advice}|A]。"))
    assert ((item["due"] - item["date"]).days, record(markup)["advice"][0]["earliest_days"]) == (days, earliest)


@pytest.mark.parametrize(
    ("markup", "fields", "expected"),
    [
        (NODULE + "[肺癌|D? >1]を疑う。", {}, ["suspected_malignancy"]),
        ("大腸癌術後。" + NODULE + "[転移|D? >1]を疑う。", {}, []),
        ("大腸癌術後。" + NODULE + "[肺癌|D? >1]を疑う。", {}, ["suspected_malignancy"]),
        (NODULE, {"age": "60"}, ["Fleischner 2017"]),
        (NODULE, {"age": "30"}, []),
        (NODULE, {"clinical_diagnosis": "乳癌"}, []),
        (NODULE, {"clinical_diagnosis": "肺癌疑い"}, ["Fleischner 2017"]),
        (NODULE.replace("9mm", "5mm"), {}, []),
        ("[腹主动脉|S >1][瘤|F+ 1]，[42mm|R >1]。", {}, ["SVS 2018"]),
        ("[甲状腺|S >1]に[12mm|R >1]の[結節|F+ 1]。", {"age": "30"}, ["ACR incidental thyroid nodules 2015"]),
        ("[甲状腺|S >1]に[12mm|R >1]の[結節|F+ 1]。", {"age": "50"}, []),
        ("[左乳|S >1][结节|F+ 1]，BI-RADS 3类。", {}, ["BI-RADS 2013"]),
        ("[左乳腺|S >1]に[腫瘤|F+ 1]、BI-RADS 3です。", {"language": "ja"}, ["BI-RADS 2013"]),
        ("[左乳腺|S >1]に[腫瘤|F+ 1]、カテゴリー3です。", {"language": "ja"}, ["Japanese breast categories"]),
    ],
)
def test_what_opens_an_item_without_advice(load, markup, fields, expected):
    assert [i["guideline"] or i["reason"] for i in load(("2024-01-01", "CT", markup), **fields)] == expected


def test_a_hospitals_rules(load, db, tmp_path):
    assert not load(("2024-01-01", "US", "[胆嚢|S >1]に[11mm|R >1]の[ポリープ|F+ 1]。"))
    rules = '[periods]\nwork_up = 10\n[[guideline]]\nname = "Ours"\ncitation = "Board"\n'
    rules += '[[guideline.rule]]\nsays = "Refer"\n'
    (path := tmp_path / "rules.toml").write_text(rules + 'finding = ["gallbladder_polyp"]\nmin_mm = 10', "utf-8-sig")
    shoken.use_followup_rules(db, path)
    for fault in ('finding = ["polip"]', 'finding = ["polyp"]\nminmm = 1', "", "= 3"):
        path.write_text(rules + fault)
        with pytest.raises(shoken.ShokenError):
            shoken.use_followup_rules(db, path)
    assert [(i["guideline"], str(i["due"])) for i in shoken.followup(db)] == [("Ours", "2024-01-11")]


def test_a_closure_outlasts_a_new_model_and_is_erased_with_its_patient(load, db, run, sql, tmp_path):
    (item,) = load(("2024-01-01", "CT", "胸水なし。" + ADVISED), meta={"依頼科": "内科"})
    run("followup", db, "--close", item["item"], "--because", "biopsied", "--by", "佐藤")
    (item,) = load(("2024-01-01", "CT", "[胸水|F-]なし。" + ADVISED), meta={"依頼科": "内科"}, model="newer")
    assert (item["number"], item["state"], item["closed"]["by"], item["department"]) == (2, "closed", "佐藤", "内科")
    assert not shoken.search(db, follow_up="overdue")
    run("followup", db, "-o", tmp_path / "a.xlsx")
    assert "内科" in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet3.xml").decode()
    assert json.loads(run("followup", db, "--reopen", item["item"], "--json").out)["state"] == "overdue"
    shoken.delete(db, patients="p")
    assert not sql("FROM followup_closures")


def test_a_withdrawn_report_neither_opens_nor_answers(load, db, record):
    load(("2024-01-01", "CT", ADVISED), ("2024-07-01", "CT", ADVISED))
    shoken.load(db, [record(ADVISED, id="s1", patient_id="p", date="2024-07-01", report_status="withdrawn")])
    assert [(i["report_id"], i["state"], i["later_studies"]) for i in shoken.followup(db)] == [("s0", "overdue", 0)]


def sizes(db):
    return [[point["size_mm"] for point in lesion["points"]] for lesion in shoken.track(db)]


def test_joins_and_splits_last(load, db, run, sql):
    studies = [(f"202{n}-01-01", "CT", "胸水なし。" + NODULE.replace("9", str(7 + n))) for n in range(3)]
    load(*studies)
    run("track", db, "--patient", "p", "--split", 1, "s1")
    load(*((day, kind, text.replace("胸水", "[胸水|F-]")) for day, kind, text in studies), model="newer")
    assert sizes(db) == [[7], [8, 9]]
    run("track", db, "--patient", "p", "--join", 2, 1)
    assert sizes(db) == [[7, 8, 9]]
    run("track", db, "--patient", "p", "--join", 1, 5, status=1)
    shoken.delete(db, reports="s1")
    assert sql("SELECT same FROM lesion_links") == [(True,)]
    shoken.delete(db, patients="p")
    assert not sql("FROM lesion_links")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("前回の結節とは別に[右肺上葉|S >1]に[7mm|R >1]の[結節|F+ 1]。", [[9], [7]]),
        ("[右肺上叶|S >1]另见一[结节|F+ 1]，[12mm|R >1]。", [[9], [12]]),
        ("前回新たに[出現|T+ >1]した[右肺上葉|S >1]の[結節|F+ 1]は[12mm|R >1]に[増大|T+ >1]。", [[9, 12]]),
        ("[右肺上叶|S >1]上次[新发|T+ >1][结节|F+ 1]现[12mm|R >1]。", [[9, 12]]),
        ("[右肺上葉|S >1]の[10mm|R >1]の[結節|F+ 1]に充実部が[出現|T+ >1]。", [[9, 10]]),
        ("[右肺上葉|S >1]に[12×8mm|R >1]の[結節|F+ 1]。>>[右肺上葉|S >2]の[結節|F+ 2]、平均径[10mm|R >2]。", [[9, 12]]),
    ],
)
def test_links_follow_the_reports_words(load, db, markup, expected):
    load(("2024-01-01", "CT", NODULE), ("2024-07-01", "CT", markup))
    assert sizes(db) == expected


def test_a_film_and_a_ct_give_no_trend(load, db):
    load(("2024-01-01", "CR", NODULE), ("2024-02-01", "CT", NODULE.replace("9", "13")))
    assert [(x["trend"], x["status"], len(x["points"])) for x in shoken.track(db)] == [(None, "seen", 2)]


def test_only_the_larger_one_has_grown(record):
    lesions = record("[肺|S >1]の[結節|F+ 1]はそれぞれ[4mm|R >1]、[12mm|R >1]で、大きい方は[増大|T+ >1]。")["lesions"]
    assert [(x["size_mm"], x["change"]) for x in lesions] == [(4, None), (12, "increased")]
