"""From a record's finding graphs to one finding for each lesion."""

from bisect import bisect_right
from itertools import groupby

from shoken.formats.findings import sentence_around
from shoken.languages.folding import fold
from shoken.schema.records import CHANGE, Attribute, Finding, Record
from shoken.store.likeness import SPANNING, Kin, Likeness, Near, Stated, likeness_of
from shoken.vocabulary import Vocabulary

#: Restatements are sought among this many findings, so that time stays linear in a report that is not one.
_COMPARED = 300
#: Sizes that differ by less are the same size.
_SAME_SIZE_MM = 1.0
#: The smallest change of size that counts where the report has no word for it.
_CHANGE_MM, _CHANGE_SHARE = 2.0, 0.1


def findings_of(record: Record, vocabulary: Vocabulary) -> list[Stated]:
    """The record's findings in text order. A lesion over several sites is one, and so is one that is restated."""
    likeness = likeness_of(vocabulary)
    graphs = [_stated(record, graph, vocabulary) for graph in record.get("findings", ())]
    found = [one for _, group in groupby(graphs, lambda graph: graph.entity) for one in _join_sites(list(group))]
    _attach_advice(record, found)
    described = [finding for finding in found if finding.in_findings][:_COMPARED]
    found = [finding for finding in found if finding.in_findings or not _restates(finding, described, likeness)]
    for number, finding in enumerate(found, 1):
        finding.number = number
        if finding.positive and finding.change in (None, "changed"):
            finding.change = size_change(finding.previous_size_mm, finding.size_mm) or finding.change
    return found


def size_change(before: float | None, after: float | None) -> str | None:
    if before is None or after is None:
        return None
    if abs(after - before) < max(_CHANGE_MM, _CHANGE_SHARE * before):
        return "stable"
    return "increased" if after > before else "decreased"


def _stated(record: Record, graph: Finding, vocabulary: Vocabulary) -> Stated:
    entities = record["entities"]
    index = graph["entities"][0]
    members = [entities[i] for i in sorted(graph["entities"])]
    start, end = entities[index]["start"], entities[index]["end"]
    certainty, diagnoses, site = graph["certainty"], graph["diagnoses"], graph["site"]
    # "No new nodule" and "no node over 10 mm" do not say that there is none.
    narrowed = graph["size_mm"] is not None or any(
        e["label"] == CHANGE and e.get("factuality") == "negative" for e in members
    )
    if certainty == "absent" and graph["change"] != "resolved" and narrowed:
        certainty = "no_other"
    if certainty != "present":  # a diagnosis is no surer than its finding
        kept = ("absent",) if certainty == "suspected" else ()
        diagnoses = [d if d["certainty"] in kept else {**d, "certainty": certainty} for d in diagnoses]
    if site is None:
        site = next((s for d in diagnoses if d["concept"] and (s := vocabulary.implied_site(d["concept"]))), None)
    return Stated(
        entity=index,
        text=graph["text"],
        certainty=certainty,
        concept=graph["concept"],
        site_text=graph["site_text"],
        site=site,
        side=graph["side"],
        size_mm=graph["size_mm"],
        previous_size_mm=graph["previous_size_mm"],
        solid_size_mm=graph["solid_size_mm"],
        size_shared=graph["size_shared"],
        count=graph["count"],
        multiple=graph["multiple"],
        change=graph["change"],
        diagnoses=diagnoses,
        characteristics=graph["characteristics"],
        in_findings=graph["section"] != "impression",
        in_impression=graph["section"] == "impression",
        start=start,
        end=end,
        sentence=sentence_around(record, start, end),
        words="".join([e["text"] for e in members]),
    )


def _join_sites(graphs: list[Stated]) -> list[Stated]:
    """The graphs of one finding entity, as one where the sentence says that a single lesion spans their sites."""
    # "From 35 mm to 22 mm" is two sizes, and so two graphs, of one lesion.
    changes = {(g.site_text, g.size_mm, g.previous_size_mm or n): g for n, g in enumerate(graphs, -len(graphs))}
    first, *others = graphs = list(changes.values())
    if not others or first.multiple or any(other.size_mm != first.size_mm for other in others):
        return graphs
    if len({graph.side for graph in graphs} - {None}) > 1 or not SPANNING.search(fold(first.sentence)):
        return graphs
    first.other_sites = [_attribute(other.site_text or "", other.site, other) for other in others]
    first.site_text = ", ".join(filter(None, (graph.site_text for graph in graphs)))
    first.words = "|".join(graph.words for graph in graphs)
    first.size_shared = False
    return [first]


def _attach_advice(record: Record, findings: list[Stated]) -> None:
    """Advice that points at no finding goes to the positive finding before it."""
    advice = [
        r
        for r in record.get("remarks", ())
        if r["label"] == "advice" and r.get("examination") != "clinical_correlation"
    ]
    if not advice:
        return
    by_entity = {entity: list(group) for entity, group in groupby(findings, lambda finding: finding.entity)}
    fallback = [finding for finding in findings if finding.positive]
    starts = [finding.start for finding in fallback]
    for remark in advice:
        at = max(bisect_right(starts, remark["start"]), 1)
        for finding in [f for i in remark["about"] for f in by_entity.get(i, ())] or fallback[at - 1 : at]:
            _advise(finding, remark["text"], remark.get("examination"), remark.get("interval_days"))


def _advise(finding: Stated, text: str, examination: str | None, days: int | None) -> None:
    if text not in (finding.advice or ""):
        finding.advice = f"{finding.advice}; {text}" if finding.advice else text
    finding.advice_examination = finding.advice_examination or examination
    finding.advice_days = finding.advice_days or days


def _restates(statement: Stated, described: list[Stated], likeness: Likeness) -> bool:
    """Merge a statement of the impression into the findings that it says again, if there are any."""
    fits = [(fit, finding) for finding in described if (fit := _fit(statement, finding, likeness))]
    if not fits:
        return False
    best = max(fit for fit, _ in fits)
    # 多発結節 sums up every nodule; 結節 alone is the one that it fits best.
    chosen = [f for fit, f in fits if (fit[0] >= min(best[0], Kin.RELATED) if statement.plural else fit == best)]
    for finding in chosen:
        finding.in_impression = True
    if not statement.plural:
        chosen = [max(chosen, key=lambda finding: finding.size_mm or 0)]
    for finding in chosen:
        _merge(statement, finding, likeness, alone=len(chosen) == 1)
    return True


def _fit(statement: Stated, finding: Stated, likeness: Likeness) -> tuple[int, int] | None:
    if statement.positive != finding.positive or (near := likeness.near(statement, finding)) <= Near.NEIGHBOURS:
        return None
    kin = likeness.kin(statement, finding)
    if kin < (Kin.SAME if not statement.positive else Kin.RELATED if near == Near.UNKNOWN else Kin.FAMILY):
        return None
    if not statement.positive and (statement.certainty != finding.certainty or near != Near.SAME):
        return None
    nature, position = likeness.nature(statement, finding), likeness.position(statement, finding)
    if position < 0 or (nature < 0 and kin < Kin.SAME):
        return None
    same_size = False
    if statement.size_mm is not None and finding.size_mm is not None:
        same_size = abs(statement.size_mm - finding.size_mm) <= _SAME_SIZE_MM
        if not same_size and not statement.plural:
            return None
    changes = {statement.change, finding.change}
    if changes == {"new", "stable"} and not statement.plural:
        return None
    change = 0 if None in changes else 1 if len(changes) == 1 else -1
    closeness = near + nature + position + 2 * change + 3 * same_size + (statement.side == finding.side)
    return min(kin, Kin.RELATED) + 2 * same_size, closeness + kin


def _merge(statement: Stated, finding: Stated, likeness: Likeness, *, alone: bool) -> None:
    finding.restatements.append(_attribute(statement.text, statement.concept, statement))
    finding.words += f"|{statement.words}"
    finding.diagnoses = _united(finding.diagnoses, statement.diagnoses)
    if statement.advice:
        _advise(finding, statement.advice, statement.advice_examination, statement.advice_days)
    if alone or statement.change == "stable":
        finding.change = finding.change or statement.change
    if alone:
        finding.characteristics = _united(finding.characteristics, statement.characteristics)
        if finding.size_mm is None:
            finding.size_mm, finding.size_shared = statement.size_mm, statement.size_shared
        finding.previous_size_mm = finding.previous_size_mm or statement.previous_size_mm
        finding.solid_size_mm = finding.solid_size_mm or statement.solid_size_mm
        if not finding.plural and (finding.site is None or likeness.within(statement.site, finding.site)):
            finding.site, finding.side = statement.site, finding.side or statement.side
            finding.site_text = finding.site_text or statement.site_text


def _united(own: list[Attribute], others: list[Attribute]) -> list[Attribute]:
    """Where both name one thing, the impression has the last word on how sure it is."""
    return list({a["concept"] or a["text"]: a for a in (*own, *others)}.values()) if others else own


def _attribute(text: str, concept: str | None, of: Stated) -> Attribute:
    return {"text": text, "concept": concept, "certainty": of.certainty}
