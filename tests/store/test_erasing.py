"""Deleting, finishing, and who can read the files."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import shoken
from shoken.formats.atomic import write_atomically
from shoken.store import connection

CYST, STONE = "肝に8mmの嚢胞を認めます。", "胆嚢に結石を認めます。"
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes or resource limits")


def killed(script, *arguments):
    assert subprocess.run([sys.executable, "-c", f"import os, sys, shoken\n{script}", *arguments]).returncode == 9


def held(db):
    return b"".join(path.read_bytes() for path in db.parent.rglob("*") if path.is_file() and ".duckdb" in str(path))


def test_a_killed_deletion_can_be_run_again(db, record):
    shoken.load(db, [record("[結節|F+]SECRET", id="1"), record("[結節|F+]KEPT", id="2")])
    killed("os.replace = lambda *_: os._exit(9); shoken.delete(sys.argv[1], reports='1')", db)
    assert shoken.delete(db, reports="1") == 1
    assert (b"SECRET" in held(db), b"KEPT" in held(db)) == (False, True)


def test_every_table_with_a_report_key_or_a_patient_is_erased_from(db, record, sql):
    shoken.load(db, [record("[結節|F+]", patient_id=patient) for patient in "pq"])
    with duckdb.connect(db) as own:
        own.execute("""
            CREATE SCHEMA mine; CREATE TABLE mine.notes (report_key INT PRIMARY KEY, note TEXT, size AS (length(note)));
            INSERT INTO mine.notes VALUES (1, 'SECRET'), (2, 'kept'); CREATE VIEW sizes AS SELECT size FROM mine.notes;
            CREATE TABLE links AS FROM (VALUES (2, 1, 'SECRET'), (2, 2, 'kept')) t(report_key, old_report_key, note);
            CREATE TABLE calls AS FROM (VALUES ('p', NULL, 'SECRET'), ('p', 'B', 'kept')) t(patient_id, facility, note)
        """)
    shoken.delete(db, patients="p")
    assert sql("SELECT links.note, calls.note, size FROM links, calls, sizes") == [("kept", "kept", 4)]
    assert b"SECRET" not in held(db)


def test_a_patients_broken_lines_and_moved_texts_go_too(run, db, tmp_path, record, caplog, sql):
    lines = [f'{{"id":"1","patient_id":"P0012","text":"{CYST}"}}', '{"id":"2","patient_id":"P0012","text":"SECRET']
    lines += ['{"id":"3","patient_id":"P00123","text":"', f'{{"id":"4","text":"{STONE}","mother":"P0012"}}']
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    run("structure", path, "-o", db)
    shoken.load(db, [record("SECRET", id="5", accession="A", patient_id="P0012", version="1")])
    shoken.correct(db, 5, labels=[])
    shoken.load(db, [record("[結節|F+]", id="5", accession="A", patient_id="other", version="2")])
    assert "Deleted 2 reports" in run("delete", db, "--patient", "P0012", "--block").err
    assert "--key: 4." in caplog.text
    run("structure", path, "-o", db)
    assert (sql("SELECT report_key FROM reports ORDER BY 1"), b"SECRET" in held(db)) == ([(3,), (4,), (5,)], False)


def test_one_id_under_two_patients_is_deleted_and_blocked_singly(run, db, record, sql):
    records = [record("[結節|F+]", id="1", patient_id=patient) for patient in "pq"]
    shoken.load(db, records)
    assert "--key: 1 (patient p, undated), 2 (patient q" in run("delete", db, "--report", "1", status=1).err
    run("delete", db, "--key", "1", "--block")
    assert shoken.load(db, records) == {"blocked": 1, "unchanged": 1}


def test_a_blocked_row_stays_out_wherever_it_moves(run, db, tmp_path, sql):
    def load(name, *rows):
        (tmp_path / name).write_text("\n".join(["patient_id,text", *rows]), encoding="utf-8")
        run("structure", tmp_path / name, "-o", db)

    load("a.csv", f"p,{CYST}")
    shoken.delete(db, reports="1", block=True)
    load("b.csv", f"q,{STONE}", f"p,{CYST}", f"r,{CYST}")
    assert sql("SELECT patient_id FROM reports ORDER BY 1") == [("q",), ("r",)]


@posix
def test_a_run_with_nothing_new_still_leaves_one_whole_private_file(run, db, tmp_path):
    (path := tmp_path / "a.txt").write_text(CYST, encoding="utf-8")
    script = """if True:
        from shoken.cli import main
        from shoken.store.connection import Connection
        commit = Connection.commit
        Connection.commit = lambda self: (commit(self), os._exit(9))
        main(["structure", sys.argv[1], "-o", sys.argv[2]])"""
    killed(script, path, db)
    log = Path(f"{db}.wal")
    assert (log.stat().st_size > 0, stat.S_IMODE(log.stat().st_mode)) == (True, 0o600)
    assert "1 unchanged" in run("structure", path, "-o", db).err
    (copy := tmp_path / "copy.duckdb").write_bytes(db.read_bytes())
    assert (log.exists(), shoken.search(copy).reports) == (False, 1)


@posix
def test_every_output_is_private(run, db, tmp_path):
    (path := tmp_path / "a.txt").write_text(CYST, encoding="utf-8")
    (tmp_path / "out.csv").touch(0o644)
    for name in (db.name, "out.csv", "out.xlsx", "out.html", "out.jsonl", "out.parquet"):
        run("structure", path, "-o", tmp_path / name)
    run("export", db, "-o", tmp_path / "fhir.json")
    run("search", db, "-o", tmp_path / "hits.csv")
    run("delete", db, "--report", "a")
    assert {stat.S_IMODE(own.stat().st_mode) for own in tmp_path.iterdir() if own != path and own.stat().st_size} == {
        0o600
    }


def test_the_file_keeps_the_layout_that_duckdb_1_opens(db, record, sql):
    shoken.load(db, [record("[結節|F+]", id=name) for name in "12"])
    for _ in range(2):
        assert sql("SELECT tags FROM duckdb_databases() WHERE NOT internal") == [({"storage_version": "v1.0.0+"},)]
        shoken.delete(db, reports=shoken.search(db).frame["report_id"][0])


@posix
def test_a_query_spills_to_a_private_place(db):
    connection.create(db)
    with connection.reading(db) as own:
        own.execute("SET memory_limit = '40MB'; SET threads = 1")
        own.execute("CREATE TEMP TABLE big AS SELECT hash(i) a, hash(-i) b FROM range(4000000) t(i)")
        (spilled,) = own.execute("SELECT min(path) FROM duckdb_temporary_files()").fetchone()
        assert stat.S_IMODE(Path(spilled).parents[1].stat().st_mode) == 0o700


def test_a_second_export_to_one_name_is_refused(run, db, record, tmp_path):
    shoken.load(db, [record("[結節|F+]")])
    with write_atomically(path := tmp_path / "a.csv") as file:
        assert "Another run is writing" in run("export", db, "-o", path, status=1).err
        file.write(b"first")
    assert [own.read_bytes() for own in tmp_path.glob("a.csv*")] == [b"first"]


@pytest.mark.parametrize("terminal", [False, True])
def test_no_escape_sequence_reaches_a_terminal(run, db, record, monkeypatch, terminal):
    shoken.load(db, [record("\x1b]0;x\x07[結節|F+]あり。", id="\x1b[2J", patient_id="\x9b2J")])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    shown = run("search", db).out + run("delete", db, "--report", "\x1b]", status=1).err
    shown += run("export", db, "--to", "csv").out if terminal else ""
    assert "結節" in shown
    assert not any(sequence in shown for sequence in ("\x1b]", "\x1b[2J", "\x9b", "\x07"))


@posix
@pytest.mark.parametrize(
    "command", [("export", "-o", "a.parquet"), ("export", "-o", "a.xlsx"), ("delete", "--key", "1")]
)
def test_a_full_disk_gives_a_message_and_changes_nothing(db, record, command):
    import resource

    shoken.load(db, [record("[結節|F+]")])
    before = {path: path.read_bytes() for path in db.parent.iterdir()}
    full = subprocess.run(
        [sys.executable, "-B", "-m", "shoken", command[0], db, *command[1:]],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        cwd=db.parent,
    )
    assert (full.returncode, full.stderr[:6], b"too large" in full.stderr) == (1, b"Error:", True), full.stderr
    assert b"Traceback" not in full.stderr
    assert {path: path.read_bytes() for path in db.parent.iterdir()} == before


def test_a_deletion_that_is_short_of_memory_takes_more(db, record, monkeypatch, sql):
    shoken.load(db, [record("[結節|F+]SECRET", id="1"), record("[結節|F+]KEPT", id="2")])
    monkeypatch.setitem(connection._FRUGAL, "memory_limit", "2MB")
    assert shoken.delete(db, reports="1", block=True) == 1
    assert (b"SECRET" in held(db), sql("SELECT report_id FROM reports")) == (False, [("2",)])
