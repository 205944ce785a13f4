"""What a film's header says about whose it is, what it shows and whether it is safe to use."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shoken.dataset.redaction import Identifier
from shoken.imaging.dicom_files import UNREADABLE, UnusableError, opened, values
from shoken.languages.patterns import merged_data

if TYPE_CHECKING:
    from pydicom import Dataset

_RADIOGRAPHS = ("CR", "DX", "DR", "RG", "")
_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"
_POSITIONS = {"PA": "PA", "AP": "AP", "LL": "lateral", "RL": "lateral", "LAT": "lateral", "LA": "lateral"}
#: Names are found by their value representation.
_IDENTIFYING = {
    "number": (
        "PatientID",
        "OtherPatientIDs",
        "AccessionNumber",
        "StudyID",
        "AdmissionID",
        "PatientTelephoneNumbers",
        "PatientBirthDate",
        "StudyInstanceUID",
        "SeriesInstanceUID",
        "SOPInstanceUID",
    ),
    "place": ("InstitutionName", "InstitutionAddress", "PatientAddress"),
}


@dataclass(slots=True, eq=False)
class Film:
    path: Path
    #: Why it is left out; empty while it is still in the running.
    reason: str = ""
    detail: str = ""
    accession: str = ""
    patient_id: str = ""
    uid: str = ""
    #: ``PA``, ``AP``, ``lateral``, ``other``, or empty where nothing in the header tells.
    view: str = ""
    #: The study's and the series' descriptions.
    description: str = ""
    #: YYYYMMDD and HHMMSS, or as much of that as there is.
    taken: str = ""
    #: Among films of one view, the greatest is kept.
    rank: tuple[bool, bool, str, int, int] = (False, False, "", 0, 0)
    sex: str = ""
    age: str = ""
    birth_date: str = ""
    identifiers: tuple[Identifier, ...] = ()
    #: The lines of text masked in its image.
    masked: int = 0


def read_film(path: Path) -> Film:
    try:
        with opened(path, pixels=False) as data:
            return _film(path, data)
    except UnusableError as error:
        return Film(path, error.reason, error.detail)


def crashed(path: Path) -> Film:
    return Film(path, UNREADABLE, "the file crashed the reader")


def _text(data: "Dataset", *keywords: str) -> str:
    return " ".join(_decoded(str(value), data).strip() for keyword in keywords for value in values(data, keyword))


def _decoded(text: str, data: "Dataset") -> str:
    """Chinese systems often write GB18030 and declare nothing, or Latin-1."""
    text = text.replace("\x1b$)A", "")  # the escape of ISO 2022 IR 58, which pydicom leaves in the value
    if text.isascii() or data.get("SpecificCharacterSet") not in (None, "", "ISO_IR 100"):
        return text
    try:
        return text.encode("latin-1").decode("gb18030")
    except UnicodeError:
        return text


def _film(path: Path, data: "Dataset") -> Film:
    day = _text(data, "StudyDate") or _text(data, "AcquisitionDate") or _text(data, "ContentDate")
    moment = next(filter(None, (_text(data, f"{k}Date", f"{k}Time") for k in ("Acquisition", "Content", "Series"))), "")
    series, instance = (int(re.sub(r"\D", "", _text(data, k)) or 0) for k in ("SeriesNumber", "InstanceNumber"))
    finished = _text(data, "PresentationIntentType") != "FOR PROCESSING"
    return Film(
        path,
        _objection(data),
        accession=_text(data, "AccessionNumber"),
        patient_id=_text(data, "PatientID"),
        uid=_text(data, "SOPInstanceUID"),
        view=_view(data),
        description=_text(data, "StudyDescription", "SeriesDescription", "ProtocolName"),
        taken=re.sub(r"\D", "", day and day + _text(data, "StudyTime"))[:14],
        rank=(finished, not _text(data, "ImageType").startswith("DERIVED"), moment, series, instance),
        sex=_text(data, "PatientSex"),
        age=_text(data, "PatientAge"),
        birth_date=re.sub(r"\D", "", _text(data, "PatientBirthDate")),
        identifiers=_identifiers(data),
    )


def _objection(data: "Dataset") -> str:
    if _text(data, "BurnedInAnnotation").upper().startswith("Y"):
        return "burned-in-text"
    kinds = (_text(data, "SOPClassUID"), _text(data.file_meta, "MediaStorageSOPClassUID"))
    if (
        any(f"{kind}.".startswith(f"{_SECONDARY_CAPTURE}.") for kind in kinds)
        or _text(data, "ConversionType")
        or "SCREEN" in _text(data, "ImageType").upper()
    ):
        return "secondary-capture"
    if _text(data, "Modality").upper() not in _RADIOGRAPHS:
        return "not-a-radiograph"
    part = _text(data, "BodyPartExamined")
    return "not-chest" if part and not re.search(merged_data("exclusions")["chest"], part, re.IGNORECASE) else ""


def _view(data: "Dataset") -> str:
    if position := _text(data, "ViewPosition").upper():
        return _POSITIONS.get(position) or _named_view(position) or "other"
    clues = [_text(code, "CodeMeaning") for code in values(data, "ViewCodeSequence")]
    clues += [_text(data, k) for k in ("SeriesDescription", "AcquisitionDeviceProcessingDescription", "ProtocolName")]
    # The direction of the rows is across the body in a frontal film, and from front to back in a lateral one.
    across = {"L": "PA", "R": "PA", "A": "lateral", "P": "lateral"}.get(_text(data, "PatientOrientation")[:1], "")
    return next(filter(None, map(_named_view, clues)), across)


def _named_view(text: str) -> str:
    views = {
        view for view, words in merged_data("exclusions")["views"].items() if re.search(words, text, re.IGNORECASE)
    }
    if "frontal" in views:
        views = views - {"frontal"} | ({"AP"} if "AP" in views else {"PA"})
    if "other" in views:
        return "" if "PA" in views else "other"
    return views.pop() if len(views) == 1 else ""


def _identifiers(data: "Dataset") -> tuple[Identifier, ...]:
    from pydicom.datadict import dictionary_has_tag, dictionary_VR, keyword_for_tag

    # Going by the dictionary leaves the other elements unparsed, which is quicker, and they may be malformed.
    tags = filter(dictionary_has_tag, data.keys())
    keywords = {**_IDENTIFYING, "name": [keyword_for_tag(tag) for tag in tags if dictionary_VR(tag) == "PN"]}
    found = [(kind, str(value)) for kind in keywords for keyword in keywords[kind] for value in values(data, keyword)]
    return tuple({*found, *((kind, _decoded(value, data)) for kind, value in found)})
