"""How many findings, sites and attributes of finding graphs get a concept, and how fast.

python benchmarks/vocabulary.py FILE... [--unknown N] [--sample N]

A file holds records as JSON Lines, or reports in the inline markup. Rows with no marks are first read by the model.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from shoken import structure
from shoken.schema.markup import read_markup
from shoken.schema.records import CHANGE, Record
from shoken.vocabulary import describe, load_vocabulary

COLUMNS = ("finding", "site", "diagnosis", "characteristic", "change")


def read(path: Path) -> list[Record]:
    if path.suffix == ".jsonl":
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]
        return [row if "entities" in row else structure(row["text"]) for row in rows]
    return list(read_markup(path))


def assignments(record: Record) -> Iterator[tuple[str, str, str | None]]:
    """Column, text and concept of everything in a record's graphs that should have a concept."""
    for graph in record["findings"]:
        yield "finding", graph["text"], graph["concept"]
        if graph["site_text"]:
            yield "site", graph["site_text"], graph["site"]
        yield from (("diagnosis", d["text"], d["concept"]) for d in graph["diagnoses"])
        yield from (("characteristic", c["text"], c["concept"]) for c in graph["characteristics"])
        changes = [e["text"] for i in graph["entities"] if (e := record["entities"][i])["label"] == CHANGE]
        if changes and graph["certainty"] in ("present", "suspected"):
            yield "change", " ".join(changes), graph["change"]


def print_coverage(name: str, records: list[Record]) -> None:
    totals, known = Counter[str](), Counter[str]()
    for record in records:
        for column, _, concept in assignments(record):
            totals[column] += 1
            known[column] += concept is not None
    cells = (f"{known[c] / totals[c]:.1%} of {totals[c]}" if totals[c] else "-" for c in COLUMNS)
    print(f"{name:22}", *(f"{cell:>16}" for cell in cells))


def print_unknown(records: list[Record], limit: int) -> None:
    unknown: dict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        for column, text, concept in assignments(record):
            if concept is None:
                unknown[column][text] += 1
    for column, texts in unknown.items():
        print(f"\nunknown {column}:", "; ".join(f"{text} ({n})" for text, n in texts.most_common(limit)))


def print_sample(records: list[Record], size: int, seed: int) -> None:
    graphs = [graph for record in records for graph in record["findings"]]
    generator = random.Random(seed)
    findings = [g for g in graphs if g["concept"]]
    for g in generator.sample(findings, min(size, len(findings))):
        print("finding", g["site_text"] or "-", *(c["text"] for c in g["characteristics"]), g["text"], g["concept"])
    sites = [g for g in graphs if g["site_text"] and g["site"]]
    for g in generator.sample(sites, min(size, len(sites))):
        print("site", g["site_text"], g["text"], g["site"], g["side"] or "-")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--unknown", type=int, default=0, metavar="N", help="list the N commonest unknown texts")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="print N random findings and N sites")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    start = time.process_time()
    vocabulary = load_vocabulary()
    print(f"load: {(time.process_time() - start) * 1000:.0f} ms")
    sets = {path: read(path) for path in options.files}
    records = [record for found in sets.values() for record in found]
    if not records:
        sys.exit("no records")

    for caches in ("empty", "filled"):
        start = time.process_time()
        for record in records:
            describe(record, vocabulary)
        print(f"describe, caches {caches}: {(time.process_time() - start) * 1000 / len(records):.3f} ms a report")

    print(f"{'':22}", *(f"{column:>16}" for column in COLUMNS))
    for path, found in sets.items():
        print_coverage(path.name, found)
    print_coverage("all", records)
    if options.unknown:
        print_unknown(records, options.unknown)
    print_sample(records, options.sample, options.seed)


if __name__ == "__main__":
    main()
