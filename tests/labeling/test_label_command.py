"""Labelling through the shipped model."""

import csv
from pathlib import Path

import polars as pl
import pytest

import shoken
from shoken.batch.jobs import LabelJob
from shoken.cli import main
from shoken.evaluation.gold import read_gold
from shoken.formats.views.terminal import Terminal
from shoken.labeling.trained import texts_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "reports-zh.csv"


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["label", *map(str, arguments)])
    assert stop.value.code == 0


def test_the_clinical_fields_give_no_label():
    record = shoken.label({"临床诊断": "肺结节，胸腔积液", "征象描述": "心影增大。", "诊断结论": "心影增大。"})
    assert record["labels"] == ["心影增大"]


@pytest.mark.parametrize("text", ["", " \n", "。。。", "No acute disease.", "锟斤拷烫烫烫", "肝脏未见异常。"])
def test_what_is_no_chest_report_has_no_label(text):
    assert shoken.label(text)["labels"] == []


def test_a_table_has_one_column_for_each_label(tmp_path):
    run(EXAMPLE, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["未见明显异常"] for row in rows] == ["0", "1", "0", "0", "0"]
    assert (rows[2]["id"], rows[2]["胸腔积液"], rows[2]["PICC"]) == ("000203", "1", "0")


def test_a_failed_report_has_empty_cells_and_not_zeros():
    frame = shoken.label(pl.DataFrame({"id": ["a", "b"], "text": ["心影增大。", ""]}))
    assert frame["心影增大"].to_list() == [1, None]
    assert frame["status"].to_list() == ["ok", "empty"]


def test_views_show_the_evidence(tmp_path):
    run(EXAMPLE, "-o", tmp_path / "out.html")
    assert "Enlarged heart shadow" in (tmp_path / "out.html").read_text(encoding="utf-8")
    shown = Terminal(LabelJob().layout(), 100, False).encode([shoken.label("左侧气胸。未见胸腔积液。")]).decode()
    assert "outside the scheme" in shown
    assert "denied" in shown


@pytest.mark.parametrize(("ending", "headings"), [("csv", None), ("xlsx", None), ("xlsx", "zh"), ("xlsx", "ja")])
def test_a_table_of_labels_reads_back_as_the_same_reports(run, tmp_path, ending, headings):
    source, table = tmp_path / "in.csv", tmp_path / f"out.{ending}"
    rows = [
        "id,临床诊断,病史,征象描述,诊断结论",
        "1,胸腔积液,肺结节,两肺纹理增多。,心影增大。",
        "2,肺炎,,两肺未见异常。,",
    ]
    source.write_text("\n".join([*rows, "3,咳嗽,,,"]), encoding="utf-8")
    run("label", source, "-o", table, *(["--headings", headings] if headings else []))
    again = read_gold([table], "labels")
    assert [texts_of(report) for report in again] == [
        {"report": "两肺纹理增多。\n心影增大。", "clinical": "胸腔积液。临床诊断：肺结节"},
        {"report": "两肺未见异常。", "clinical": "肺炎"},
    ]
    assert [shoken.label(report)["labels"] for report in again] == [report["labels"] for report in again]
