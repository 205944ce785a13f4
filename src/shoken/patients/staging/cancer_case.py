"""One lung cancer among a report's lesions, which every rule of staging looks at."""

from typing import Any, NamedTuple

from shoken.interpreting.likeness import is_plural
from shoken.languages.detection import detect_language
from shoken.patients.malignancy import Belief, Malignancy, rules
from shoken.schema.lesions import Lesion
from shoken.schema.records import Record

RULES = rules("lung_tnm")


class Met(NamedTuple):
    category: str
    rule: str
    lesion: Lesion
    sure: bool = True


class Case:
    """One primary, and what the other lesions are to it."""

    def __init__(self, judge: Malignancy, primary: Lesion, lesions: list[Lesion], edition: int, record: Record) -> None:
        self.reader = judge.vocabulary.reader(record.get("language") or detect_language(record["text"]))
        self.judge, self.is_a, self.primary, self.lesions, self.edition = judge, judge.is_a, primary, lesions, edition
        near = [x for x in lesions if judge.said(x, "cancer") > 0] + [x for x in lesions if self.is_blocked(x)]
        near += [x for x in lesions if judge.said(x, "collapse") > 0]
        self.side = next((x["side"] for x in (primary, *near) if x["side"] in ("left", "right")), None)
        self.lobes = next((lobes for x in (primary, *near[:2]) if (lobes := judge.lobes(x))), set[str]())
        self.sentences: dict[str, list[Lesion]] = {}
        for lesion in lesions:
            self.sentences.setdefault(lesion["sentence"], []).append(lesion)

    def spread(self, rule: str, lesion: Lesion, sure: bool = True) -> Met:
        return Met(RULES["spread"][rule], rule, lesion, sure)

    def is_seeded(self, x: Lesion) -> bool:
        return is_plural(x) and self.is_a(x["concept"], "nodule") and not self.judge.is_benign(x)

    def names_the_lung(self, x: Lesion) -> bool:
        """Whether its own words say so, and not "around it" or nothing."""
        return self.reader.place((x["site_text"] or "",)).site in ("lung", "lung_left", "lung_right")

    def is_blocked(self, x: Lesion) -> bool:
        return self.is_a(x["site"], "bronchus") and self.judge.said(x, "blocked") > Belief.UNSAID

    def is_opposite(self, x: Lesion) -> bool:
        if x.get("relation"):
            return x.get("relation") == "contralateral"
        return bool(self.side and x["side"] and x["side"] not in (self.side, "both"))

    def narrowest(self, site: str, table: dict[str, Any]) -> Any:
        known = self.judge.vocabulary.tree.lineage(site) if site in self.judge.vocabulary else ()
        return next((table[wider] for wider in known if wider in table), None)
