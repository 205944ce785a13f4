import csv
import io
import json
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.formats.readers import ReadOptions, ReportStream, read_reports

EXAMPLES = Path(__file__).parents[2] / "examples"
JAPANESE = (EXAMPLES / "reports.csv").read_text(encoding="utf-8")
CHINESE = (EXAMPLES / "reports-zh.csv").read_text(encoding="utf-8")


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        reports = read_reports([tmp_path / name], ReadOptions(**options))
        return [{key: value for key, value in report.items() if key != "source"} for report in reports]

    return read


def rewritten(table, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(csv.reader(io.StringIO(table)))
    return out.getvalue()


def test_columns_join_into_sections_and_ids_keep_their_zeros(read):
    report = read("検査ID,患者ID,検査日,臨床診断,所見,診断,病棟\n007,0012,2021/6/1 9:30,咳,結節あり。,肺癌。,3F\n")[0]
    assert report == {
        "id": "007",
        "text": "咳\n結節あり。\n肺癌。",
        "sections": [
            {"label": "history", "start": 0, "end": 1},
            {"label": "findings", "start": 2, "end": 7},
            {"label": "impression", "start": 8, "end": 11},
        ],
        "patient_id": "0012",
        "date": "2021-06-01",
        "clinical_diagnosis": "咳",
        "meta": {"病棟": "3F", "time": "9:30"},
    }


ENCODED = [
    *((JAPANESE, name) for name in ("cp932", "euc_jp", "iso2022_jp", "utf-8-sig", "utf-16", "utf-16-be", "utf-8")),
    (CHINESE, "gb18030"),
]


@pytest.mark.parametrize(("table", "encoding"), ENCODED, ids=[name for _, name in ENCODED])
def test_every_encoding_reads_alike_and_a_damaged_byte_costs_one_record(read, table, encoding):
    clean = read(table)
    assert read(table.encode(encoding)) == clean
    cut = len(table[: table.index("11mm" if table is JAPANESE else "主动脉结")].encode(encoding))
    data = table.encode(encoding)
    junk = b"\xdc\xdc" if "16" in encoding else b"\xff"
    damaged = read(data[:cut] + junk + data[cut:])
    assert (damaged[2]["id"], damaged[2]["status"]) == (clean[2]["id"], "unreadable")
    assert damaged[:2] + damaged[3:] == clean[:2] + clean[3:]


def test_a_named_encoding_means_what_windows_means_by_it(read):
    assert read("所見\n①髙吸収。\n".encode("cp932"), encoding="shift_jis")[0]["text"] == "①髙吸収。"
    with pytest.raises(ShokenError, match="no encoding named"):
        read(JAPANESE, encoding="klingon")


@pytest.mark.parametrize(
    "variant",
    [
        rewritten(JAPANESE, delimiter=";"),
        rewritten(JAPANESE, delimiter="\t", quoting=csv.QUOTE_ALL),
        rewritten(JAPANESE, lineterminator="\r", quoting=csv.QUOTE_ALL),
        "読影レポート\n出力日,2024/5/1\n\n" + JAPANESE,
        "sep=;\n" + rewritten(JAPANESE, delimiter=";"),
        JAPANESE.replace("\n000103", "\n\n,,,,,\n000103") + "\n\x1a",
        JAPANESE.replace("\n000103", "\n\ufeff" + JAPANESE.splitlines()[0] + "\n000103"),
        rewritten(JAPANESE, lineterminator=",\r\n"),
        JAPANESE.replace("000101,0012", '="000101",="0012"'),
    ],
    ids=["semicolons", "tabs", "cr", "title", "sep", "empty-rows", "joined-exports", "trailing-comma", "guarded-ids"],
)
@pytest.mark.parametrize("name", ["in.csv", "in.txt"])
def test_a_table_reads_the_same_however_it_was_saved(read, variant, name):
    assert read(variant, name) == read(JAPANESE)


@given(st.lists(st.text('肝嚢胞あり。",;\t\r\n =a', min_size=1).map("右肺に結節を認める".__add__), min_size=1))
def test_any_text_in_a_cell_comes_back_exactly(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *(("1", text) for text in texts)])
    assert [report["text"] for report in read_reports([path])] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,あり\n2,"秘密\n3,なし\n', r"in\.csv, line 3: a quote"),
        ('id,text\n1,"秘密\n2,"なし"\n', r"in\.csv, line 2: a quote"),
        ("id,memo\n1,秘密\n", r"in\.csv: found no text column.*--text-column"),
        ("id,text\n", r"in\.csv holds no reports"),
        ("", r"in\.csv holds no reports"),
        ("date,text\n2024/1/2,秘密\n01/02/2024,秘密\n", r"line 3: the date '01/02/2024'.*--date-order"),
    ],
)
def test_a_fault_in_the_file_names_its_place_and_quotes_no_report(read, content, message):
    with pytest.raises(ShokenError, match=message) as caught:
        read(content)
    assert "秘密" not in str(caught.value)


def test_a_row_that_does_not_fit_the_header_is_kept_as_unreadable(read):
    long, short, fine = read("id,text,patient_id\n1,結節,胸水あり,7\n合計\n3,なし\n")
    assert (long["id"], long["status"], long["text"]) == ("1", "unreadable", "1,結節,胸水あり,7")
    assert "line 2" in long["reason"]
    assert "patient_id" not in long
    assert (short["status"], short["text"]) == ("unreadable", "合計")
    assert fine == {"id": "3", "text": "なし"}


def test_half_a_report_is_not_taken_for_a_whole_one(read):
    reports = read("id,text\n1,結節は\n認めない。\n2,胸水あり。\n合計2件\n")
    assert [report.get("status") for report in reports] == ["unreadable", "unreadable", None, "unreadable"]


def test_a_single_column_keeps_its_commas_and_equal_ids_stay_apart(read):
    assert read("所見\nS1,2に結節。\n")[0]["text"] == "S1,2に結節。"
    assert [report["text"] for report in read("id,text\n1,あり\n1,なし\n")] == ["あり", "なし"]


def test_a_heading_in_a_report_is_not_taken_for_the_header(read):
    assert len(read('text\n胸水なし。\n"前回と比較\n所見\t肝嚢胞"\n')) == 2
    assert read("胸水なし。\n所見,診断\n肝嚢胞", "in.txt")[0]["id"] == "in"


def test_named_columns_and_date_order(read):
    columns = {"text": "body", "id": "key", "date": "when"}
    report = read("key,when,body,所見\nk,01/02/2024,あり,別\n", columns=columns, date_order="dmy")[0]
    assert report == {"id": "k", "text": "あり", "date": "2024-02-01", "meta": {"所見": "別"}}


def test_what_is_not_a_date_is_kept_and_counted(tmp_path):
    (tmp_path / "in.csv").write_text("date,text\n2021/2/30,あり\n", encoding="utf-8")
    reading = ReportStream([tmp_path / "in.csv"])
    (report,) = reading
    assert ("date" in report, report["meta"], reading.unread_dates) == (False, {"unread_date": "2021/2/30"}, 1)


def test_a_broken_json_line_costs_one_record(read):
    lines = ['{"id": 1, "tex', '{"id": 2, "text": "あり", "n": NaN}', "", "[1]", '{"id": 4}', r'{"text": "\ud800"}']
    lines += ['{"id": 123456789012345678901234, "findings": ["あり", "なし"]}', '{"text": "あ", "x": ' + "[" * 9999]
    reports = read("\n".join(lines), "in.jsonl")
    assert [r.get("status", "ok") for r in reports] == ["unreadable", "ok", *["unreadable"] * 3, "ok", "unreadable"]
    assert "line 4" in reports[2]["reason"]
    assert reports[3]["id"] == "4"
    assert reports[5] == {"id": "123456789012345678901234", "text": "あり\nなし"}
    with pytest.raises(ShokenError, match="no text column"):
        read('{"memo": "あり"}\n' * 3, "in.jsonl")


def test_json_lines_arrays_and_parquet_read_like_csv(read):
    rows = list(csv.DictReader(io.StringIO(JAPANESE)))
    pl.DataFrame(rows).write_parquet(parquet := io.BytesIO())
    assert read("\n".join(map(json.dumps, rows)), "in.jsonl") == read(JAPANESE)
    assert read(json.dumps(rows, indent=2), "in.json") == read(JAPANESE)
    assert read(parquet.getvalue(), "in [1].parquet") == read(JAPANESE)


def test_parquet_keeps_typed_columns(read):
    pl.DataFrame({"id": [7], "date": [date(2021, 6, 1)], "text": ["あり"], "n": [1.5]}).write_parquet(f := io.BytesIO())
    assert read(f.getvalue(), "in.parquet") == [{"id": "7", "text": "あり", "date": "2021-06-01", "meta": {"n": 1.5}}]


def test_a_workbook_is_read_sheet_by_sheet(read):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy/m/d"}) as book:
        book.add_worksheet("説明").write(0, 0, "2021年の検査")
        for name, row in (("6月", ["007", datetime(2021, 6, 1), "あり"]), ("7月", [8, 44378, "NULL"])):
            sheet = book.add_worksheet(name)
            sheet.write(0, 1, "読影レポート")
            sheet.write_row(2, 1, ["検査ID", "検査日", "所見"])
            sheet.write_row(4, 1, row)
    expected = [{"id": "007", "text": "あり", "date": "2021-06-01"}, {"id": "8", "text": "", "date": "2021-07-01"}]
    assert read(file.getvalue(), "in.xlsx") == expected
    assert read(file.getvalue(), "in.xlsx", sheet="7月") == expected[1:]
    with pytest.raises(ShokenError, match="no sheet '8月'"):
        read(file.getvalue(), "in.xlsx", sheet="8月")


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet"])
def test_a_damaged_binary_table_is_an_error(read, name):
    with pytest.raises(ShokenError, match="damaged"):
        read(b"not what it says", name)


@pytest.mark.parametrize("footer", ["```", "以上", "合計2件\n\n出力者 山田\n```", "(2 rows)"])
@pytest.mark.parametrize(
    "table",
    ["id,text\n1,あり\n2,胸水なし。\n", "id,text,ward\n1,心影增大,7\n", 'id,text\n1,"結節\n8mm."\n', JAPANESE],
)
def test_a_footer_costs_no_report(read, table, footer):
    clean, reports = read(table), read(table + footer)
    assert reports[: len(clean)] == clean
    assert {report["status"] for report in reports[len(clean) :]} == {"unreadable"}


@pytest.mark.parametrize(
    "row", ["結節は\n明らかでない。", "結節\nを認めない", "結節\nなし\n以上", "心影增大，\n余未见异常。"]
)
def test_a_last_row_that_may_run_on_is_not_whole(read, row):
    assert read(f"id,text\n1,{row}\n")[0]["status"] == "unreadable"
