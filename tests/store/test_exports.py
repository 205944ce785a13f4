import csv
import json
from base64 import b64decode

import fastexcel
import polars as pl
import pytest
from fhirclient.models.bundle import Bundle

import shoken
from shoken.store.exports.flat import TABLES

FIRST = (
    "[右肺|S >1]に[8mm|R >1]の[結節|F+ 1]、[肺癌|D? >1]を疑う。[胸水|F-]なし。[気胸|F?]の疑い。"
    "[その他|O >2]、[肺|S >2]に[腫瘤|F- 2]なし。[肝は評価困難|U]。>>[右肺|S >3][結節|F+ 3]。"
)


@pytest.fixture(scope="module")
def db(tmp_path_factory, record):
    path = tmp_path_factory.mktemp("exports") / "a.duckdb"
    reports = [
        record(FIRST, id="001", patient_id="007", date="2020-02-03", facility="甲 病院", meta={"time": "09:30"}),
        record("[=SUM(A1)|F+]", id="=1+1"),
        record("", id="empty", status="empty"),
    ]
    shoken.load(path, reports)
    return path


def test_fhir_is_valid_and_keeps_signs(db, run, record):
    raw = json.loads(run("export", db, "--to", "fhir").out)
    bundle = Bundle(raw, strict=True)
    assert bundle.as_json() == raw
    resources = {entry.fullUrl: entry.resource for entry in bundle.entry}
    assert len(resources) == len(bundle.entry)
    report = bundle.entry[0].resource
    *findings, unassessable = (resources[result.reference] for result in report.result)
    assert [(o.code.text, [c.code for c in o.valueCodeableConcept.coding]) for o in findings] == [
        ("結節", ["52101004", "present"]),
        ("胸水", ["2667000", "absent"]),
        ("気胸", ["415684004", "suspected"]),
        ("腫瘤", ["no_other"]),
    ]
    components = {component.code.coding[0].code: component for component in findings[0].component}
    assert components["size"].valueQuantity.value == 8
    assert components["diagnosis-suspected"].valueCodeableConcept.text == "肺癌"
    assert (unassessable.valueCodeableConcept, unassessable.dataAbsentReason.coding[0].code) == (None, "unknown")
    assert (report.subject.identifier.value, report.conclusion) == ("007", "右肺結節。")
    assert b64decode(report.presentedForm[0].data).decode() == record(FIRST)["text"]


def test_fhir_lines_and_an_empty_export(db, tmp_path):
    assert shoken.export(db, path := tmp_path / "a.ndjson") == 3
    assert [len(Bundle(json.loads(line)).entry) for line in path.read_bytes().splitlines()] == [6, 2, 1]
    assert shoken.export(db, path := tmp_path / "a.json", finding="骨折") == 0
    assert Bundle(json.loads(path.read_bytes())).entry is None


def test_omop(db, tmp_path, record):
    shoken.export(db, path := tmp_path / "note_nlp.parquet", "omop", patient="007")
    rows, text = pl.read_parquet(path).to_dicts(), record(FIRST)["text"]
    assert [(row["lexical_variant"], row["term_exists"]) for row in rows] == [
        ("結節", "Y"),
        ("肺癌", "N"),
        ("胸水", "N"),
        ("気胸", "N"),
        ("腫瘤", None),
    ]
    assert all(text.startswith(row["lexical_variant"], int(row["offset"])) and row["nlp_date"] for row in rows)
    assert "certainty=suspected" in rows[1]["term_modifiers"]


def test_omop_takes_the_sites_own_note_ids(tmp_path, record):
    shoken.load(db := tmp_path / "a.duckdb", [record("[結節|F+]", meta={"NOTE_ID": "4711"})])
    shoken.export(db, path := tmp_path / "a.parquet", "omop")
    assert pl.read_parquet(path)["note_id"].to_list() == [4711]


def test_tables_keep_every_report_and_make_no_formula(db, run, tmp_path):
    for ending in ("csv", "xlsx", "parquet"):
        run("export", db, "--to", ending, "-o", tmp_path / f"a.{ending}")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["report_id"], row["finding"]) for row in rows[3:]] == [
        ("001", "腫瘤"),
        ("'=1+1", "'=SUM(A1)"),
        ("empty", ""),
    ]
    sheet = fastexcel.read_excel(tmp_path / "a.xlsx").load_sheet(0).to_polars()
    assert sheet["finding"].to_list() == pl.read_parquet(tmp_path / "a.parquet")["finding"].to_list()


@pytest.mark.parametrize("table", TABLES)
def test_each_table(db, tmp_path, table):
    shoken.export(db, path := tmp_path / "a.parquet", table=table)
    rows = {"findings": 6, "attributes": 2, "advice": 0, "scores": 0, "remarks": 2, "labels": 0, "reports": 3}
    assert pl.read_parquet(path).height == rows[table]


def test_an_export_cannot_overwrite_the_database(db, run):
    assert "ends in .json" in run("export", db, "--to", "fhir", "-o", db, status=1).err
    assert "--to" in run("export", db, status=1).err
    assert ".xlsx" in run("export", db, "--to", "xlsx", status=1).err


def test_omop_says_what_the_patient_has_or_had(tmp_path, record):
    markup = "母親に[乳癌|F+]あり。[胃癌|F+]の既往。[肺炎|F- 1]は[消失|T+ >1]。父亲患[肺癌|F+]。- [-5mm影|F+]。"
    shoken.load(db := tmp_path / "a.duckdb", [record(markup, report_status="preliminary")])
    shoken.export(db, path := tmp_path / "a.csv", "omop")
    rows = pl.read_csv(path)
    assert rows["lexical_variant", "term_exists", "term_temporal"].rows() == [
        ("乳癌", "N", "present"),
        ("胃癌", "Y", "past"),
        ("肺炎", "Y", "past"),
        ("肺癌", "N", "present"),
        ("-5mm影", "Y", "present"),
    ]
    assert all("report_status=preliminary" in modifiers for modifiers in rows["term_modifiers"])


def test_a_note_id_that_omop_cannot_hold_is_refused(tmp_path, record):
    shoken.load(db := tmp_path / "a.duckdb", [record("[結節|F+]", meta={"note_id": str(2**31)})])
    with pytest.raises(shoken.ShokenError, match="note_id is over"):
        shoken.export(db, tmp_path / "a.csv", "omop")
