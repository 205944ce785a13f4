"""One file between processes."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import shoken
from shoken.store import connection
from shoken.store.reports import overview

REPORTS = 600
#: The real command, with small transactions so that a small input has many.
COMMAND = "import shoken.store.database_output as o, shoken.cli as c; o.BATCH_REPORTS = 20; c.main()"


@pytest.fixture
def start(db, tmp_path):
    def load(name="a"):
        rows = (f"{name}{n},肝に{n % 50 + 1}mmの嚢胞を認めます。{'胸水はありません。' * 12}" for n in range(REPORTS))
        (path := tmp_path / f"{name}.csv").write_text("\n".join(["id,text", *rows]), encoding="utf-8")
        return subprocess.Popen([sys.executable, "-c", COMMAND, "structure", path, "-o", db, "--workers", "0", "-q"])

    return load


def test_a_killed_load_leaves_whole_reports_and_the_next_completes(start, db):
    connection.create(db)
    load, log = start(), db.with_name(f"{db.name}.wal")
    while load.poll() is None and not overview(db)["reports"]:
        time.sleep(0.01)
    while load.poll() is None and not log.exists():  # a transaction is being written
        pass
    load.kill()
    load.wait()
    assert 0 < shoken.search(db, "嚢胞").reports == overview(db)["reports"] < REPORTS
    assert start().wait() == 0
    assert shoken.search(db, "嚢胞").findings == overview(db)["reports"] == REPORTS


def test_two_loads_succeed_beside_searches_and_corrections(start, db, record):
    shoken.load(db, [record("[結節|F+]あり。")])
    loads = [start("a"), start("b")]

    def use(corrects):
        seen = set()
        while any(load.poll() is None for load in loads):
            if corrects:
                shoken.correct(db, 1, "[結節|F?]あり。")
                time.sleep(0.3)
            seen.add(shoken.search(db, "嚢胞", limit=1).reports)
        return seen

    with ThreadPoolExecutor() as pool:
        seen = set().union(*pool.map(use, [False, False, True]))
    assert [load.wait() for load in loads] == [0, 0]
    assert any(0 < count < 2 * REPORTS for count in seen)
    assert shoken.search(db, "嚢胞").reports == 2 * REPORTS


def test_a_program_that_keeps_the_file_gets_named_as_the_cause(db, record, monkeypatch):
    connection.create(db)
    monkeypatch.setattr(connection, "WRITE_WAIT", 0.2)
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", hold, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert shoken.search(db).findings == 0
        with pytest.raises(connection.BusyError, match="another program"):
            shoken.load(db, [record("[結節|F+]")])


@pytest.mark.parametrize("read_only", [True, False])
def test_a_notebooks_own_connection_does_not_stop_a_search(db, record, read_only):
    shoken.load(db, [record("[結節|F+]")])
    with duckdb.connect(db, read_only=read_only):
        assert shoken.search(db).findings == shoken.search(db).findings == 1
