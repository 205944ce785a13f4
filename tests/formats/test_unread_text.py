"""No report text is passed over, and no ordinary table is refused for holding other prose."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import shoken
from shoken.errors import ShokenError

FAULTS = Path(__file__).parent / "faults"
NODULE, CYST = "右肺上葉に8mmの結節を認めます。", "肝S6に12mmの嚢胞を認めます。"
ENGLISH = "There is an 8 mm nodule in the right upper lobe."


@pytest.fixture
def read(tmp_path):
    def reports(content, name="a.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(shoken.read(tmp_path / name))

    return reports


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                sheet.write_row(y, 0, row)
    return file.getvalue()


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, NODULE)
    return file.getvalue()


@pytest.mark.parametrize(
    "row",
    [
        {"診断": "上記", "Body": ENGLISH},
        {"診断": "上記", "読影結果2": "右肺上葉結節 8mm"},
        {"診断": "上記", "コメント": NODULE},
        {"所見": "異常あり", "コメント": NODULE},
        {"所見": CYST, "判定": "肺癌の疑い。"},
        {"所見": CYST, "読影医コメント": NODULE},
        {"診断": "上記", "details": {"body": [NODULE]}},
    ],
)
def test_report_text_in_another_column_stops_the_run(read, row):
    with pytest.raises(ShokenError, match=f"column {list(row)[1]} holds"):
        read(json.dumps(row), "a.jsonl")
    with pytest.raises(ShokenError, match=f"column {list(row)[1]} holds"):
        shoken.structure(pl.DataFrame([row]))


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("既往歴", "2019年に胃癌で胃切除術を施行されています。"),
        ("前回所見", CYST),
        ("コメント", "体動あり。胸部の息止めは不良でした。"),
        ("現病史", "外院CT示右肺上叶见一结节影。"),
        ("病理诊断", "浸润性腺癌，未见脉管侵犯。"),
        ("寄送", "北京市朝阳区建国路88号，3单元502室。"),
        ("evidence", "結節: 8mmの結節を認め"),
        ("quoted", NODULE),
        ("text_en", ENGLISH),
    ],
)
def test_other_prose_stays_in_meta(read, name, cell):
    assert read(f"所見,{name}\n{NODULE}胸水なし。,{cell}")[0]["meta"] == {name: cell}


def test_own_tables_read_back(run, tmp_path):
    source = Path(__file__).parents[2] / "examples" / "reports-zh.csv"
    run("label", source, "-o", tmp_path / "labels.csv")
    back = list(shoken.read(tmp_path / "labels.csv"))
    for report, original in zip(back, shoken.read(source), strict=True):  # the table gives the impression a heading
        pairs = zip(report["text"].splitlines(), original["text"].splitlines(), strict=True)
        assert all(line.endswith(own) for line, own in pairs)
    assert not any("unread_status" in report["meta"] for report in back)
    run("structure", source, "-o", tmp_path / "findings.csv")
    with pytest.raises(ShokenError, match="table of findings"):
        list(shoken.read(tmp_path / "findings.csv"))


def test_sheets_and_rows_outside_the_table(read):
    table = [["id", "所見"], ["1", NODULE]]
    assert len(read(workbook(a=table, b=[["抽出条件"], ["胸部CTで結節を認めた症例。"]]), "a.xlsx")) == 1
    with pytest.raises(ShokenError, match="sheet b"):
        read(workbook(a=table, b=[["抽出条件"], ["No", "Body"], ["2", ENGLISH]]), "a.xlsx")
    with pytest.raises(ShokenError, match="above this header"):
        read(workbook(a=[["0", CYST], *table]), "a.xlsx")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (f"id,所見,診断\n1,{NODULE},a\nid,診断,所見\n2,b,{CYST}", [("1", f"{NODULE}\na"), ("2", f"{CYST}\nb")]),
        (f"患者,検査,,\nID,番号,所見,診断\np,A1,{NODULE},a", [("A1", f"{NODULE}\na")]),
        (f"id,所見,診断,追記\n1,{NODULE},NULL,{CYST}", [("1", f"{NODULE}\n{CYST}")]),
        (f"id,行番号,所見\nE,1,{NODULE}\n,2,{CYST}\nF,1,{CYST}", [("E", f"{NODULE}\n{CYST}"), ("F", CYST)]),
    ],
)
def test_tables(read, table, expected):
    assert [(report["id"], report["text"]) for report in read(table)] == expected


def test_numbered_rows_from_python_and_over_files(tmp_path):
    rows = [{"id": "E", "行番号": 1, "所見": NODULE, "n": 7}, {"id": "E", "行番号": 2, "所見": CYST, "n": 7}]
    rows.append({"id": "F", "行番号": 1, "所見": "", "n": 9})
    assert [record["text"] for record in shoken.structure(rows)] == [f"{NODULE}\n{CYST}", ""]
    for frame in (pl.DataFrame(rows), pd.DataFrame(rows)):
        labels = shoken.label(frame)
        assert (list(labels["id"]), list(labels["n"])) == (["E", "F"], [7, 9])
    for number, text in enumerate((NODULE, CYST), 1):
        (tmp_path / f"{number}.csv").write_text(f"id,行番号,所見\nE,{number},{text}", "utf-8")
    assert [report["text"] for report in shoken.read(tmp_path)] == [f"{NODULE}\n{CYST}"]


def test_an_xls_is_read_as_it_is_shown():
    reports = shoken.read(FAULTS / "merged-and-padded.xls")
    assert [(r["patient_id"], r.get("status")) for r in reports] == [("0012", None)] * 2 + [("13", "unreadable")]


FEED = f"MSH|^~\\&|||||||ORU^R01|1|P|2.5\rOBR|1||F1\rOBX|1|TX|GDT||{CYST}||||||F\r"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,<p>結節は<b>ない</b></p>", "HTML"),
        ("a.csv", f"id,text\n{NODULE},1", "sentence as an id"),
        ("a.csv", "id,text\n1,{\\rtf1 a}", "RTF"),
        ("a.hl7", FEED + "OBX|2|TX|GDT||結節|腫瘤は認めません。||||||F\r", "not escaped"),
        ("a.hl7", FEED + "OBX|2|TX|GDT||右肺に腫瘤は", "ends within"),
        ("a.hl7", FEED.replace("ORU^R01", "MDM^T02"), "MDM"),
    ],
)
def test_text_that_cannot_be_trusted_is_unreadable(read, name, content, cause):
    (report,) = read(content, name)
    assert (report["status"], cause in report["reason"]) == ("unreadable", True)


@pytest.mark.parametrize(
    ("ending", "content", "named"),
    [
        ("pdf", b"%PDF-1.7\n", "a PDF file"),
        ("rtf", b"{\\rtf1\\ansi a}", "an RTF file"),
        ("docx", zipped("word/document.xml"), "a Word document"),
        ("zip", zipped("a.csv"), "a zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_name_whatever_its_ending(read, run, tmp_path, ending, content, named):
    for name in (f"a.{ending}", "a.txt", "a.xlsx"):
        with pytest.raises(ShokenError, match=named):
            read(content, name)
    assert named in run("structure", tmp_path / f"a.{ending}", status=1).err


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_limits_refuse_within_a_cap_on_memory_and_processor_time(tmp_path):
    # 20,000 cells of one string, which would take 1.9 GB.
    (repeating := tmp_path / "a.xlsx").write_bytes(workbook(a=[["所見"], *[["結" * 32_000]] * 20_000]))
    script = """
import resource, sys, shoken
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        next(shoken.read(path))
    except shoken.ShokenError as error:
        print(error.cause)
"""
    command = [sys.executable, "-c", script, FAULTS / "stray-cell.xlsx", repeating]
    assert subprocess.check_output(command, text=True).split() == ["stray_cell", "large_workbook"]
