"""Whether a later study could answer what is owed, and whether it did."""

from collections import Counter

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


class Answers:
    """For one patient."""

    def __init__(self, series: Series) -> None:
        self.series, self.vocabulary = series, series.vocabulary
        self.likeness, self.organs = likeness_of(series.vocabulary), kinds("organs", series.vocabulary)
        self._reach: dict[int, tuple[set[str], set[str]]] = {}

    def verdict(self, owed: Owed, study: Study) -> str:
        lesion = owed.lesion if owed.lesion and owed.lesion["site"] else None
        sites = [lesion["site"] or ""] if lesion else owed.sites or sorted(self._reach_of(owed.study)[1])
        said = self._said(lesion, owed.study, study) if lesion else "examined"
        covered = [site for site in sites if self._covers(study, site)]
        if sites and not covered and not (lesion and said):
            return "other_site"
        if not self._is_fit(owed, study, next(iter(covered or sites), None), said):
            return "other_modality"
        if said != "gone" and 2 * (study.date - owed.study.date).days < (owed.earliest_days or 0):
            return "too_early"
        return said or ("unassessable" if self.series.is_unassessable(sites[0], study) else "silent")

    def _is_fit(self, owed: Owed, study: Study, site: str | None, said: str | None) -> bool:
        is_a, origin = self.vocabulary.is_a, owed.study.modality
        advised = next((name for name in MODALITIES if is_a(owed.examination, name)), None)
        if study.modality is None:
            return origin is None or said in ("described", "gone")
        if study.modality == advised:
            return True
        tables = facts()["shows"]
        shows = next((table for wide, table in tables.items() if is_a(site, wide)), tables["body"])
        needed = shows.get(advised or origin or "ct", 1)
        if owed.work_up and not advised and origin == "radiography":  # another film is no work-up
            needed += 1
        # A test that is no imaging leaves no report here, so only news of its lesion stands for it.
        blind = said == "examined" and owed.examination and not advised
        return bool(shows.get(study.modality, 0) >= needed and not blind and (advised != "pet" or said != "examined"))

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
                    found = "gone"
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
        return self.likeness.site_near(own, site) >= Near.NESTED and not (
            site != own
            and own in self.organs
            and self.vocabulary.unsided(site) != own
            and self.likeness.within(site, own)
        )
