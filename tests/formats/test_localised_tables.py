from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

import shoken
from shoken.formats.writers import write_table
from shoken.formats.writers.localised import Wording
from shoken.languages import language_data

EXAMPLES = Path(__file__).parents[2] / "examples"
FIRST = {
    "ja": ("患者ID", "検査日", "記載文"),
    "zh": ("患者编号", "检查日期", "原文"),
    "en": ("Patient", "Date", "Sentence"),
}


@pytest.fixture
def archive(db, record):
    shoken.load(db, [record("[右肺|S >1]に[8mm|R >1]の[結節|F+ 1]あり。", patient_id="007", date="2024-01-05")])
    return db


@pytest.mark.parametrize("name", ["tables", "pages"])
def test_every_language_has_every_word(name):
    keys = [{(t, key) for t in data if t != "labels" for key in data[t]} for data in language_data(name).values()]
    assert keys[0] == keys[1] == keys[2]


@pytest.mark.parametrize(
    ("command", "language"), [("search", "ja"), ("track", "zh"), ("export", "en"), ("export", "zh")]
)
def test_the_patient_date_and_sentence_come_first(archive, run, tmp_path, command, language):
    run(command, archive, "-o", tmp_path / "t.xlsx", "--headings", language)
    header, row = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert (header[:3], row[:3]) == (FIRST[language], ("007", datetime(2024, 1, 5), "右肺に8mmの結節あり。"))
    assert not [heading for heading in header if heading.islower() and heading.isascii()]


def test_names_stand_beside_ids_and_the_default_is_unchanged(archive, tmp_path):
    results = shoken.search(archive)
    results.write(tmp_path / "t.xlsx", "zh")
    cells = dict(zip(*openpyxl.load_workbook(tmp_path / "t.xlsx").active.values, strict=True))
    assert [cells[name] for name in ("部位", "部位（术语ID）", "侧别", "大小（mm）")] == ["右肺", "lung_right", "右", 8]
    results.write(tmp_path / "t.xlsx")
    assert next(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values) == tuple(results.frame.columns)


@pytest.mark.parametrize(("command", "heading"), [("structure", "所見名"), ("label", "胸水 (胸腔积液)")])
def test_a_run_has_real_dates_and_a_readable_sentence(run, tmp_path, command, heading):
    run(command, EXAMPLES / "reports.csv", "-o", tmp_path / "t.xlsx", "--headings", "ja", "--workers", 0)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert heading in next(sheet.values)
    assert (sheet["B2"].is_date, sheet.freeze_panes, bool(sheet.auto_filter.ref)) == (True, "B2", True)
    assert command == "label" or (sheet["C2"].alignment.wrap_text and sheet.column_dimensions["C"].width > 30)


def test_a_row_is_as_tall_as_its_wrapped_text(tmp_path):
    write_table(tmp_path / "t.xlsx", {"sentence": str}, [["結節"], ["結節" * 40]])
    heights = openpyxl.load_workbook(tmp_path / "t.xlsx").active.row_dimensions
    assert (heights[2].height, heights[3].height) == (None, 48)


@pytest.mark.parametrize(("name", "language"), [("t.parquet", "ja"), ("t.xlsx", "fr")])
def test_headings_that_cannot_be_given_are_refused(archive, run, tmp_path, name, language):
    assert "Headings" in run("search", archive, "-o", tmp_path / name, "--headings", language, status=1).err


@pytest.mark.parametrize(
    ("language", "expected"),
    [("ja", {"検索結果", "肺癌 (疑い); 転移 (なし)", "SUV 6.2"}), ("zh", {"检索结果", "肺癌 (可疑); 転移 (无)"})],
)
def test_sheet_names_and_the_words_inside_lists_follow_the_language(db, record, tmp_path, language, expected):
    shoken.load(db, [record("[右肺|S >1]に[結節|F+ 1]、SUVmax 6.2。[肺癌|D? >1]を疑う。[転移|D- >1]は否定的。")])
    shoken.search(db).write(tmp_path / "t.xlsx", language)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert expected <= {sheet.title, *list(sheet.values)[1]}


def test_scores_and_lists_of_labels_are_named():
    columns = dict.fromkeys(("scores", "suspected", "evidence"), str)
    cells = ["tnm:t1min0mx; recist:pd; ti_rads:4a; ef:55", "肺结节; 胸腔积液", "胸腔积液: 右侧胸腔积液"]
    assert list(Wording("ja").table(columns, [cells])[1]) == [
        ["胸水: 右侧胸腔积液", "TNM T1miN0Mx; RECIST PD; TI-RADS 4a; ef 55", "肺結節; 胸水"]
    ]


def test_why_a_report_has_no_result_is_said_in_the_language(run, tmp_path):
    lines = [b'{"text": "No nodule is seen in the lungs."}', b'{"text": ""}', b"[1]", b'{"text": "a\xffb"}', b"{}"]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    options = ("--headings", "zh", "--workers", 0, "--encoding", "utf-8")
    run("structure", tmp_path / "in.jsonl", "-o", tmp_path / "t.xlsx", *options, status=3)
    header, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.values
    assert [row[header.index(Wording("zh").heading("reason"))] for row in rows][:4] == [
        "不是中文或日文报告。",
        "没有所见或诊断的正文。",
        "第 3 行：不是 JSON 对象。",
        "正文含有乱码。如果很多报告都是这样，请更换字符编码后重新读取。",
    ]


def test_every_worded_reason_is_one_that_the_code_gives():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(shoken.__file__).parent.rglob("*.py"))
    assert [part for part in language_data("tables")["en"]["reasons"] if part not in source] == []


@pytest.mark.parametrize("command", ["search", "track", "followup", "overview"])
def test_headings_are_refused_where_the_screen_would_ignore_them(archive, run, command):
    assert "Name one with -o" in run(command, archive, "--headings", "ja", status=1).err


@pytest.mark.parametrize(
    ("language", "expected"),
    [("ja", "推奨検査（用語ID）"), ("zh", "建议检查（术语ID）"), ("en", "Advised study (term id)")],
)
def test_a_concepts_id_does_not_read_as_the_id_of_a_study(language, expected):
    assert list(Wording(language).table({"examination": str}, [])[0])[1] == expected
