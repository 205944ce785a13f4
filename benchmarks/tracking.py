"""Link precision and recall on fictional patient series, on their own graphs and through a model.

python benchmarks/tracking.py [FILE...] [--model FOLDER] [--errors]

A file is markup in which a finding's id names its lesion: a letter, the same in all of a patient's reports. ``a2``
restates lesion a, and ``a_b`` is one finding whose two graphs are the lesions a and b.
"""

import argparse
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import shoken
from shoken.extraction.structurer import load_structurer
from shoken.interpreting import interpret
from shoken.schema.markup import read_markup
from shoken.schema.records import FINDING, Record
from shoken.vocabulary import load_vocabulary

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted((Path(__file__).parent / "series").glob("*.txt")))
    parser.add_argument("--model")
    parser.add_argument("--errors", action="store_true")
    arguments = parser.parse_args()
    structurer = load_structurer(arguments.model)
    for path in arguments.files:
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
