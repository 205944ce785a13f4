"""Whether a later study could answer what is owed, and whether it did."""

import datetime
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from shoken.interpreting.context import kinds
from shoken.interpreting.likeness import ANYTHING, Kin, Near, is_plural, is_positive, likeness_of, sites_of
from shoken.interpreting.study import MODALITIES
from shoken.patients.guidelines import facts
from shoken.patients.owed import Owed
from shoken.patients.series import Series
from shoken.patients.timelines import Study
from shoken.schema.lesions import Certainty, Change, Lesion, Reference

#: The verdicts of a study that answers. The others: other_site, other_modality, too_early, unassessable, silent.
ANSWERS = ("described", "gone", "denied", "normal", "examined")
#: With no title, a study is of the regions that hold this share of what it speaks of.
_MAIN_SHARE = 0.3
#: An item considers the next so many studies, whatever they are of.
LISTED = 20
#: Beyond those, so many of its region by each modality that is fit for it, and those in its lesion's timeline.
_SOUGHT = 20


class Answers:
    """For one patient."""

    def __init__(self, series: Series) -> None:
        self.series, self.vocabulary = series, series.vocabulary
        self.likeness, self.organs = likeness_of(series.vocabulary), kinds("organs", series.vocabulary)
        self._reach: dict[int, tuple[set[str], set[str]]] = {}
        self.dates = [study.date for study in series.studies]

    def of_the_day(self, owed: Owed, later: int) -> list[Study]:
        """The studies of its own day that may follow a piece of advice: a film and the CT that it asks for."""
        if owed.reason != "advice" or owed.earliest_days or not (owed.work_up or owed.examination):
            return []
        origin, advised = owed.study.modality, self._advised(owed)
        day = self.series.studies[max(bisect_left(self.dates, owed.study.date), later - LISTED) : later]
        others = [study for study in day if origin and study.modality not in (None, origin)]
        return [study for study in others if study.modality == advised or (origin == "radiography" and not advised)]

    def worth_considering(self, owed: Owed, later: int) -> Iterator[Study]:
        """The studies from a position on, without those of a long history that could not answer."""
        studies, lesion, rest = self.series.studies, owed.lesion, later + LISTED
        yield from studies[later:rest]
        if rest >= len(studies):
            return
        soonest = owed.study.date.toordinal() + ((owed.earliest_days or 0) + 1) // 2
        start, found = max(rest, bisect_left(self.dates, soonest, key=datetime.date.toordinal)), set[int]()
        sites: Sequence[str | None] = self._sites(owed)
        for site in sites or [None]:
            for modality, positions in self._positions.get(self.vocabulary.region(site), {}).items():
                if self._is_fit(owed, modality, site, "described" if lesion else "examined"):
                    at = bisect_left(positions, start)
                    found.update(positions[at : at + _SOUGHT])
        if track := lesion and self.series.track_of.get((owed.study.key, lesion["number"])):
            for first in (rest, start):
                at = bisect_left(track.entries, first, key=lambda entry: self._position_of[entry[0].key])
                found.update(self._position_of[study.key] for study, _ in track.entries[at : at + _SOUGHT])
        yield from (studies[at] for at in sorted(found))

    @cached_property
    def _position_of(self) -> dict[int, int]:
        return {study.key: at for at, study in enumerate(self.series.studies)}

    @cached_property
    def _positions(self) -> dict[str | None, dict[str | None, list[int]]]:
        """Of the studies that speak of each region, by modality. All of them stand under None."""
        found: dict[str | None, dict[str | None, list[int]]] = {}
        for at, study in enumerate(self.series.studies):
            sites, regions = self._reach_of(study)
            for region in {None, *regions, *map(self.vocabulary.region, sites)}:
                found.setdefault(region, {}).setdefault(study.modality, []).append(at)
        return found

    def _sites(self, owed: Owed) -> list[str]:
        site = owed.lesion and owed.lesion["site"]
        return [site] if site else list(owed.sites) or sorted(self._reach_of(owed.study)[1])

    def _advised(self, owed: Owed) -> str | None:
        return next((name for name in MODALITIES if self.vocabulary.is_a(owed.examination, name)), None)

    def verdict(self, owed: Owed, study: Study) -> str:
        lesion = owed.lesion if owed.lesion and owed.lesion["site"] else None
        sites = self._sites(owed)
        said = self._said(lesion, owed.study, study) if lesion else "examined"
        covered = [site for site in sites if self._covers(study, site)]
        if sites and not covered and not (lesion and said):
            return "other_site"
        if lesion and not lesion["size_mm"] and self.vocabulary.is_a(lesion["concept"], "post_treatment_state"):
            said = said or "examined"  # watching after an operation is for no lesion that a report could name
        if not self._is_fit(owed, study.modality, next(iter(covered or sites), None), said):
            return "other_modality"
        if said != "gone" and 2 * (study.date - owed.study.date).days < (owed.earliest_days or 0):
            return "too_early"
        return said or ("unassessable" if self.series.is_unassessable(sites[0], study) else "silent")

    def _is_fit(self, owed: Owed, modality: str | None, site: str | None, said: str | None) -> bool:
        is_a, origin, advised = self.vocabulary.is_a, owed.study.modality, self._advised(owed)
        if modality is None:
            return origin is None or said in ("described", "gone")
        if modality == advised:
            return True
        tables = facts()["shows"]
        shows = next((table for wide, table in tables.items() if is_a(site, wide)), tables["body"])
        needed = shows.get(advised or origin or "ct", 1)
        if owed.work_up and not advised and origin == "radiography":  # another film is no work-up
            needed += 1
        # A test that is no imaging leaves no report here, so only news of its lesion stands for it.
        blind = said == "examined" and owed.examination and not advised
        return bool(shows.get(modality, 0) >= needed and not blind and (advised != "pet" or said != "examined"))

    def _reach_of(self, study: Study) -> tuple[set[str], set[str]]:
        """The sites that a study speaks of, and the regions that it is of."""
        if study.key not in self._reach:
            record = study.record
            sites = [site for x in record["lesions"] for site in sites_of(x) if site]
            sites += [site for r in record["remarks"] if r["label"] != "advice" for site in r.get("sites", ())]
            counts = Counter(filter(None, map(self.vocabulary.region, sites)))
            regions = {name for name in record["examined"] if name not in MODALITIES}
            regions |= {region for region, count in counts.items() if count >= _MAIN_SHARE * counts.total()}
            self._reach[study.key] = set(sites), regions
        return self._reach[study.key]

    def _covers(self, study: Study, site: str) -> bool:
        (spoken, regions), tree = self._reach_of(study), self.vocabulary.tree
        region = self.vocabulary.region(site)
        if region in regions and (site == region or region in facts()["covers"].get(study.modality or "ct", ())):
            return True
        organ = next((wider for wider in tree.lineage(site) if wider in self.organs and wider != "aorta"), site)
        return site != region and any(tree.is_a(own, organ) for own in spoken)

    def _said(self, lesion: Lesion, origin: Study, study: Study) -> str | None:
        """How a study speaks of a lesion, if it does."""
        track_of, likeness = self.series.track_of, self.likeness
        track, found = track_of.get((origin.key, lesion["number"])), None
        for other in study.record["lesions"]:
            its = track_of.get((study.key, other["number"]))
            if its and track and (its is track or track in its.candidates):
                return "described" if is_positive(other) else "gone"
            near = likeness.near(lesion, other)
            if near < Near.UNKNOWN or likeness.position(lesion, other) < 0:
                continue
            kin, general = likeness.kin(lesion, other), other["concept"] in (ANYTHING, "lesion")
            if is_positive(other):
                if near >= Near.NESTED and self.vocabulary.is_a(other["concept"], "resection"):
                    removed = self.series.resection_of(lesion, origin)
                    found = "gone" if removed and removed.date <= study.date else found
                elif near >= Near.NESTED and self._may_describe(lesion, other, kin, origin, study):
                    found = found or "described"
            elif other["change"] == Change.RESOLVED:
                found = "gone" if near >= Near.NESTED and (kin or not lesion["size_mm"]) else found
            elif other["certainty"] == Certainty.ABSENT and (kin or general or self._is_focal(other, lesion)):
                found = found or ("denied" if self._takes_in(other["site"], lesion, study) else None)
        return found or next(
            (
                "normal"
                for remark in study.record["remarks"]
                if remark["label"] == "normal" and {remark.get("side"), lesion["side"]} != {"left", "right"}
                for site in remark.get("sites", ())
                if self._takes_in(site, lesion, study)
            ),
            None,
        )

    def _may_describe(self, lesion: Lesion, other: Lesion, kin: Kin, origin: Study, study: Study) -> bool:
        """Whether a finding that the timelines keep apart may still be about a lesion."""
        if other["change"] == Change.NEW or other["reference"] == Reference.SEPARATE:
            return False
        if is_plural(other) and kin:
            return True
        its = self.series.track_of.get((study.key, other["number"]))
        if its and lesion["size_mm"] and any(p["report_key"] == origin.key and p["size_mm"] for p in its.points):
            return False  # it is the lesion's neighbour
        # A work-up gives a lesion another name; and the diagnosis of an unmeasured one is any news of its site.
        same_site = self.likeness.near(lesion, other) == Near.SAME
        renamed = study.modality != origin.modality and (same_site or bool(other["size_mm"]))
        return (
            (bool(kin) and self.likeness.nature(lesion, other) >= 0) or renamed or (same_site and not lesion["size_mm"])
        )

    def _is_focal(self, denial: Lesion, lesion: Lesion) -> bool:
        """Whether it denies any tumour, which answers for whatever was suspected of being one."""
        return bool(lesion["size_mm"]) and denial["concept"] in ("mass", "neoplasm", "recurrence", "malignancy")

    def _takes_in(self, site: str | None, lesion: Lesion, study: Study) -> bool:
        """Whether what is said of a site holds for the lesion's. A region counts only in a study of that region."""
        own = lesion["site"] or ""
        if site is None or self.vocabulary.tree.is_region(site):
            region = self.vocabulary.region(own)
            return site in (None, region) and region in self._reach_of(study)[1] and self._covers(study, own)
        # A part, or what only runs through it, does not speak for the whole: an open bronchus leaves a lung unsaid.
        if {self.vocabulary.tree.side_of(site), lesion["side"]} == {"left", "right"}:
            return False
        wholes = (self.vocabulary.unsided(site), self.likeness.counterpart(site))
        return any(self.likeness.within(x, whole) for x in (own, self.likeness.counterpart(own)) for whole in wholes)
