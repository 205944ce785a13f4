"""Lung cancer T, N and M from a report's lesions. patients/data/lung_tnm.toml has the rules."""

from collections.abc import Iterator
from typing import Final

from shoken.errors import ShokenError
from shoken.interpreting.likeness import is_plural, sites_of
from shoken.patients.malignancy import Belief, malignancy_of, positive
from shoken.patients.staging.cancer_case import RULES, Case, Met
from shoken.patients.staging.n_criteria import by_node, by_stations, is_at_nodes
from shoken.patients.staging.spread_criteria import by_nodule, by_number, by_serosa
from shoken.patients.staging.stage_groups import group_of
from shoken.patients.staging.stated_stage import stated_in
from shoken.patients.staging.t_criteria import by_extent, by_size
from shoken.schema.records import Record
from shoken.schema.staged import Criterion, Stage
from shoken.vocabulary import Vocabulary

EDITIONS: Final = (8, 9)
_RANK = {category: rank for scale in RULES["order"].values() for rank, category in enumerate(scale)}


def check_edition(edition: int) -> None:
    if edition not in EDITIONS:
        raise ShokenError(f"There is no TNM edition {edition} here; choose 8 or 9.")


def stage_of(record: Record, vocabulary: Vocabulary, *, edition: int = 8, known_cancer: bool = False) -> Stage:
    """The stage that a report's lesions give, beside the one that it states."""
    check_edition(edition)
    lesions, judge = positive(record.get("lesions", ())), malignancy_of(vocabulary)
    stage = Stage(
        t=None, n=None, m=None, stage=None, edition=edition, cancer=None, primary=None,
        evidence=[], doubts=[], stated=stated_in(record),
    )  # fmt: skip
    background = ["lung_cancer"] if known_cancer else record.get("background", ())
    # Only a staging study goes out of its way to deny distant metastases.
    staging = any(x["concept"] == "distant_metastasis" for x in record.get("lesions", ()))
    if not (found := judge.primary(lesions, background, staging=staging)):
        return stage
    met = list(_criteria(Case(judge, found[0], lesions, edition, record)))
    t, n, m = (
        max((x.category for x in met if x.sure and x.category in order), key=_RANK.__getitem__, default=order[0])
        for order in RULES["order"].values()
    )
    won = {"T": t, "N": n, "M": m}
    met.sort(key=lambda x: ("TNM".index(x.category[0]), -_RANK[x.category], x.lesion["number"]))
    stage["t"], stage["n"], stage["m"], stage["stage"] = t, n, m, group_of(t, n, m, edition)
    stage["primary"], stage["cancer"] = found[0]["number"], found[1]
    stage["evidence"] = [_criterion(x) for x in met if x.sure]
    stage["doubts"] = [_criterion(x) for x in met if not x.sure and _RANK[x.category] > _RANK[won[x.category[0]]]]
    return stage


def _criterion(met: Met) -> Criterion:
    x = met.lesion
    return {
        "category": met.category,
        "rule": met.rule,
        "lesion": x["number"],
        "text": " ".join(filter(None, (x["site_text"], x["text"]))),
        "size_mm": x["solid_size_mm"] if met.rule == "solid_size" else x["short_axis_mm"] or x["size_mm"],
        "start": x["start"],
        "end": x["end"],
        "sentence": x["sentence"],
    }


def _criteria(case: Case) -> Iterator[Met]:
    yield Met(*by_size(case), case.primary)
    nodes, distant, nodules = list[Met](), list[Met](), list[Met]()
    for x in case.lesions:
        spread = case.judge.belief(x, "spread")
        nodal = case.judge.is_node(x) or is_at_nodes(case, x, spread)
        swallowed = [part.get("site") for part in x["components"] if case.is_a(part.get("site"), "lymph_node")]
        for met in by_node(case, x, sites_of(x) if nodal else swallowed if x.get("matted") else []):
            (nodes if met.category[0] == "N" else distant).append(met)
        if nodal:
            continue
        yield from by_extent(case, x)
        if x is case.primary and not (spread > 0 and is_plural(x)):
            continue
        if case.is_a(x["site"], "pleura") or case.is_a(x["site"], "pericardium"):
            yield from by_serosa(case, x, spread)
        elif case.judge.in_lung(x):
            nodules += by_nodule(case, x, spread)
        elif spread > 0 and (x["site"] or case.is_a(x["concept"], "distant_metastasis")):
            distant.append(Met("M1b", "distant_metastasis", x, spread > Belief.DOUBTFUL))
        elif spread > 0 and case.is_a(x["concept"], "satellite_nodule"):
            nodules += by_nodule(case, x, spread)
    if any(met.sure for met in distant):
        # In a cancer that has spread, many nodules with no likelier reading are taken for more of it.
        nodules = [met._replace(sure=met.sure or case.is_seeded(met.lesion)) for met in nodules]
    # With the primary's lobe unknown, nodules in two lobes cannot both be in it.
    lobes = {lobe for x in nodules if x.sure and x.rule == "same_lobe" for lobe in case.judge.lobes(x.lesion)}
    for met in nodules:
        apart = met.rule == "same_lobe" and not case.lobes and len(lobes) > 1
        yield case.spread("other_lobe", met.lesion, met.sure) if apart else met
    yield from by_stations(case, nodes)
    yield from by_number(case, distant)
