"""DICOM structured reports: the text items of the content tree (PS3.3 C.17.3), by section."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from shoken.errors import needs_extra
from shoken.formats.readers.columns import section_named
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.languages import cue, language_data
from shoken.languages.detection import detect_language
from shoken.languages.folding import fold
from shoken.schema.editions import AMENDED, FINAL, PRELIMINARY, WITHDRAWN
from shoken.schema.parts import Piece, assembled
from shoken.schema.records import FIELDS, Report

with needs_extra("dicom"):
    from pydicom import dcmread, uid

#: Dose reports, key images and CAD results are structured reports too, but hold no radiologist's text.
_CLASSES = (uid.BasicTextSRStorage, uid.EnhancedSRStorage, uid.ComprehensiveSRStorage, uid.Comprehensive3DSRStorage)
#: Such documents are also stored in the general classes. Their titles: dose reports, then measurement reports.
_OTHER_TITLES = ("113701", "113500", "126000", "126001", "126002", "126003", "125000", "125100", "125200")
#: The titles of the notes that reject an object: for its quality, for the patient's safety, as the wrong patient's.
_REJECTIONS = ("113001", "113037", "113038")
_SECTION_CODES = {
    **dict.fromkeys(("121060", "121062", "121109", "11329-0", "18785-6", "55115-0", "55752-0"), "history"),
    **dict.fromkeys(("121066", "121068", "18834-2", "55114-3"), "history"),  # earlier studies
    **dict.fromkeys(("121070", "121071", "59776-5", "18782-3"), "findings"),
    **dict.fromkeys(("121072", "121073", "121076", "121077", "19005-8", "55110-1"), "impression"),
    **dict.fromkeys(("121078", "55107-7"), "addendum"),
}
#: Known absent and absent, in SNOMED CT and by their older codes.
_ABSENT = ("410516002", "272519000", "2667000", "G-A46B", "R-4089B")
_FIELDS = {
    "accession": "AccessionNumber",
    "patient_id": "PatientID",
    "date": "StudyDate",
    "facility": "InstitutionName",
    "sex": "PatientSex",
    "age": "PatientAge",
    "study_uid": "StudyInstanceUID",
    "document_uid": "SOPInstanceUID",
}


def read(source: Source) -> Iterator[Report]:
    try:
        with warnings.catch_warnings(action="ignore"):  # pydicom's warnings quote values
            documents = list(_documents(source.whole()))
    except Exception:  # pydicom raises many kinds of error for a damaged file
        yield {**unreadable(source.label, "", "the file is not DICOM, or is damaged"), "source": source.name}
        return
    source.skipped += not documents
    for row, pieces in documents:
        row = {name: value for name, value in row.items() if value}
        report = report_from_row(row, {name: name for name in row if name in FIELDS}, 1, place=source.name)
        whole = assembled(pieces)
        report["text"] = whole["text"]
        if any(piece.label != "findings" for piece in pieces):
            report["sections"] = whole["sections"]
        if report.get("id_generated"):
            report["id"] = source.label
        if "\ufffd" in report["text"] or "\x1b" in report["text"]:
            report |= {"status": "unreadable", "reason": "the text is not in the file's Specific Character Set"}
        yield {**report, "source": source.name}


def _documents(file: str | bytes) -> Iterator[tuple[dict[str, str], list[Piece]]]:
    """A report; or for a rejection note, the withdrawal of each report that it names."""
    dataset = dcmread(io.BytesIO(file) if isinstance(file, bytes) else file, stop_before_pixels=True, force=True)
    kind = dataset.get("SOPClassUID") or dataset.file_meta.MediaStorageSOPClassUID
    title, words = _code(dataset, "ConceptNameCodeSequence")
    rejects = kind == uid.KeyObjectSelectionDocumentStorage and title in _REJECTIONS
    is_other = title in _OTHER_TITLES or cue("not_a_report", file="statuses").search(fold(words))
    if not rejects and (kind not in _CLASSES or is_other):
        return
    content: Any = dataset.get_item("ContentSequence")
    if content.is_raw and len(content.value) < content.length:
        raise EOFError  # pydicom would read a file that is cut short as far as it goes
    row = {field: _text(dataset, keyword) for field, keyword in _FIELDS.items()}
    row["version"] = _text(dataset, "ContentDate") + _text(dataset, "ContentTime")
    if rejects:
        for named in (named for item in dataset.ContentSequence for named in item.get("ReferencedSOPSequence") or ()):
            if named.ReferencedSOPClassUID in _CLASSES:
                yield row | {"report_status": WITHDRAWN, "document_uid": str(named.ReferencedSOPInstanceUID)}, []
    elif pieces := list(_pieces(dataset, "findings")):  # numbers and codes alone are no radiologist's report
        procedure = _code(dataset, "PerformedProcedureCodeSequence")[1]
        yield row | {"report_status": _status(dataset), "procedure": procedure}, pieces


def _status(dataset: Any) -> str:
    """From the flags of PS3.3 C.17.2."""
    flag, verified = dataset.get("PreliminaryFlag"), dataset.get("VerificationFlag")
    unsigned = verified == "UNVERIFIED" or (not verified and dataset.get("CompletionFlag") == "PARTIAL")
    if flag == "PRELIMINARY" or (not flag and unsigned):
        return PRELIMINARY
    return AMENDED if dataset.get("PredecessorDocumentsSequence") else FINAL if flag or verified else ""


def _pieces(parent: Any, inherited: str) -> Iterator[Piece]:
    for item in parent.get("ContentSequence") or ():
        if item.get("RelationshipType") in ("HAS OBS CONTEXT", "HAS ACQ CONTEXT", "HAS CONCEPT MOD"):
            continue  # who read the study, and the like
        code, name = _code(item, "ConceptNameCodeSequence")
        own = _SECTION_CODES.get(code) or section_named(name)
        section = own if own and (inherited == "findings" or own == "history") else inherited
        if text := _text(item, "TextValue"):
            modifiers = (_code(child, "ConceptCodeSequence") for child in item.get("ContentSequence") or ())
            absent = any(code in _ABSENT or fold(name) == fold("known absent") for code, name in modifiers)
            yield Piece(section, _denied(text) if absent else text)
        yield from _pieces(item, section)


def _denied(text: str) -> str:
    """The modifier in words, which the model reads as it does any denial."""
    wordings = {code: table["denied"] for code, table in language_data("statuses").items() if "denied" in table}
    wording: str = wordings.get(detect_language(text) or "", "{}: absent.")
    phrases = [phrase.strip() for phrase in re.split("[.\u3002\uff0e\r\n](?!\\d)", text) if phrase.strip()]
    return "".join(p + "\n" if cue("denial", file="statuses").search(fold(p)) else wording.format(p) for p in phrases)


def _code(item: Any, keyword: str) -> tuple[str, str]:
    """The value and the meaning of a code sequence's item."""
    code: Any = next(iter(item.get(keyword) or ()), {})
    return _text(code, "CodeValue"), _text(code, "CodeMeaning")


def _text(item: Any, keyword: str) -> str:
    """pydicom decodes ISO 2022 IR 58, but leaves its escape in the value."""
    return str(item.get(keyword) or "").replace("\x1b$)A", "")
