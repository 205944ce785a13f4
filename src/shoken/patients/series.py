"""Following one patient's findings from study to study."""

import datetime
from bisect import bisect_right
from collections.abc import Iterable

from shoken.interpreting.likeness import ANYTHING, Near, is_plural, is_positive, likeness_of
from shoken.interpreting.sizes import size_change
from shoken.patients.anchors import find_again
from shoken.patients.assignment import probabilities
from shoken.patients.candidates import NEGLIGIBLE, candidates_of
from shoken.patients.linkable import Linkable, place_of
from shoken.patients.odds import MEMORY, Track, denies, is_plain_denial, odds
from shoken.patients.timelines import STATUS_OF, Decision, Point, Study, Timeline, growth, sizes_alike
from shoken.schema.lesions import Change, Lesion, Reference
from shoken.vocabulary import Vocabulary

#: A link is made at this probability. Below it, a finding is ambiguous unless it is as surely no known lesion.
_SURE = 0.8
_CANDIDATE = 0.05


class Series:
    """One patient's studies, oldest first, with their findings linked."""

    def __init__(self, studies: Iterable[Study], vocabulary: Vocabulary, decisions: Iterable[Decision] = ()) -> None:
        self.vocabulary, self.likeness = vocabulary, likeness_of(vocabulary)
        self.tracks: list[Track] = []
        self.studies: list[Study] = []
        #: By a report's key and a finding's number.
        self.track_of: dict[tuple[int, int], Track] = {}
        #: The key of the first study of each modality that spoke of each region of the body.
        self._examined: dict[tuple[str | None, str | None], int] = {}
        #: The first report of each operation that removed something, by its side and site.
        self._resections: dict[tuple[str | None, str | None], tuple[Study, Lesion]] = {}
        self._linkable = Linkable(self.likeness)
        for study in studies:
            self._add(study)
        for decision in decisions:
            self._obey(decision)

    def timelines(self) -> list[Timeline]:
        numbers = {track: number for number, track in enumerate(self.tracks, 1)}
        dates = sorted({study.date for study in self.studies})
        return [self._timeline(track, numbers, dates) for track in self.tracks]

    def resection_of(self, lesion: Lesion, seen: Study) -> Study | None:
        """The study that first reports an operation on a lesion's site, after it was seen.

        Wider words for an operation that was already known then, such as "liver resection", are no new one.
        """
        likeness, operations = self.likeness, self._resections.values()
        for study, operation in operations:
            if study.date > seen.date and likeness.near(lesion, operation) >= Near.NESTED:
                earlier = (x for own, x in operations if own.date <= seen.date and likeness.near(x, operation))
                if not any(likeness.within(x["site"], operation["site"] or "") for x in earlier):
                    return study
        return None

    def is_unassessable(self, site: str | None, study: Study) -> bool:
        """Whether the study says that it could not assess a site, or names nothing and so means all of it."""
        within = self.likeness.within
        return any(
            not remark.get("sites") or any(within(site, own) or (site and within(own, site)) for own in remark["sites"])
            for remark in study.record.get("remarks", ())
            if remark["label"] == "unassessable"
        )

    def _obey(self, decision: Decision) -> None:
        """A decision waits, unused, while either of its findings is in no report of this patient."""
        ends = []
        for key, anchor in (decision.first, decision.second):
            lesions = (x for study in self.studies if study.key == key for x in study.record["lesions"])
            lesion = find_again(anchor, (x for x in lesions if (key, x["number"]) in self.track_of), self.likeness)
            if lesion is None:
                return
            ends.append((self.track_of[key, lesion["number"]], lesion))
        (first, _), (second, lesion) = ends
        order = {study.key: at for at, study in enumerate(self.studies)}

        def position(entry: tuple[Study, Lesion]) -> tuple[int, int]:
            return order[entry[0].key], entry[1]["number"]

        if decision.same and first is not second:
            first, second = sorted((first, second), key=self.tracks.index)
            self.tracks.remove(second)
            self._replay(first, sorted(first.entries + second.entries, key=position))
            for track in self.tracks:
                track.candidates = list(dict.fromkeys(first if own is second else own for own in track.candidates))
        elif not decision.same and first is second:
            entries = first.entries
            if cut := next(at for at, entry in enumerate(entries) if entry[1] is lesion):
                self.tracks.append(second := Track())
                self._replay(first, entries[:cut])
                self._replay(second, entries[cut:])
        for track, other in ((first, second), (second, first)):
            track.corrected, track.candidates = True, [own for own in track.candidates if own not in (track, other)]
            if not track.candidates and track.points[0]["status"] == "ambiguous":
                self._replay(track, track.entries)
        self.tracks.sort(key=lambda track: position(track.entries[0]))

    def _replay(self, track: Track, entries: list[tuple[Study, Lesion]]) -> None:
        track.entries, track.mentions, track.points = [], [], []
        for study, finding in entries:
            self._extend(track, finding, study)

    def _add(self, study: Study) -> None:
        findings = study.record["lesions"]
        mentions = [
            f for f in findings if (is_positive(f) and f["concept"] != ANYTHING) or f["change"] == Change.RESOLVED
        ]
        denials = list(filter(is_plain_denial, findings))
        known = self._linkable.tracks_for(mentions + denials)
        rows = candidates_of(mentions, known, self.likeness)
        possible: set[Track] = set()
        unsure = []
        for finding, row, shares in zip(mentions, rows, probabilities(rows), strict=True):
            best = max(shares, key=shares.__getitem__, default=None)
            if best is not None and shares[best] >= _SURE:
                self._extend(known[best], finding, study)
            else:
                unsure.append((finding, row, shares))
        for finding, row, shares in unsure:
            if not is_positive(finding) and row and max(row.values()) >= _SURE * (1 + sum(row.values())):
                # The findings and the impression may both say that one lesion has gone, and are no rivals for it.
                if not (gone := known[max(row, key=row.__getitem__)]).is_in(study):
                    self._extend(gone, finding, study)
                continue
            candidates = [known[at] for at, share in shares.items() if share >= min(_CANDIDATE, 0.5 / len(shares))]
            doubtful = sum(shares.values()) > 1 - _SURE
            if doubtful or is_plural(finding):
                possible.update(known[at] for at in row)
            if is_positive(finding) or doubtful:
                self._open(finding, study, candidates if doubtful else [])
        for track in known if denials else ():
            if not (track.is_in(study) or track.resolved or track in possible):
                self._resolve(track, denials, findings, study)
        for finding in mentions:
            if finding["site"] and is_positive(finding) and self.vocabulary.is_a(finding["concept"], "resection"):
                self._resections.setdefault((finding["side"], finding["site"]), (study, finding))
        for region in {self.vocabulary.region(f["site"]) for f in findings}:
            self._examined.setdefault((study.modality, region), study.key)
        self._linkable.next_study()
        self.studies.append(study)

    def _timeline(self, track: Track, numbers: dict[Track, int], dates: list[datetime.date]) -> Timeline:
        points, latest = track.points, self.studies[-1]
        last = track.mentions[-1]
        placed = self._narrowest(track)
        status = points[-1]["status"]
        if points[-1]["date"] < latest.date and not track.resolved:
            unassessable = self.is_unassessable(last["site"], latest)
            status = "ambiguous" if track.succeeded else "not_assessable" if unassessable else "not_mentioned"
            if last["site"] and self._resections and self._is_removed(track):
                status = "resected"
        trend, doubling_days = growth(points)
        spoken = {point["date"] for point in points}
        end = points[-1]["date"] if track.resolved else latest.date
        since = dates[bisect_right(dates, points[0]["date"]) : bisect_right(dates, end)]
        return {
            "patient_id": latest.record["patient_id"],
            "facility": latest.record.get("facility"),
            "lesion": numbers[track],
            "finding": last["text"],
            "concept": last["concept"],
            "site": placed["site"],
            "site_text": placed["site_text"] and placed["site_text"].removesuffix(f" {last['text']}"),
            "side": placed["side"],
            "status": status,
            "trend": trend,
            "doubling_days": doubling_days,
            "ambiguous": bool(track.candidates),
            "candidates": sorted(numbers[own] for own in track.candidates),
            "points": points,
            "not_mentioned": [day for day in since if day not in spoken],
            "corrected": track.corrected,
        }

    def _is_removed(self, track: Track) -> bool:
        """Whether its site was operated on after its last mention. An operation is not itself removed."""
        study, last = track.entries[-1]
        return not self.vocabulary.is_a(last["concept"], "post_treatment_state") and bool(
            self.resection_of(last, study)
        )

    def _extend(self, track: Track, finding: Lesion, study: Study) -> None:
        point = _point(finding, study)
        point["status"] = self._status(track, finding, point, study)
        if is_positive(finding) or not track.mentions:
            track.mentions.append(finding)
        track.points.append(point)
        track.entries.append((study, finding))
        track.skipped, track.succeeded, track.reading = False, False, None
        self._linkable.note(track)
        self.track_of[study.key, finding["number"]] = track

    def _status(self, track: Track, finding: Lesion, point: Point, study: Study) -> str:
        change = finding["change"]
        if not is_positive(finding) or change == Change.RESOLVED:
            return "resolved"
        if not track.points:
            region = self.vocabulary.region(finding["site"])
            first = self._examined.get((study.modality, region), study.key)
            unseen = region is not None and first != study.key and finding["reference"] != Reference.KNOWN
            return "ambiguous" if track.candidates else STATUS_OF.get(change or "", "new" if unseen else "seen")
        if track.resolved:
            return "new"
        if change in (None, Change.CHANGED, Change.NEW):
            sizes = sizes_alike([*track.points[-MEMORY:], point])
            measured = size_change(sizes[-2][1], sizes[-1][1]) if sizes and sizes[-1][0] is point else None
            stated = None if change == Change.NEW else change
            change = stated if stated and measured == Change.STABLE else measured or stated
        return STATUS_OF.get(change or "", "seen")

    def _open(self, finding: Lesion, study: Study, candidates: list[Track]) -> None:
        for candidate in candidates:
            candidate.succeeded = not candidate.is_in(study) and is_positive(finding)
        self._extend(track := Track(candidates=candidates), finding, study)
        self.tracks.append(track)

    def _resolve(self, track: Track, denials: list[Lesion], findings: list[Lesion], study: Study) -> None:
        """A denial ends a lesion only if the study could have shown it, and reports nothing like it."""
        if (before := track.points[-1]["examination"]) and study.modality not in (None, before):
            return
        denial = next((d for d in denials if denies(d, track, self.likeness, self.vocabulary)), None)
        if denial is None or self.is_unassessable(track.mentions[-1]["site"], study):
            return
        if not any(is_positive(f) and odds(track, f, self.likeness) > NEGLIGIBLE for f in findings):
            self._extend(track, denial, study)

    def _narrowest(self, track: Track) -> Lesion:
        chosen = track.mentions[-1]
        for mention in reversed(track.mentions):
            if mention["site"] != chosen["site"] and (
                not chosen["site"] or self.likeness.within(mention["site"], chosen["site"])
            ):
                chosen = mention
            elif len(chosen["site_text"] or "") <= 1 and place_of(mention) == place_of(chosen):  # a bare side
                chosen = mention if mention["site_text"] else chosen
        return chosen


def _point(finding: Lesion, study: Study) -> Point:
    return {
        "report_id": study.record["id"],
        "date": study.date,
        "modality": study.record.get("modality"),
        "status": "seen",
        "finding": finding["text"],
        "certainty": finding["certainty"],
        "site_text": finding["site_text"],
        "size_mm": finding["size_mm"] if is_positive(finding) else None,
        "solid_size_mm": finding["solid_size_mm"] if is_positive(finding) else None,
        "size_shared": finding["size_shared"],
        "sentence": finding["sentence"],
        "report_key": study.key,
        "number": finding["number"],
        "short_axis_mm": finding["short_axis_mm"],
        "examination": study.modality,
    }
