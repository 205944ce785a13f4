"""FHIR R4: a DiagnosticReport for each report, with an Observation for each finding."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any, cast
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

import orjson

from shoken.interpreting.advice import follow_up_by_lesion
from shoken.interpreting.likeness import sites_of
from shoken.schema.editions import AMENDED, FINAL, PRELIMINARY, WITHDRAWN
from shoken.schema.lesions import Advice, Attribute, Lesion, Score
from shoken.schema.records import RESULTS, Record
from shoken.store.results import CORRECTION
from shoken.store.rows import study_date
from shoken.store.stored_labels import Result
from shoken.vocabulary import Vocabulary

Json = dict[str, Any]

_OWN, _LOINC, _SNOMED = "urn:shoken:", "http://loinc.org", "http://snomed.info/sct"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
#: A narrowed denial has no standard code, and must not be given that of "absent".
_CERTAINTIES = {
    "present": ("Present", "52101004"),
    "suspected": ("Suspected", "415684004"),
    "absent": ("Absent", "2667000"),
    "no_other": ("None beyond what the report describes or qualifies", None),
}
_BUNDLE = b'{"resourceType":"Bundle","type":"collection"'
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")


def bundle(reports: Iterable[list[bytes]]) -> Iterator[bytes]:
    """One Bundle, from each report's entries as JSON."""
    yield _BUNDLE
    any_written = False
    for own in reports:
        yield (b",\n" if any_written else b',"entry":[\n') + b",\n".join(own)
        any_written = True
    yield b"]}\n" if any_written else b"}\n"


def bundle_lines(reports: Iterable[list[bytes]]) -> Iterator[bytes]:
    """A Bundle for each report, one to a line."""
    return (_BUNDLE + b',"entry":[' + b",".join(own) + b"]}\n" for own in reports)


def entries(record: Result, vocabulary: Vocabulary, key: int, *, amended: bool) -> list[Json]:
    """A report's entries. Their ids stay the same from one export to the next."""
    facility, day, text = record.get("facility"), study_date(record), record["text"] * (record["status"] != WITHDRAWN)
    shared: Json = {}
    if patient := record.get("patient_id"):
        shared["subject"] = {"type": "Patient", "identifier": _identifier("patient", facility, patient)}
    if day:
        shared["effectiveDateTime"] = day.isoformat()
    own = cast(Record, {name: [] for name in RESULTS} | record)
    advised, scores = follow_up_by_lesion(own), [*own["scores"], *own["values"]]
    observations = [
        _observation(x, advised.get(x["number"], []), [s for s in scores if s["lesion"] == x["number"]], vocabulary)
        for x in own["lesions"]
    ]
    observations += [_score(score) for score in scores if score["lesion"] is None]
    observations += [_advice(advice) for advice in advised.get(None, ())]
    observations += [
        {"code": {"text": _string(r["text"])}, "dataAbsentReason": _coded(f"{_HL7}data-absent-reason", "unknown")}
        for r in record.get("remarks", ())
        if r["label"] == "unassessable"
    ]
    about = {
        "resourceType": "Observation",
        "status": FINAL
        if record.get("model") == CORRECTION and record.get("report_status") != PRELIMINARY
        else PRELIMINARY,
        "category": [_coded(f"{_HL7}observation-category", "imaging")],
        "method": {"text": f"shoken {record.get('model')}"},
        **shared,
    }
    name = f"{_OWN}{orjson.dumps([facility, record['id'], patient, key]).decode()}"
    members = [_entry(f"{name}/{number}", about | member) for number, member in enumerate(observations, 1)]
    impression = "\n".join(
        text[s["start"] : s["end"]] for s in record.get("sections", ()) if s["label"] == "impression"
    )
    form = {"contentType": "text/plain; charset=utf-8", "data": b64encode(text.encode()).decode()}
    report = {
        "resourceType": "DiagnosticReport",
        "meta": {"tag": [{"system": f"{_OWN}structuring-status", "code": record["status"]}]},
        "identifier": [_identifier("report", facility, record["id"])],
        "status": _status(record, amended),
        "category": [_coded(_LOINC, "LP29684-5")],
        "code": _coded(_LOINC, "18748-4") | {"text": record.get("modality") or "Diagnostic imaging study"},
        **shared,
        "performer": facility and [{"display": facility}],
        "result": [{"reference": member["fullUrl"]} for member in members],
        "conclusion": _string(impression),
        "presentedForm": text and [form],
    }
    return [_entry(name, report), *members]


def _status(record: Result, amended: bool) -> str:
    """FHIR has the same words, and tells a report that was released in error from one that never was."""
    status: str = record.get("report_status", FINAL)
    if status == WITHDRAWN:
        return "entered-in-error" if record["text"].strip() else "cancelled"
    return AMENDED if amended and status == FINAL else status


def _observation(finding: Lesion, advice: list[Advice], scores: list[Score], vocabulary: Vocabulary) -> Json:
    def concept(code: str | None, text: str | None) -> Json:
        known = code and code in vocabulary
        coding = (
            [{"system": f"{_OWN}concept", "code": code, "display": vocabulary[code].name}] if code and known else None
        )
        return _filled({"coding": coding, "text": _string(text or "")})

    def attribute(kind: str, given: Attribute) -> Json:
        # The certainty is in the component's code, where no reader can overlook it.
        return _component(f"{kind}-{given['certainty']}", valueCodeableConcept=concept(given["concept"], given["text"]))

    sizes = {
        "shared-size" if finding["size_shared"] else "size": finding["size_mm"],
        "previous-size": finding["previous_size_mm"],
        "solid-size": finding["solid_size_mm"],
        "short-axis": finding["short_axis_mm"],
        "size-below": finding["size_below_mm"],
        "size-above": finding["size_above_mm"],
    }
    millimetres = {"unit": "mm", "system": "http://unitsofmeasure.org", "code": "mm"}
    components = [_component(name, valueQuantity={"value": mm, **millimetres}) for name, mm in sizes.items() if mm]
    coded = [
        ("side", finding["side"]),
        ("change", finding["change"]),
        *(("site", site) for site in sites_of(finding)[1:]),
    ]
    coded += [("severity", finding["severity"]), ("placement", finding["placement"])]
    components += [_component(name, valueCodeableConcept=concept(code, code)) for name, code in coded if code]
    components += [_component("count", valueInteger=finding["count"])] if finding["count"] else []
    components += [*map(_advice, advice), *map(_score, scores)]
    components += [attribute("diagnosis", diagnosis) for diagnosis in finding["diagnoses"]]
    components += [attribute("characteristic", feature) for feature in finding["characteristics"]]
    meaning, standard = _CERTAINTIES[finding["certainty"]]
    codings = [(_SNOMED, standard), (f"{_OWN}certainty", finding["certainty"])]
    return {
        "code": concept(finding["concept"], finding["text"]),
        "valueCodeableConcept": {"coding": [{"system": s, "code": c} for s, c in codings if c], "text": meaning},
        "bodySite": concept(finding["site"], finding["site_text"]),
        "note": [{"text": _string(finding["sentence"])}],
        "component": components,
    }


def _advice(advice: Advice) -> Json:
    return _component("advice", valueString=_string(advice["text"]))


def _score(score: Score) -> Json:
    return _component(f"score-{score['name']}", valueString=score["value"])


def _entry(name: str, resource: Json) -> Json:
    own = str(uuid5(NAMESPACE_URL, name))
    return {"fullUrl": f"urn:uuid:{own}", "resource": _filled({"resourceType": None, "id": own} | resource)}


def _component(code: str, **value: object) -> Json:
    return {"code": _coded(f"{_OWN}component", code), **value}


def _coded(system: str, code: str) -> Json:
    return {"coding": [{"system": system, "code": code}]}


def _identifier(kind: str, facility: str | None, value: str) -> Json:
    return {"system": f"{_OWN}{kind}" + (f":{quote(facility, safe='')}" if facility else ""), "value": value}


def _string(text: str) -> str:
    return _CONTROL.sub("", text).strip()


def _filled(element: Json) -> Json:
    """FHIR allows no empty element."""
    return {name: value for name, value in element.items() if value}
