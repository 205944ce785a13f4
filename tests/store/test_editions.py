"""One rule for a report's identity and life, from HL7, DICOM and tables to the exports."""

import itertools
import json
from pathlib import Path

import polars as pl
import pytest
from fhirclient.models.bundle import Bundle
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

import shoken
from shoken.dataset.films import read_film

INPUTS = Path(__file__).parent / "inputs"
CYST, STONE, FLUID = "肝に8mmの嚢胞を認めます。", "胆嚢に結石を認めます。", "右胸水を認めます。"


def hl7(status, *observations, version="", patient="p"):
    lines = [f"OBX|1|TX|{name}|{sub}|{text}||||||{code}" for name, sub, text, code in observations]
    order = f"OBR|1||F1|CT|||20230401{'|' * 15}{version}||CT|{status}"
    return "\r".join(["MSH|^~\\&|||||||ORU^R01|1|P|2.5", f"PID|1||{patient}", order, *lines]) + "\r"


def whole(status, findings=CYST, impression=FLUID, **more):
    return hl7(status, ("GDT", "", findings, status), ("IMP", "", impression, status), **more)


@pytest.fixture
def load(run, db, tmp_path):
    numbers = itertools.count()

    def files(*contents, ending="csv", status=0):
        paths = [tmp_path / f"{next(numbers)}.{ending}" for _ in contents]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode())
        return run("structure", *paths, "-o", db, status=status).err

    return files


@pytest.fixture
def stored(sql):
    return lambda: sql("SELECT report_status, text FROM reports ORDER BY report_key")


def fhir(run, db):
    bundle = Bundle(json.loads(run("export", db, "--to", "fhir").out), strict=True)
    return [entry.resource for entry in bundle.entry]


FIRST, BOTH = whole("F"), f"{CYST}\n{FLUID}"
LINES = hl7("F", ("GDT", "1", CYST, "F"), ("GDT", "2", FLUID, "F"))
FEEDS = {
    "final, not sent again": ([whole("P"), hl7("F", ("GDT", "", "", "U"))], "final", BOTH),
    "impression corrected": ([FIRST, hl7("C", ("IMP", "", STONE, "C"))], "amended", f"{CYST}\n{STONE}"),
    "correction first": ([hl7("C", ("IMP", "", STONE, "C")), FIRST], "amended", f"{CYST}\n{STONE}"),
    "one line corrected": ([LINES, hl7("C", ("GDT", "1", STONE, "C"))], "amended", f"{STONE}\n{FLUID}"),
    "one line deleted": ([LINES, hl7("C", ("GDT", "2", "", "D"))], "amended", CYST),
    "impression deleted": ([FIRST, hl7("C", ("IMP", "", "", "D"))], "amended", CYST),
    "addendum": ([FIRST, hl7("C", ("ADT", "", STONE, "F"))], "amended", f"{BOTH}\n{STONE}"),
    "preliminary after final": ([FIRST, whole("P", STONE)], "final", BOTH),
    "withdrawn": ([FIRST, hl7("X")], "withdrawn", BOTH),
    "withdrawal first": ([hl7("X", version="2"), whole("F", version="1")], "withdrawn", BOTH),
    "written anew": ([FIRST, whole("W"), hl7("F", ("GDT", "", STONE, "F"))], "final", STONE),
}


@pytest.mark.parametrize("name", FEEDS)
def test_a_feed_ends_the_same_in_one_run_or_several(load, db, sql, stored, found, tmp_path, name):
    messages, status, text = FEEDS[name]

    def check():
        assert stored() == [(status, text)]
        expected = [] if status == "withdrawn" else [w for w in ("嚢胞", "結石", "胸水") if w in text]
        said = sql('SELECT finding, text[start + 1 : "end"] FROM findings JOIN reports USING (report_key) ORDER BY 1')
        assert said == [(word, word) for word in sorted(expected)]

    for message in messages:
        load(message, ending="hl7")
    check()
    assert "replaced" not in load("".join(messages), ending="hl7")
    check()
    db.unlink()
    shoken.load(db, shoken.structure(shoken.read(max(tmp_path.glob("*.hl7")))))
    check()


def test_a_withdrawal_reaches_every_output(run, db, sql, found, tmp_path):
    feed, summary = INPUTS / "cancelled.hl7", tmp_path / "s.json"
    assert "Reports withdrawn: 1." in run("structure", feed, "-o", db, "--summary", summary).err
    assert [json.loads(summary.read_bytes())[key] for key in ("withdrawn", "rejects")] == [1, 0]
    assert found(certainty="any") == found(text="結節") == list(shoken.track(db)) == []
    assert [(r.status, r.presentedForm, r.result) for r in fhir(run, db)] == [("entered-in-error", None, None)]
    assert len(run("export", db, "--to", "omop").out.splitlines()) == 1
    for command in ("structure", "label"):
        run(command, feed, "-o", tmp_path / "a.parquet", "--max-rejects", "0")
        assert pl.read_parquet(tmp_path / "a.parquet")["status"].to_list() == ["withdrawn"] * 2
    assert [(r["status"], r["lesions"]) for r in shoken.structure(shoken.read(feed))] == [("withdrawn", [])] * 2


def test_a_withdrawal_hides_a_correction_and_spares_the_right_patients_report(load, db, sql, found):
    load(whole("F", version="1"), ending="hl7")
    shoken.correct(db, 1, f"肝に8mmの[嚢胞|F?]を認めます。\n{FLUID}")
    load(hl7("X", version="2"), ending="hl7")
    assert (found(), sql("SELECT count(*) FROM corrections")) == ([], [(1,)])
    load(whole("F", version="3", patient="q"), hl7("X", version="4"), ending="hl7")
    assert found("嚢胞", patient="q") == ["F1"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("two-orders.hl7", 2), ("jis-vendor-characters.hl7", 2), ("id-is-patient.csv", 3), ("report-over-rows.csv", 3)],
)
def test_nothing_in_a_file_replaces_another_study(run, db, sql, name, words):
    for _ in range(2):
        assert "replaced" not in run("structure", INPUTS / name, "-o", db).err
    shoken.load(db, shoken.structure(shoken.read(INPUTS / name)))
    assert sorted(sql("SELECT finding FROM findings")) == sorted([("結節",), ("嚢胞",), ("胸水",)][:words])


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("id,版,検査日,検査番号", "1,1,2022/4/1,A", "1,2,2023/4/1,B"),
        ("id,版,患者ID", "1,1,p", "1,2,q"),
        ("id,患者ID,検査日時", "1,p,2022/4/1 9:00", "1,p,2022/4/1 15:00"),
        ("id", "1", "1"),
    ],
)
def test_files_whose_ids_restart_keep_both(load, stored, caplog, header, first, second):
    load(f"{header},所見\n{first},{CYST}")
    load(f"{header},所見\n{second},{STONE}")
    assert [text for _, text in stored()] == [CYST, STONE]
    assert "検査番号" in header or "not plainly the same study: 1 report" in caplog.text


def test_less_never_replaces_more(load, sql, found):
    full = f"id,施設,患者ID,検査日,病棟,所見,診断\n1,A,p,2023/4/1,3F,{CYST},{FLUID}"
    load(full)
    for less in (f"id,所見\n1,{CYST}", "id,患者ID,所見,診断\n1,p,,", "id,患者ID,所見,診断\n1,p,-,-", full):
        assert "replaced" not in load(less)
        rows = sql("SELECT facility, patient_id, date::VARCHAR, meta, text, status FROM reports")
        assert rows == [("A", "p", "2023-04-01", '{"病棟":"3F"}', BOTH, "ok")]
    assert "Stored reports replaced: 1." in load(f"id,施設,患者ID,所見\n1,A,p,{STONE}")
    assert (found("嚢胞"), found("結石"), found("胸水", since="2023")) == ([], ["1"], ["1"])


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("ステータス", ("仮確定", "確定", "追記", "取消")),
        ("报告状态", ("未审核", "已審核", "补充报告", "已作废")),
        ("Status", ("Draft", "FINAL", "addendum", "Entered in error")),
    ],
)
def test_a_status_column(load, run, db, stored, column, words):
    texts = (STONE, CYST, FLUID, "")
    exported = ("preliminary", "final", "appended", "entered-in-error")
    for word, text, status in zip(words, texts, exported, strict=True):
        load(f"id,{column},text\n1,{word},{text}")
        assert fhir(run, db)[0].status == status
    assert stored() == [("withdrawn", BOTH)]


def test_flags_unknown_words_and_frames(load):
    assert "Statuses not understood: 1." in load(f"id,状態,text\n1,保留,{CYST}")
    frame = pl.DataFrame({"id": ["1", "2", "1"], "削除フラグ": [0, 0, 1], "text": [CYST, STONE, CYST]})
    assert shoken.structure(frame)["status", "削除フラグ"].rows() == [("withdrawn", 0), ("ok", 0), ("withdrawn", 1)]


def test_a_withdrawal_that_fits_two_reports_stops_the_run(load, found):
    load(f"id,date,text\n1,2022/4/1,{CYST}\n1,2023/4/1,{STONE}")
    assert "fits 2 stored reports" in load("id,status,text\n1,cancelled,", status=1)
    assert found() == ["1", "1"]


def coded(value, meaning="x"):
    code = Dataset()
    code.CodeValue, code.CodingSchemeDesignator, code.CodeMeaning = value, "DCM", meaning
    return [code]


def node(code, *children, relation="CONTAINS", **values):
    item = Dataset()
    item.update({"RelationshipType": relation, "ConceptNameCodeSequence": coded(code), **values})
    item.ContentSequence = list(children)
    return item


@pytest.fixture
def dicom(tmp_path):
    numbers = itertools.count(10)

    def save(*items, title="18748-4", **values):
        number, dataset = next(numbers), node(title, *items)
        dataset.update({"SpecificCharacterSet": "ISO_IR 192", "SOPClassUID": uid.ComprehensiveSRStorage})
        dataset.update({"SOPInstanceUID": f"1.{number}", "ContentDate": f"202304{number}"})
        dataset.update({"AccessionNumber": "A1", "PatientID": "p", "StudyDate": "20230401", **values})
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.save_as(path := tmp_path / f"{number}.dcm", enforce_file_format=True)
        return path

    return save


def test_a_dicom_reports_life(dicom, run, db, stored):
    def load(*items, **values):
        run("structure", first, dicom(*items, **values), "-o", db)
        return stored()

    first = dicom(node("121071", TextValue=STONE), VerificationFlag="UNVERIFIED")
    assert load(node("121106", TextValue="CTDIvol"), title="113701") == [("preliminary", STONE)]
    assert load(node("121071", TextValue=CYST), VerificationFlag="VERIFIED") == [("final", CYST)]
    assert load(node("112039", TextValue="病変1"), title="126000") == [("final", CYST)]
    assert load(node("121071", TextValue=STONE), PreliminaryFlag="PRELIMINARY") == [("final", CYST)]
    assert load(node("121073", TextValue=FLUID), PredecessorDocumentsSequence=[Dataset()]) == [("amended", BOTH)]
    named = Dataset()
    named.ReferencedSOPClassUID, named.ReferencedSOPInstanceUID = uid.ComprehensiveSRStorage, "1.15"
    note = {"title": "113038", "SOPClassUID": uid.KeyObjectSelectionDocumentStorage}
    assert load(node("1", ReferencedSOPSequence=[named]), **note) == [("withdrawn", BOTH)]


@pytest.mark.parametrize("earlier", ["18834-2", "121068", "55114-3"])
@pytest.mark.parametrize("absent", ["気胸", "右侧气胸。", "気胸は認めません。"])
def test_earlier_and_absent_dicom_findings_are_not_present(dicom, earlier, absent):
    modifier = node("1", relation="HAS CONCEPT MOD", ConceptCodeSequence=coded("410516002"))
    path = dicom(node(earlier, node("121071", TextValue=STONE)), node("121071", modifier, TextValue=absent))
    (record,) = shoken.structure(shoken.read(path))
    assert [(lesion["concept"], lesion["certainty"]) for lesion in record["lesions"]] == [("pneumothorax", "absent")]


def test_iso_2022_ir_58(dicom):
    def written(text):
        return b"\x1b$)A" + text.encode("gb2312")

    values = {"SpecificCharacterSet": ["", "ISO 2022 IR 58"], "PatientName": written("张小东"), "Rows": 1}
    path = dicom(node("121071", TextValue=written("右侧气胸。")), **values)
    assert [(r["text"], r.get("status")) for r in shoken.read(path)] == [("右侧气胸。", None)]
    assert ("name", "张小东") in read_film(path).identifiers


def test_corrections_and_addenda_end_the_same_in_any_order(db, stored, tmp_path):
    last, added = "左腎に結石を認めます。", "腹水はありません。"
    messages = [
        hl7("F", ("GDT", "1", CYST, "F"), ("GDT", "2", FLUID, "F"), ("IMP", "", "肝嚢胞。", "F"), version="1"),
        hl7("C", ("GDT", "1", STONE, "C"), ("GDT", "2", "気胸あり。", "C"), version="2"),
        hl7("F", ("ADT", "", added, "B"), version="3"),
        hl7("C", ("GDT", "2", last, "C"), version="4"),
    ]
    records = []
    for message in messages:
        (path := tmp_path / "a.hl7").write_bytes(message.encode())
        records += shoken.structure(shoken.read(path))
    orders = list(itertools.permutations(records))
    shoken.load(db, [{**record, "id": str(number)} for number, order in enumerate(orders) for record in order])
    assert [text for _, text in stored()] == [f"{STONE}\n{last}\n肝嚢胞。\n{added}"] * len(orders)


def test_a_preliminary_after_the_final_is_kept_once_and_may_become_final(load, sql, stored):
    for message in (FIRST, whole("P", STONE), whole("P", STONE)):
        load(message, ending="hl7")
    assert sql("SELECT text, passed_over FROM superseded") == [(f"{STONE}\n{FLUID}", True)]
    load(whole("F", STONE), ending="hl7")
    assert stored() == [("final", f"{STONE}\n{FLUID}")]


@pytest.mark.parametrize("less", ["NULL", (CYST + STONE)[:-4]])
def test_a_null_or_a_text_cut_short_replaces_nothing(load, stored, less):
    for text in (CYST + STONE, less):
        load(f"id,患者ID,所見\n1,p,{text}")
    assert stored() == [(None, CYST + STONE)]
