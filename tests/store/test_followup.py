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
        (("2024-07-01", "CT", "胸部CT。[气管及主支气管通畅|N]。"), "unmentioned", "silent"),
        (("2024-07-01", "CT", "胸部CT。[左肺と右下葉は清明|N]。"), "unmentioned", "silent"),
        (("2024-07-01", "CT", "胸部CT。[右S1は清明|N]。"), "unmentioned", "silent"),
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


def rows(*lines):
    return "\n".join(line.replace("|S]", f"|S >{n}]").replace("|R]", f"|R >{n}]").replace("|F]", f"|F+ {n}]")
                     for n, line in enumerate(lines))  # fmt: skip


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("【所見】標的病変", "#{} [肝|S][転移|F] [{}mm|R]"),
        ("標的病変：", "{}) [肝|S][転移|F] [{}mm|R]"),
        ("", "靶病灶{}：[肝|S][转移灶|F]，[{}mm|R]。"),
    ],
)
def test_targets_at_one_site_go_by_their_numbers(load, db, heading, row):
    first, second = (rows(heading, row.format(1, a), row.format(2, b)) for a, b in ((20, 16), (17, 21)))
    load(("2024-01-01", "CT", first), ("2024-04-01", "CT", second))
    assert sizes(db) == [[20, 17], [16, 21]]


def test_a_row_that_names_only_a_site_is_not_the_next_rows_finding(load, db, record):
    first = rows("1. [肝S4|S][転移|F] [31mm|R]", "2. [腋窩|S][リンパ節|F] [19mm|R]")
    second = "1. [肝S4|S >1] [24mm|R >1]\n2. [腋窩|S >1][リンパ節|F+ 1] [12mm|R >1]"
    load(("2024-01-01", "CT", first), ("2024-04-01", "CT", second))
    assert [(x["site"], x["size_mm"]) for x in record(second)["lesions"]] == [
        ("liver_s4", 24),
        ("axillary_lymph_node", 12),
    ]
    assert sizes(db) == [[31, 24], [19, 12]]
    worded = record("靶病灶1（[左肺上叶|S >1]）：[35mm|R >1]。靶病灶2（[隆突下|S >1][淋巴结|F+ 1]）：[12mm|R >1]。")
    assert [(x["site"], x["listed_as"]) for x in worded["lesions"]] == [
        ("lung_left_upper_lobe", 1),
        ("subcarinal_lymph_node", 2),
    ]
    within = record("1. [肝|S >1][転移|F+ 1]、最大[31mm|R >1]\n・[S2|S >1] [12mm|R >1]")
    assert {x["concept"] for x in within["lesions"]} == {"liver_metastasis"}


def test_nodes_go_by_station_and_short_axis(load, db):
    first = rows("[#7|S][リンパ節|F]は[24×11mm|R]。", "[#4R|S][リンパ節|F]は[22×15mm|R]。")
    second = "[#4R|S >1][リンパ節|F+ 1]は[短径|I >a][15mm|R a >1]。"
    second += "[気管分岐下|S >2][リンパ節|F+ 2]は[短径|I >b][16mm|R b >2]。"
    load(("2024-01-01", "CT", first), ("2024-04-01", "CT", second))
    assert [([p["short_axis_mm"] for p in x["points"]], x["trend"]) for x in shoken.track(db)] == [
        ([11, 16], "grown"),
        ([15, 15], "stable"),
    ]


@pytest.mark.parametrize(
    ("first", "second", "advice", "state"),
    [
        ("CR", "CT", "CTで精査", "done"),
        ("CR", "CT", "精査", "done"),
        ("CT", "CT", "CTで精査", "overdue"),
        ("CT", "MR", "精査", "overdue"),
        ("CR", "CT", "6か月後にCT", "overdue"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_study_of_the_same_day(load, first, second, advice, state, order):
    studies = [("2024-01-01", first, f"{NODULE}[{advice}|A >1]を。"), ("2024-01-01", second, SEEN)]
    assert [item["state"] for item in load(*studies[::order])] == [state]


@pytest.mark.parametrize(
    ("before", "state", "status"),
    [("", "done", "resected"), ("[肝S2|S >2][部分切除後|F+ 2]。", "unmentioned", "not_mentioned")],
)
def test_only_a_later_operation_removes_a_lesion(load, db, before, state, status):
    first = before + "[肝S7|S >1]に[14mm|R >1]の[腫瘤|F+ 1]。[3か月後にCT|A >1]を。"
    (item,) = load(("2024-01-01", "CT", first), ("2024-04-01", "CT", "腹部CT。[肝|S >1][切除後|F+ 1]。"))
    assert (item["state"], next(shoken.track(db, "腫瘤"))["status"]) == (state, status)


def test_watching_after_an_operation_is_answered_by_a_study_of_its_region(load):
    first = ("2024-01-01", "CT", "[胃|S >1][術後|F+ 1]。[経過観察|A >1]を。")
    assert load(first, ("2024-09-01", "CT", "[脳|S >1]に[出血|F- 1]なし。"))[0]["state"] == "overdue"
    assert load(first, ("2024-09-01", "CT", "腹部CT。[腹水|F-]なし。"))[0]["state"] == "done"


def test_advice_marked_in_two_pieces_is_one_item(load):
    items = load(("2024-01-01", "CT", NODULE + "[1年後のCT|A >1]で[増大の有無の確認|A >1]を。"))
    assert [str(item["due"]) for item in items] == ["2024-12-31"]


def test_a_lesion_that_is_twice_said_to_have_gone_is_resolved(load, db):
    gone = "[右下叶|S >1][斑片影|F- 1]已[吸收|T+ >1]。>>[右肺|S >2][炎症|F- 2]已[吸收|T+ >2]。"
    load(("2024-01-01", "CT", "[右下叶|S >1]见[斑片影|F+ 1]。"), ("2024-02-01", "CT", gone))
    assert [lesion["status"] for lesion in shoken.track(db)] == ["resolved"]


def test_a_suspected_cancer_is_quoted_where_it_is_suspected(load):
    (item,) = load(("2024-01-01", "CT", NODULE + ">>[右上葉|S >2][肺癌|F? 2]の疑い。"))
    assert (item["sentence"], item["finding_sentence"]) == ("右上葉肺癌の疑い。", "右肺上葉に9mmの結節。")


def test_ids_and_dates_as_they_are_typed(load, db, run):
    load(("2024-01-01", "CT", NODULE), ("2024-07-01", "CT", ADVISED))
    out, err = run("followup", db, "--patient", "ｐ、q")
    assert "overdue" in out
    assert "No report has the patient id q." in err
    assert len(shoken.search(db, follow_up="overdue", patient="ｐ")) == 1
    run("track", db, "--patient", "ｐ", "--split", 1, "2024/7/1")
    assert sizes(db) == [[9], [9]]


def test_a_guideline_and_the_workbook_in_the_readers_language(load, db, run, tmp_path):
    (item,) = load(("2024-01-01", "CT", NODULE), ("2024-02-01", "CR", SILENT))
    (worded,) = shoken.followup(db, language="zh")
    assert (worded["item"], worded["why"][:4]) == (item["item"], "实性结节")
    run("followup", db, "--as-of", "2026-06-30", "--headings", "ja", "-o", tmp_path / "a.xlsx")
    book = zipfile.ZipFile(tmp_path / "a.xlsx")
    first, last = (book.read(f"xl/worksheets/sheet{n}.xml").decode() for n in (1, 5))
    assert all(words in first for words in ("充実型結節", "年齢不明", "この検査法では不十分"))
    assert "基準日" in last


@pytest.mark.parametrize("markup", [ADVISED, "[3か月後に再検|A]を。"])
def test_undated_advice_is_never_due_and_search_says_so(db, record, found, markup):
    shoken.load(db, [record(markup, id="undated", patient_id="p"), record(SILENT)])
    assert shoken.followup(db) == found(follow_up="overdue") == found(follow_up="unaddressed") == []
    assert "no date: 1 report. To list: --left-out date" in shoken.search(db, follow_up="overdue").summary
    assert found(follow_up="overdue", left_out="date") == found(follow_up="missing") == ["undated"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[肺|S >1]に[結節|F- 1]なし、[半年後にCTで再検|A >1]を。", ["半年後にCTで再検"]),
        ("[半年後にCTで再検|A]を。[90年後にMRIで再検|A]を。", ["半年後にCTで再検"]),
        ("[半年後にCTで再検|A]を。[経過観察は不要|A]。", ["半年後にCTで再検"]),
        ("[半年後にCTで再検|A]を。>>[半年後にCTで再検|A]を。", ["半年後にCTで再検"]),
    ],
)
def test_search_finds_the_advice_that_the_worklist_has(load, db, markup, expected):
    items = load(("2024-01-01", "CT", markup))
    assert [item["why"] for item in items if item["state"] == "overdue"] == expected
    assert [hit["advice"] for hit in shoken.search(db, follow_up="overdue")] == expected


@pytest.mark.parametrize("markup", [NODULE + "[経過観察は不要|A >1]。", "[経過観察は不要|A]。", "[无需随访|A]。"])
def test_a_waiver_is_no_advice(db, record, found, markup):
    shoken.load(db, [record(markup, patient_id="p", date="2024-01-01", modality="CT", age="60"), record(markup)])
    assert [found(follow_up=kind) for kind in ("advised", "missing", "overdue", "unaddressed")] == [[]] * 4
    assert shoken.followup(db) == []


def test_an_export_takes_the_reports_that_are_overdue(load, db, tmp_path):
    load(("2024-01-01", "CT", ADVISED), ("2024-02-01", "CT", "[脳|S >1]に[出血|F- 1]なし。"))
    assert shoken.export(db, tmp_path / "a.csv", follow_up="overdue") == 1
