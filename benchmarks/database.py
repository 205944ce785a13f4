"""What loading adds to structuring, and how long a large database takes to answer.

python benchmarks/database.py load [--reports 10000]
python benchmarks/database.py build DB [--findings 1000000]
python benchmarks/database.py query DB

Reports are drawn from the corpus, with their numbers changed, and dealt out to patients over ten years.
"""

import argparse
import csv
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import speed

import shoken
from shoken.interpreting import interpret
from shoken.languages.sections import find_sections
from shoken.schema.markup import read_markup
from shoken.schema.records import Record
from shoken.store.reports import overview
from shoken.vocabulary import load_vocabulary

SEARCHES = [
    {"finding": "結節", "site": "肺", "min_size": 8, "change": "increased"},
    {"finding": "nodule"},
    {"finding": "肝转移", "since": "2020", "facility": "A"},
    {"finding": "結節", "section": "findings-only"},
    {"finding": "結節", "by": "patient"},
    {"follow_up": "unaddressed"},
    {"finding": "ぽよぽよ"},
    {"text": "前回"},
    {"label": "肺结节"},
    {"certainty": "any"},
]
COMMANDS = [
    "overview copy.duckdb --finding 結節 -o overview.html",
    "validate copy.duckdb --finding 腫瘤 -o sample.xlsx",
    "delete copy.duckdb --report 0",
]


def reports(folder: Path) -> Iterator[Record]:
    corpus = [record for path in sorted(folder.glob("*/*.txt")) for record in read_markup(path)]
    for record in corpus:
        record["sections"] = find_sections(record["text"], record.get("sections", ()))
        record.pop("labels", None)
        interpret(record, load_vocabulary())
    chance = random.Random(0)
    for number in count():
        record = chance.choice(corpus)
        yield record | {
            "id": str(number),
            "text": re.sub(r"[1-9](?=\d?[mc]m)", lambda _: str(chance.randint(1, 9)), record["text"]),
            "patient_id": str(number // 5),
            "facility": "ABC"[number // 5 % 3],
            "date": str(date(2015, 1, 1) + timedelta(chance.randrange(3650))),
        }


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def command(*arguments: object) -> None:
    quiet = subprocess.DEVNULL
    subprocess.run([sys.executable, "-m", "shoken", *map(str, arguments)], check=True, stdout=quiet, stderr=quiet)


def load(source: Iterator[Record], wanted: int, rounds: int) -> None:
    with TemporaryDirectory() as folder:
        table, columns = Path(folder, "in.csv"), ["id", "patient_id", "facility", "date", "modality", "text"]
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(islice(source, wanted))
        plain, loaded = [], []

        def cost(*options: object) -> tuple[float, float]:
            before = sum(os.times()[2:4])
            return seconds(command, "structure", table, *options), sum(os.times()[2:4]) - before

        for turn in range(rounds):
            database = Path(folder, f"{turn}.duckdb")
            plain.append(cost())
            loaded.append(cost("-o", database))
            for name, (wall, processor) in (("JSON Lines, discarded", plain[-1]), ("into a database", loaded[-1])):
                print(f"{name:22} {wall:.1f} s, {processor:.1f} s of processor time", flush=True)
        wall, processor = (min(c[at] for c in loaded) / min(c[at] for c in plain) - 1 for at in (0, 1))
        print(f"{wanted:,} reports, {overview(database)['findings']:,} findings")
        print(f"loading adds {wall:.1%}, and {processor:.1%} in processor time")
        print(f"the same again, unchanged: {seconds(command, 'structure', table, '-o', database):.1f} s")


def build(source: Iterator[Record], database: Path, findings: int) -> None:
    while not database.exists() or overview(database)["findings"] < findings:
        started = time.perf_counter()
        shoken.load(database, islice(source, 20_000))
        print(f"20,000 records stored in {time.perf_counter() - started:.1f} s", flush=True)


def query(database: Path) -> None:
    held = overview(database)
    print(f"{held['findings']:,} findings, {held['reports']:,} reports, {database.stat().st_size / 1e6:.0f} MB")
    with TemporaryDirectory(dir=database.parent) as folder:
        shutil.copy(database, Path(folder, "copy.duckdb"))
        for line in COMMANDS:
            started, peak = time.perf_counter(), speed.run(line, Path(folder))
            print(f"{time.perf_counter() - started:6.2f} s", f"{peak:5,.0f} MB" if peak else " " * 8, line, flush=True)
    print("hits     Python   command, first 30   command, all as JSON")
    for filters in SEARCHES:
        options = [part for name, value in filters.items() for part in (f"--{name.replace('_', '-')}", value)]
        turns = range(1 if "follow_up" in filters else 3)  # that links patients' lesions, which takes minutes
        warm = median(seconds(shoken.search, database, limit=30, **filters) for _ in turns)
        cold = median(seconds(command, "search", database, *options, "--limit", 30) for _ in turns)
        whole = seconds(command, "search", database, *options, "--json")
        hits = shoken.search(database, limit=0, **filters).findings
        print(f"{hits:9,} {warm:6.2f} s {cold:6.2f} s {whole:6.2f} s  ", *options)
    print(f"one patient's timeline: {seconds(lambda: list(shoken.track(database, patient='1234'))):.2f} s")
    print(f"open a report: {seconds(shoken.get_report, database, 1234):.2f} s")
    record = shoken.get_report(database, 1234)["record"]
    print(f"save a correction: {seconds(shoken.correct, database, 1234, record):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["load", "build", "query"])
    parser.add_argument("database", nargs="?", type=Path, default=Path("large.duckdb"))
    parser.add_argument("--reports", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--findings", type=int, default=1_000_000)
    parser.add_argument("--corpus", type=Path, default=Path(__file__).parents[1] / "corpus")
    given = parser.parse_args()
    if given.step == "load":
        load(reports(given.corpus), given.reports, given.rounds)
    elif given.step == "build":
        build(reports(given.corpus), given.database, given.findings)
    else:
        query(given.database)
