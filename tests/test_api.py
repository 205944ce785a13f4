import subprocess
import sys
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import shoken

EXAMPLES = Path(__file__).parents[1] / "examples"
TEXT = "肝に8mmの嚢胞を認める。胸水は認めない。"
TABLE = {
    "検査ID": ["007", "008", "009"],
    "所見": [TEXT, None, "腹水を認める。"],
    "ward": [3, 4, 5],
    "status": list("abc"),
}


def found(record):
    return [(graph["text"], graph["certainty"]) for graph in record["findings"]]


def test_a_text_or_a_row_gives_a_record():
    assert found(shoken.structure(TEXT)) == [("嚢胞", "present"), ("胸水", "absent")]
    record = shoken.structure({"key": 7, "body": TEXT, "ward": 3}, columns={"text": "body", "id": "key"})
    assert (record["id"], record["meta"], len(record["findings"])) == ("7", {"ward": 3}, 2)


def test_an_iterable_gives_records_in_order():
    records = list(shoken.structure([TEXT, None, {"id": "x", "text": "Lungs are clear."}, pd.NA]))
    statuses = [(record["id"], record["status"]) for record in records]
    assert statuses == [("1", "ok"), ("2", "empty"), ("x", "unsupported_language"), ("4", "empty")]


def test_an_endless_iterable_is_read_only_so_far_ahead():
    records = shoken.structure(({"id": n, "text": TEXT} for n in count()), workers=0)
    assert [record["id"] for record in islice(records, 3)] == ["0", "1", "2"]


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame])
def test_a_polars_frame_gives_a_row_for_each_finding(make):
    frame = shoken.structure(make(TABLE))
    assert frame["id", "status", "finding", "size_mm", "ward", "input_status"].rows() == [
        ("007", "ok", "嚢胞", 8.0, 3, "a"),
        ("007", "ok", "胸水", None, 3, "a"),
        ("008", "empty", None, None, 4, "b"),
        ("009", "ok", "腹水", None, 5, "c"),
    ]
    assert shoken.structure(make(TABLE).head(0)).schema == frame.schema


def test_a_pandas_frame_keeps_its_index_and_types():
    frame = shoken.structure(pd.DataFrame(TABLE, index=["p", "q", "p"]))
    assert list(frame.index) == ["p", "p", "q", "p"]
    assert list(frame["status"]) == ["ok", "ok", "empty", "ok"]
    assert (list(frame["ward"]), frame["ward"].dtype, frame["size_mm"].max()) == ([3, 3, 4, 5], "int64", 8)
    assert list(shoken.structure(pd.DataFrame(TABLE).head(0))) == list(frame)


def test_reports_read_from_files_and_earlier_records_can_be_structured():
    records = list(shoken.structure(shoken.read(EXAMPLES / "reports-zh.csv")))
    assert (records[0]["date"], records[0]["sections"][0]["label"]) == ("2024-03-04", "history")
    assert list(shoken.structure(records)) == records
    edited = shoken.structure({**records[0], "text": records[0]["text"] + "右侧胸腔积液。"})
    assert edited["sections"][-1]["end"] == len(edited["text"])


def test_mistakes_are_named_at_once():
    with pytest.raises(TypeError, match=r"shoken\.read"):
        shoken.structure(EXAMPLES / "report.txt")
    with pytest.raises(shoken.ShokenError, match="no text column"):
        shoken.structure(pl.DataFrame({"memo": [TEXT]}))
    with pytest.raises(shoken.ShokenError, match="not a shoken model"):
        shoken.structure([TEXT], model="nowhere")


def test_importing_is_light_and_a_script_needs_no_main_guard(tmp_path):
    script = f"""
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
import shoken
assert not {{"numpy", "onnxruntime", "polars"}} & sys.modules.keys()
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
print(len(list(shoken.structure([{TEXT!r}] * 3, workers=2))))
"""
    (tmp_path / "script.py").write_text(script, encoding="utf-8")
    result = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, check=True)
    assert (result.stdout.split(), result.stderr) == ([b"3"], b"")


def test_the_installed_version_is_the_packages_own():
    assert version("shoken") == shoken.__version__


@pytest.mark.parametrize(
    ("text", "wrong"),
    [("右肺に結節があります。胸水はありません。", "cp932"), ("双肺纹理增多，未见结节。心影不大，肋膈角锐利。", "gbk")],
)
def test_text_that_was_saved_garbled_is_unreadable(text, wrong):
    assert shoken.structure(text.encode().decode(wrong, "replace"))["status"] == "unreadable"
    assert shoken.structure(text.encode(wrong).decode("utf-8", "replace"))["status"] == "unreadable"
    assert shoken.structure(f"\ufffd{text}")["status"] == "ok"
