"""N from the lymph nodes."""

import re
from collections.abc import Iterator

from shoken.patients.malignancy import Belief
from shoken.patients.staging.cancer_case import RULES, Case, Met
from shoken.schema.lesions import Lesion

#: Stations 12 to 14 are also the stomach's, so the vocabulary leaves them open.
_LUNG_STATION = re.compile(r"[#＃] ?1[2-4](?!\d)")


def is_at_nodes(case: Case, x: Lesion, spread: Belief) -> bool:
    """A metastasis at one of these places is in their nodes, and so is a swelling in a sentence about nodes."""
    if x is case.primary or not any(case.is_a(x["site"], place) for place in RULES["nodes"]["places"]):
        return False
    listed = x["concept"] == "enlargement" and any(map(case.judge.is_node, case.sentences[x["sentence"]]))
    return spread > 0 or listed or x["concept"] == "cluster_of_structures"


def by_node(case: Case, x: Lesion, sites: list[str | None]) -> Iterator[Met]:
    if not sites:
        return
    judge = case.judge
    called = judge.belief(x, "any")
    if x["concept"] == "invasion":  # direct extension into a node counts as its metastasis
        called = judge.belief(x, "invasion")
    size = x["short_axis_mm"] or x["size_mm"]
    enlarged = case.is_a(x["concept"], "lymphadenopathy") or x["concept"] in RULES["nodes"]["swollen"]
    if size:
        enlarged = size >= RULES["nodes"]["short_axis"] and (enlarged or bool(x["short_axis_mm"]))
    elif x["severity"] == "mild" or x["size_below_mm"] or x.get("unexcluded"):
        enlarged = False
    avid = case.is_a(x["concept"], "abnormal_uptake") or "tracer_avid" in x["features"]
    enlarged = enlarged or avid or x.get("matted", False)
    innocent = judge.said(x, "benign") > Belief.UNSAID or "calcified" in x["features"] or called == Belief.DENIED
    sure = called > Belief.DOUBTFUL or (enlarged and not innocent)
    if not (sure or called > Belief.UNSAID or (case.is_a(x["concept"], "lymphadenopathy") and not innocent)):
        return
    for site in filter(None, sites):
        site = site if case.is_a(site, "lymph_node") else judge.vocabulary.tree.compose("lymph_node", site) or site
        station = case.narrowest(site, RULES["nodes"]["stations"])
        if site == "periaortic_lymph_node":
            regions = {judge.vocabulary.region(y["site"]) for y in case.sentences[x["sentence"]]}
            station = None if regions & {"abdomen", "pelvis"} else station
        if site == "lymph_node" and _LUNG_STATION.search(x["site_text"] or ""):
            station = RULES["nodes"]["stations"]["hilar_lymph_node"]
        elif site == "lymph_node" and x.get("relation") == "contralateral":
            station = RULES["nodes"]["stations"]["thoracic_lymph_node"]
        if site == "lymph_node" and not station:
            yield Met("NX", "node_unplaced", x, sure)
        elif not station:
            yield Met("M1b", "distant_node", x, called > Belief.DOUBTFUL)
        else:
            fixed = station.get("side") if not x["side"] else None
            other = x["side"] == "both" or case.is_opposite(x) or bool(fixed and case.side and fixed != case.side)
            category = station["other" if other else "same"]
            yield Met(category, "node_opposite" if category != station["same"] else "node", x, sure)


def by_stations(case: Case, nodes: list[Met]) -> Iterator[Met]:
    """The 9th edition tells one N2 station from several, where the report names them."""
    sites = {x.lesion["site"] for x in nodes if x.sure and x.category == "N2"}
    vague = {"mediastinal_lymph_node", "thoracic_lymph_node"}
    named = {s for s in sites - vague if s and not any(o != s and case.is_a(o, s) for o in sites)}
    exact = "N2b" if len(named) > 1 else "N2a" if named else "N2"
    return (x._replace(category=exact) if case.edition == 9 and x.sure and x.category == "N2" else x for x in nodes)
