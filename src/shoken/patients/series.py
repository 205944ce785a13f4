"""Following one patient's findings from study to study."""

import datetime
from collections.abc import Iterable
from typing import NamedTuple

from shoken.interpreting.likeness import (
    ANYTHING,
    Likeness,
    is_plural,
    is_positive,
    likeness_of,
)
from shoken.interpreting.sizes import size_change
from shoken.patients.assignment import probabilities
from shoken.patients.candidates import NEGLIGIBLE, candidates_of
from shoken.patients.odds import Track, denies, odds
from shoken.patients.timelines import STATUS_OF, Point, Timeline, growth
from shoken.schema.lesions import Certainty, Change, Lesion
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary

#: A link is made at this probability. Below it, a finding is ambiguous unless it is as surely no known lesion.
_SURE = 0.8
_CANDIDATE = 0.05


class Study(NamedTuple):
    key: int
    record: Record
    date: datetime.date


def follow(studies: Iterable[Study], vocabulary: Vocabulary) -> list[Timeline]:
    """The timelines of one patient's studies, which come oldest first."""
    series = _Series(vocabulary)
    for study in studies:
        series.add(study)
    return [series.lesion(track) for track in series.tracks]


class _Series:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.likeness = vocabulary, likeness_of(vocabulary)
        self.tracks: list[Track] = []
        self.studies: list[Study] = []
        #: Each modality and region of the body that an earlier study spoke of.
        self.examined: set[tuple[str | None, str | None]] = set()

    def add(self, study: Study) -> None:
        findings = study.record["lesions"]
        mentions = [
            f for f in findings if (is_positive(f) and f["concept"] != ANYTHING) or f["change"] == Change.RESOLVED
        ]
        known = list(self.tracks)
        rows = candidates_of(mentions, known, self.likeness)
        for track in known:
            track.skipped += 1
        possible: set[Track] = set()
        for finding, row, shares in zip(mentions, rows, probabilities(rows), strict=True):
            candidates = [known[at] for at, share in shares.items() if share >= min(_CANDIDATE, 0.5 / len(shares))]
            best = max(shares, key=shares.__getitem__, default=None)
            if best is not None and shares[best] >= _SURE:
                self._extend(known[best], finding, study)
                continue
            doubtful = best is not None and sum(shares.values()) > 1 - _SURE
            if doubtful or is_plural(finding):
                possible.update(known[at] for at in row)
            if is_positive(finding) or doubtful:
                self._open(finding, study, candidates if doubtful else [])
        denials = [finding for finding in findings if finding["certainty"] == Certainty.ABSENT]
        for track in known:
            if track.skipped and not track.resolved and track not in possible:
                self._resolve(track, denials, findings, study)
        self.studies.append(study)
        self.examined |= {(study.record.get("modality"), self.vocabulary.region(f["site"])) for f in findings}

    def lesion(self, track: Track) -> Timeline:
        points, latest = track.points, self.studies[-1]
        last = track.mentions[-1]
        placed = self._narrowest(track)
        status = points[-1]["status"]
        if points[-1]["date"] < latest.date and not track.resolved:
            unassessable = _unassessable(track, latest, self.likeness)
            status = "ambiguous" if track.succeeded else "not_assessable" if unassessable else "not_mentioned"
        trend, doubling_days = growth(points)
        spoken = {point["date"] for point in points}
        end = points[-1]["date"] if track.resolved else latest.date
        return {
            "patient_id": latest.record["patient_id"],
            "facility": latest.record.get("facility"),
            "lesion": track.number,
            "finding": last["text"],
            "concept": last["concept"],
            "site": placed["site"],
            "site_text": placed["site_text"],
            "side": placed["side"],
            "status": status,
            "trend": trend,
            "doubling_days": doubling_days,
            "ambiguous": bool(track.candidates),
            "candidates": track.candidates,
            "points": points,
            "not_mentioned": sorted({s.date for s in self.studies if points[0]["date"] < s.date <= end} - spoken),
        }

    def _extend(self, track: Track, finding: Lesion, study: Study) -> None:
        if finding["change"] == Change.RESOLVED:
            status = "resolved"
        elif track.resolved:
            status = "new"
        else:
            earlier = track.last_sized()
            comparable = earlier and not (earlier["size_shared"] or finding["size_shared"])
            measured = size_change(earlier["size_mm"], finding["size_mm"]) if earlier and comparable else None
            change = (
                finding["change"] if finding["change"] not in (None, Change.CHANGED) else measured or finding["change"]
            )
            status = STATUS_OF.get(change or "", "seen")
        if is_positive(finding):
            track.mentions.append(finding)
        track.points.append(_point(finding, study, status))
        track.skipped, track.succeeded = 0, False

    def _open(self, finding: Lesion, study: Study, candidates: list[Track]) -> None:
        region = self.vocabulary.region(finding["site"])
        unseen = region is not None and (study.record.get("modality"), region) in self.examined
        status = "ambiguous" if candidates else STATUS_OF.get(finding["change"] or "", "new" if unseen else "seen")
        for candidate in candidates:
            candidate.succeeded = bool(candidate.skipped) and is_positive(finding)
        status = "resolved" if finding["change"] == Change.RESOLVED else status
        numbers = [candidate.number for candidate in candidates]
        self.tracks.append(Track(len(self.tracks) + 1, [finding], [_point(finding, study, status)], numbers))

    def _resolve(self, track: Track, denials: list[Lesion], findings: list[Lesion], study: Study) -> None:
        """A denial ends a lesion only if the study could have shown it, and reports nothing like it."""
        modalities = {study.record.get("modality"), track.points[-1]["modality"]} - {None}
        denial = next((d for d in denials if denies(d, track, self.likeness, self.vocabulary)), None)
        if denial is None or len(modalities) > 1 or _unassessable(track, study, self.likeness):
            return
        if not any(is_positive(f) and odds(track, f, self.likeness) > NEGLIGIBLE for f in findings):
            track.points.append(_point(denial, study, "resolved"))

    def _narrowest(self, track: Track) -> Lesion:
        chosen = track.mentions[-1]
        for mention in reversed(track.mentions):
            if mention["site"] != chosen["site"] and (
                not chosen["site"] or self.likeness.within(mention["site"], chosen["site"])
            ):
                chosen = mention
        return chosen


def _unassessable(track: Track, study: Study, likeness: Likeness) -> bool:
    """Whether the study says that it could not assess the lesion's site, or names nothing and so means all of it."""
    site = track.mentions[-1]["site"]
    return any(
        not remark.get("sites")
        or any(likeness.within(site, named) or (site and likeness.within(named, site)) for named in remark["sites"])
        for remark in study.record.get("remarks", ())
        if remark["label"] == "unassessable"
    )


def _point(finding: Lesion, study: Study, status: str) -> Point:
    return {
        "report_id": study.record["id"],
        "date": study.date,
        "modality": study.record.get("modality"),
        "status": status,
        "finding": finding["text"],
        "certainty": finding["certainty"],
        "site_text": finding["site_text"],
        "size_mm": finding["size_mm"] if is_positive(finding) else None,
        "solid_size_mm": finding["solid_size_mm"] if is_positive(finding) else None,
        "size_shared": finding["size_shared"],
        "sentence": finding["sentence"],
        "report_key": study.key,
        "number": finding["number"],
    }
