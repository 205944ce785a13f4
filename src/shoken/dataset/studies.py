"""Reports joined to their films by accession number."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from shoken.dataset.films import Film
from shoken.dataset.redaction import Identifier, identifiers_in_columns
from shoken.errors import ShokenError
from shoken.formats.readers.demographics import parse_age, parse_sex, plain
from shoken.schema.records import Report

#: Older ages are given as this one, as so few people reach them.
AGE_CAP = 90


@dataclass(slots=True, eq=False)
class Study:
    """One report, and what becomes of it."""

    #: The report's place in the input, from 1.
    number: int
    report: Report
    accession: str = ""
    #: Why it is left out; empty while it is still in the running.
    reason: str = ""
    detail: str = ""
    films: list[Film] = field(default_factory=list)
    #: The films in use, under ``frontal`` and ``lateral``.
    chosen: dict[str, Film] = field(default_factory=dict)
    #: The id that stands for all of the patient's studies, with the system that gave it.
    patient: tuple[str, str] = ("", "")
    split: str = ""
    #: The text fields as they are published.
    texts: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    cleaned: bool = True
    dropped: tuple[tuple[str, str], ...] = ()
    other_abnormality: bool = False
    #: The paper's exclusions that apply to it, switched off or not.
    objections: list[str] = field(default_factory=list)

    @property
    def taken(self) -> str:
        """YYYYMMDDHHMMSS, or as much of that as is known."""
        dated = [film.taken for film in self.films if film.taken]
        return min(dated) if dated else re.sub(r"\D", "", self.report.get("date", ""))

    @property
    def sex(self) -> str:
        given = [self.report.get("sex", ""), *(film.sex for film in self.films)]
        return next(filter(None, map(parse_sex, given)), "")

    @property
    def age(self) -> int | None:
        """Whole years: from the report, else the film's Patient's Age, else its birth date."""
        ages = [parse_age(self.report.get("age", "")), *(parse_age(film.age) for film in self.films)]
        day = self.taken[:8]
        ages += [(int(day) - int(f.birth_date)) // 10000 for f in self.films if len(f.birth_date) == len(day) == 8]
        return next((min(age, AGE_CAP) for age in ages if age is not None and age >= 0), None)

    @property
    def identifiers(self) -> set[Identifier]:
        report = self.report
        numbers = (self.accession, report.get("patient_id", ""), "" if report.get("id_generated") else report["id"])
        return {
            *(("number", number) for number in numbers),
            ("place", report.get("facility", "")),
            *identifiers_in_columns(report.get("meta", {})),
            *chain.from_iterable(film.identifiers for film in self.films),
        }


def join(reports: Iterable[Report], films: list[Film]) -> list[Study]:
    """A study for each report. Reports and films that find no partner are given their reason."""
    by_accession: defaultdict[str, list[Film]] = defaultdict(list)
    for film in films:
        by_accession[plain(film.accession)].append(film)
    for film in by_accession.pop("", []):
        film.reason = film.reason or "no-accession"

    studies = []
    for number, report in enumerate(reports, 1):
        if not {plain(report.get("accession", "")), plain(report["id"])} & by_accession.keys():
            report = {**report, "text": "", "sections": []}  # an archive's other reports take little memory
        studies.append(Study(number, report, report.get("accession", "")))
    if not any(study.accession for study in studies):
        for study in studies:
            study.accession = "" if study.report.get("id_generated") else study.report["id"]
    if not any(study.accession for study in studies):
        raise ShokenError("The reports have no accession numbers. Name their column with --column accession=NAME.")

    versions: defaultdict[str, list[Study]] = defaultdict(list)
    unpadded = {accession.lstrip("0") for accession in by_accession}
    for study in studies:
        key = plain(study.accession)
        if study.report.get("status", "ok") not in ("ok", "empty"):
            study.reason, study.detail = "unreadable", study.report.get("reason", "")
        elif not key:
            study.reason = "no-accession"
        elif key in by_accession:
            versions[key].append(study)
        else:
            study.reason = "no-film"
            if key.lstrip("0") in unpadded:
                study.detail = "a film's number differs only in leading zeros, which spreadsheets drop"
    for key, own in by_accession.items():
        if key in versions:
            _attach(versions[key], own)
        else:
            for film in own:
                film.reason = film.reason or "no-report"
    return studies


def _attach(versions: list[Study], films: list[Film]) -> None:
    latest = max(versions, key=lambda s: ([int(n) for n in re.findall(r"\d+", s.report.get("version", ""))], s.number))
    latest.films = films
    reported = {plain(study.report.get("patient_id", "")) for study in versions}
    pictured = {plain(film.patient_id) for film in films}
    for study in versions:
        if len(reported - {""}) > 1 or len(pictured - {""}) > 1:
            study.reason = "shared-accession"
        elif study is not latest:
            study.reason = "superseded"
