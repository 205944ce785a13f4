import csv
import json
import runpy
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import shoken
from shoken.evaluation.validation.stratified_intervals import Stratum, accuracy, more_to_check

ROOT = Path(__file__).parents[2]
SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "validation_coverage.py"))
#: Each kind of report, how many there are, and whether shoken is right about a nodule in it.
KINDS = {
    "hit": ("[右肺|S >1]に[結節|F+ 1]あり。", 9, True),
    "false": ("<b>[結節|F+]</b>は指摘できない。", 1, False),
    "missed": ("肝は正常。左肺に結節あり。", 3, False),
    "denied": ("[結節|F-]なし。", 4, True),
    "other": ("[胸水|F+]あり。", 13, True),
}


@pytest.fixture
def archive(db, record):
    kinds = ((f"{kind}-{n}", text) for kind, (text, count, _) in KINDS.items() for n in range(count))
    shoken.load(db, [record(text, id=name, patient_id=f"P{name}", date="2024-01-05") for name, text in kinds])
    return db


def right(report_id):
    return KINDS[report_id.split("-")[0]][2]


def check_all(db):
    return shoken.validate(db, verdicts={r["code"]: right(r["report_id"]) for r in shoken.validate(db, "結節").rows})


@pytest.mark.parametrize("name", ["rare misses in a large archive", "rare finding", "sample of 12", "no errors"])
def test_the_intervals_cover_the_truth(name):
    assert min(SIMULATION["simulate"](SIMULATION["ARCHIVES"][name], 100)[0]) >= 0.95


def test_in_a_huge_archive_the_interval_is_clopper_and_pearsons():
    ppv, _ = accuracy([Stratum(10**7, 40, 4)])
    assert ppv[1:] == pytest.approx(tuple(binomtest(36, 40).proportion_ci()), abs=0.005)


def test_misses_are_weighted_by_their_stratum():
    assert accuracy([Stratum(100, 50, 0), Stratum(20, 20, 5), Stratum(950, 10, 1)])[1].value == 0.5


@given(st.lists(st.lists(st.integers(0, 300), min_size=3, max_size=3), min_size=1, max_size=4))
def test_an_interval_holds_its_estimate(counts):
    for figure in filter(None, accuracy([Stratum(*sorted(own, reverse=True)) for own in counts], 200)):
        assert 0 <= figure.low <= figure.value <= figure.high <= 1


def test_checking_as_many_more_as_it_says_gives_the_precision():
    strata = [Stratum(3000, 40, 4), Stratum(600, 30, 10), Stratum(5000, 20, 0)]
    sizes = [s.checked + more for s, more in zip(strata, more_to_check(strata, 0.05), strict=True)]
    grown = [Stratum(s.reports, n, round(n * s.wrong / s.checked)) for s, n in zip(strata, sizes, strict=True)]
    assert all(0.06 < figure.high - figure.low <= 0.1 for figure in accuracy(grown))


def test_a_sample_is_seeded_enriched_and_grows_without_losing_a_row(archive):
    def drawn(**options):
        return {row["report_id"]: row["stratum"] for row in shoken.validate(archive, "結節", **options).rows}

    first = drawn(size=10)
    assert [name for name, stratum in sorted(first.items()) if stratum == "likely"] == [f"missed-{n}" for n in range(3)]
    assert drawn() == first != drawn(size=10, seed=1)
    assert first.items() < drawn(size=20).items()


def test_unchecked_rows_never_count(archive):
    result = shoken.validate(archive, "結節")
    assert (result.ppv, result.sensitivity, result.more, result.unchecked) == (None, None, None, 30)
    result = shoken.validate(archive, verdicts={r["code"]: False for r in result.rows if r["report_id"] == "false-0"})
    assert (result.ppv.value, result.sensitivity, result.unchecked) == (0, None, 29)


def test_checking_everything_gives_the_truth_and_a_page(archive, run, tmp_path):
    result = check_all(archive)
    assert (result.ppv, result.sensitivity) == ((0.9,) * 3, (0.75,) * 3)
    printed = json.loads(run("validate", archive, "--json", "-o", tmp_path / "r.html", "--headings", "zh").out)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert [error["sentence"] for error in printed["errors"][1:]] == ["左肺に結節あり。"] * 3
    assert all(text in page for text in ("灵敏度", "75.0%", "左肺に結節あり。", "&lt;b&gt;結節"))


def test_deleted_withdrawn_and_amended_reports_count_for_nothing(archive, record, sql):
    check_all(archive)
    shoken.delete(archive, reports=["false-0"])
    assert sql("SELECT count(*) FROM validation_reports WHERE sentence LIKE '%指摘%' OR stratum = 'hit'") == [(9,)]
    same = {"date": "2024-01-05", "version": "2"}
    withdrawn = record("左肺に結節あり。", id="missed-0", patient_id="Pmissed-0", report_status="withdrawn", **same)
    shoken.load(archive, [withdrawn, record("異常なし。", id="missed-1", patient_id="Pmissed-1", **same)])
    result = shoken.validate(archive)
    assert (result.ppv.value, result.sensitivity.value, len(result.rows)) == (1, 0.9, 27)


@pytest.mark.parametrize(
    ("language", "marks", "saved"),
    [
        ("ja", ("〇", "×"), "cp932"),
        ("zh", ("√", " 错 "), "gb18030"),
        ("en", (True, 0), "xlsx"),
        ("ja", ("ＯＫ", "誤"), "xlsx"),
    ],
)
def test_a_sheet_comes_back_sorted_titled_and_saved_as_people_do(archive, run, tmp_path, language, marks, saved):
    run("validate", archive, "--finding", "結節", "-o", tmp_path / "s.xlsx", "--headings", language)
    header, *rows = map(list, openpyxl.load_workbook(tmp_path / "s.xlsx").active.values)
    assert {row[0] for row in rows} == {None}
    rows = sorted(([marks[not right(row[6])], *row[1:]] for row in rows), key=lambda row: row[6])
    rows[-1][0], rows[-2][0] = None, "？"
    rows = [["Dr A"], [], *(["note", *row] for row in [header, *rows[:-3], *rows[-2:]])]
    if saved == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path := tmp_path / "back.xlsx")
    else:
        with (path := tmp_path / "back.csv").open("w", encoding=saved, newline="") as file:
            csv.writer(file).writerows(rows)
    result = json.loads(run("validate", archive, "--verdicts", path, "--json").out)
    assert (result["ppv"]["value"], result["sensitivity"]["value"], result["unchecked"]) == (0.9, 0.75, 3)
    assert "exists" in run("validate", archive, "-o", tmp_path / "s.xlsx", status=1).err


def test_an_unclear_verdict_or_another_searchs_sheet_is_refused_whole(archive, run, tmp_path):
    shoken.validate(archive, "結節").write(path := tmp_path / "s.xlsx")
    assert "another search" in run("validate", archive, "--finding", "胸水", "--verdicts", path, status=1).err
    book = openpyxl.load_workbook(path)
    book.active["A2"], book.active["A5"] = "right", "たぶん"
    book.save(path)
    assert "row 5" in run("validate", archive, "--verdicts", path, status=1).err
    assert shoken.validate(archive).unchecked == 30


def test_a_label_is_validated_among_the_reports_that_have_its_scheme(archive, record):
    films = ["[两肺|S >1][纹理增多|F+ 1]。[胸腔积液|F+]。", "两肺清晰。少量胸腔积液。", "两肺未见[胸腔积液|F-]。"]
    shoken.load(archive, [record(text, modality="DR") for text in films])
    assert sorted(r["stratum"] for r in shoken.validate(archive, label="胸腔积液").rows) == ["denied", "hit", "likely"]


@pytest.mark.parametrize("name", ["brat", "a.txt", "a.jsonl"])
def test_unchecked_preannotations_get_no_score(run, tmp_path, name):
    run("convert", ROOT / "examples" / "reports.csv", "-o", tmp_path / name)
    assert json.loads(run("evaluate", tmp_path / name, "--json").out) == {"reports": 0, "unchecked": 6}
    assert json.loads(run("evaluate", tmp_path / name, "--json", "--checked").out)["reports"] == 6
    if name == "a.txt":
        path = tmp_path / name
        path.write_text(path.read_text(encoding="utf-8").replace("|F+", "|F-", 1), encoding="utf-8")
        result = json.loads(run("evaluate", path, "--json").out)
        assert (result["reports"], result["unchecked"], result["fgs"]["f1"] < 1) == (1, 5, True)


def test_preannotations_without_a_stamp_get_no_full_marks_without_a_warning(run, tmp_path):
    run("convert", ROOT / "examples" / "reports.csv", "-o", folder := tmp_path / "brat")
    for path in folder.glob("*.meta"):  # as release 0.1.0 wrote them
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"meta": {}}), encoding="utf-8")
    assert "may be unchecked" in run("evaluate", folder).err
    assert len(json.loads(run("evaluate", folder, "--json").out)["doubts"]) == 1
    assert not run("evaluate", folder, "--checked").err


def test_another_models_output_is_named_as_such(run, record, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps(record("[胸水|F+]なし。") | {"model": "older"}), "utf-8")
    assert "written by a model (older)" in run("evaluate", path).err


def test_a_models_own_output_gets_no_score(run, tmp_path):
    run("structure", ROOT / "examples" / "report.txt", "-o", tmp_path / "a.jsonl", "--workers", 0)
    assert "Not scored" in run("evaluate", tmp_path / "a.jsonl").err


def test_the_screen_is_in_one_language_and_names_the_sheet_that_was_written(archive, run, tmp_path):
    printed = run("validate", archive, "--finding", "結節", "--headings", "ja", "-o", sheet := tmp_path / "s.xlsx")
    assert "抽出数" in printed.out
    assert not any(letter.isascii() and letter.isalpha() for letter in printed.out)
    assert printed.err.startswith(f"{sheet} に記入")
    assert "-o SHEET.xlsx" in run("validate", archive).err
