"""From finding graphs to lesions. One that reaches over several sites is one, and so is one that is restated."""

from copy import deepcopy
from itertools import groupby
from typing import Any, cast

from shoken.interpreting.addenda import apply_corrections
from shoken.interpreting.conclusions import mark_conclusions
from shoken.interpreting.context import Context, kinds
from shoken.interpreting.courses import course_cue, mark_references
from shoken.interpreting.devices import is_entry
from shoken.interpreting.likeness import Kin, Likeness, Near, is_plural, is_positive, likeness_of
from shoken.interpreting.sizes import UNMEASURED, side_of_size, size_change, sizes_by_side
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.lesions import Attribute, Change, Lesion, Observation
from shoken.schema.records import RESULT, SEGMENT, Entity, Finding
from shoken.vocabulary.sites import Place, settle

#: Restatements are sought among this many lesions, so that time stays linear in a report that is not one.
_COMPARED, _RIVALS = 300, 30
#: Sizes that differ by less are the same size.
_SAME_SIZE_MM = 1.0
#: Up to this, one size for several sites is that of a lesion at each.
_SMALL_MM = 30
#: How many characters before or after a site the word "largest" may stand.
_LARGEST_BEFORE, _LARGEST_AFTER = 12, 7
#: And before a finding, "the others".
_OTHERS_REACH = 20


def lesions_of(findings: list[Finding], context: Context) -> list[Lesion]:
    """The report's lesions and denials in text order."""
    likeness, found = likeness_of(context.vocabulary), list[Lesion]()
    for _, group in groupby(sorted(enumerate(findings), key=_start), _start):
        graphs = [_lesion(number, finding, context) for number, finding in group if not _is_aside(finding, context)]
        found += _with_sides(_join_sites(graphs, findings, context) if len(graphs) > 1 else graphs, findings, context)
    found = apply_corrections(found, context)
    mark_references(found, context)
    found = _without_names_in_advice(found, findings, context)
    mark_conclusions(found, context)
    described = [lesion for lesion in found if lesion["in_findings"]][:_COMPARED]
    stated = [lesion for lesion in found if not lesion["in_findings"] and is_positive(lesion)][:_RIVALS]
    found = [lesion for lesion in found if lesion["in_findings"] or not _restates(lesion, described, stated, context)]
    for number, lesion in enumerate(found, 1):
        lesion["number"] = number
        if lesion["restatements"]:
            lesion["concept"] = likeness.without_shape(lesion)
        if is_positive(lesion) and lesion["change"] in (None, Change.CHANGED):
            lesion["change"] = size_change(lesion["previous_size_mm"], lesion["size_mm"]) or lesion["change"]
    return found


def _start(numbered: tuple[int, Finding]) -> int:
    return numbered[1]["start"]


def _is_aside(finding: Finding, context: Context) -> bool:
    """Whether it is in a legend, or all that is said of it is in a sentence about an earlier study alone."""
    if context.in_legend(finding["start"]):
        return True
    start, end = context.sentences.around(finding["start"])
    if not cue("past_sentence").match(context.plain, start, end) or context.says("now", start, end):
        return False
    return not finding["change"] and all(start <= context.entities[i]["start"] < end for i in finding["entities"])


def _lesion(graph: int, finding: Finding, context: Context) -> Lesion:
    concluded = finding["section"] == "impression"
    lesion: dict[str, Any] = {
        "number": 0,
        **finding,
        "graphs": [graph],
        "in_findings": not concluded,
        "in_impression": concluded,
        "sentence": context.sentences.quote(finding["start"], finding["end"]),
        "restatements": [],
        "other_sites": [],
        "reference": None,
        "listed_as": None,
    }
    del lesion["entities"], lesion["section"]
    return cast(Lesion, lesion)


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
    first, *others = graphs = _without_neighbours(list(distinct.values()), findings, context)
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
    marks = (context.entities[i] for graph in lesion["graphs"] for i in findings[graph]["entities"])
    sizes = (mark for mark in marks if mark["label"] == RESULT)
    return next((mark for mark in sizes if context.length(mark).current == lesion["size_mm"]), None)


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
            _fill_sizes(kept[-1], graph)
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
        _fill_sizes(lesion, other)


def _as_site(lesion: Lesion) -> Attribute:
    return {**_attribute(lesion), "text": lesion["site_text"] or "", "concept": lesion["site"]}


def _without_names_in_advice(lesions: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
    """A bare mention that leads into advice names a lesion described above, and is no new one."""
    advised = {i: remark["start"] for remark in context.remarks if remark["label"] == "advice" for i in remark["about"]}
    if not advised:
        return lesions
    likeness, kept = likeness_of(context.vocabulary), list[Lesion]()
    for lesion in lesions:
        first, last = context.sentences.around(lesion["start"])
        leads = lesion["start"] < advised.get(findings[lesion["graphs"][0]]["entities"][0], -1) < last
        bare = not (lesion["size_mm"] or lesion["count"] or is_plural(lesion) or lesion["change"] == Change.NEW)
        if leads and bare and lesion["in_findings"] and is_positive(lesion) and lesion["reference"] in (None, "known"):
            above = [own for own in kept[-_RIVALS:] if own["start"] < first and is_positive(own)]
            fits = [(fit, own) for own in above if (fit := _fit(lesion, own, likeness)) and fit[0] >= Kin.RELATED]
            if fits := [(fit, own) for fit, own in fits if likeness.near(lesion, own) >= Near.NESTED]:
                _merge(lesion, max(fits, key=lambda each: each[0])[1], likeness, alone=True)
                continue
        kept.append(lesion)
    return kept


def _restates(statement: Lesion, described: list[Lesion], stated: list[Lesion], context: Context) -> bool:
    """Merge a statement of the impression into the lesions that it says again, if there are any."""
    positive, likeness, start = is_positive(statement), likeness_of(context.vocabulary), statement["start"]
    if positive and course_cue("the_others").search(context.plain, max(start - _OTHERS_REACH, 0), start):
        described = [lesion for lesion in described if not lesion["restatements"] or is_plural(lesion)]
    alike = (lesion for lesion in described if is_positive(lesion) == positive)
    fits = [(fit, lesion) for lesion in alike if (fit := _fit(statement, lesion, likeness))]
    if positive and is_plural(statement):  # it sums up no lesion that a statement of another kind fits better
        rivals = [other for other in stated if likeness.kin(statement, other) < Kin.RELATED]
        fits = [
            (fit, lesion)
            for fit, lesion in fits
            if fit[0] > Kin.FAMILY or not any((_fit(rival, lesion, likeness) or fit) > fit for rival in rivals)
        ]
    if not fits:
        return False
    best, plural = max(fit for fit, _ in fits), is_plural(statement)
    # "Multiple nodules" sums up every nodule; "nodule" alone is the one that it fits best.
    chosen = [lesion for fit, lesion in fits if (fit[0] >= min(best[0], Kin.RELATED) if plural else fit == best)]
    for lesion in chosen:
        lesion["in_impression"] = True
    if not plural:
        chosen = [max(chosen, key=lambda lesion: lesion["size_mm"] or 0)]
    for lesion in chosen:
        _merge(statement, lesion, likeness, alone=len(chosen) == 1)
    return True


def _fit(statement: Lesion, lesion: Lesion, likeness: Likeness) -> tuple[int, int] | None:
    if (near := likeness.near(statement, lesion)) <= Near.NEIGHBOURS:
        return None
    kin, positive, plural = likeness.kin(statement, lesion), is_positive(statement), is_plural(statement)
    if kin < (Kin.SAME if not positive else Kin.RELATED if near == Near.UNKNOWN else Kin.FAMILY):
        return None
    if not positive and (statement["certainty"] != lesion["certainty"] or near != Near.SAME):
        return None
    nature, position = likeness.nature(statement, lesion), likeness.position(statement, lesion)
    named = near == Near.SAME and lesion["concept"] and likeness.within(statement["concept"], lesion["concept"])
    if position < 0 or (nature < 0 and kin < Kin.SAME and not named):
        return None
    same_size = False
    if statement["size_mm"] is not None and lesion["size_mm"] is not None:
        same_size = abs(statement["size_mm"] - lesion["size_mm"]) <= _SAME_SIZE_MM
        if not same_size and not plural and not _is_other_measure(statement, lesion):
            return None
    changes = {statement["change"], lesion["change"]}
    if changes == {Change.NEW, Change.STABLE} and not plural:
        return None
    change = 0 if None in changes else 1 if len(changes) == 1 else -1
    closeness = near + nature + position + 2 * change + 3 * same_size + (statement["side"] == lesion["side"])
    return min(kin, Kin.RELATED) + 2 * same_size, closeness + kin


def _is_other_measure(statement: Lesion, lesion: Lesion) -> bool:
    """Whether a statement's size is the lesion's mean diameter, short axis or solid part."""
    size, whole = statement["size_mm"] or 0, lesion["size_mm"] or 0
    is_mean = whole / 2 <= size < whole and course_cue("mean_size").search(fold(statement["sentence"]))
    return bool(is_mean) or size in (lesion["short_axis_mm"], lesion["solid_size_mm"])


def _merge(statement: Lesion, lesion: Lesion, likeness: Likeness, *, alone: bool) -> None:
    lesion["restatements"].append(_attribute(statement))
    lesion["graphs"] += statement["graphs"]
    lesion["diagnoses"] = _united(lesion["diagnoses"], statement["diagnoses"])
    lesion["components"] = _united(lesion["components"], statement["components"])
    if alone or statement["change"] == Change.STABLE:
        by_size = lesion["change"] == Change.STABLE == size_change(lesion["previous_size_mm"], lesion["size_mm"])
        lesion["change"] = (by_size and statement["change"]) or lesion["change"] or statement["change"]
    if alone:
        lesion["characteristics"] = _united(lesion["characteristics"], statement["characteristics"])
        lesion["severity"] = lesion["severity"] or statement["severity"]
        if statement["placement"] == "misplaced":
            lesion["placement"] = "misplaced"
        _fill_sizes(lesion, statement)
        site = lesion["site"]
        if not is_plural(lesion) and (site is None or likeness.within(statement["site"], site)):
            lesion["site"], lesion["side"] = statement["site"], lesion["side"] or statement["side"]
            lesion["site_text"] = lesion["site_text"] or statement["site_text"]


def _fill_sizes(lesion: Any, other: Any) -> None:
    for name in UNMEASURED:
        lesion[name] = lesion[name] or other[name]


def _united(own: list[Attribute], others: list[Attribute]) -> list[Attribute]:
    """Where both name one thing, the impression has the last word on how sure it is."""
    return list({a["concept"] or a["text"]: a for a in (*own, *others)}.values()) if others else own


def _attribute(of: Observation) -> Attribute:
    return cast(Attribute, {name: cast(Any, of)[name] for name in Attribute.__annotations__ if name in of})
