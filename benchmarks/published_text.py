"""How many findings reach a data set's text: python benchmarks/published_text.py FILE...

Findings are a file's own, or else the model's. All of a report's count as lost if its study would be left out.
"""

import sys

from shoken.batch.jobs import LabelJob
from shoken.dataset.cleaning import Cleaner
from shoken.dataset.texts import prepare
from shoken.formats.annotated import read_annotated
from shoken.languages.folding import fold

job, cleaner = LabelJob(), Cleaner()
for path in sys.argv[1:]:
    kept = total = 0
    for record in read_annotated([path]):
        report = {key: record[key] for key in ("id", "text", "sections") if key in record}
        result = prepare(job, cleaner, (report, set()))
        text = fold("".join(result.texts.values()))
        for entity in record.get("entities") or job.load()(report)["entities"]:
            if entity["label"] in ("finding", "diagnosis"):
                total += 1
                kept += result.faithful and fold(entity["text"]) in text
    print(f"{path}: {kept} of {total} findings")
