"""RECIST 1.1 response in each of one patient's studies. data/recist.toml has the limits."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from shoken.interpreting.likeness import Kin, Near, is_positive
from shoken.patients.anchors import find_again
from shoken.patients.malignancy import Belief, malignancy_of, rules
from shoken.patients.odds import Track
from shoken.patients.series import Series
from shoken.patients.timelines import Study
from shoken.schema.lesions import Certainty, Change, Lesion

_RULES = rules("recist")


class Choice(NamedTuple):
    """A person's baseline report, and the lesions in it that they chose as targets, if any."""

    report_key: int
    anchors: list[Lesion]
    author: str


class Measured(TypedDict):
    #: Its number in the patient's timelines.
    lesion: int
    text: str
    #: What it adds to the sum: a node's short axis, 5 if too small to measure, 0 if gone, None if not measured.
    size_mm: float | None
    sentence: str | None


class Assessment(TypedDict):
    patient_id: str
    facility: str | None
    report_id: str
    report_key: int
    date: datetime.date
    #: ``baseline``, ``CR``, ``PR``, ``SD``, ``PD``, ``NE``, or with no targets ``non-CR/non-PD``.
    response: str
    reason: str
    #: The report's own word, which has no part in `response`.
    stated: str | None
    sum_mm: float | None
    baseline_mm: float | None
    #: The smallest sum before this study.
    nadir_mm: float | None
    from_baseline_percent: float | None
    from_nadir_percent: float | None
    #: ``report``, ``proposed`` or ``person``.
    targets_by: str
    targets: list[Measured]
    non_targets: list[Measured]
    new_lesions: list[Measured]
    #: New lesions that are not surely tumour, and do not count.
    equivocal: list[Measured]


def assess(series: Series, choice: Choice | None = None) -> list[Assessment]:
    """From the baseline on. A patient with no tumour has none."""
    return list(_Course(series).assessments(choice))


class _Course:
    def __init__(self, series: Series) -> None:
        self.series, self.judge = series, malignancy_of(series.vocabulary)
        self.numbers = {track: number for number, track in enumerate(series.tracks, 1)}
        self.at = {(track, study.key): x for track in series.tracks for study, x in track.entries}
        self.tumours = {track for track in series.tracks if any(map(self._is_tumour, track.mentions))}
        self.unmeasurable = series.vocabulary.members(_RULES["not_measurable"])

    def assessments(self, choice: Choice | None) -> Iterator[Assessment]:
        if not (found := self._baseline(choice)):
            return
        first, targets, by = found
        others = [t for t, x in self._seen(first) if t in self.tumours and t not in targets and not self._is_normal(x)]
        known = {track for study in self.series.studies if study.date <= first.date for track, _ in self._seen(study)}
        start = next(at for at, study in enumerate(self.series.studies) if study is first)
        baseline = nadir = None
        fresh: list[Track] = []
        complete = False
        for study in self.series.studies[start:]:
            own = self._find(targets, study)
            seen = [(t, x) for t, x in self._seen(study) if t not in known and x not in own]
            new = [t for t, x in seen if t in fresh or self._is_new(t, x, study)]
            fresh += [t for t in new if t not in fresh]
            stated = [s["value"].upper() for s in study.record["scores"] if s["name"] == "recist"]
            rest = [self.at.get((t, study.key)) or self._cleared(t, study) for t in others]
            # A tumour that could not be linked still shows that the study assessed the disease.
            unlinked = any(t in self.tumours for t, _ in seen)
            if not (study is first or any(own) or any(rest) or new or stated or unlinked):
                continue  # a study of something else
            comparable = (study.modality in ("radiography", "ultrasound")) <= (study.modality == first.modality)
            if not (comparable or new):
                continue
            sizes = [self._size(x) if comparable else None for x in own]
            part = round(sum(size or 0 for size in sizes), 1)
            total = part if targets and None not in sizes else None
            if study is first:
                baseline, verdict = total, ("baseline", "baseline")
            elif complete and any(x and is_positive(x) and not self.judge.is_node(x) for x in (*own, *rest)):
                verdict = "PD", "reappeared"
            else:
                verdict = self._verdict(own, rest, bool(new), part, total, baseline, nadir)
            complete = complete or verdict[0] == "CR"
            doubtful = [t for t, x in seen if t not in new and x["change"] == Change.NEW and self.judge.has(x, "focal")]
            yield {
                "patient_id": study.record["patient_id"],
                "facility": study.record.get("facility"),
                "report_id": study.record["id"],
                "report_key": study.key,
                "date": study.date,
                "response": verdict[0],
                "reason": verdict[1],
                "stated": stated[-1] if stated else None,
                "sum_mm": total,
                "baseline_mm": baseline,
                "nadir_mm": nadir,
                "from_baseline_percent": _percent(total, baseline),
                "from_nadir_percent": _percent(total, nadir),
                "targets_by": by,
                "targets": [self._measured(t, x) for t, x in zip(targets, own, strict=True)],
                "non_targets": [self._measured(t, x) for t, x in zip(others, rest, strict=True)],
                "new_lesions": [self._measured(t, self.at[t, study.key]) for t in new],
                "equivocal": [self._measured(t, self.at[t, study.key]) for t in doubtful],
            }
            nadir = min((size for size in (nadir, total) if size is not None), default=None)

    def _verdict(
        self,
        own: Sequence[Lesion | None],
        rest: Sequence[Lesion | None],
        new: bool,
        part: float,
        total: float | None,
        baseline: float | None,
        nadir: float | None,
    ) -> tuple[str, str]:
        if new:
            return "PD", "new_lesion"
        if any(x and x.get("unequivocal") for x in rest):
            return "PD", "non_target_progression"
        cleared = all(x and self._is_normal(x) for x in rest)
        if not own:
            if None in rest:
                return "NE", "not_measured"
            return ("CR", "all_gone") if cleared else ("non-CR/non-PD", "non_targets_remain")
        gone = all(x and self._is_normal(x) for x in own)
        if nadir is not None and not gone:
            rise = round(part - nadir, 1)
            if rise >= _RULES["progression_mm"] and 100 * rise >= round(_RULES["progression_percent"] * nadir, 1):
                return "PD", "sum_grew"
        if gone:
            return ("CR", "all_gone") if cleared else ("PR", "non_targets_remain")
        if total is None or not baseline:
            return "NE", "not_measured"
        shrunk = round(100 * (baseline - total), 1) >= round(_RULES["partial_percent"] * baseline, 1)
        return ("PR", "sum_shrank") if shrunk else ("SD", "neither")

    def _baseline(self, choice: Choice | None) -> tuple[Study, list[Track], str] | None:
        studies = self.series.studies
        for study in (s for s in studies if choice and s.key == choice.report_key):
            seen = self._seen(study)
            again = (
                [find_again(a, (x for _, x in seen), self.series.likeness) for a in choice.anchors] if choice else []
            )
            if not again:
                listed = self._listed(study)
                return (study, listed, "report") if listed else (study, self._propose(study), "proposed")
            if None not in again:  # otherwise the choice waits, unused
                return study, [t for t, x in seen if x in again], "person"
        for study in studies:
            if listed := self._listed(study):
                return study, listed, "report"
        diseased = [s for s in studies if any(self._is_tumour(x) for _, x in self._seen(s))]
        diseased.sort(key=lambda s: s.modality in ("radiography", "ultrasound"))
        for study in diseased:
            if proposed := self._propose(study):
                return study, proposed, "proposed"
        return (diseased[0], [], "proposed") if diseased else None

    def _listed(self, study: Study) -> list[Track]:
        return [t for t, x in self._seen(study) if x.get("role") == "target" and self._size(x)]

    def _propose(self, study: Study) -> list[Track]:
        """The largest measurable tumours."""
        chosen, organs = list[Track](), Counter[str | None]()
        for track, x in sorted(self._seen(study), key=lambda pair: -(self._size(pair[1]) or 0)):
            limit = "measurable_on_radiograph" if study.modality == "radiography" else "measurable"
            least = _RULES["node_target" if self.judge.is_node(x) else limit]
            fit = self.unmeasurable.isdisjoint([x["concept"], *x["features"]]) and x.get("role") != "non_target"
            organ = next((o for o in _RULES["organs"] if self.judge.is_a(x["site"], o)), x["site"])
            if track in self.tumours and fit and (self._size(x) or 0) >= least and study.modality != "ultrasound":
                organs[organ] += 1
                chosen += [track] * (organs[organ] <= _RULES["targets_per_organ"])
        return sorted(chosen[: _RULES["targets"]], key=self.numbers.__getitem__)

    def _seen(self, study: Study) -> list[tuple[Track, Lesion]]:
        tracks = ((self.series.track_of.get((study.key, x["number"])), x) for x in study.record["lesions"])
        return [(track, x) for track, x in tracks if track and is_positive(x)]

    def _find(self, targets: list[Track], study: Study) -> list[Lesion | None]:
        """Each target in a study: by its timeline, or else as the one lesion like it in the list or at its site."""
        found, likeness = [self.at.get((track, study.key)) for track in targets], self.series.likeness
        for at, track in enumerate(targets):
            first = track.mentions[0]
            free = [x for x in study.record["lesions"] if x not in found and likeness.kin(first, x) > Kin.NONE]
            fits = [x for x in free if x.get("role") == "target" and likeness.near(first, x) >= Near.NESTED]
            fits = fits or [
                x for x in free if likeness.near(first, x) == Near.SAME and self._has_strayed(x, track, study)
            ]
            if found[at] is None and len(fits) == 1 and not track.corrected:
                found[at] = fits[0]
            elif found[at] is None and track.resolved and track.entries[-1][0].date < study.date:
                found[at] = track.entries[-1][1] if any(found) else None  # what has gone stays gone
        return [x or self._cleared(track, study) for track, x in zip(targets, found, strict=True)]

    def _has_strayed(self, x: Lesion, track: Track, study: Study) -> bool:
        """Whether a finding is undecided or has come back, where the target was the only lesion at its site."""
        own = self.series.track_of.get((study.key, x["number"]))
        start = track.entries[0][0]
        alike = [y for _, y in self._seen(start) if self.series.likeness.near(x, y) == Near.SAME]
        back = track.resolved and is_positive(x) and not self.judge.is_benign(x)
        return bool(own and (own.candidates or back) and not own.corrected and not x["other_sites"]) and len(alike) == 1

    def _cleared(self, track: Track, study: Study) -> Lesion | None:
        """What is said to have gone from a whole organ is each such lesion in it, unless the study still sees one."""
        first, likeness = track.mentions[0], self.series.likeness
        alike = [x for x in study.record["lesions"] if likeness.kin(first, x) > Kin.NONE]
        for x in alike:
            wider = x["site"] and x["site"] != first["site"] and likeness.within(first["site"], x["site"])
            if wider and x["certainty"] == Certainty.ABSENT and x["change"] == Change.RESOLVED:
                remains = any(is_positive(y) and likeness.near(x, y) >= Near.NESTED for y in alike)
                if not remains and likeness.near(first, x) >= Near.NESTED:
                    return x
        return None

    def _is_tumour(self, x: Lesion) -> bool:
        return x.get("role") in ("target", "non_target") or self.judge.belief(x, "any") >= Belief.SUSPECTED

    def _is_new(self, track: Track, x: Lesion, study: Study) -> bool:
        if self._is_normal(x) or self.judge.is_benign(x) or self.judge.belief(x, "any") == Belief.DOUBTFUL:
            return False
        said = x["change"] == Change.NEW or x.get("role") == "new_lesion"
        unsaid = not x["change"] and not track.candidates and not x["previous_size_mm"] and not x.get("role")
        # An unlinked mention of an organ that is already diseased is more likely a restatement than a new lesion.
        earlier = (t.mentions[0] for t in self.tumours if t.entries[0][0].date < study.date)
        unsaid = unsaid and all(self.series.likeness.near(x, other) == Near.APART for other in earlier)
        return (said or unsaid) and (
            track in self.tumours or (x.get("role") == "new_lesion" and self.judge.has(x, "focal"))
        )

    def _is_normal(self, x: Lesion) -> bool:
        size = self._size(x)
        return size == 0 or (self.judge.is_node(x) and size is not None and size < _RULES["node_normal"])

    def _size(self, x: Lesion | None) -> float | None:
        if x is None or x["certainty"] == Certainty.NO_OTHER:
            return None
        if not is_positive(x):
            return 0
        size = (self.judge.is_node(x) and x["short_axis_mm"]) or x["size_mm"]
        tiny = x.get("too_small") or 0 < (x["size_below_mm"] or 0) <= _RULES["too_small"]
        return size or (_RULES["too_small"] if tiny else None)

    def _measured(self, track: Track, x: Lesion | None) -> Measured:
        named = track.mentions[0]
        text = " ".join(filter(None, (named["site_text"], named["text"])))
        sentence = x["sentence"] if x else None
        return {"lesion": self.numbers[track], "text": text, "size_mm": self._size(x), "sentence": sentence}


def _percent(size: float | None, reference: float | None) -> float | None:
    return round(100 * (size - reference) / reference, 1) if size is not None and reference else None
