"""T and M from other nodules in the lungs, the pleura and pericardium, and distant organs."""

from collections import Counter
from collections.abc import Iterator

from shoken.interpreting.likeness import is_plural
from shoken.patients.malignancy import Belief
from shoken.patients.staging.cancer_case import RULES, Case, Met
from shoken.schema.lesions import Change, Lesion


def by_nodule(case: Case, x: Lesion, spread: Belief) -> Iterator[Met]:
    judge, relation = case.judge, x.get("relation")
    if spread == Belief.DENIED or (not spread and (judge.is_benign(x) or not judge.has(x, "focal"))):
        return
    if not spread and (x["change"] == Change.STABLE or "calcified" in x["features"] or not x["in_findings"]):
        return
    # A report that places a nodule by the primary's lobe is staging it.
    sure = spread > Belief.DOUBTFUL or (not spread and relation == "same_lobe" and not judge.said(x, "cancer"))
    sure = sure or (case.is_seeded(x) and judge.has(x, "widespread") and not judge.said(x, "benign"))
    names = {name["concept"] for name in (x, *x["diagnoses"]) if name["certainty"] != "absent"}
    # "Multiple lung metastases", with no side and no lobe, are in both lungs.
    unplaced = x["site"] == "lung" and not (x["side"] or relation) and case.names_the_lung(x)
    lobes, both = judge.lobes(x), x["side"] == "both" or (unplaced and is_plural(x) and spread > 0)
    if both or case.is_opposite(x):
        yield case.spread("other_lung", x, sure)
        if not both:
            return
    if "lymphangitic_carcinomatosis" in names and "lung_metastasis" not in names:
        sure = False  # neither edition gives it a T
    throughout = not lobes and is_plural(x) and x["site"] in ("lung", "lung_left", "lung_right")
    elsewhere = bool(case.lobes and lobes - case.lobes) or (
        throughout and (both or bool(x["side"] and case.names_the_lung(x)))
    )
    other = relation == "other_lobe" or (relation != "same_lobe" and elsewhere)
    yield case.spread("other_lobe" if other else "same_lobe", x, sure)


def by_serosa(case: Case, x: Lesion, spread: Belief) -> Iterator[Met]:
    judge = case.judge
    fluid = judge.has(x, "fluid")
    belief = max(spread, judge.belief(x, "tumour")) if fluid else spread
    if not belief and not judge.is_benign(x) and not judge.said(x, "invasion"):
        nodular = case.is_a(x["concept"], "nodule") or "nodular" in x["features"]
        belief = Belief.SUSPECTED if nodular and x["multiple"] else Belief(nodular or fluid)
    if belief > Belief.UNSAID:
        yield case.spread("pleural_spread", x, belief > Belief.DOUBTFUL)


def by_number(case: Case, distant: list[Met]) -> Iterator[Met]:
    """An organ that the findings and the impression both name counts once."""
    counts = {True: Counter[str](), False: Counter[str]()}
    places = {(x["in_findings"], x["site"], x["site_text"], x["side"]): x for _, _, x, sure in distant if sure}
    for x in places.values():
        system = next((s for s in RULES["kinds"]["systems"] if case.is_a(x["site"], s)), x["site"] or "")
        counts[x["in_findings"]][system] += x["count"] or 1 + is_plural(x)
    total = counts[True] | counts[False]
    if len(total) > 1:
        total.pop("", None)
    several = "M1c" if case.edition == 8 else "M1c2" if len(total) > 1 else "M1c1"
    for met in distant:
        yield met._replace(category=several) if total.total() + (not met.sure) > 1 else met
