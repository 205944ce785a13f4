"""A report's labels, and its text as it is published."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from shoken.batch.jobs import LabelJob
from shoken.dataset.accounting import GAP, account
from shoken.dataset.cleaning import Cleaner, join_lines, punctuate
from shoken.dataset.redaction import Identifier, redact
from shoken.dataset.wording import load_wording
from shoken.languages import language_data
from shoken.languages.patterns import merged_data
from shoken.languages.sections import body_of, find_sections
from shoken.schema.records import DIAGNOSIS, FINDING, Marked, Report, Span
from shoken.vocabulary import load_vocabulary

TEXT_FIELDS = ("findings", "impression", "clinical_diagnosis", "clinical_description")


class Prepared(NamedTuple):
    #: The labeler's status.
    status: str
    texts: dict[str, str]
    labels: list[str]
    #: False where cleaning would have changed the labels, so that the text was only redacted and punctuated.
    cleaned: bool = True
    #: The field and wording of each clause that was dropped or cut.
    dropped: tuple[tuple[str, str], ...] = ()
    #: It has an abnormality that no label covers.
    other_abnormality: bool = False
    #: False where dropping text changed what the report says.
    faithful: bool = True


def prepare(job: LabelJob, cleaner: Cleaner, item: tuple[Report, set[Identifier]]) -> Prepared:
    """Label a report as it was written, then redact it of the identifiers that come with it, and clean it."""
    labeler, (report, known) = job.load(), item
    record = labeler(report)
    if record["status"] == "over_limit":
        return crashed(item)
    fields = {name: redact(text, known) for name, text in _fields(report).items()}
    patterned = record.get("language") in (None, *language_data("cleaning"))
    texts = _each(cleaner.clean if patterned else partial(_in_own_punctuation, cleaner), fields)
    cleaned = record["status"] != "ok" or labeler(_report(report, texts)).get("labels") == record["labels"]
    if not cleaned:
        texts |= _each(
            punctuate if patterned else join_lines, {name: fields[name] for name in ("findings", "impression")}
        )
    vocabulary, labels = load_vocabulary(tuple(job.vocabulary)), record.get("labels") or []
    language = record.get("language") or next(iter(language_data("cleaning")))
    entities = cast(Marked, record).get("entities", ())
    marks = {entity["text"] for entity in entities if entity["label"] in (FINDING, DIAGNOSIS)}
    accounted = {name: account(text, load_wording(language, vocabulary), marks) for name, text in texts.items()}
    date = merged_data("identifiers")["placeholders"]["date"]
    own_date = language_data("identifiers")[language].get("date_placeholder", date)
    texts = {name: text.replace(date, own_date) for name, (text, _) in accounted.items()}
    dropped = tuple((name, clause) for name, (_, clauses) in accounted.items() for clause in clauses)
    # The model has never seen the sign of a cut, so the text is also read as if a comma or nothing stood there.
    readings = ({name: text.replace(GAP, sign) for name, text in texts.items()} for sign in (GAP, "，", ""))
    again = ({*labeler(_report(report, reading)).get("labels", ())} for reading in readings)
    faithful = not dropped or any(own ^ {*labels} <= {labeler.scheme.normal} for own in again)
    # A name that the model took for a finding has no concept, and is not in the published text.
    body = texts["findings"] + texts["impression"]
    other = any(found["concept"] or found["text"] in body for found in record.get("outside_scheme", ()))
    return Prepared(record["status"], texts, labels, cleaned, dropped, other, faithful)


def _in_own_punctuation(cleaner: Cleaner, text: str, *, impression: bool) -> str:
    return cleaner.remove(join_lines(text, impression=impression))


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
