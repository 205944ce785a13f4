"""``database-1.zip`` holds a database that release 0.1.0 made from the two tables beside it, with the user's own terms
and scheme, three corrections, two amended reports and a blocked id."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import duckdb
import pytest

import shoken
from shoken.store.corrections import withdraw_correction
from shoken.store.reports import get_report, list_reports

KEPT = (
    *("corrections", "user_files", "labels", "remarks"),
    "superseded SELECT report_key, text_digest, version, text, replaced_at",
    "blocked SELECT facility, patient_id, report_id",
)
STAMPS = "SELECT * EXCLUDE (record) FROM predictions ORDER BY ALL"
REPORTS = "SELECT COLUMNS(lambda c: c NOT IN ('regions', 'report_status')) FROM reports ORDER BY ALL"


@pytest.fixture
def db(tmp_path):
    with ZipFile(Path(__file__).parents[1] / "released" / "database-1.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "findings.duckdb"


def stored(sql):
    return [sql(query) for query in (*(f"FROM {table} ORDER BY ALL" for table in KEPT), STAMPS, REPORTS)]


def report(db, name):
    (row,) = list_reports(db, report_id=name)
    return get_report(db, row["report_key"])


def test_everything_stored_is_kept(db, sql, found):
    with duckdb.connect(db) as connection:
        connection.execute("CREATE TABLE mine AS SELECT 7; CREATE VIEW big AS FROM findings WHERE size_mm = 14")
    before, findings = stored(sql), "SELECT report_key, finding, certainty, size_mm, change FROM findings ORDER BY ALL"
    rows = sql(findings)
    assert all(before)
    assert sql("SELECT format_version FROM shoken") == [(1,)]

    assert found("ground_glass_opacity") == ["grown-1"]  # by the user's own term
    assert sql("SELECT format_version FROM shoken") == [(3,)]
    assert (stored(sql), sql(findings)) == (before, rows)
    assert sql("FROM mine") == [(7,)]
    assert sql("SELECT count(*) FROM big") == [(1,)]
    assert found(label="Rib fracture") == ["ribs"]


def test_corrections_and_earlier_texts_are_still_in_force(db):
    corrected, stale, film = (report(db, name) for name in ("corrected", "stale", "film"))
    assert corrected["correction"]["author"] == "佐藤"
    assert [r["lesions"][0]["certainty"] for r in (corrected["record"], corrected["prediction"])] == [
        "suspected",
        "present",
    ]
    assert stale["correction"]["stale"]
    assert [old["text"] for old in stale["superseded"]] == ["胆石あり。"]
    assert film["record"]["labels"] == ["肺纹理增多", "心影增大"]


def test_a_correction_becomes_the_first_entry_of_its_history(db):
    before = report(db, "corrected")
    assert [(entry["number"], entry["author"]) for entry in before["history"]] == [(1, "佐藤")]
    shoken.correct(db, before["report_key"], labels=["PICC"], revision=before["revision"])
    assert withdraw_correction(db, before["report_key"]) == before["record"]


def test_old_reports_gain_scores_advice_and_timelines(db, found):
    assert found(score="bi_rads=4a") == ["scored"]
    assert found(follow_up="advised") == ["grown-1"]
    assert "grown" in [lesion["trend"] for lesion in shoken.track(db, patient="P1")]


def test_loading_goes_on_from_where_it_was(db, run, found):
    run("structure", db.with_name("first.csv"), "-o", db)
    assert found("splenomegaly") == []  # blocked
    assert report(db, "amended")["record"]["text"].startswith("右腎")
    assert report(db, "corrected")["record"]["model"] == "correction"
    assert len(list_reports(db)) == 9
    run("structure", db.with_name("second.csv"), "-o", db)
    assert len(list_reports(db)) == 9
    assert os.name != "posix" or not db.stat().st_mode & 0o077
    assert shoken.delete(db, reports="amended", block=True) == 1


@pytest.mark.parametrize("page", [1, 3])
def test_a_killed_migration_loses_nothing(db, sql, found, page):
    before = stored(sql)
    script = f"""if True:
        import itertools, os, sys, shoken
        from shoken.store import migrations
        insert, pages = migrations.insert_rows, itertools.count(1)
        migrations._PAGE = 3
        migrations.insert_rows = lambda *given: (insert(*given), next(pages) == {page} and os._exit(9))
        shoken.search(sys.argv[1])
    """
    assert subprocess.run([sys.executable, "-c", script, db], check=False).returncode == 9
    assert sql("SELECT format_version FROM shoken") == [(1,)]
    assert stored(sql) == before
    assert found("gallstone") == ["stale"]
    assert stored(sql) == before


def test_a_file_that_may_only_be_read_is_searched_as_it_is(db, found, monkeypatch):
    content = db.read_bytes()
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert found(score="bi_rads") == ["scored"]
    assert db.read_bytes() == content


def test_a_later_format_is_refused(db):
    with duckdb.connect(db) as connection:
        connection.execute("UPDATE shoken SET format_version = 99")
    with pytest.raises(shoken.ShokenError, match="format 99"):
        shoken.search(db)


def test_the_advice_of_format_2_gets_its_purpose(tmp_path, record):
    path = tmp_path / "2.duckdb"
    shoken.load(
        path, [record("[経過観察は不要|A]。", id="waived"), record("[結節|F+ 1]、[CTで再検|A >1]。", id="asked")]
    )
    with duckdb.connect(path) as connection:
        connection.execute("ALTER TABLE report_advice DROP COLUMN purpose; UPDATE shoken SET format_version = 2")
    assert [hit["report_id"] for hit in shoken.search(path, follow_up="advised")] == ["asked"]
    with duckdb.connect(path) as connection:
        assert connection.execute("SELECT count(purpose) FROM report_advice").fetchall() == [(2,)]
