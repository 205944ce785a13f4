"""Time the commands, the Python API and the HTTP API beside the first paper's pipeline.

python benchmarks/speed.py [--sizes 1 1000 100000] [--only structure label ...]

Commands are timed cold, from start to exit, as a user runs them. It needs the train, web and analysis extras.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import unseen

import shoken

SHOKEN = [sys.executable, "-m", "shoken"]
#: Each command, in an order in which its input exists, and the most reports that it is meant for.
COMMANDS = {
    "structure": ("structure {table} -o out.jsonl", None),
    "structure csv": ("structure {table} -o out.csv", None),
    "structure parquet": ("structure {table} -o out.parquet", None),
    "structure xlsx": ("structure {table} -o out.xlsx", None),
    "structure html": ("structure {table} -o out.html", 1000),
    "structure duckdb": ("structure {table} -o out.duckdb", None),
    "label": ("label {table} -o labels.jsonl", None),
    "score": ("score {other} {table} --json", None),
    "search": ("search out.duckdb --finding 結節 --site 肺 --min-size 8 --json", None),
    "track": ("track out.duckdb -o lesions.csv", None),
    "export omop": ("export out.duckdb --to omop -o note_nlp.csv", None),
    "export fhir": ("export out.duckdb --to fhir -o fhir.ndjson", None),
    "delete": ("delete out.duckdb --report 0", None),
    "evaluate": ("evaluate out.jsonl --predictions out.jsonl --json", None),
    "stats": ("stats out.jsonl", None),
    "select": ("select {table} -n 1 -o chosen", None),
    "convert": ("convert out.jsonl --to brat -o brat", 1000),
    "agreement": ("agreement out.jsonl out.jsonl", 1000),
    "analyze": ("analyze out.jsonl -o analysis.html", 1000),
}
INTERFACES = ("python", "python label", "http")
HTTP_BATCH = 1000


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times)


def command_seconds(command: str, folder: Path, repeats: int = 1) -> float:
    def run() -> None:
        done = subprocess.run(
            [*SHOKEN, *command.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if done.returncode:
            sys.exit(f"shoken {command}\n{done.stderr.decode()}")

    return seconds(run, repeats)


@contextmanager
def server() -> Iterator[Callable[[list[str]], None]]:
    """A function that structures texts through a running ``shoken serve``."""
    token = secrets.token_hex(16)
    command = [*SHOKEN, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | {"SHOKEN_TOKEN": token}, stdout=subprocess.PIPE) as process:
        assert process.stdout
        connection = HTTPConnection("127.0.0.1", int(process.stdout.readline().split(b":")[2].split(b"/")[0]))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

        def post(texts: list[str]) -> None:
            for start in range(0, len(texts), HTTP_BATCH):
                body = json.dumps({"reports": texts[start : start + HTTP_BATCH]}).encode()
                connection.request("POST", "/api/structure", body, headers)
                response = connection.getresponse()
                assert response.read()
                assert response.status == 200

        try:
            post(["胸水なし。"])
            yield post
        finally:
            process.terminate()


def interface_seconds(name: str, texts: list[str], size: int) -> float:
    """One report is the median of warm calls on different reports."""
    each = iter(texts)
    if name == "http":
        with server() as post:
            return seconds(lambda: post([next(each)]), 200) if size == 1 else seconds(lambda: post(texts[:size]))
    function = shoken.label if name == "python label" else shoken.structure
    function(texts[-1])
    return (
        seconds(lambda: function(next(each)), 200)
        if size == 1
        else seconds(lambda: sum(1 for _ in function(texts[:size])))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000, 100_000])
    parser.add_argument("--only", nargs="+", choices=[*COMMANDS, *INTERFACES, "baseline"], metavar="NAME")
    parser.add_argument("--frames", type=Path, default=unseen.HERE / "data" / "new-style.txt", help="markup to reword")
    arguments = parser.parse_args()
    wanted, largest = arguments.only or [*COMMANDS, *INTERFACES, "baseline"], max(arguments.sizes)
    texts = list(islice(unseen.reports(arguments.frames), max(largest + 1, 200)))
    with TemporaryDirectory() as scratch:
        print(f"--help: {command_seconds('--help', Path(scratch), 9):.3f} s", flush=True)
        for size in arguments.sizes:
            (folder := Path(scratch, str(size))).mkdir()
            tables = {"table": texts[:size], "other": texts[1 : size + 1]}
            paths = {name: unseen.write_table(folder / f"{name}.csv", rows).name for name, rows in tables.items()}
            characters = sum(map(len, texts[:size]))
            print(f"\n{size:,} reports, {characters:,} characters")
            for name in wanted:
                if name in INTERFACES:
                    taken = interface_seconds(name, texts, size)
                elif name in COMMANDS and size <= (COMMANDS[name][1] or size):
                    repeats = 5 if size == 1 and name in ("structure", "label", "search") else 1
                    taken = command_seconds(COMMANDS[name][0].format(**paths), folder, repeats)
                else:
                    continue
                print(f"  {name:20}{taken:10.4f} s {characters / taken:12,.0f} characters a second", flush=True)
                if (name, size) == ("structure", largest) and "baseline" in wanted:
                    compare(characters / taken, texts, arguments.frames, folder, min(size, 20_000))


def compare(rate: float, texts: list[str], frames: Path, folder: Path, size: int) -> None:
    import baseline

    repeated = list(islice(unseen.reports(frames, repeating=True), size))
    unseen.write_table(folder / "repeated.csv", repeated)
    repeated_rate = sum(map(len, repeated)) / command_seconds("structure repeated.csv -o repeated.jsonl", folder)
    for dtype in ("float32", "bfloat16"):
        theirs = baseline.characters_a_second(texts[:48], dtype)
        ratios = (
            f"{rate / theirs:.0f} times, and {repeated_rate / theirs:.0f} on {size:,} reports that repeat sentences"
        )
        print(f"    BERT pipeline in {dtype}: {theirs:,.0f} characters a second. shoken: {ratios}", flush=True)


if __name__ == "__main__":
    main()
