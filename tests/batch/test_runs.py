import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import polars as pl
import psutil
import pytest

from shoken.batch.destinations import OUTPUTS, Output, open_output
from shoken.batch.jobs import StructureJob
from shoken.batch.parallel import Execution
from shoken.batch.runner import run
from shoken.cli import main
from shoken.errors import ShokenError

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "shoken", "structure"]
HERE = Execution(workers=0)
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal or resource limit")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shoken.batch.processing._BATCH_CHARACTERS", 200)


def table(count, tail=""):
    rows = "".join(f"{n},肝に{n % 90 + 1}mmの嚢胞を認める。胸水は認めない。\n" for n in range(count))
    Path("in.csv").write_text(f"id,text\n{rows}{tail}", encoding="utf-8")
    return ["in.csv"]


def structure(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(["structure", *map(str, arguments)])
    return caught.value.code


def files():
    return sorted(path.name for path in Path().iterdir())


def test_every_format_holds_the_same_findings():
    for ending in (".jsonl", ".csv", ".xlsx", ".parquet", ".html"):
        assert structure(EXAMPLES / "reports.csv", "-o", f"out{ending}") == 0
    records = map(json.loads, Path("out.jsonl").read_bytes().splitlines())
    expected = [(record["id"], lesion["text"]) for record in records for lesion in record["lesions"]]
    assert ("000102", "結石") in expected
    for frame in (
        pl.read_csv("out.csv", infer_schema=False),
        pl.read_excel("out.xlsx"),
        pl.read_parquet("out.parquet"),
    ):
        assert frame["id", "finding"].rows() == expected
    assert Path("out.html").read_text(encoding="utf-8").count("data-evidence=") == len(expected)
    assert len(files()) == 5


def test_its_own_output_reads_back_unchanged():
    Path("in.csv").write_bytes(
        "病棟,臨床診断,所見,診断\n3F,肺癌,胸水あり。,胸水。\n4F,,,\n".encode() * 20 + b"5F,,\xff,\n"
    )
    assert structure("in.csv", EXAMPLES / "report.txt", "-o", "first.jsonl") == 0
    assert structure("first.jsonl", "-o", "second.jsonl") == 0
    first, second = (list(map(json.loads, Path(n).read_bytes().splitlines())) for n in ("first.jsonl", "second.jsonl"))
    assert second == first
    assert {record["status"] for record in first} == {"ok", "empty", "unreadable"}


def test_the_summary_and_exit_statuses(capsys):
    table(3, "3,\n")
    assert structure("in.csv", "--summary", "s.json") == 0
    summary = json.loads(Path("s.json").read_bytes())
    assert (summary["reports"], summary["statuses"], summary["rejects"]) == (4, {"ok": 3, "empty": 1}, 1)
    assert len(capsys.readouterr().out.splitlines()) == 4
    statuses = [structure("in.csv", "--max-rejects", limit) for limit in ("1", "25%", "0", "24.9%", "many")]
    assert statuses == [0, 0, 3, 3, 2]
    assert structure("missing.csv") == structure("in.csv", "-o", "out.pdf") == 1
    Path("scan.txt").write_bytes(bytes(range(256)))
    assert structure("scan.txt") == 3


@pytest.mark.parametrize(
    "arguments", [("in.csv", "-o", "./in.csv"), (".", "-o", "in.csv"), (".", "--summary", "in.csv")]
)
def test_an_input_is_never_overwritten(arguments, capsys):
    table(1)
    before = Path("in.csv").read_bytes()
    assert structure(*arguments) == 1
    assert "one of the inputs" in capsys.readouterr().err
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.html"])
def test_a_run_carries_on_once_a_fault_in_its_input_is_mended(name):
    with pytest.raises(ShokenError, match="line 22"):
        run(StructureJob(), table(20, '20,"胸水'), Path(name), execution=HERE)
    assert files() == ["in.csv", f"{name}.partial"]
    summary = run(StructureJob(), table(30), Path(name), execution=HERE)
    assert (summary.resumed, summary.statuses) == (19, {"ok": 30})
    assert files() == ["in.csv", name]
    resumed = Path(name).read_bytes()
    assert run(StructureJob(), table(30), Path(name), execution=HERE).resumed == 0
    assert Path(name).read_bytes() == resumed


@pytest.mark.parametrize(("change", "resumed"), [("text", 8), ("shorter", 4), ("options", 0)])
def test_only_unchanged_work_is_reused(change, resumed):
    with pytest.raises(ShokenError):
        run(StructureJob(), table(20, '20,"'), Path("out.jsonl"), execution=HERE)
    inputs = table(6 if change == "shorter" else 20)
    if change == "text":
        Path("in.csv").write_bytes(Path("in.csv").read_bytes().replace(b"11mm", b"77mm"))
    job = StructureJob(language="ja" if change == "options" else None)
    assert run(job, inputs, Path("out.jsonl"), execution=HERE).resumed == resumed
    run(job, inputs, Path("fresh.jsonl"), execution=HERE)
    assert Path("out.jsonl").read_bytes() == Path("fresh.jsonl").read_bytes()


def test_two_runs_cannot_write_one_output():
    with closing(open_output(Path("out.csv"), StructureJob())), pytest.raises(ShokenError, match="Another run"):
        run(StructureJob(), table(1), Path("out.csv"))


def test_an_output_can_pass_over_reports(monkeypatch):
    written = []

    class Odd(Output):
        def __init__(self, path, job):
            pass

        def select(self, reports):
            return (report for report in reports if int(report["id"]) % 2)

        def write(self, chunk):
            written.extend(record["id"] for record in chunk.payload)

    monkeypatch.setattr("shoken.batch.destinations.Odd", Odd, raising=False)
    monkeypatch.setitem(OUTPUTS, ".odd", "shoken.batch.destinations:Odd")
    assert (run(StructureJob(), table(5), Path("out.odd")).unchanged, written) == (3, ["1", "3"])


def committed():
    with closing(sqlite3.connect("file:out.jsonl.partial?immutable=1", uri=True)) as database:
        return database.execute("SELECT count(*) FROM done").fetchone()[0]


def test_a_killed_run_leaves_no_output_and_no_workers_and_carries_on():
    table(3000)
    command = [*COMMAND, "-", "-o", "out.jsonl", "--workers", "1", "--summary", "s.json"]
    data = Path("in.csv").read_bytes() + b"\n" * 300_000
    with psutil.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(data)  # and the pipe stays open, so the run cannot finish
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and not (process.children() and committed()):
            time.sleep(0.1)
        workers = process.children(recursive=True)
        process.kill()
    alive = psutil.wait_procs(workers, timeout=5)[1]
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert not Path("out.jsonl").exists()
    subprocess.run(command, input=data, check=True, capture_output=True)
    assert json.loads(Path("s.json").read_bytes())["resumed"] > 0
    assert [json.loads(line)["id"] for line in Path("out.jsonl").read_bytes().splitlines()] == [*map(str, range(3000))]


@posix
@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_a_full_disk_leaves_no_output_and_loses_no_work(name):
    import resource

    command = [*COMMAND, *table(400), "-o", name]
    limit = (resource.RLIMIT_FSIZE, (100_000, 100_000))
    full = subprocess.run(command, preexec_fn=lambda: resource.setrlimit(*limit), capture_output=True)
    assert (full.returncode, files()) == (1, ["in.csv", f"{name}.partial"])
    assert full.stderr.startswith(f"Error: Cannot write {name}".encode())
    assert run(StructureJob(), ["in.csv"], Path(name)).resumed == 400


def test_a_closed_pipe_ends_the_run_quietly():
    with subprocess.Popen([*COMMAND, *table(20_000)], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == "0"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix
def test_a_terminal_gets_the_view_or_a_progress_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("shoken.batch.progress._PATIENCE_SECONDS", -1)
    screen, terminal = os.openpty()
    with os.fdopen(terminal, "w", encoding="utf-8") as stream, monkeypatch.context() as patched:
        patched.setattr("sys.stdout", stream)
        patched.setattr("sys.stderr", stream)
        run(StructureJob(), table(1), progress=True)
        run(StructureJob(), table(2), Path("out.csv"), progress=True)
        stream.write("END\n")
        stream.flush()
        shown = b""
        while b"END" not in shown:
            shown += os.read(screen, 65536)
    os.close(screen)
    assert "\x1b[1;31m嚢胞" in shown.decode()
    assert "2 reports" in shown.decode()
