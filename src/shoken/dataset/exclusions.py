"""Which films stand for a study, and which studies are left out."""

import re
from collections.abc import Iterator

from shoken.dataset.films import Film
from shoken.dataset.studies import Study
from shoken.languages.patterns import merged_data

#: The exclusions that a user can switch off.
SWITCHABLE = ("under-18", "bedside", "pneumoconiosis", "rib-series", "too-brief", "irregular", "ap", "patient-mismatch")


def objections(study: Study, min_length: int) -> Iterator[str]:
    """The paper's exclusions that apply to a study whose text has been cleaned."""
    rules, report = merged_data("exclusions"), study.report
    if (age := study.age) is not None and age < 18:
        yield "under-18"
    cells = report.get("meta", {}).items()
    named = [str(cell) for name, cell in cells if re.search(rules["examination_columns"], str(name), re.IGNORECASE)]
    body = study.texts["findings"] + study.texts["impression"]
    # What is not published, such as an occupation or garbled characters, still decides.
    fields = {
        name: "。".join([text, *(clause for own, clause in study.dropped if own == name)])
        for name, text in study.texts.items()
    }
    places = {
        "examination": "\n".join([report.get("modality", ""), *named, *(film.description for film in study.films)]),
        "clinical": fields["clinical_diagnosis"] + fields["clinical_description"],
        "report": fields["findings"] + fields["impression"],
    }
    for reason in rules["examination"]:
        if any(re.search(rules[p][reason], text, re.IGNORECASE) for p, text in places.items() if reason in rules[p]):
            yield reason
    if sum(map(str.isalnum, body)) < min_length:
        yield "too-brief"
    if re.search(rules["garbled"], places["report"]):
        yield "irregular"


def choose_films(study: Study, *, allow_ap: bool) -> dict[Film, str]:
    """Set the study's frontal and lateral film, and give the reason for passing over each of its other usable films."""
    passed: dict[Film, str] = {}
    distinct: dict[object, Film] = {}
    for film in study.films:
        if not film.reason and distinct.setdefault(film.uid or film.path, film) is not film:
            passed[film] = "duplicate"
    # A film of unknown view is taken for the PA film only if no other film of the study, usable or not, could be that.
    possible = {film.uid or film.path for film in study.films if film.view != "lateral"}
    study.chosen = {}
    for film in sorted(distinct.values(), key=lambda film: (film.view != "AP", film.rank), reverse=True):
        if not film.view and len(possible) > 1:
            passed[film] = "unknown-view"
        elif film.view == "other":
            passed[film] = "other-view"
        elif film.view == "AP" and not allow_ap:
            passed[film] = "ap"
        elif study.chosen.setdefault("lateral" if film.view == "lateral" else "frontal", film) is not film:
            passed[film] = "extra-film"
    return passed
