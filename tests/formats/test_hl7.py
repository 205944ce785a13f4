"""HL7 results as the standard and real senders write them."""

import pytest

import shoken
from shoken.formats.readers import ReportStream

NODULE = "右肺上葉に8mmの結節を認めます。"


def message(*segments, status="F", charset="", pointer=""):
    header = f"MSH|^~\\&|RIS|HOSP|||20230401120000||ORU^R01|1|P|2.5||{pointer}||||{charset}"
    order = f"OBR|1|O1|F1|CT^CT|||20230401101500{'|' * 17}CT|{status}"
    return "\r".join([header, "PID|1||0012", order, *segments]) + "\r"


def obx(text, status="F", name="GDT"):
    return f"OBX|1|TX|{name}||{text}||||||{status}"


@pytest.fixture
def read(tmp_path):
    def reports(*messages):
        (path := tmp_path / "a.hl7").write_bytes(b"".join(m if isinstance(m, bytes) else m.encode() for m in messages))
        return list(shoken.read(path))

    return reports


def sections(report):
    return {span["label"]: report["text"][span["start"] : span["end"]] for span in report["sections"]}


@pytest.mark.parametrize(
    ("order", "observation", "status"),
    [
        *(("F", "F", "final"), ("", "F", "final"), ("F", "U", "final"), ("", "", None)),
        *(("P", "P", "preliminary"), ("R", "", "preliminary"), ("", "P", "preliminary")),
        *(("C", "F", "amended"), ("F", "C", "amended"), ("C", "B", "appended")),
        *(("X", "F", "withdrawn"), ("F", "W", "withdrawn"), ("C", "D", "withdrawn"), ("", "D", "withdrawn")),
    ],
)
def test_statuses(read, order, observation, status):
    (report,) = read(message(obx(NODULE, observation), status=order))
    assert (report.get("report_status"), report["text"]) == (status, NODULE)
    assert (report.get("status") == "withdrawn") == (status == "withdrawn")


def test_order_details_and_comments_are_kept_in_their_sections(read):
    (report,) = read(
        message(
            *("NTE|1||肺癌の疑い", obx("胸水の有無", "O"), obx("腫瘤は"), "ADD|認めない。", "NTE|1|L|胸水なし。"),
            *(obx("正常。", name="IMP"), "NTE|1||経過観察。", obx("追記。", name="&ADT"), obx("未実施", "X")),
        )
    )
    assert sections(report) == {
        "history": "胸水の有無\n肺癌の疑い",
        "findings": "腫瘤は認めない。\n胸水なし。",
        "impression": "正常。\n経過観察。",
        "addendum": "追記。",
    }
    assert read(message("OBX|1|TX|GDT||腫瘤は", "ADD|認め", "ADD|ない。||||||W"))[0]["text"] == "腫瘤は認めない。"
    assert read(message(f"NTE|1||{NODULE}"))[0]["text"] == NODULE


def test_a_message_in_fragments_is_one_and_half_of_one_is_unreadable(read):
    first = message(obx("腫瘤は").rstrip("|F"), "ADD", "DSC|7")
    second = message(pointer="7").split("\r")[0] + "\rADD|認めない。||||||F\r"
    assert [report["text"] for report in read(first, second)] == ["腫瘤は認めない。"]
    assert read(first)[0]["status"] == "unreadable"


@pytest.mark.parametrize(
    ("charset", "written", "text"),
    [
        ("GB 18030-2000", "肺炎".encode("gb18030"), "肺炎"),
        ("GB 18030-2000", "未见异常".encode(), "未见异常"),
        ("BIG-5", "肺結節".encode("big5"), "肺結節"),
        ("GB 18030-2000", b"\\X" + "肺炎".encode("gb18030").hex().encode() + b"\\", "肺炎"),
        ("UNICODE UTF-8", b"\\XE882\\\\XBA\\a\\X0D0A\\b", "肺a\r\nb"),
        ("~ISO IR87", b"\\M2442\\F|K\\\\C2842\\8mm", "日本8mm"),
        ("~ISO IR87", b"8\x1b$B-P-!|b\x1b(B", "8㎜①髙"),
        ("~ISO IR87", b"\x1b$BGY\x1b(J\\.br\\\x1b$BGY\x1b(J", "肺\n肺"),
        ("~ISO IR87", (NODULE * 2).encode("cp932"), NODULE * 2),
    ],
)
def test_character_sets_and_escapes(read, charset, written, text):
    (report,) = read(message(obx("@"), charset=charset).encode().replace(b"@", written))
    assert (report["text"], report.get("status")) == (text, None)


def test_a_damaged_character_costs_one_message(read):
    good = message(obx(NODULE), charset="~ISO IR87").encode("iso2022_jp")
    reports = read(good, good.replace(b"GY", b"/~"), good)
    assert [report.get("status") for report in reports] == [None, "unreadable", None]


def test_a_feed_that_an_editor_saved_as_utf_16(read):
    assert read(message(obx(NODULE), charset="~ISO IR87").encode("utf-16"))[0]["text"] == NODULE


def test_an_order_with_no_result_yet_is_skipped(tmp_path):
    (path := tmp_path / "a.hl7").write_bytes((message(status="I") + message(obx(NODULE))).encode())
    assert (len(list(reading := ReportStream([path]))), reading.skipped) == (1, 1)
