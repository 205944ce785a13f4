"""Annotated reports, for training and evaluation: brat documents, markup files, JSON Lines records, or folders."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, cast

import orjson

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.brat import check_new_folder, read_brat, write_brat
from shoken.formats.readers.decoding import open_text
from shoken.formats.readers.files import File, list_files
from shoken.formats.readers.objects import report_from_mapping
from shoken.formats.readers.read_options import ReadOptions
from shoken.formats.readers.source import Source
from shoken.formats.record_files import to_json
from shoken.schema.marks import leads_to, marks_of, violations
from shoken.schema.markup import MarkupError, read_markup, render_with_header
from shoken.schema.records import FIELDS, Graphed

#: The format that an output's ending stands for.
FORMATS = {"": "brat", ".txt": "markup", ".jsonl": "jsonl"}

_FAULTS_SHOWN = 50
_HEAD = 200_000
#: Wide enough that a damaged file is refused, and is not taken for plain reports and annotated afresh.
_SIGNS_OF = {
    "markup": re.compile(r"\A\s*=== (?!.*==\s*\n)|\|[FD][-+?][\w >,]*\]"),
    "jsonl": re.compile(r'"(?:entities|labels)"\s*:\s*\['),
}

_log = logging.getLogger(__name__)


def read_annotated(inputs: Iterable[str | Path], *, strict: bool = False) -> Iterator[Graphed]:
    """The records of files and folders. Faults are raised together after the last one, each with its file and line.

    Predictions may break the schema and still be scored, so in JSON Lines that is only logged unless ``strict``.
    """
    problems: list[str] = []
    breaches = problems if strict else []
    for file, kind in _annotated_files([Path(given) for given in inputs]):
        try:
            if kind == "brat":
                yield read_brat(file.path.with_suffix(".ann"), str(PurePosixPath(file.relative).with_suffix("")))
            else:
                yield from read_markup(file.path) if kind == "markup" else _read_records(file.path, problems, breaches)
        except MarkupError as error:
            problems += error.problems
        except UnicodeError:
            problems.append(f"{file.path} is not UTF-8, as annotated files must be.")
    if problems:
        raise MarkupError(_first(problems))
    if breaches:
        _log.warning("%s", "\n".join(_first(breaches)))


def is_annotated(given: Path) -> bool:
    """Whether a file or folder holds annotations, and not plain reports."""
    return any(
        kind == "brat" or _SIGNS_OF[kind].search(_head(file.path))
        for file in list_files([given])
        if (kind := _kind(file))
    )


def output_format(to: str | None, output: Path | None) -> str:
    """The format that ``to`` or else the ending names. An output that cannot be written is refused before any work."""
    to = to.lower() if to else FORMATS.get(output.suffix.lower() if output else ".jsonl")
    if to is None or to not in FORMATS.values():
        raise ShokenError(f"Name the format with --to: {', '.join(FORMATS.values())}.")
    if to == "brat":
        if output is None:
            raise ShokenError("brat is a folder; name it with -o.")
        check_new_folder(output)
    elif output and output.exists():
        raise ShokenError(f"{output} exists, and may hold someone's corrections. Name a new file.")
    return to


def write_annotated(records: Iterable[Graphed], to: str | None, output: Path | None) -> None:
    """Write a new brat folder, or a new file; with no ``output``, standard output."""
    to = output_format(to, output)
    lines = (render_with_header(r).encode() if to == "markup" else to_json(r) for r in records)
    if output is None:
        for line in lines:
            print(line.decode(), end="")
    elif to == "brat":
        write_brat(records, output)
    else:
        with write_atomically(output) as file:
            file.writelines(lines)


def _kind(file: File) -> str | None:
    ending = file.path.suffix.lower()
    if ending == ".ann" or (ending == ".txt" and not file.met and file.path.with_suffix(".ann").is_file()):
        return "brat"
    if ending in (".jsonl", ".ndjson"):
        return "jsonl"
    if file.met:
        return "markup" if ending == ".txt" else None
    return "jsonl" if re.match(r"[\s\[]*\{", _head(file.path)) else "markup"


def _annotated_files(inputs: list[Path]) -> Iterator[tuple[File, str]]:
    files = [(file, kind) for file in list_files(inputs) if (kind := _kind(file))]
    documents = {file.path.with_suffix("") for file, kind in files if kind == "brat"}
    projects = {document.parent for document in documents}
    if inputs and not files:
        named = ", ".join(map(str, inputs))
        raise ShokenError(f"{named} holds no brat (.ann), markup (.txt) or record (.jsonl) file.")
    for file, kind in files:
        document = file.path.with_suffix("")
        if kind == "brat":
            if document in documents:  # a shell's * names both of its files
                documents.remove(document)
                yield file, kind
        elif kind == "jsonl" or not file.met or file.path.parent not in projects:
            yield file, kind
        elif not file.path.with_suffix(".ann").is_file():
            if is_annotated(file.path):
                yield file, kind
            else:
                _log.warning("%s has no .ann file, and is left out", file.path)


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        yield from Source(file, str(path), "", ReadOptions()).lines()


def _head(path: Path) -> str:
    with suppress(UnicodeError), path.open("rb") as file:
        return open_text(io.BytesIO(head := file.read(_HEAD)), head, None).read()
    return ""


def _read_records(path: Path, problems: list[str], breaches: list[str]) -> Iterator[Graphed]:
    if re.match(r"\s*\[", _head(path)):
        raise MarkupError([f"{path}:1: this is a JSON array; annotated records are JSON Lines, one object a line"])
    for number, line in enumerate(_lines(path), 1):
        if not (line := line.strip().strip("\ufeff\x1a")):
            continue
        try:
            row = orjson.loads(line)
            record = _record(row, number) if "entities" in row else _labelled(row, number)
            marks = marks_of(record)
            faults = [f"the mark at {marks[at].start} to {marks[at].end} {fault}" for at, fault in violations(marks)]
        except ShokenError as error:
            problems.append(f"{path}:{number}: {error}")
        except (ValueError, TypeError, LookupError, AttributeError):
            problems.append(f"{path}:{number}: not a JSON object with well-formed entities or labels")
        else:
            circular = faults and any(leads_to(marks, mark.targets, at) for at, mark in enumerate(marks))
            (problems if circular else breaches).extend(f"{path}:{number}: {fault}" for fault in faults)
            if not circular and not (faults and breaches is problems):
                yield record


def _record(row: dict[str, Any], number: int) -> Graphed:
    entities, text = row["entities"], row.get("text")
    for span in (*entities, *row.get("remarks", ())):
        start, end = span["start"], span["end"]
        if not 0 <= start < end or (text is not None and span.setdefault("text", text[start:end]) != text[start:end]):
            raise ShokenError(f"the mark at {start} to {end} does not match the text at its offsets")
        if text is not None and end > len(text):
            raise ShokenError(f"the mark at {start} to {end} runs past the end of the text")
        if span.get("factuality", "positive") not in ("positive", "negative"):
            raise ShokenError(f'the mark at {start} to {end} has a factuality other than "positive" and "negative"')
    if any(not 0 <= index < len(entities) for pair in row.setdefault("relations", []) for index in pair):
        raise ShokenError("a relation names a missing entity")
    fields = {name: str(row[name]) for name in FIELDS if row.get(name) is not None}
    rest = {name: value for name, value in row.items() if value is not None}
    return cast(Graphed, {**rest, **fields, "id": str(rest.get("id", number))})


def _labelled(row: dict[str, Any], number: int) -> Graphed:
    if not isinstance(labels := row.pop("labels"), list):
        raise ShokenError('"labels" is not a list')
    # Labels that are only paired by id need no text.
    report = report_from_mapping(row, ReadOptions(), number) or {"id": str(row.get("id", number))}
    return cast(Graphed, {**report, **{k: row[k] for k in ("status", "model") if k in row}, "labels": labels})


def _first(problems: list[str]) -> list[str]:
    more = len(problems) - _FAULTS_SHOWN
    return [*problems[:_FAULTS_SHOWN], f"and {more:,} more"] if more > 0 else problems
