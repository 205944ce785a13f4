"""HL7 feeds and repeated ids, uploaded to a real server."""

from pathlib import Path

import pytest

INPUTS = Path(__file__).parents[1] / "store" / "inputs"


@pytest.mark.parametrize(
    ("name", "statuses", "findings"),
    [
        ("cancelled.hl7", {"withdrawn"}, []),
        ("two-orders.hl7", {"ok"}, ["結節", "嚢胞"]),
        ("jis-vendor-characters.hl7", {"ok"}, ["結節", "嚢胞"]),
        ("id-is-patient.csv", {"ok"}, ["結節", "嚢胞", "胸水"]),
        ("report-over-rows.csv", {"ok"}, ["結節", "嚢胞", "胸水"]),
    ],
)
def test_an_upload_reads_as_the_command_does(server, name, statuses, findings):
    reports = server.upload({name: (INPUTS / name).read_bytes()}).json["reports"]
    records = server.post("/structure", {"reports": reports}).json["records"]
    assert {record["status"] for record in records} == statuses
    assert [lesion["text"] for record in records for lesion in record["lesions"]] == findings
    if "withdrawn" in statuses:
        assert "withdrawn" in server.post("/reports", {"report": reports[0]}).json["message"]
