"""A report's labels, and its text as it is published."""

from collections.abc import Callable
from typing import NamedTuple

from shoken.batch.jobs import LabelJob
from shoken.dataset.cleaning import Cleaner, punctuate
from shoken.dataset.redaction import Identifier, redact
from shoken.languages.sections import body_of, find_sections
from shoken.schema.records import Report, Span

TEXT_FIELDS = ("findings", "impression", "clinical_diagnosis", "clinical_description")


class Prepared(NamedTuple):
    #: The labeler's status.
    status: str
    texts: dict[str, str]
    labels: list[str]
    #: False where cleaning would have changed the labels, so that the text was only redacted and punctuated.
    cleaned: bool = True


def prepare(job: LabelJob, cleaner: Cleaner, item: tuple[Report, set[Identifier]]) -> Prepared:
    """Label a report as it was written, then redact it of the identifiers that come with it, and clean it."""
    labeler, (report, known) = job.load(), item
    record = labeler(report)
    if record["status"] == "over_limit":
        return crashed(item)
    fields = {name: redact(text, known) for name, text in _fields(report).items()}
    texts = _each(cleaner.clean, fields)
    cleaned = record["status"] != "ok" or labeler(_report(report, texts)).get("labels") == record["labels"]
    if not cleaned:
        texts |= _each(punctuate, {name: fields[name] for name in ("findings", "impression")})
    return Prepared(record["status"], texts, record.get("labels") or [], cleaned)


def crashed(item: tuple[Report, set[Identifier]]) -> Prepared:
    return Prepared("failed", dict.fromkeys(TEXT_FIELDS, ""), [])


def _each(clean: Callable[..., str], fields: dict[str, str]) -> dict[str, str]:
    texts = {name: clean(text, impression=name == "impression") for name, text in fields.items()}
    return {name: text.rstrip("。") if name.startswith("clinical") else text for name, text in texts.items()}


def _fields(report: Report) -> dict[str, str]:
    text, diagnosis = report["text"], report.get("clinical_diagnosis", "")
    sections = find_sections(text, report.get("sections", ()))
    history = [text[s["start"] : s["end"]] for s in sections if s["label"] == "history"]
    return {
        **{name: body_of(text, [s for s in sections if s["label"] == name]) for name in ("findings", "impression")},
        "clinical_diagnosis": diagnosis,
        "clinical_description": "\n".join(part for part in history if part != diagnosis),
    }


def _report(original: Report, texts: dict[str, str]) -> Report:
    """The report with its published text in place of its own."""
    text, sections = "", []
    for name in ("clinical_diagnosis", "clinical_description", "findings", "impression"):
        if texts[name]:
            label = "history" if name.startswith("clinical") else name
            sections.append(Span(label=label, start=len(text), end=len(text) + len(texts[name])))
            text += texts[name] + "\n"
    return {**original, "text": text.rstrip("\n"), "sections": sections}
