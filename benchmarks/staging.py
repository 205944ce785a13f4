"""T, N and M, without their letters and with Tis as T1, on fictional model-written and model-labelled reports.

Another file of `part`, `tnm` and `text` may be named. Do not study the errors of the held-out part.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import shoken

path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "data/staging.jsonl"
parts = defaultdict(list)
for row in map(json.loads, path.read_text("utf-8").splitlines()):
    staged = shoken.stage(row["text"])
    derived = [(staged[part] or "-").replace("Tis", "T1")[:2] for part in "tnm"]
    labels = row["tnm"].replace("Tis", "T1").split()
    parts[row["part"]].append([own == label for own, label in zip(derived, labels, strict=True)])
for part, right in parts.items():
    singly = [sum(own) for own in zip(*right, strict=True)]
    print(f"{part}: {len(right)} reports, T, N, M {singly}, all three {sum(map(all, right))}")
