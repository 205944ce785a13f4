import csv
from datetime import date

import openpyxl
import polars as pl
import pytest

from shoken.formats.writers import write_table

COLUMNS = {"id": str, "size": float, "count": int, "shared": bool, "day": date}
ROWS = [("007", -1.5, 2, True, date(2021, 6, 1)), ('結節,\n"あり"', None, None, None, None)]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "＝1", "{=1}", "<r><t>x</t></r>", "mailto:a"]


def test_csv_has_a_mark_for_excel_and_no_formula(tmp_path):
    write_table(tmp_path / "t.csv", {"=h": str}, [[cell] for cell in [*FORMULAS[:7], "-3.5", -2, "結節"]])
    data = (tmp_path / "t.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    cells = [row[0] for row in csv.reader(data.decode("utf-8-sig").splitlines())]
    assert cells == [f"'{cell}" for cell in ["=h", *FORMULAS[:7]]] + ["-3.5", "-2", "結節"]


def test_xlsx_keeps_types_and_text_stays_text(tmp_path):
    write_table(tmp_path / "t.xlsx", COLUMNS, ROWS + [(cell, None, None, None, None) for cell in FORMULAS])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    rows = list(sheet.values)
    assert (rows[0], rows[1][:4], rows[1][4].date(), rows[2]) == (tuple(COLUMNS), ROWS[0][:4], ROWS[0][4], ROWS[1])
    assert [(cell.value, cell.data_type) for cell in sheet["A"][3:]] == [(cell, "s") for cell in FORMULAS]


@pytest.mark.parametrize(("count", "sheets"), [(0, ["n"]), (3, ["n"]), (7, ["n", "n 2", "n 3"])])
def test_rows_past_excels_limit_go_on_in_further_sheets(tmp_path, monkeypatch, count, sheets):
    monkeypatch.setattr("shoken.formats.writers.excel.SHEET_ROWS", 3)
    write_table(tmp_path / "t.xlsx", {"n": int}, ([n] for n in range(count)), name="n")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames == sheets
    assert [row[0] for sheet in book for row in list(sheet.values)[1:]] == list(range(count))


@pytest.mark.parametrize("text", ["肝" * 70_000, "<r>" + "&" * 20_000 + "</r>"], ids=["long", "xml"])
def test_text_past_excels_limit_goes_on_at_the_end_of_its_row(tmp_path, text):
    write_table(tmp_path / "t.xlsx", {"text": str, "n": int}, [(text, 1)])
    first, number, *rest = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1]
    assert (first + "".join(rest), number) == (text, 1)


@pytest.mark.parametrize("rows", [[], ROWS * 15_000], ids=["none", "several-groups"])
def test_parquet_keeps_types_and_order(tmp_path, rows):
    write_table(tmp_path / "t.parquet", COLUMNS, iter(rows))
    frame = pl.read_parquet(tmp_path / "t.parquet")
    assert (frame.rows(), frame.schema.to_python()) == (rows, COLUMNS)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, name):
    def rows():
        yield ROWS[0]
        raise OSError("No space left on device")

    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(OSError, match="No space"):
        write_table(tmp_path / name, COLUMNS, rows())
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"old")]
