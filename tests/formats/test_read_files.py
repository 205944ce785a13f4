import io
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from shoken.errors import ShokenError
from shoken.formats.readers import ReadOptions, ReportStream, read_reports

ORU = (
    "MSH|^~\\&|RIS|中央病院|||20210602||ORU^R01|1|P|2.5\r"
    "PID|1||0012^^^H~99||山田^太郎|||M\r"
    "OBR|1||F1|CT^胸部CT|||202106010930||||||咳|||||A001||||20210602||CT|F\r"
    "OBX|1|TX|&GDT||右肺に5~8mmの結節。~前日と同様。\\.br\\S1\\T\\2に\\H\\索状影\\N\\。\r"
    "OBX|2|NM|8302-2||170\r"
    "OBX|3|TX|&GDT||取り消し||||||D\r"
    "OBX|4|TX|&GDT||a\\b 胸水なし。\r"
    "OBX|5|FT|19005-8^Impression^LN||肺癌の疑い。\r"
)


def sections(report):
    return {span["label"]: report["text"][span["start"] : span["end"]] for span in report["sections"]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_text_file_is_one_report_with_its_line_ends_and_no_mark(tmp_path, encoding):
    text = "所見\r\n肝に嚢胞, 腎に結石を認める。\r\n診断\t肝嚢胞\r\n"
    (report,) = read_reports([write(tmp_path, {"a.b.txt": text.encode(encoding)}) / "a.b.txt"])
    assert (report["id"], report["text"]) == ("a.b", text)


def test_a_folder_gives_unique_ids_and_counts_what_it_skips(tmp_path):
    files = {"b/1.txt": "あり", "a/1.TXT": "なし", "t.csv": "text\nあり\n", "scan.pdf": "%PDF", "._1.txt": "\0"}
    reading = ReportStream([write(tmp_path, files)])
    assert [report["id"] for report in reading] == ["t.csv:1", "a/1", "b/1"]
    assert (reading.skipped, reading.position()) == (1, reading.size())
    assert [report["id"] for report in read_reports([tmp_path / "b", tmp_path / "a" / "1.TXT"])] == ["b/1", "a/1"]


def test_a_missing_input_or_an_empty_folder_is_an_error_before_any_report(tmp_path):
    with pytest.raises(ShokenError, match="Found no report"):
        next(read_reports([tmp_path]))
    with pytest.raises(ShokenError, match=r"b\.txt does not exist"):
        next(read_reports([write(tmp_path, {"a.txt": "あり"}) / "a.txt", tmp_path / "b.txt"]))


def test_a_text_file_past_the_limit_is_refused_without_being_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("shoken.formats.readers.text_reader.MAX_CHARACTERS", 10)
    (report,) = read_reports([write(tmp_path, {"a.txt": "あり。\n" * 5})])
    assert (report["status"], report["text"]) == ("over_limit", "")


def saved(method):
    getattr(pl.DataFrame({"id": ["7"], "text": ["嚢胞あり。"]}), method)(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "ending", "name"),
    [
        ("嚢胞あり。".encode("cp932"), None, "1"),
        ("text\n嚢胞あり。\n".encode(), "csv", "1"),
        *((saved(method), None, "7") for method in ("write_csv", "write_ndjson", "write_parquet", "write_excel")),
    ],
    ids=["text", "named", "csv", "jsonl", "parquet", "xlsx"],
)
def test_standard_input_is_known_by_its_content(monkeypatch, data, ending, name):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(data)))
    (report,) = read_reports(["-"], ReadOptions(format=ending))
    assert (report["id"], report["text"]) == (name, "嚢胞あり。")


@pytest.mark.parametrize(
    "data",
    [ORU.encode("iso2022_jp"), ORU.replace("\r", "\r\n").encode("cp932"), f"\x0b{ORU}\x1c\r".encode()],
    ids=["iso-2022-jp", "crlf", "mllp"],
)
def test_an_hl7_result(tmp_path, data, caplog):
    (report,) = read_reports([write(tmp_path, {"feed": data}) / "feed"])
    assert sections(report) == {
        "history": "咳",
        "findings": "右肺に5~8mmの結節。\n前日と同様。\nS1&2に索状影。\na\\b 胸水なし。",
        "impression": "肺癌の疑い。",
    }
    facts = [report[name] for name in ("id", "patient_id", "date", "facility", "modality", "sex", "version")]
    assert facts == ["A001", "0012", "2021-06-01", "中央病院", "CT", "M", "20210602"]
    assert "山田" not in str(report)
    assert not caplog.text


def test_an_hl7_feed_accounts_for_every_message(tmp_path):
    second = "OBR|2||F2\rOBX|1|TX|||一行目\n二行目\rOBR|3||F3\rOBX|1|ED|||^PDF^^Base64^AAAA\r"
    feed = "FHS|^~\\&\r" + ORU.replace("ORU^R01", "ADT^A01") + "MSH|broken\r" + ORU + second + "FTS|1\r"
    reading = ReportStream([write(tmp_path, {"feed.hl7": feed}) / "feed.hl7"])
    reports = list(reading)
    assert [(r["id"], r.get("status")) for r in reports] == [
        ("1", "unreadable"),
        ("A001", None),
        ("F2", None),
        ("F3", "unreadable"),
    ]
    assert (reports[2]["text"], reports[2]["patient_id"], reading.skipped) == ("一行目\n二行目", "0012", 1)


def item(code, text=None, children=(), relation="CONTAINS"):
    name, node = Dataset(), Dataset()
    name.CodeValue, name.CodingSchemeDesignator, name.CodeMeaning = code, "DCM", "x"
    node.RelationshipType, node.ConceptNameCodeSequence = relation, [name]
    if text:
        node.ValueType, node.TextValue = "TEXT", text
    else:
        node.ValueType, node.ContentSequence = "CONTAINER", list(children)
    return node


def dicom(kind=uid.BasicTextSRStorage, characters=("", "ISO 2022 IR 87")):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SpecificCharacterSet, dataset.SOPClassUID, dataset.SOPInstanceUID = list(characters), kind, "1.2.3"
    dataset.AccessionNumber, dataset.PatientID, dataset.StudyDate = "A001", "0012", "20210601"
    dataset.ContentSequence = [
        item("121008", "読影医の名前", relation="HAS OBS CONTEXT"),
        item("121060", children=[item("121071", "咳")]),
        item("121070", children=[item("121071", "右肺に結節。"), item("121071", "胸水なし。")]),
        item("121076", children=[item("121077", "肺癌の疑い。")]),
    ]
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def test_dicom_reports_are_found_among_images_and_damaged_files(tmp_path):
    files = {
        "1.2.3": dicom(),
        "b.dcm": dicom(characters=["ISO_IR 192"]),
        "cut.dcm": dicom()[:-200],
        "dose.dcm": dicom(uid.XRayRadiationDoseSRStorage),
        "film.dcm": dicom(uid.ComputedRadiographyImageStorage),
        "junk.dcm": b"junk" * 99,
    }
    reading = ReportStream([write(tmp_path, files)])
    first, second, cut, junk = reading
    for report in (first, second):
        assert sections(report) == {
            "history": "咳",
            "findings": "右肺に結節。\n胸水なし。",
            "impression": "肺癌の疑い。",
        }
        assert (report["id"], report["patient_id"], report["date"]) == ("A001", "0012", "2021-06-01")
    assert (cut["id"], cut["status"], junk["status"], reading.skipped) == ("cut", "unreadable", "unreadable", 2)
    assert Path(first["source"]).name == "1.2.3"
