from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

import shoken
from shoken.formats.writers import write_table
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
    assert [cells[name] for name in ("部位", "部位 ID", "侧别", "大小（mm）")] == ["右肺", "lung_right", "右", 8]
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
