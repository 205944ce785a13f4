"""From a report to its record: language, sections, marks and their interpretation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import cast

from shoken.errors import ShokenError, failure
from shoken.extraction.extractor import Extractor
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.lockstep import Phase, Steps, Stepwise
from shoken.extraction.network import Network
from shoken.extraction.target_lists import with_listed_lesions
from shoken.interpreting import interpret
from shoken.languages import languages
from shoken.languages.detection import detect_language, is_garbled
from shoken.languages.sections import body_of, find_sections, has_header
from shoken.schema.marks import Mark, annotations, marks_of, within
from shoken.schema.records import RESULTS, Marked, Marks, Record, Report, Span
from shoken.vocabulary import Vocabulary, load_vocabulary

MAX_CHARACTERS = 1_000_000

#: A model folder's ``kind`` to what loads it.
EXTRACTORS: dict[str, Callable[[Path, Vocabulary], Extractor]] = {
    "structurer": Network,
    "llm-structurer": lambda folder, _: resolve_name("shoken.llm.extractor:LlmExtractor")(folder),
}


class Structurer(Stepwise[Record]):
    """A model and a vocabulary, ready to structure reports."""

    def __init__(self, extractor: Extractor, vocabulary: Vocabulary, language: str | None = None) -> None:
        if language is not None and language not in languages():
            raise ShokenError(f"The language {language!r} is not supported; choose from {', '.join(languages())}.")
        self.extractor, self.vocabulary, self.language = extractor, vocabulary, language

    def steps(self, report: Report) -> Steps[Record]:
        """The record for a report. One that cannot be structured gets a status that says why, and raises nothing."""
        record: Report = {"id": report.get("id", "1"), "status": "ok", **report, "model": self.extractor.id}
        record.pop("labels", None)
        if record["status"] != "ok":
            return _refuse(record, record["status"], record.get("reason", "the report could not be read"))
        text = record["text"]
        if len(text) > MAX_CHARACTERS:
            return _refuse(record, "over_limit", f"the report has more than {MAX_CHARACTERS:,} characters")
        if is_garbled(text):
            return _refuse(record, "unreadable", "the text was garbled before it was saved; export it again")
        record["sections"] = find_sections(text, record.get("sections", ()))
        body = body_of(text, record["sections"])
        if not any(map(str.isalpha, body)):
            return _refuse(record, "empty", "the report has no findings or impression text")
        language = self.language or detect_language(body)
        if language is None:
            return _refuse(record, "unsupported_language", f"the report is in none of: {', '.join(languages())}")
        record["language"] = language
        try:
            marks = yield from self._mark(text, language, record["sections"])
            yield Phase.INTERPRET
            return interpret({**record, **marks}, self.vocabulary)
        except Exception as error:  # one report must not stop a run
            return _refuse(record, *failure(error))

    def _mark(self, text: str, language: str, sections: list[Span]) -> Steps[Marks]:
        parts = []
        for section in sections[has_header(text, sections) :]:
            if section["label"] != "history":
                own = text[section["start"] : section["end"]]
                marks = yield from self.extractor.steps(own, language)
                parts.append((section["start"], own, marks))
        yield Phase.MARKS
        return annotations(text, join_sections((at, with_listed_lesions(own, marks)) for at, own, marks in parts))


def split_sections(record: Marked) -> Iterator[tuple[int, str, list[Mark]]]:
    """The offset, text and marks of each section of an annotated report that an extractor would read."""
    text, marks = record["text"], marks_of(record)
    for section in find_sections(text, record.get("sections", ())):
        if section["label"] != "history":
            start, end = section["start"], section["end"]
            yield start, text[start:end], within(marks, start, end)


def join_sections(parts: Iterable[tuple[int, list[Mark]]]) -> list[Mark]:
    """One list of marks for a report, from each section's offset and its marks."""
    joined: list[Mark] = []
    for offset, marks in parts:
        before = len(joined)
        if offset or before:
            marks = [Mark(m[0], m[1] + offset, m[2] + offset, m[3], [t + before for t in m[4]]) for m in marks]
        joined += marks
    return joined


def load_structurer(
    model: str | Path | None = None, *, vocabulary: Sequence[str | Path] = (), language: str | None = None
) -> Structurer:
    """The structurer for a model folder and the user's term files. Loading is cached until one of them changes."""
    folder = locate(model)
    files = tuple(map(Path, vocabulary))
    terms = load_vocabulary(files)
    return Structurer(_load_extractor(folder, read_manifest(folder)["id"] if model else "", terms), terms, language)


@lru_cache(maxsize=4)
def _load_extractor(folder: Path, _model_id: str, vocabulary: Vocabulary) -> Extractor:
    kind = read_manifest(folder)["kind"]
    if kind not in EXTRACTORS:
        raise ShokenError(f"{folder} holds a {kind} model, which cannot structure reports.")
    return EXTRACTORS[kind](folder, vocabulary)


def _refuse(report: Report, status: str, reason: str) -> Record:
    nothing: dict[str, object] = {name: [] for name in RESULTS}
    return cast(Record, {**report, "text": report.get("text", ""), "status": status, "reason": reason, **nothing})
