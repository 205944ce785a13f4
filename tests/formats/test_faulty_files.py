"""Files that are easily misread give the right reports, or a message that names the cause."""

import json
from pathlib import Path

import pytest
import xlsxwriter

import shoken
from shoken.errors import ShokenError
from shoken.formats.readers.dates import read_date

FAULTS = Path(__file__).parent / "faults"
TEXT = "右肺上葉に8mmの結節を認めます。"


@pytest.mark.parametrize(
    ("name", "field", "values"),
    [
        ("short-rows.csv", "id", ["1", "2"]),
        ("unquoted-comma.csv", "status", ["unreadable", None]),
        ("formula-without-value.xlsx", "status", ["unreadable"] * 2),
        ("merged-patient.xlsx", "patient_id", ["0012"] * 2),
        ("merged-and-padded.xls", "patient_id", ["0012", "0012", "13"]),
        ("two-row-header.xlsx", "patient_id", ["0012", "0013"]),
        ("sub-header.xlsx", "id", ["E1", "E2"]),
        ("unknown-column-ja.csv", "text", [f"{TEXT}肝S6に12mmの嚢胞を認めます。\n上記のとおり。"]),
        ("unknown-column-zh.csv", "text", ["右肺上叶见一结节影，直径约9mm。左侧肋膈角变钝。\n请结合临床。"]),
        ("id-is-patient.csv", "accession", ["A1", "A2", "A3"]),
        ("two-sheets.xlsx", "id", ["A0", "A1", "A2", "B0", "B1", "B2"]),
        ("report-over-rows.csv", "text", [f"{TEXT}\n肝S6に12mmの嚢胞を認めます。\n胸水はありません。"]),
    ],
)
def test_read_rightly(name, field, values, run):
    assert [report.get(field) for report in shoken.read(FAULTS / name)] == values
    all_rejects = name in ("short-rows.csv", "formula-without-value.xlsx")
    lines = run("structure", FAULTS / name, status=3 * all_rejects).out.splitlines()
    assert [json.loads(line)[field] for line in lines] == [value or "ok" for value in values]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("flag-column.csv", "レポート本文"),
        ("stray-cell.xlsx", "XFD1048576"),
        ("entities.html", "is HTML"),
        ("two-patients.xml", "is XML"),
    ],
)
def test_refused_by_its_cause(name, cause, run):
    with pytest.raises(ShokenError, match=cause):
        list(shoken.read(FAULTS / name))
    assert cause in run("structure", FAULTS / name, status=1).err


def test_a_patient_id_as_id_loses_nothing(run, db, sql):
    assert "findings=所見" in run("structure", FAULTS / "id-is-patient.csv", "-o", db).err
    assert sql("select count(*) from reports") == [(3,)]


def test_zeros_of_a_number_format_and_an_unknown_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name, column in (("a", "所見"), ("b", "記載")):
            sheet = book.add_worksheet(name)
            sheet.write_column(2, 3, [column, TEXT])
            sheet.write_column(2, 2, ["患者ID", 12], book.add_format({"num_format": "0000"}))
    assert [report["patient_id"] for report in shoken.read(path, sheet="a")] == ["0012"]
    with pytest.raises(ShokenError, match="sheet b"):
        list(shoken.read(path))


def test_cp932_after_much_ascii(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n" + f"1,{'a' * 500}\n" * 500 + f"2,{TEXT}\n", "cp932")
    assert list(shoken.read(path))[-1]["text"] == TEXT


@pytest.mark.parametrize("time", ["3:00 PM", "午後 3:00", "下午3:00:00", "午後3時"])
def test_afternoon(time):
    assert read_date(f"2024/3/4 {time}")[1][:5] == "15:00"


def test_a_run_fails_when_every_report_is_refused(run, tmp_path):
    (path := tmp_path / "a.txt").write_text("There is a nodule in the right upper lobe.", "utf-8")
    assert "unsupported_language" in run("structure", path, status=3).err
