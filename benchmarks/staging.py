"""T, N and M, without their letters, on fictional model-written and model-labelled reports."""

from pathlib import Path

import shoken

rows = [line.split("\t") for line in (Path(__file__).parent / "data/staging.tsv").read_text("utf-8").splitlines()]
right = []
for label, text in rows:
    staged = shoken.stage(text)
    right.append([(staged[part] or "-")[:2] == own for part, own in zip("tnm", label.split(), strict=True)])
print(f"{len(rows)} reports: T, N, M {[sum(own) for own in zip(*right, strict=True)]}, all {sum(map(all, right))}")
