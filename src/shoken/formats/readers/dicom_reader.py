"""DICOM structured reports: the text items of the content tree (PS3.3 C.17.3), by section."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

from shoken.errors import needs_extra
from shoken.formats.readers.columns import section_named
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import report_from_row
from shoken.schema.records import Report

with needs_extra("dicom"):
    from pydicom import dcmread, uid

#: Dose reports, key images and CAD results are structured reports too, but hold no radiologist's text.
_CLASSES = (uid.BasicTextSRStorage, uid.EnhancedSRStorage, uid.ComprehensiveSRStorage, uid.Comprehensive3DSRStorage)
_SECTION_CODES = {
    **dict.fromkeys(("121060", "121062", "121109", "11329-0", "18785-6", "55115-0"), "history"),
    **dict.fromkeys(("121070", "121071", "59776-5", "18782-3"), "findings"),
    **dict.fromkeys(("121072", "121073", "121076", "121077", "19005-8", "55110-1"), "impression"),
}
_FIELDS = {
    "accession": "AccessionNumber",
    "patient_id": "PatientID",
    "date": "StudyDate",
    "facility": "InstitutionName",
    "sex": "PatientSex",
    "age": "PatientAge",
}


def read(source: Source) -> Iterator[Report]:
    try:
        with warnings.catch_warnings(action="ignore"):  # pydicom's warnings quote values
            row = _row(source.whole())
    except Exception:  # pydicom raises many kinds of error for a damaged file
        yield {**unreadable(source.label, "", "the file is not DICOM, or is damaged"), "source": source.name}
        return
    if row is None:
        source.skipped += 1
        return
    report = report_from_row(row, {name: name for name in row}, 1, place=source.name)
    if report.get("id_generated"):
        report["id"] = source.label
    if "\ufffd" in report["text"] or "\x1b" in report["text"]:
        report |= {"status": "unreadable", "reason": "the text is not in the file's Specific Character Set"}
    yield {**report, "source": source.name}


def _row(file: str | bytes) -> dict[str, str] | None:
    dataset = dcmread(io.BytesIO(file) if isinstance(file, bytes) else file, stop_before_pixels=True, force=True)
    if (dataset.get("SOPClassUID") or dataset.file_meta.MediaStorageSOPClassUID) not in _CLASSES:
        return None
    content: Any = dataset.get_item("ContentSequence")
    if content.is_raw and len(content.value) < content.length:
        raise EOFError  # pydicom would read a file that is cut short as far as it goes
    texts: dict[str, list[str]] = {}
    for section, text in _texts(dataset, "findings"):
        texts.setdefault(section, []).append(text)
    row = {field: str(dataset.get(keyword) or "") for field, keyword in _FIELDS.items()}
    row["version"] = f"{dataset.get('ContentDate') or ''}{dataset.get('ContentTime') or ''}"
    return row | {section: "\n".join(parts) for section, parts in texts.items()}


def _texts(parent: Any, inherited: str) -> Iterator[tuple[str, str]]:
    for item in parent.get("ContentSequence") or ():
        if item.get("RelationshipType") in ("HAS OBS CONTEXT", "HAS ACQ CONTEXT", "HAS CONCEPT MOD"):
            continue  # who read the study, and the like
        section = inherited
        for name in item.get("ConceptNameCodeSequence") or () if inherited == "findings" else ():
            section = _SECTION_CODES.get(name.get("CodeValue")) or section_named(name.get("CodeMeaning", "")) or section
        if item.get("TextValue"):
            yield section, str(item.TextValue)
        yield from _texts(item, section)
