"""What each of a patient's reports asks for: its advice, its suspected cancers and the guidelines' rules."""

from collections.abc import Iterator
from typing import NamedTuple

from shoken.interpreting.likeness import ANYTHING, Kin, Near, is_positive, likeness_of
from shoken.interpreting.study import MODALITIES
from shoken.languages.sentences import Sentences
from shoken.patients.guidelines import Case, Rule, Rules
from shoken.patients.series import Series
from shoken.patients.timelines import Study
from shoken.schema.lesions import Advice, Attribute, Certainty, Change, Lesion, Purpose, Reference

REASONS = ("suspected_malignancy", "advice", "guideline")
_SPREAD = ("metastasis", "recurrence")
#: One study takes in both, whichever it is named for.
_BELLY = {"abdomen", "pelvis"}


class Owed(NamedTuple):
    study: Study
    reason: str
    lesion: Lesion | None
    #: The advice's words, the suspected cancer's name, or what the guideline says.
    why: str
    sentence: str
    days: int
    earliest_days: int | None = None
    examination: str | None = None
    work_up: bool = True
    #: What advice for no lesion names.
    sites: tuple[str, ...] = ()
    rule: Rule | None = None
    #: A cancer is suspected, whatever the reason.
    cancer: bool = False
    #: The sentence that suspects it, which may be the impression's.
    suspicion: str | None = None


class Debts:
    """Reads one patient's studies in order, and remembers their known cancers."""

    def __init__(self, series: Series, rules: Rules) -> None:
        self.series, self.rules, self.vocabulary = series, rules, rules.vocabulary
        self.likeness = likeness_of(rules.vocabulary)
        self.malignant, self.spread = rules.members(("malignancy", "recurrence")), rules.members(_SPREAD)
        self.background: set[str] = set()

    def of(self, study: Study) -> Iterator[Owed]:
        record = study.record
        positive = [x for x in record["lesions"] if is_positive(x)]
        cancers = {x["number"]: self._cancers(x) for x in positive}
        self.background.update(record["background"])
        self.background.update(c for own in cancers.values() for c, (sure, _) in own.items() if sure)
        suspects = [(x, name) for x in positive if (name := self._suspicion(x, cancers[x["number"]]))]
        advice = [a for a in record["advice"] if a["purpose"]]
        yield from self._advised(study, advice, {x["number"] for x, _ in suspects})

        advised = [x for x in record["lesions"] if any(x["number"] in a["lesions"] for a in advice)]
        general = [a for a in advice if not a["lesions"]]

        def is_spoken_for(lesion: Lesion) -> bool:
            return any(
                x is lesion
                or (self.likeness.near(x, lesion) >= Near.NESTED and self.likeness.kin(x, lesion) >= Kin.FAMILY)
                for x in advised
            ) or any(not a["sites"] or any(self._is_at(lesion, site) for site in a["sites"]) for a in general)

        # One cancer is one item, however many findings speak for it; and its spread is no other.
        done = {name[0] for x, name in suspects if is_spoken_for(x)}
        primary = any(name[0] not in self.spread for _, name in suspects)
        for lesion, (concept, words) in sorted(suspects, key=lambda s: (s[1][0] in self.spread, not s[0]["size_mm"])):
            generic = self.vocabulary.implied_site(concept) is None and concept not in self.spread
            if not (is_spoken_for(lesion) or (concept in done and not generic) or (primary and concept in self.spread)):
                days = self.rules.periods["suspected_malignancy"]
                said = Sentences(record["text"], (s["start"] for s in record.get("sections", ())))
                owed = Owed(study, "suspected_malignancy", lesion, words["text"], lesion["sentence"], days, cancer=True)
                yield owed._replace(suspicion=said.quote(words["start"], words["end"]))
                advised.append(lesion)
            done.add(concept)
        for lesion in positive:
            if not cancers[lesion["number"]] and (rule := self._guided(study, lesion)) and not is_spoken_for(lesion):
                yield rule
        if not advice and record["scores"] and (rule := self._guided(study, None)):
            yield rule

    def _advised(self, study: Study, advice: list[Advice], suspects: set[int]) -> Iterator[Owed]:
        pairs = [(a, x) for a in advice if a["purpose"] != Purpose.WAIVED for x in self._subjects(a, study)]
        kept: dict[int | None, list[Advice]] = {}
        # The most exact wording first, so that "follow it up" adds nothing to "CT in six months".
        for a, lesion in sorted(pairs, key=lambda p: (not p[0]["interval_days"], not _named(p[0]), -p[0]["start"])):
            others = kept.setdefault(lesion["number"] if lesion else None, [])
            if any(_says_no_more(a, other) and (lesion or a["sites"] in ([], other["sites"])) for other in others):
                continue
            others.append(a)
            work_up = a["purpose"] == Purpose.WORK_UP
            days = a["interval_days"] or self.rules.periods["work_up" if work_up else "watching"]
            yield Owed(
                *(study, "advice", lesion, a["text"], a["sentence"], days, a["earliest_days"], _named(a)),
                work_up=work_up and not a["interval_days"],
                sites=tuple(a["sites"]),
                cancer=bool(lesion and lesion["number"] in suspects),
            )

    def _subjects(self, advice: Advice, study: Study) -> list[Lesion] | list[None]:
        """Its lesions, without those that only go with a measured one. Imaging of another region is for none."""
        lesions = [x for x in study.record["lesions"] if x["number"] in advice["lesions"] and is_positive(x)]
        if advice["sites"] and any(self.vocabulary.is_a(advice["examination"], name) for name in MODALITIES):
            regions = set(map(self.vocabulary.region, advice["sites"]))
            regions |= _BELLY if regions & _BELLY else set()
            if not regions & {None, "body"}:
                lesions = [x for x in lesions if self.vocabulary.region(x["site"]) in {*regions, None}]
        sized = [x for x in lesions if x["size_mm"]]
        own = [x for x in lesions if x["size_mm"] or all(self.likeness.near(x, y) < Near.NESTED for y in sized)]
        return own or [None]

    def _cancers(self, lesion: Lesion) -> dict[str, tuple[bool, Lesion | Attribute]]:
        """Each cancer that it is read as: whether surely so, and in what words."""
        names: tuple[Lesion | Attribute, ...] = (lesion, *lesion["restatements"], *lesion["diagnoses"])
        return {
            concept: (said["certainty"] == Certainty.PRESENT, said)
            for said in names
            if (concept := said["concept"]) in self.malignant
            and concept
            and said["certainty"] in (Certainty.PRESENT, Certainty.SUSPECTED)
        }

    def _suspicion(
        self, lesion: Lesion, cancers: dict[str, tuple[bool, Lesion | Attribute]]
    ) -> tuple[str, Lesion | Attribute] | None:
        """The suspected cancer that is no known one of this patient, nor its spread."""
        if not cancers or any(sure for sure, _ in cancers.values()):
            return None
        known, site_of = self.background & self.malignant, self.vocabulary.implied_site
        if known and not self.spread.isdisjoint(cancers):
            return None
        if any(c == k and site_of(k) for c in cancers for k in known) or any(
            (site := site_of(k)) and self._is_at(lesion, site) for k in known - self.spread
        ):
            return None
        concept = min(cancers, key=lambda c: (c in self.spread, site_of(c) is None))
        return concept, cancers[concept][1]

    def _guided(self, study: Study, lesion: Lesion | None) -> Owed | None:
        record, number, known_days = study.record, lesion and lesion["number"], None
        scores = [score for score in record["scores"] if score["lesion"] == number]
        if lesion and lesion["concept"] != ANYTHING:
            days = (study.date - self.series.track_of[study.key, lesion["number"]].points[0]["date"]).days
            old = lesion["change"] in (Change.STABLE, Change.DECREASED) or lesion["reference"] == Reference.KNOWN
            # One that has grown starts again.
            known_days = days if (days or old) and lesion["change"] != Change.INCREASED else None
        rule = self.rules.rule_for(Case(record, study.modality, lesion, scores, known_days, self.background))
        if rule is None:
            return None
        sentence, days = lesion["sentence"] if lesion else scores[0]["text"], rule.days or self.rules.periods["work_up"]
        asked = (days, rule.earliest_days, rule.examination, not rule.earliest_days)
        return Owed(study, "guideline", lesion, rule.wording("en"), sentence, *asked, rule=rule)

    def _is_at(self, lesion: Lesion, site: str) -> bool:
        return self.likeness.site_near(lesion["site"], site) >= Near.NESTED


def _named(advice: Advice) -> str | None:
    return None if advice["examination"] in ("follow_up", "clinical_correlation") else advice["examination"]


def _says_no_more(advice: Advice, other: Advice) -> bool:
    same_test = _named(advice) in (None, _named(other))
    return same_test and (
        advice["interval_days"] == other["interval_days"]
        or (not advice["interval_days"] and advice["purpose"] == Purpose.WATCHING)
    )
