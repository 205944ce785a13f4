"""RECIST sums and responses on fictional model-written and model-labelled series."""

import json
import tempfile
from pathlib import Path

import shoken

rows = list(map(json.loads, (Path(__file__).parent / "data/response.jsonl").read_text("utf-8").splitlines()))
reports = [
    {"id": str(n), "modality": "CT", **{key: row[key] for key in ("patient_id", "date", "text")}}
    for n, row in enumerate(rows)
]
with tempfile.TemporaryDirectory() as folder:
    shoken.load(database := Path(folder) / "series.duckdb", shoken.structure(reports))
    found = {int(row["report_id"]): (row["sum_mm"], row["response"]) for row in shoken.response(database)}
later = {n: (row["sum_mm"], row["response"]) for n, row in enumerate(rows) if row["response"] != "baseline"}
wrong = [found.get(n, (None, "left out"))[1] for n, own in later.items() if found.get(n) != own]
print(f"{len(later)} studies after a baseline: {len(later) - len(wrong)} right in sum and response; the others {wrong}")
