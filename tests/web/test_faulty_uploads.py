import json
from pathlib import Path

import pytest

import shoken

FAULTS = Path(__file__).parents[1] / "formats" / "faults"
REFUSED = {"flag-column.csv": 400, "entities.html": 400, "two-patients.xml": 400, "stray-cell.xlsx": 413}


def test_no_faulty_file_ends_the_server_or_stays(serving, tmp_path):
    with serving(TMPDIR=str(tmp_path)) as server:
        answers = {path.name: server.upload({path.name: path.read_bytes()}) for path in sorted(FAULTS.iterdir())}
        assert not list(tmp_path.rglob("upload*"))
    assert {name: answer.status for name, answer in answers.items() if answer.status != 200} == REFUSED
    assert "レポート本文" in answers["flag-column.csv"].json["columns"]
    assert answers["unknown-column-ja.csv"].json["columns"]["所見内容"] == "findings"
    feeds = Path(__file__).parents[1] / "store" / "inputs"
    with serving() as server:
        answers |= {path.name: server.upload({path.name: path.read_bytes()}) for path in feeds.glob("*.hl7")}
    for name, answer in answers.items():
        path = (feeds if name.endswith(".hl7") else FAULTS) / name
        if name in REFUSED:
            with pytest.raises(shoken.ShokenError) as refusal:
                list(shoken.read(path))
            assert str(refusal.value).partition(name)[2] in answer.json["message"]
        else:
            shown = json.dumps(answer.json, ensure_ascii=False)
            assert all(json.dumps(report["text"], ensure_ascii=False) in shown for report in shoken.read(path))
