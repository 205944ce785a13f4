import shutil

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shoken
from shoken.extraction.folder import SHIPPED
from shoken.store import connection
from shoken.store.reports import get_report, list_patients, list_reports, overview

CYST, STONE, FLUID = "肝に8mmの嚢胞を認めます。", "胆嚢に結石を認めます。", "右胸水を認めます。"


@pytest.fixture
def load(run, db, tmp_path):
    def table(*lines, name="in.csv", options=(), command="structure"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines), encoding="utf-8")
        return run(command, path, "-o", db, *options).err

    return table


def test_loading_again_skips_adds_and_replaces(load, sql, found):
    load("id,text", f"1,{CYST}", f"2,{STONE}")
    assert "2 ok, 1 unchanged" in load("id,text", f"1,{CYST}", f"2,{FLUID}", f"3,{CYST}")
    assert (found("嚢胞"), found("結石"), found("胸水")) == (["1", "3"], [], ["2"])
    assert sql("SELECT text FROM superseded") == [(STONE,)]
    assert sql("SELECT count(*), count(DISTINCT model), count(model) FROM findings") == [(3, 1, 3)]


def test_an_old_export_does_not_undo_an_amendment(load, found, caplog):
    for text in (CYST, STONE, CYST):
        load("id,text", f"1,{text}")
    assert found("結石") == ["1"]
    assert "older than the stored version: 1 report" in caplog.text


@settings(max_examples=8)
@given(order=st.permutations(["1.0", "2", "第3版", "10"]), cut=st.integers(0, 4))
def test_the_highest_version_wins_in_any_order(tmp_path_factory, record, order, cut):
    db = tmp_path_factory.mktemp("versions") / "a.duckdb"
    records = [record(f"[結節|F+]{version}", id="1", version=version) for version in order]
    for part in (records[:cut], records[cut:], records):
        shoken.load(db, part)
    assert [report["version"] for report in list_reports(db)] == ["10"]
    assert shoken.search(db).findings == 1


def test_time_stamps_of_different_lengths_are_versions(db, record):
    shoken.load(db, [record("[結節|F+]", id="1", version="202401021200")])
    assert shoken.load(db, [record("[腫瘤|F+]", id="1", version="20240101120000")]) == {"older": 1}


def test_rows_with_one_id_and_nothing_to_order_them_are_all_kept(load, found, caplog):
    for texts in ([CYST], [STONE, CYST], [CYST, STONE]):
        load("id,text", *(f"1,{text}" for text in texts))
        assert (found("嚢胞"), found("結石")) == (["1"], ["1"] * (STONE in texts))
    assert "another report with the same id" in caplog.text


def test_equal_ids_of_two_facilities_or_patients_stay_apart(load, sql):
    for _ in range(2):
        load("id,facility,patient_id,text", f"1,A,p,{CYST}", f"1,B,p,{STONE}", f"1,A,q,{FLUID}")
    assert sql("SELECT facility, patient_id FROM reports ORDER BY ALL") == [("A", "p"), ("A", "q"), ("B", "p")]


def test_a_newer_version_may_move_a_report_to_another_patient(load, sql):
    load("id,version,patient_id,text", f"1,1,p,{CYST}")
    load("id,version,patient_id,text", f"1,2,q,{CYST}")
    assert sql("SELECT patient_id FROM reports") == [("q",)]


def test_rows_without_ids_never_overwrite_each_other(load, sql):
    for _ in range(2):
        load("text", CYST, CYST, name="a/in.csv")
        load("text", CYST, STONE, name="b/in.csv")
    load("text", FLUID, name="a/in.csv")  # tonight's export, under last night's name
    assert sorted(text for (text,) in sql("SELECT text FROM reports")) == sorted([CYST] * 3 + [STONE, FLUID])


def test_a_text_file_is_amended_by_editing_it(load, sql):
    load(CYST, name="a/1.txt")
    load(FLUID, name="b/1.txt")
    load(STONE, name="a/1.txt")
    assert sql("SELECT text FROM reports ORDER BY report_key") == [(STONE,), (FLUID,)]


def test_reports_without_a_result_are_stored_but_replace_none(load, sql, db, found):
    load("id,text", f"1,{CYST}", "2,", "3,No abnormality is seen.")
    assert sql("SELECT status FROM reports ORDER BY report_id") == [("ok",), ("empty",), ("unsupported_language",)]
    load("id,text", f"1,{STONE},stray,cells", f"4,{FLUID}")
    assert found("嚢胞") == ["1"]
    assert overview(db)["without_result"] == 2


@pytest.fixture
def other_model(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    manifest = folder / "model.json"
    manifest.write_text(manifest.read_text(encoding="utf-8").replace('"id": "', '"id": "new-', 1), encoding="utf-8")
    return folder


def test_a_new_model_redoes_reports_and_keeps_corrections_and_labels(load, sql, db, other_model, tmp_path):
    scheme = tmp_path / "own.toml"
    scheme.write_text('[[labels]]\nname = "Air"\nrules = [{ concepts = ["pneumothorax"] }]', encoding="utf-8")
    rows = ("id,text", f"1,{CYST}", "2,右侧气胸。")
    load(*rows, command="label", options=["--scheme", scheme])
    shoken.correct(db, 1, "肝に8mmの[嚢胞|F-]を認めます。")
    assert "2 ok" in load(*rows, options=["--model", other_model])
    assert [(m[:4], c) for m, c in sql("SELECT model, certainty FROM findings ORDER BY report_key")] == [
        ("corr", "absent"),
        ("new-", "present"),
    ]
    assert get_report(db, 1)["prediction"]["model"].startswith("new-")
    assert sql("SELECT scheme, label FROM labels WHERE report_key = 2") == [("own", "Air")]
    assert "2 unchanged" in load(*rows, options=["--model", other_model])
    assert "2 unchanged" in load(*rows, command="label", options=["--scheme", scheme])


def test_only_chest_radiographs_are_labelled_unasked(load, found):
    load("id,modality,text", "1,DR,右侧胸腔积液。", "2,CT,右侧胸腔积液。", "3,,心影增大。", "4,,右侧胸腔积液。")
    assert found(label=["胸腔积液", "心影增大"]) == ["1", "3"]


def test_a_trained_labelers_labels_and_the_graphs_live_together(db, record, found):
    structured = record("[心影|S >1][增大|F+ 1]。", id="1", modality="CT")
    shoken.load(db, [structured])
    labelled = {name: structured[name] for name in ("id", "status", "text", "modality")}
    shoken.load(db, [labelled | {"model": "trained", "scheme": "ccxrd", "labels": ["PICC"]}])
    shoken.load(db, [structured | {"model": "newer"}])
    assert found("cardiomegaly") == ["1"]
    assert [(hit["finding"], hit["model"]) for hit in shoken.search(db, label="PICC")] == [("PICC", "trained")]


def test_the_users_terms_stay_with_the_database(load, tmp_path, found):
    terms = tmp_path / "terms.tsv"
    terms.write_text("concept\tterm\nliver\tレバー君\n", encoding="utf-8")
    load("id,text", f"1,{CYST}", options=["--vocabulary", terms])
    terms.unlink()
    assert found(site="レバー君") == ["1"]


def test_plain_sql_can_use_the_trees(db, record, sql):
    shoken.load(db, [record("[右S6|S >1]に[GGN|F+ 1]。[胸水|F-]なし。", patient_id="007", date="2020-01-02")])
    assert sql(
        "SELECT patient_id, ja FROM positive_findings JOIN concepts USING (concept)"
        "JOIN concept_ancestors USING (concept) WHERE ancestor = 'nodule'"
    ) == [("007", "すりガラス結節")]
    assert [(p["patient_id"], p["reports"]) for p in list_patients(db, "00")] == [("007", 1)]


def test_other_files_are_refused_and_left_alone(db, run, tmp_path):
    report = tmp_path / "a.txt"
    report.write_text(CYST, encoding="utf-8")
    assert "no database" in run("search", db, status=1).err
    db.write_text(CYST * 500, encoding="utf-8")
    assert "not a valid" in run("structure", report, "-o", db, status=1).err
    assert db.read_text(encoding="utf-8") == CYST * 500
    db.unlink()
    duckdb.connect(db).close()
    assert "not a shoken database" in run("structure", report, "-o", db, status=1).err
    with duckdb.connect(db) as connection:
        connection.execute("CREATE TABLE shoken AS SELECT 99 AS format_version")
    assert "format 99" in run("search", db, status=1).err
    with pytest.raises(shoken.ShokenError, match="Only records"):
        shoken.load(tmp_path / "b.duckdb", [{"text": CYST}])


def test_deleting_leaves_nothing_in_the_file(load, run, db, sql):
    header = "id,facility,patient_id,text"
    load(header, f"1,A,p,{CYST}SECRET-ONE", f"2,A,q,{STONE}KEPT-WORD", f"3,B,p,{FLUID}")
    load(header, f"1,A,p,{CYST}SECRET-TWO")
    shoken.correct(db, 1, labels=[])
    assert b"SECRET" in db.read_bytes()
    assert "several facilities" in run("delete", db, "--patient", "p", status=1).err
    assert "no report 9" in run("delete", db, "--report", "2", "--report", "9", status=1).err
    run("delete", db, "--patient", "p", "--facility", "A")
    run("delete", db, "--report", "3")
    held = b"".join(path.read_bytes() for path in db.parent.glob("*.duckdb*"))
    assert b"SECRET" not in held
    assert b"KEPT-WORD" in held
    assert sql("SELECT report_id FROM report_findings") == [("2",)]


def test_a_blocked_patient_stays_out_and_an_unblocked_one_comes_back(load, db, found):
    rows = ("id,patient_id,text", f"1,p,{CYST}", f"2,q,{CYST}")
    load(*rows)
    shoken.delete(db, patients="p", block=True)
    shoken.delete(db, patients="q")
    load(*rows, f"3,p,{CYST}")
    assert found() == ["2"]


def test_a_batch_that_outgrows_a_loads_memory_is_still_stored(db, record, monkeypatch):
    monkeypatch.setitem(connection._FRUGAL, "memory_limit", "2MB")
    shoken.load(db, [record("[結節|F+]")])
    assert shoken.search(db).reports == 1


@pytest.fixture
def own_terms(load, tmp_path):
    """A database with one report and one term, whose file is gone."""
    (terms := tmp_path / "terms.csv").write_text("term,concept\nもやもや影,ground_glass_opacity\n", encoding="utf-8")
    load("id,text", "1,右肺にもやもや影を認める。", options=["--vocabulary", terms])
    terms.unlink()


@pytest.mark.parametrize(("command", "workers"), [("structure", 0), ("structure", 1), ("label", 0), ("stage", 0)])
def test_a_later_load_uses_the_stored_terms(own_terms, load, found, command, workers):
    rows = "id,text", "1,右肺にもやもや影を認める。", "2,左肺にもやもや影を認める。"
    summary = load(*rows, command=command, options=["--workers", workers])
    assert ("1 unchanged" in summary) == (command == "structure")
    assert found("ground_glass_opacity") == found("もやもや影") == ["1", "2"]


def test_records_from_python_are_read_with_the_stored_terms(own_terms, db, record, found):
    given = record("[左肺|S >1]に[もやもや影|F+ 1]あり。", id="2")
    before = given["lesions"][0]["concept"]
    assert [shoken.load(db, [given]) for _ in range(2)] == [{"added": 1}, {"unchanged": 1}]
    assert found("ground_glass_opacity") == ["1", "2"]
    assert given["lesions"][0]["concept"] == before != "ground_glass_opacity"


def test_a_file_with_only_a_header_clears_the_stored_terms(own_terms, load, tmp_path, found):
    (none := tmp_path / "none.csv").write_text("term,concept\n", encoding="utf-8")
    load("id,text", "1,右肺にもやもや影を認める。", options=["--vocabulary", none])
    assert found("ground_glass_opacity") == []
