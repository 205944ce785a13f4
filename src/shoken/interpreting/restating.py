"""Mentions that say again what the report has described: in its impression, or as the subject of advice."""

from typing import cast

from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.interpreting.joining import as_attribute, fill_sizes
from shoken.interpreting.likeness import Kin, Likeness, Near, is_plural, is_positive, likeness_of
from shoken.interpreting.sizes import size_change
from shoken.languages.folding import fold
from shoken.schema.lesions import Attribute, Change, Lesion
from shoken.schema.records import Finding

#: Restatements are sought among this many lesions, so that time stays linear in a report that is not one.
_COMPARED, _RIVALS = 300, 30
#: Sizes that differ by less are the same size.
_SAME_SIZE_MM = 1.0
#: How many characters before a finding "the others" may stand.
_OTHERS_REACH = 20


def without_restatements(lesions: list[Lesion], context: Context) -> list[Lesion]:
    """Each statement of the impression is merged into the lesions that it says again."""
    described = [lesion for lesion in lesions if lesion["in_findings"]][:_COMPARED]
    stated = [lesion for lesion in lesions if not lesion["in_findings"] and is_positive(lesion)][:_RIVALS]
    return [lesion for lesion in lesions if lesion["in_findings"] or not _restates(lesion, described, stated, context)]


def without_names_in_advice(lesions: list[Lesion], findings: list[Finding], context: Context) -> list[Lesion]:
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


def without_leads(lesions: list[Lesion], context: Context) -> list[Lesion]:
    """A finding that only introduces a numbered list of lesions is no lesion besides them."""
    likeness, kept = likeness_of(context.vocabulary), []
    for at, lead in enumerate(lesions):
        listed = []
        bare = not (lead["size_mm"] or lead["diagnoses"] or lead["change"]) and is_positive(lead)
        if bare and (opening := course_cue("introduces").match(context.plain, lead["end"])):
            for below in lesions[at + 1 : at + _RIVALS]:
                if (
                    below["start"] >= opening.end()
                    and below["in_findings"] == lead["in_findings"]
                    and is_positive(below)
                ):
                    if not (below["size_mm"] and _fit(lead, below, likeness)):
                        break
                    listed.append(below)
        if len(listed) > 1 and (lead["count"] or 0) <= len(listed):
            for lesion in listed:
                lesion["graphs"] += lead["graphs"]
        else:
            kept.append(lead)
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
    if not fits and positive and not statement["site"] and context.tree.is_a(statement["concept"], "neoplasm"):
        # A tumour that is only named is the one measured lesion that has no name yet.
        sized = [x for x in described if x["size_mm"] and is_positive(x) and likeness.kin(statement, x)]
        if len(sized) == 1 and not (sized[0]["diagnoses"] or sized[0]["restatements"] or is_plural(statement)):
            sited = cast(Lesion, {**statement, "site": sized[0]["site"]})
            metastasis = context.tree.is_a(statement["concept"], "metastasis")
            fits = [(fit, sized[0])] if not metastasis and (fit := _fit(sited, sized[0], likeness)) else []
    if not fits:
        return False
    best, plural = max(fit for fit, _ in fits), is_plural(statement)
    # "Multiple nodules" sums up every nodule; "nodule" alone is the one that it fits best.
    chosen = [lesion for fit, lesion in fits if (fit[0] >= min(best[0], Kin.RELATED) if plural else fit == best)]
    for lesion in chosen:
        lesion["in_impression"] = True
    if not plural:  # unless they were described in one breath, and it tells none of them from the others
        largest = max(chosen, key=lambda lesion: lesion["size_mm"] or 0)
        one = statement["size_mm"] or statement["count"] or statement["site"] == largest["site"]
        chosen = [largest] if one else [lesion for lesion in chosen if lesion["start"] == largest["start"]]
    for lesion in chosen:
        _merge(statement, lesion, likeness, alone=len(chosen) == 1 or not plural)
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
    lesion["restatements"].append(as_attribute(statement))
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
        fill_sizes(lesion, statement)
        site = lesion["site"]
        if not is_plural(lesion) and (site is None or likeness.within(statement["site"], site)):
            lesion["site"], lesion["side"] = statement["site"], lesion["side"] or statement["side"]
            lesion["site_text"] = lesion["site_text"] or statement["site_text"]


def _united(own: list[Attribute], others: list[Attribute]) -> list[Attribute]:
    """Where both name one thing, the impression has the last word on how sure it is."""
    return list({a["concept"] or a["text"]: a for a in (*own, *others)}.values()) if others else own
