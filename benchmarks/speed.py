"""Time the commands, the Python API and the page's requests beside the first paper's pipeline.

python benchmarks/speed.py [--sizes 1 1000 20000] [--only structure label ...] [--folder KEPT] [--larger]

Commands are timed cold, from start to exit, as a user runs them. It needs the train, web and analysis extras.
What is slow is left out at large sizes, unless --only names it. With --larger it goes on to the
other scripts of docs/speed.md, so that one run gives every figure there. recipes.py times whole trainings.
"""

import argparse
import compileall
import json
import os
import platform
import re
import runpy
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import unseen
from loky import cpu_count

import shoken

SHOKEN = [sys.executable, "-m", "shoken"]
NODULES = "--finding 結節 --site 肺 --min-size 8"
#: Each command, and the most reports that it is timed on unless it is asked for.
COMMANDS = {
    "structure": ("structure table.csv -o out.jsonl", None),
    "structure csv": ("structure table.csv -o out.csv", 1000),
    "structure parquet": ("structure table.csv -o out.parquet", 1000),
    "structure xlsx": ("structure table.csv -o out.xlsx", 1000),
    "structure xlsx headings": ("structure table.csv -o headed.xlsx --headings ja", 1000),
    "structure html": ("structure table.csv -o out.html", 1000),
    "structure duckdb": ("structure series.csv -o out.duckdb", None),
    "structure duckdb again": ("structure series.csv -o out.duckdb", None),
    "label": ("label table.csv -o labels.jsonl", 1000),
    "stage": ("stage cancers.csv -o stages.csv", 1000),
    "score": ("score other.csv table.csv --json", 1000),
    "terms": ("terms 結節 肺 肝转移", 1),
    "search": (f"search out.duckdb {NODULES} --json", None),
    "search xlsx headings": ("search out.duckdb --finding 結節 -o hits.xlsx --headings ja", None),
    "track patient": ("track out.duckdb --patient 0", None),
    "track": ("track out.duckdb -o lesions.csv", None),
    "response": ("response out.duckdb -o response.csv", None),
    "followup": ("followup out.duckdb --as-of 2026-06-30 -o followup.csv", None),
    "followup xlsx headings": ("followup out.duckdb --as-of 2026-06-30 -o followup.xlsx --headings ja", None),
    "overview": ("overview out.duckdb --finding 結節 -o overview.html", None),
    "validate": ("validate out.duckdb --finding 腫瘤 -o sample.xlsx", None),
    "validate result": ("validate out.duckdb --finding 腫瘤 -o validation.html", None),
    "export csv": ("export out.duckdb -o findings.csv", None),
    "export xlsx headings": ("export out.duckdb -o findings.xlsx --headings ja", None),
    "export jsonl": ("export out.duckdb -o records.jsonl", None),
    "export omop": ("export out.duckdb --to omop -o note_nlp.csv", None),
    "export fhir": ("export out.duckdb --to fhir -o fhir.ndjson", None),
    "delete": ("delete copy.duckdb --report 0", None),
    "evaluate": ("evaluate out.jsonl --predictions out.jsonl --json", 1000),
    "stats": ("stats out.jsonl", 1000),
    "select": ("select table.csv -n 1 -o chosen", 1000),
    "convert": ("convert out.jsonl --to brat -o brat", 1000),
    "agreement": ("agreement out.jsonl out.jsonl", 1000),
    "analyze": ("analyze out.jsonl -o analysis.html", 1000),
    "png": ("png export/dicom -o images", 1),
    "dataset": ("dataset export/reports.csv export/dicom -o dataset", 1),
    "llm": ("llm structurer out.jsonl -o asking --endpoint https://example.invalid/v1 --name none --shots 1", 1),
    "train": ("train structurer out.jsonl --from shipped --epochs 1 -o trained", 1),
    "pretrain": ("pretrain table.csv --layers 1 --width 64 --epochs 1 -o encoder", 1),
}
#: The other scripts, for --larger.
LARGER = (
    "database.py build large.duckdb",
    "database.py query large.duckdb",
    "scaling.py",
    "png.py",
    "training.py --every 20",
)
#: The page's requests to a server of the database, with their bodies.
REQUESTS = {
    "/api/overview": None,
    "/api/search": {"filters": {"finding": "結節"}},
    "/api/search/download": {"filters": {"finding": "結節"}, "format": "xlsx"},
    "/api/reports/list": {},
    "/api/reports/1": None,
    "/api/patients": {},
    "/api/timeline": {"patient": "0", "facility": "A"},
    "/api/followup": {"state": "open"},
    "/api/followup/download": {},
    "/api/response": {},
    "/api/response/plots": {},
    "/api/archive": {"filters": {"finding": "結節"}},
    "/api/validation/draw": {"filters": {"finding": "腫瘤"}, "seed": 1},
    "/api/validation": {"validation": 1},
}
CALLS = {
    "shoken.structure": shoken.structure,
    "shoken.label": shoken.label,
    "shoken.reward": lambda texts: shoken.reward(texts, "右肺上葉に8mmの結節を認める。胸水なし。"),
}
NAMES = [*COMMANDS, *CALLS, "/api/structure", "serve", *REQUESTS, "baseline"]
HTTP_BATCH = 1000
Request = Callable[[str, object], None]


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times)


def run(command: str, folder: Path) -> float | None:
    """Returns its largest process's peak memory in MB. Linux starts that count at ours, so less cannot be told."""
    arguments, peak = [*SHOKEN, *command.split()], None
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        said = process.stderr.read().decode()
        if sys.platform == "linux":
            import resource

            _, process.returncode, usage = os.wait4(process.pid, 0)
            if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
                peak = usage.ru_maxrss / 1000
    if process.returncode:
        sys.exit(f"shoken {command}\n{said}")
    return peak


def prepare(name: str, command: str, folder: Path) -> None:
    """Make what a command reads, and take away what it would carry on with or refuse to replace."""
    words = command.split()
    if "copy.duckdb" in words:
        prepare("", "out.duckdb", folder)
        shutil.copy(folder / "out.duckdb", folder / "copy.duckdb")
    if "export/dicom" in words and not (folder / "export").exists():
        runpy.run_path(str(unseen.HERE.parent / "examples" / "make_export.py"))["make_export"](folder / "export")
    for made, maker in (("out.jsonl", "structure"), ("out.duckdb", "structure duckdb")):
        if name == maker:
            (folder / made).unlink(missing_ok=True)
        elif made in words and not (folder / made).exists():
            run(COMMANDS[maker][0], folder)
    (folder / "sample.xlsx").unlink(missing_ok=True)
    for made in ("chosen", "brat", "images", "dataset", "dataset-private", "asking", "trained", "encoder"):
        shutil.rmtree(folder / made, ignore_errors=True)


@contextmanager
def server(*arguments: Path) -> Iterator[Request]:
    """A function that sends a request to a running ``shoken serve``."""
    token = secrets.token_hex(16)
    command = [*SHOKEN, "serve", *arguments, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | {"SHOKEN_TOKEN": token}, stdout=subprocess.PIPE) as process:
        assert process.stdout
        connection = HTTPConnection("127.0.0.1", int(process.stdout.readline().split(b":")[2].split(b"/")[0]))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

        def request(path: str, body: object) -> None:
            connection.request(*(("GET", path, None) if body is None else ("POST", path, json.dumps(body))), headers)
            response = connection.getresponse()
            content = response.read()
            assert response.status == 200, (path, content)

        try:
            request("/api/structure", {"reports": ["胸水なし。"]})
            yield request
        finally:
            process.terminate()


def call_seconds(call: Callable[[list[str]], object], fresh: Iterator[str], size: int) -> float:
    """One report is the median of warm calls. No report is used twice, as a process remembers sentences."""
    each = iter([list(islice(fresh, size)) for _ in range(200 if size == 1 else 1)])
    call([next(fresh)])
    return seconds(lambda: call(next(each)), 200 if size == 1 else 1)


def timings(wanted: list[str], fresh: Iterator[str], size: int, folder: Path) -> Iterator[tuple[str, float, str]]:
    """Each name with its seconds, and for a command its processor time too."""
    for name in filter(COMMANDS.__contains__, wanted):
        command, repeats = COMMANDS[name][0], 5 if size == 1 and name in ("structure", "label", "search") else 1
        prepare(name, command, folder)
        before, peaks = sum(os.times()[2:4]), []
        taken = seconds(lambda command=command, peaks=peaks: peaks.append(run(command, folder)), repeats)
        used = (sum(os.times()[2:4]) - before) / repeats
        yield name, taken, f"{used:8.2f} s of processor time" + (f", {peaks[0]:,.0f} MB" if peaks[0] else "")
    for name in filter(CALLS.__contains__, wanted):
        yield name, call_seconds(lambda own, name=name: sum(1 for _ in CALLS[name](own)), fresh, size), ""
    if "/api/structure" in wanted:
        with server() as request:

            def post(own: list[str]) -> None:
                for start in range(0, len(own), HTTP_BATCH):
                    request("/api/structure", {"reports": own[start : start + HTTP_BATCH]})

            yield "/api/structure", call_seconds(post, fresh, size), ""
    if asked := [name for name in wanted if name == "serve" or name in REQUESTS]:
        prepare("", "out.duckdb", folder)
        with ExitStack() as stack:
            started = time.perf_counter()
            request = stack.enter_context(server(folder / "out.duckdb"))
            yield "serve", time.perf_counter() - started, "to its first answer"
            if "/api/validation" in asked and "/api/validation/draw" not in asked:
                request("/api/validation/draw", REQUESTS["/api/validation/draw"])
            for path in filter(REQUESTS.__contains__, asked):
                first, again = (seconds(lambda path=path: request(path, REQUESTS[path])) for _ in range(2))
                yield path, first, f"{again:8.4f} s the second time"


def processor() -> str:
    """Its name, and the instructions that the network's speed turns on."""
    described = Path("/proc/cpuinfo").read_text("utf-8") if sys.platform == "linux" else ""
    facts = dict(re.findall(r"^(model name|cpu family|model|flags)\s*: (.*)", described, re.MULTILINE))
    flags = {"avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8"} & set(facts.pop("flags", "").split())
    name = facts.pop("model name", platform.processor())
    return ", ".join([name, *map(" ".join, facts.items()), *sorted(flags), f"{cpu_count()} cores"])


def compare(rate: float, texts: list[str], frames: Path, folder: Path, size: int) -> None:
    import baseline

    repeated = list(islice(unseen.reports(frames, repeating=True), size))
    unseen.write_table(folder / "repeated.csv", repeated)
    repeated_rate = sum(map(len, repeated)) / seconds(lambda: run("structure repeated.csv -o repeated.jsonl", folder))
    for dtype in ("float32", "bfloat16"):
        theirs = baseline.characters_a_second(texts[:48], dtype)
        ratios = (
            f"{rate / theirs:.0f} times, and {repeated_rate / theirs:.0f} on {size:,} reports that repeat sentences"
        )
        print(f"    BERT pipeline in {dtype}: {theirs:,.0f} characters a second. shoken: {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 20_000])
    parser.add_argument("--only", nargs="+", choices=NAMES, metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--folder", type=Path, help="keep the inputs and the database here, for the next run")
    parser.add_argument("--frames", type=Path, default=unseen.HERE / "data" / "new-style.txt", help="markup to reword")
    parser.add_argument("--larger", action="store_true", help=f"then run: {'; '.join(LARGER)}")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(shoken.__file__).parent, quiet=2)  # as installing does
    largest, started = max(arguments.sizes), time.perf_counter()
    limits = {name: most for name, (_, most) in COMMANDS.items()} | dict.fromkeys([*CALLS, "/api/structure"], 1000)
    texts = list(islice(fresh := unseen.reports(arguments.frames), max(largest + 1, 48)))
    print(f"shoken {shoken.__version__}, Python {platform.python_version()}, {processor()}")
    with TemporaryDirectory() as scratch:
        print(f"--help: {seconds(lambda: run('--help', Path(scratch)), 9):.3f} s", flush=True)
        for size in arguments.sizes:
            (folder := Path(arguments.folder or scratch, str(size))).mkdir(parents=True, exist_ok=True)
            unseen.write_table(folder / "table.csv", texts[:size])
            unseen.write_table(folder / "other.csv", texts[1 : size + 1])
            unseen.write_table(folder / "cancers.csv", unseen.cancers(texts[:size]))
            unseen.write_series(folder / "series.csv", texts[:size])
            wanted = arguments.only or [name for name in NAMES if size <= (limits.get(name) or size)]
            characters = sum(map(len, texts[:size]))
            print(f"\n{size:,} reports, {characters:,} characters")
            for name, taken, note in timings(wanted, fresh, size, folder):
                note += f"; {characters / taken:,.0f} characters a second" * (name == "structure")
                note += "; always 40 studies" * (name in ("png", "dataset"))
                print(f"  {name:24}{taken:10.4f} s {note}", flush=True)
                if (name, size) == ("structure", largest) and "baseline" in wanted:
                    compare(characters / taken, texts, arguments.frames, folder, min(size, 20_000))
        for line in LARGER if arguments.larger else ():
            script, *options = line.split()
            print(f"\n{line}", flush=True)
            command = [sys.executable, (unseen.HERE / script).resolve(), *options]
            taken = seconds(partial(subprocess.run, command, cwd=arguments.folder or scratch, check=True))
            print(f"That took {taken:.0f} s.")
    print(f"\nAll of it took {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main()
