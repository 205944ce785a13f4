import json
import re

import pytest

import shoken


@pytest.fixture
def archive(db, record):
    usual = [
        record(
            "[右肺|S >1]に[結節|F+ 1]あり。[胸水|F-]なし。", facility="A", modality="CT", date=f"2024-0{n % 2 + 1}-05"
        )
        for n in range(40)
    ]
    new = [record("[ほげぴよ|F+]あり。", facility="<i>B", modality="ct", date="2024-04-01") for _ in range(8)]
    refused = shoken.structure("No acute finding in the chest.")
    shoken.load(db, [*usual, *new, refused, record("[結節|F+]あり。", report_status="withdrawn")])
    return db


def test_it_counts_what_a_search_counts_and_nothing_withdrawn(archive, run):
    counts = json.loads(run("overview", archive, "--finding", "nodule", "--json").out)
    assert (counts["total"]["reports"], counts["total"]["hits"]) == (49, shoken.search(archive, "nodule").reports)
    months = [(row["name"], row["reports"], row["hits"]) for row in counts["month"]]
    assert months == [("2024-01", 20, 20), ("2024-02", 20, 20), ("2024-04", 8, 0), (None, 1, 0)]
    assert [row["reports"] for row in counts["commonest"]] == [40]
    assert "ほげぴよ" in run("overview", archive).out


def test_a_new_house_style_is_noticed(archive, tmp_path):
    result = shoken.overview(archive)
    assert {(s["facility"], s["doubt"]) for s in result.counts["shifts"]} == {("<i>B", "unknown"), ("<i>B", "siteless")}
    assert [(row["term"], row["count"]) for row in result.counts["refused"]] == [("unsupported_language", 1)]
    result.write(tmp_path / "o.html", "ja")
    page = (tmp_path / "o.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("新しい書き方", "&lt;i&gt;B", "2024-03: 0", "# ほげぴよ,"))
    assert not re.search(r"<i>|<script|src=|href=", page)


def test_a_scope_with_no_reports_still_has_a_page(archive, tmp_path):
    shoken.overview(archive, since="2030").write(tmp_path / "o.html")
    assert "<strong>0</strong>" in (tmp_path / "o.html").read_text(encoding="utf-8")
