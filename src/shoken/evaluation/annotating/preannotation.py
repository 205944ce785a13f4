"""Any input as annotated records: what has no annotations gets the model's."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from shoken.batch.jobs import StructureJob
from shoken.errors import ShokenError
from shoken.evaluation.annotating.unchecked import stamped
from shoken.formats.annotated import is_annotated, read_annotated
from shoken.formats.readers import ReadOptions, read_reports
from shoken.formats.readers.files import STANDARD_INPUT
from shoken.interpreting import interpret
from shoken.schema.records import Marked, Record, Report
from shoken.vocabulary import load_vocabulary


def read_any(inputs: Sequence[Path], options: ReadOptions | None = None) -> Iterator[Report]:
    """The records of annotated inputs, then the reports of plain ones."""
    if STANDARD_INPUT in inputs:  # its start must be seen before a reader is chosen
        with TemporaryDirectory() as folder:
            (piped := Path(folder, "1")).write_bytes(sys.stdin.buffer.read())
            for record in read_any([piped if given == STANDARD_INPUT else given for given in inputs], options):
                yield record | {"source": "standard input"} if record.get("source") == str(piped) else record
        return
    annotated = [given for given in inputs if is_annotated(given)]
    yield from read_annotated(annotated, strict=True)
    if plain := [given for given in inputs if given not in annotated]:
        yield from read_reports(plain, options)


def annotate(
    inputs: Sequence[Path], job: StructureJob, options: ReadOptions, statuses: Counter[str]
) -> Iterator[Record]:
    """Whole records, counted into ``statuses``. Annotations and labels that are there already stay as they are."""
    vocabulary, structure = load_vocabulary(job.vocabulary), None
    for record in read_any(inputs, options):
        if "text" not in record:
            raise ShokenError(f"Report {record['id']} has no text.")
        if "entities" in record:
            whole = interpret(cast(Marked, {"status": "ok", "remarks": [], **record}), vocabulary)
        else:
            structure = structure or job.load()
            whole = {**structure(record), "labels": record["labels"]} if "labels" in record else structure(record)
            whole = stamped(whole)
        statuses[whole["status"]] += 1
        yield whole
