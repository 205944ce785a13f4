"""How many lesions the graphs of one finding entity are, and where each lies."""

import re
from copy import deepcopy
from typing import Any, cast

from shoken.interpreting.context import Context, kinds
from shoken.interpreting.devices import is_entry
from shoken.interpreting.likeness import Near, is_positive, likeness_of
from shoken.interpreting.sizes import UNMEASURED, side_of_size, sizes_by_side
from shoken.languages import cue
from shoken.schema.lesions import Attribute, Lesion, Observation
from shoken.schema.records import RESULT, SEGMENT, Entity, Finding
from shoken.vocabulary.sites import Place, settle

#: Up to this, one size for several sites is that of a lesion at each.
_SMALL_MM = 30
#: How many characters before or after a site the word "largest" may stand.
_LARGEST_BEFORE, _LARGEST_AFTER = 12, 7
_LABEL_END = re.compile(" *:|  ")


def joined(graphs: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """The lesions of one finding entity, from one for each of its graphs."""
    return _with_sides(_join_sites(graphs, findings, context) if len(graphs) > 1 else graphs, findings, context)


def _join_sites(graphs: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """The graphs of one finding entity, as one where they are a lesion's sites, or the largest and the rest."""
    if len({is_positive(graph) for graph in graphs}) > 1:  # it is denied at some of its sites
        parts = [graph for graph in graphs if is_positive(graph)], [graph for graph in graphs if not is_positive(graph)]
        return [lesion for part in parts for lesion in _join_sites(part, findings, context)]
    distinct: dict[object, Lesion] = {}
    unmarked = {(g["site_text"], g["size_mm"]) for g in graphs if g["size_mm"] and not _size_mark(g, findings, context)}
    for graph in graphs:
        # A size and its earlier size, or another site's, may have split one lesion; two equal sizes are two lesions.
        split = graph["previous_size_mm"] or graph["size_shared"] or (graph["site_text"], graph["size_mm"]) in unmarked
        own = graph["size_mm"] if split or not graph["size_mm"] else graph["graphs"][0]
        if (first := distinct.setdefault((graph["site_text"], own, graph["previous_size_mm"]), graph)) is not graph:
            first["graphs"] += graph["graphs"]
    first, *others = graphs = _without_neighbours(
        _without_strays(list(distinct.values()), findings, context), findings, context
    )
    if not others:
        return graphs
    if len(graphs) == 2 and context.tree.is_a(first["concept"], "device"):
        ends = [
            g for g in graphs if not any(is_entry(e, context) for e in _segments(findings[g["graphs"][0]], context))
        ]
        if len(ends) == 1:  # it lies where it ends, and not where it was put in
            _absorb(ends[0], [graph for graph in graphs if graph is not ends[0]])
            return ends
    largest = [graph for graph in graphs if _is_largest(findings[graph["graphs"][0]], context)]
    if len(largest) == 1 or (largest and not first["size_shared"]):
        rest = [g for g in graphs if g not in largest and (g["size_shared"] or not g["size_mm"])]
        if rest and _is_landmark(largest[0], rest[0], context):
            side = largest[0]["side"] or (rest[0]["side"] if len({graph["side"] for graph in rest}) == 1 else None)
            largest[0]["site"], largest[0]["side"] = settle(
                Place(context.organ(rest[0]["site"] or ""), side), context.tree
            )[:2]
        _absorb(largest[0], rest)
        largest[0]["multiple"] = True
        return [graph for graph in graphs if graph not in rest]
    opposite = {"left", "right"} <= {graph["side"] for graph in graphs}
    if opposite or not _are_one(graphs, context):
        single = not (first["multiple"] or _is_countable(first, context) or opposite)
        if first["size_shared"] and single:
            for graph in others:  # what it reaches in other organs is not what was measured
                graph.update(UNMEASURED)  # type: ignore[typeddict-item]
            for graph in graphs:
                graph["size_shared"] = False
        return _without_summaries(graphs, context)
    words = ", ".join(filter(None, (graph["site_text"] for graph in graphs)))
    for graph in others:  # of a wide site and a narrow one, the narrow one
        narrower = graph["site"] != first["site"] or (first["side"] == "both" and graph["side"])
        if narrower and (not first["site"] or context.tree.is_a(graph["site"], first["site"])):
            first = graph
    first["site_text"] = words
    _absorb(first, [graph for graph in graphs if graph is not first])
    for graph in graphs:  # what is said at any of its sites is said of it
        for name in ("diagnoses", "characteristics"):
            starts = {said["start"] for said in first[name]}
            first[name] = [*first[name], *(said for said in graph[name] if said["start"] not in starts)]
        first["change"] = first["change"] or graph["change"]
    return [first]


def _with_sides(lesions: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """What is on both sides, and measured on one, has that side. The other stays among its sites."""
    sided, lesions = [], [each for lesion in lesions for each in _one_a_side(lesion, findings, context)]
    for lesion in lesions:
        if (
            lesion["size_mm"]
            and lesion["side"] in (None, "both")
            and (side := _measured_side(lesion, findings, context))
        ):
            sided.append((lesion, lesion.copy()))
            lesion["site"], lesion["side"] = settle(Place(lesion["site"], side), context.tree)[:2]
    if sided and not {"left", "right"} <= {lesion["side"] for lesion in lesions} and sided[0][1]["side"]:
        lesion, whole = sided[0]
        lesion["other_sites"] = [*lesion["other_sites"], _as_site(whole)]
    return lesions


def _measured_side(lesion: Lesion, findings: list[Finding], context: Context) -> str | None:
    mark = _size_mark(lesion, findings, context)
    return side_of_size(mark, context) if mark else None


def _one_a_side(lesion: Lesion, findings: list[Finding], context: Context) -> list[Lesion]:
    """What one graph measures on the right and on the left is two lesions."""
    if not lesion["size_mm"] or lesion["side"] not in (None, "both"):
        return [lesion]
    found = []
    for side, sizes in sizes_by_side(findings[lesion["graphs"][0]], context).items():
        site = settle(Place(lesion["site"], side), context.tree).site
        found.append(cast(Lesion, {**deepcopy(lesion), **sizes, "site": site, "side": side}))
    return found or [lesion]


def _size_mark(lesion: Lesion, findings: list[Finding], context: Context) -> Entity | None:
    marks = (i for graph in lesion["graphs"] for i in findings[graph]["entities"])
    sizes = (i for i in marks if context.entities[i]["label"] == RESULT)
    return next((context.entities[i] for i in sizes if context.length(i).current == lesion["size_mm"]), None)


def _without_summaries(graphs: list[Lesion], context: Context) -> list[Lesion]:
    """A site that is named first, and again with a size for each lesion there, is no lesion besides them."""
    measured, kept = [graph for graph in graphs if graph["size_mm"]], []
    for graph in graphs:
        site, side = graph["site"], graph["side"]
        within = [
            m for m in measured if site and context.tree.is_a(m["site"], site) and side in ("both", m["side"], None)
        ]
        within = within or [m for m in measured if site and m["site"] == site and not m["side"]]
        if graph["size_mm"] or not within:
            kept.append(graph)
            continue
        first = within[0]
        first["graphs"] += graph["graphs"]
        first["side"] = first["side"] or (side if side != "both" else None)
        if graph["multiple"] and (site, side) != (first["site"], first["side"]):
            first["other_sites"].append(_as_site(graph))
    return kept


def _without_strays(graphs: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """On a line that has an organ for its label, a finding does not also lie in the organ that labels another line."""
    plain = context.plain
    line = plain.rfind("\n", 0, graphs[0]["start"]) + 1
    own, strays = list[Lesion](), list[Lesion]()
    for graph in graphs:
        for segment in _segments(findings[graph["graphs"][0]], context):
            if plain[segment["start"] - 1 : segment["start"]] in ("", "\n") and _LABEL_END.match(plain, segment["end"]):
                organ = context.reader.place((segment["text"],)).site
                if organ in kinds("organs", context.vocabulary):
                    (own if segment["start"] == line else strays).append(graph)
    strays = [graph for graph in strays if graph not in own] if own else []
    for graph in strays:
        own[0]["graphs"] += graph["graphs"]
        fill_sizes(own[0], graph)
    return [graph for graph in graphs if graph not in strays]


def _without_neighbours(graphs: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """What a lesion touches, or is level with, is no site of it. Such a graph joins the one before."""
    kept = graphs[:1]
    for graph in graphs[1:]:
        segments = _segments(findings[graph["graphs"][0]], context)
        beside = segments and (
            context.says("neighbour_before", segments[0]["start"] - _LARGEST_BEFORE, segments[0]["start"])
            or cue("neighbour_within").match(context.plain, segments[0]["start"], segments[0]["end"])
            or context.says("level", segments[-1]["start"], segments[-1]["end"])
            or cue("neighbour_after").match(context.plain, segments[-1]["end"])
        )
        if beside and kept[-1]["size_mm"] in (None, graph["size_mm"] or kept[-1]["size_mm"]):
            kept[-1]["graphs"] += graph["graphs"]
            fill_sizes(kept[-1], graph)
        else:
            kept.append(graph)
    kept[0]["size_shared"] &= len(kept) > 1
    return kept


def _are_one(graphs: list[Lesion], context: Context) -> bool:
    """Whether the sites of a finding are those of one lesion, and not one for each."""
    first, measured = graphs[0], [graph for graph in graphs if graph["size_mm"]]
    sizes = {graph["size_mm"] for graph in measured}
    if len(sizes) > 1:
        return False
    if not sizes and first["concept"] in kinds("one_a_side", context.vocabulary):
        return len({graph["side"] for graph in graphs}) == 1
    if not first["multiple"] and context.says("spanning", *context.sentences.around(first["start"])):
        return True
    if not sizes or len({graph["site_text"] for graph in measured}) < len(measured):
        return False  # two equal sizes at one site are two lesions
    near = min(likeness_of(context.vocabulary).near(first, graph) for graph in graphs)
    if near >= Near.UNKNOWN and not first["count"]:
        return True
    organs = {context.organ(graph["site"]) for graph in graphs if graph["site"]}
    return len(organs) == 1 and not (first["multiple"] or _is_countable(first, context))


def _is_countable(lesion: Lesion, context: Context) -> bool:
    return lesion["concept"] in kinds("countable", context.vocabulary) and (lesion["size_mm"] or 0) <= _SMALL_MM


def _segments(finding: Finding, context: Context) -> list[Entity]:
    return [e for i in finding["entities"] if (e := context.entities[i])["label"] == SEGMENT]


def _is_largest(finding: Finding, context: Context) -> bool:
    """Whether the graph's site is the one that the report gives for the largest of several."""
    return any(
        context.says("largest", max(finding["end"], e["start"] - _LARGEST_BEFORE), e["end"] + _LARGEST_AFTER)
        for e in _segments(finding, context)
        if e["start"] > finding["start"]
    )


def _is_landmark(largest: Lesion, rest: Lesion, context: Context) -> bool:
    """Whether the site of the largest only says where it lies in the organ of the rest: beside the ninth rib."""
    marks, site = kinds("bearings", context.vocabulary), rest["site"]
    return largest["site"] in marks and site is not None and site not in marks and not context.tree.is_a(site, "bone")


def _absorb(lesion: Lesion, others: list[Lesion]) -> None:
    lesion["size_shared"] = False
    for other in others:
        lesion["other_sites"].append(_as_site(other))
        lesion["graphs"] += other["graphs"]
        fill_sizes(lesion, other)


def _as_site(lesion: Lesion) -> Attribute:
    return {**as_attribute(lesion), "text": lesion["site_text"] or "", "concept": lesion["site"]}


def fill_sizes(lesion: Any, other: Any) -> None:
    for name in UNMEASURED:
        lesion[name] = lesion[name] or other[name]


def as_attribute(of: Observation) -> Attribute:
    return cast(Attribute, {name: cast(Any, of)[name] for name in Attribute.__annotations__ if name in of})
