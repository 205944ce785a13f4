"""T from the primary itself: its size, and what it invades or blocks."""

from collections.abc import Iterator
from math import inf, nextafter

from shoken.interpreting.likeness import sites_of
from shoken.patients.malignancy import Belief
from shoken.patients.staging.cancer_case import RULES, Case, Met
from shoken.schema.lesions import Lesion


def by_size(case: Case) -> tuple[str, str]:
    x, judge, size = case.primary, case.judge, RULES["size"]
    above = x["size_above_mm"] and nextafter(x["size_above_mm"], inf)
    total, solid = x["size_mm"] or x["size_below_mm"] or above, x["solid_size_mm"]
    small = (total or 0) <= size["subsolid_total"]
    names = {d["concept"] for d in (x, *x["diagnoses"]) if d["certainty"] != "absent"}
    minimal = "minimally_invasive_adenocarcinoma" in names
    hazy = x["concept"] in judge.kinds["ground_glass"] or case.is_a(x["concept"], "part_solid_nodule")
    # Silence about a solid part does not show that there is none.
    denied = {said["concept"] for said in x["characteristics"] if said["certainty"] == "absent"}
    pure = judge.has(x, "pure") or not denied.isdisjoint(judge.kinds["part_solid"])
    in_situ = "adenocarcinoma_in_situ" in names and not minimal
    if solid:
        if small and solid <= size["minimal_solid"] and solid != total:
            return "T1mi", "solid_size"
    elif hazy and not judge.has(x, "part_solid") and (pure or in_situ):
        return "Tis" if small else "T1a", "ground_glass"
    elif hazy and (small or not judge.has(x, "part_solid")):
        return "T1mi" if minimal and small else "T1", "solid_part_unmeasured"
    if measured := solid or total:
        return next(t for t, limit in size["limits"].items() if measured <= limit), "solid_size" if solid else "size"
    named = {x["concept"], *(other["concept"] for other in (*x["restatements"], *x["components"]))}
    worded = {
        "bulky": x.get("bulky"),
        "mass": any(case.is_a(name, "mass") or name == "soft_tissue_opacity" for name in named),
        "central": any(case.is_a(site, "lung_hilum") for site in sites_of(x)),
        "nodule": case.is_a(x["concept"], "nodule"),
    }
    return next((size["unmeasured"][word] for word, said in worded.items() if said), "TX"), "unmeasured"


def by_extent(case: Case, x: Lesion) -> Iterator[Met]:
    """What the primary invades or blocks."""
    judge = case.judge
    beside = [y for y in case.sentences[x["sentence"]] if y["start"] < x["start"] and y is not case.primary]
    beside = [y for y in beside if judge.is_node(y) or judge.said(y, "spread") > 0 or judge.has(y, "focal")]
    last = beside[-1] if beside and beside[-1]["start"] > case.primary["start"] else None
    if last and (judge.is_node(last) or judge.said(last, "spread") > 0) and judge.has(x, "invasion"):
        return  # a node or a metastasis does the invading
    if case.is_opposite(x) and case.is_a(x["site"], "lung"):
        return
    invasion, sites = judge.belief(x, "invasion"), sites_of(x)
    names = (*x["diagnoses"], *x["components"])
    sites += [d.get("site") for d in names if d["concept"] == "invasion" and d["certainty"] != "absent"]
    if x is case.primary:
        sites = sites[1:]
        invasion = invasion or Belief.PRESENT  # it reaches over them
        sites = [site for site in sites if not case.is_a(site, "lung_hilum")]
        if case.is_a(x["site"], "main_bronchus"):
            sites.append(x["site"])
    elif not invasion and not judge.said(x, "spread") and not judge.is_benign(x):
        eaten = case.is_a(x["concept"], "bone_destruction") and judge.vocabulary.region(x["site"]) != "pelvis"
        if eaten and not case.is_opposite(x) and not case.is_a(x["site"], "lumbar_spine"):
            near = x["sentence"] == case.primary["sentence"] or x["number"] - case.primary["number"] in (1, 2, 3)
            invasion = Belief.SUSPECTED if near else Belief.DOUBTFUL
        elif case.is_a(x["site"], "main_bronchus") and (case.is_blocked(x) or judge.has(x, "focal")):
            invasion = Belief.SUSPECTED
        elif x["concept"] == "neoplasm" and any(case.is_a(x["site"], site) for site in RULES["kinds"]["lumina"]):
            invasion = judge.said(x, "tumour")
        elif x["concept"] in ("encasement", "protrusion") and x is not case.primary:
            # With narrowing, or as the end of the tumour's spread, it is more than contact.
            told = any(judge.has(y, "blocked") for y in case.sentences[x["sentence"]])
            invasion = Belief.SUSPECTED if told else Belief(x["concept"] == "encasement")
    if invasion > Belief.UNSAID:
        for site in dict.fromkeys(filter(None, sites)):
            if not case.is_a(site, "lymph_node") and (category := case.narrowest(site, RULES["invaded"])):
                yield Met(category, "invasion", x, invasion > Belief.DOUBTFUL)
        if x is not case.primary and judge.has(x, "invasion") and case.lobes and judge.lobes(x) - case.lobes:
            yield case.spread("adjacent_lobe", x, invasion > Belief.DOUBTFUL)
    if (collapse := judge.said(x, "collapse")) > Belief.UNSAID and not case.is_opposite(x):
        central = case.is_a(case.primary["site"], "lung_hilum") or any(map(case.is_blocked, case.lesions))
        obstructive = "obstructive" in x["features"] or any(
            name["concept"] == "obstructive_pneumonia" for name in (x, *x["diagnoses"])
        )
        lobar = x["site"] in ("lung_left", "lung_right") or (x["site"] or "").endswith("_lobe")
        whole = lobar and x["concept"] == "atelectasis" and not x["severity"] and "focal" not in x["features"]
        own = not case.lobes or not judge.lobes(x) or bool(judge.lobes(x) & case.lobes)
        passive = any(case.is_a(y["concept"], "pleural_effusion") for y in case.sentences[x["sentence"]])
        sure = (central or obstructive or (whole and own and not passive)) and x["side"] != "both"
        yield case.spread("obstruction", x, sure and collapse > Belief.DOUBTFUL)
    elif x["concept"] in ("loss", "decrease") and "gas_containing" in x["features"] and not case.is_opposite(x):
        yield case.spread("obstruction", x, any(map(case.is_blocked, case.lesions)))
