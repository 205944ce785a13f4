"""Lesion links and the follow-up worklist on fictional patient series: their accuracy, or their speed.

python benchmarks/tracking.py [FILE...] [--model FOLDER] [--errors]
python benchmarks/tracking.py --speed REPORTS

A .jsonl file has a patient a line: ``reports``; ``open``, those with advice or a suspected cancer that needs action on
2026-06-30; and ``series``, each lesion's reports and sizes. The series are model-written and model-labelled.

A .txt file is markup in which a finding's id names its lesion: a letter, the same in all of a patient's reports. ``a2``
restates lesion a, and ``a_b`` is one finding whose two graphs are the lesions a and b.
"""

import argparse
import datetime
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import shoken
from shoken.extraction.structurer import load_structurer
from shoken.interpreting import interpret
from shoken.schema.markup import read_markup
from shoken.schema.records import FINDING, Record
from shoken.vocabulary import load_vocabulary

SERIES = Path(__file__).parent / "series"
AS_OF = "2026-06-30"
#: For each report, the span of each finding that is a lesion, and the letters of its graphs.
Truth = dict[str, list[tuple[int, int, list[str]]]]


def read_series(path: Path) -> tuple[list[Record], Truth]:
    records = [interpret(record, load_vocabulary()) for record in read_markup(path)]
    names = iter(re.findall(r"\|F[-+?](?: (\w+))?\]", path.read_text(encoding="utf-8")))
    truth: Truth = {}
    for record in records:
        marked = [(e["start"], e["end"], next(names)) for e in record["entities"] if e["label"] == FINDING]
        truth[record["id"]] = [(start, end, own) for start, end, name in marked if (own := re.findall("[a-z]", name))]
    return records, truth


def letters_of(record: Record, truth: Truth) -> dict[int, str]:
    """The true lesion of each of a record's findings: that of the marked finding which it overlaps."""
    found, used = {}, Counter[int]()
    for finding in record["lesions"]:
        for start, end, letters in truth[record["id"]]:
            if start < finding["end"] and finding["start"] < end:
                found[finding["number"]] = letters[min(used[start], len(letters) - 1)]
                used[start] += 1
                break
    return found


def score(records: list[Record], truth: Truth) -> tuple[Counter[str], list[str]]:
    """A link joins one mention of a lesion to the next. A link that is left ambiguous counts as missed."""
    with TemporaryDirectory() as folder:
        shoken.load(Path(folder, "series.duckdb"), records)
        lesions = list(shoken.track(Path(folder, "series.duckdb")))
    letters = {record["id"]: letters_of(record, truth) for record in records}
    counts, errors, tracks = Counter[str](), [], defaultdict(set)
    for at, lesion in enumerate(lesions):
        mentions = [(p["report_id"], letters[p["report_id"]].get(p["number"]), p["finding"]) for p in lesion["points"]]
        counts["ambiguous"] += lesion["ambiguous"]
        for report, letter, _ in mentions:
            tracks[report, letter].add(at)
        for first, second in pairwise(mentions):
            counts["made"] += 1
            if first[1] and first[1] == second[1]:
                counts["right"] += 1
            else:
                errors.append(f"wrong   {first} {second}")
    reports = defaultdict(list)
    for record in sorted(records, key=lambda record: record["date"]):
        for letter in {letter for _, _, own in truth[record["id"]] for letter in own}:
            reports[record["patient_id"], letter].append(record["id"])
    for (_, letter), own in sorted(reports.items()):
        for before, after in pairwise(own):
            counts["true"] += 1
            if tracks[before, letter] & tracks[after, letter]:
                counts["found"] += 1
            else:
                errors.append(f"missed  {letter}: {before} {after}")
    return counts, errors


def read_patients(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def reports_of(patients: list[dict]) -> list[dict]:
    return [report | {"patient_id": patient["patient_id"]} for patient in patients for report in patient["reports"]]


def score_patients(patients: list[dict], records: list[Record]) -> dict[str, tuple[set, set]]:
    """The true and the found open reports, and links from one size of a lesion to the next."""
    with TemporaryDirectory() as folder:
        shoken.load(database := Path(folder, "patients.duckdb"), records)
        items = shoken.followup(database, as_of=AS_OF, state="open", reason=["advice", "suspected_malignancy"])
        sizes = [[(p["report_id"], p["size_mm"]) for p in x["points"] if p["size_mm"]] for x in shoken.track(database)]
    wanted, unsure = ({report for patient in patients for report in patient.get(k, ())} for k in ("open", "unsure"))
    true = [list(map(tuple, series)) for patient in patients for series in patient["series"]]
    links = tuple({link for series in own for link in pairwise(series)} for own in (true, sizes))
    return {"open": (wanted, {item["report_id"] for item in items} - unsure), "links": links}


def seconds(*arguments: object) -> float:
    """A command's processor time, start-up included."""
    before = sum(os.times()[2:4])
    command = [sys.executable, "-m", "shoken", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - before


def speed(count: int) -> None:
    """For copies of the patients, and for one patient who has their studies at random, a week apart."""
    reports, pick, first = reports_of(read_patients(SERIES / "patients.jsonl")), random.Random(0).choice, 730_000
    copies = enumerate(islice(cycle(reports), count))
    many = [report | {"patient_id": f"{n // len(reports)}-{report['patient_id']}"} for n, report in copies]
    days = (str(datetime.date.fromordinal(first + 7 * n)) for n in range(1000))
    one = [pick(reports) | {"patient_id": "one", "date": day} for day in days]
    for name, rows in (("one patient", one[:250]), ("one patient", one), ("many patients", many)):
        with TemporaryDirectory() as folder:
            source, database = Path(folder, "reports.jsonl"), Path(folder, "reports.duckdb")
            # No two texts are the same, so that each is read.
            lines = (json.dumps(row | {"id": str(n), "text": f"{row['text']}\n({n})"}) for n, row in enumerate(rows))
            source.write_text("\n".join(lines), encoding="utf-8")
            load = seconds("structure", source, "-o", database)
            taken = {command: seconds(command, database, "--json") for command in ("track", "followup")}
        shares = ", ".join(f"{command} {own:.1f} s ({own / load:.0%})" for command, own in taken.items())
        print(f"{name}, {len(rows):,} reports: structure {load:.1f} s, {shares}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(SERIES.iterdir()))
    parser.add_argument("--model")
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--speed", type=int, metavar="REPORTS")
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.speed)
        return
    structurer = load_structurer(arguments.model)
    for path in arguments.files:
        if path.suffix == ".jsonl":
            reports = reports_of(patients := read_patients(path))
            print(f"{path.stem}: {len(patients)} patients, {len(reports)} reports")
            for name, (true, found) in score_patients(patients, list(map(structurer, reports))).items():
                right = len(true & found)
                print(
                    f"  {name:20} precision {right / max(len(found), 1):.1%} ({right}/{len(found)})"
                    f"  recall {right / max(len(true), 1):.1%} ({right}/{len(true)})"
                )
                for error in sorted(true ^ found) if arguments.errors else ():
                    print(f"    {'missed' if error in true else 'wrong '}  {error}")
            continue
        gold, truth = read_series(path)
        print(f"{path.stem}: {len({record['patient_id'] for record in gold})} patients, {len(gold)} reports")
        for name, records in (("marked graphs", gold), (structurer.extractor.id, list(map(structurer, gold)))):
            n, errors = score(records, truth)
            print(
                f"  {name:20} precision {n['right'] / n['made']:.1%} ({n['right']}/{n['made']})"
                f"  recall {n['found'] / n['true']:.1%} ({n['found']}/{n['true']})  ambiguous {n['ambiguous']}"
            )
            for error in errors if arguments.errors else ():
                print(f"    {error}")


if __name__ == "__main__":
    main()
