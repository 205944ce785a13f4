"""What a finding graph is called: its concept, its diagnoses and components, and its degree."""

from itertools import pairwise

from shoken.interpreting.compounds import Meaning, meanings_of
from shoken.interpreting.context import Context, kinds
from shoken.interpreting.courses import course_cue
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.graphs import Path
from shoken.schema.lesions import POSITIVE, Attribute, Certainty, Sizes
from shoken.schema.records import ITEM, Entity, Finding, certainty_of
from shoken.vocabulary.sites import Place

_SEVERITIES = ("severe", "moderate", "mild")
_MICRONODULE_MM = 10


def attribute(entity: Entity, concept: str | None, certainty: Certainty) -> Attribute:
    start, end = entity["start"], entity["end"]
    return {"text": entity["text"], "concept": concept, "certainty": certainty, "start": start, "end": end}


def concept_of(entity: Entity, head: Meaning, sizes: Sizes, context: Context) -> str | None:
    if not head.concept and sizes["size_mm"] and any(context.reader.place((entity["text"],))):
        return "lesion"
    if head.concept == "micronodule" and (sizes["size_mm"] or 0) > _MICRONODULE_MM:
        return "nodule"
    if sizes["solid_size_mm"] and head.concept == "ground_glass_nodule":
        return "part_solid_nodule"
    if context.tree.is_a(head.site, "artery") and course_cue("bulge").fullmatch(fold(entity["text"])):
        return context.tree.refine("aneurysm", (), head.site)
    if head.concept == "increased_lung_markings" and "increase" in head.features:
        start = context.sentences.around(entity["start"])[0]
        return head.concept if context.says("markings", start, entity["end"]) else "increase"
    return head.concept


def without_origins(diagnoses: list[Entity], context: Context) -> list[Entity]:
    """A metastasis of a lung cancer is no lung cancer, though each has a mark."""
    origins = [
        first
        for first, second in pairwise(diagnoses)
        if context.reader.lexicon.words.get(context.plain[first["end"] : second["start"]]) in ("of", "origin")
        and context.tree.is_a(context.reader.condition(second["text"]).concept, "metastasis")
    ]
    return [diagnosis for diagnosis in diagnoses if diagnosis not in origins] if origins else diagnoses


def read_terms(
    finding: Finding,
    entity: Entity,
    others: list[Meaning],
    diagnoses: list[Entity],
    described: list[Entity],
    place: Place,
    context: Context,
) -> None:
    """Its diagnoses, and the further findings that its name, its diagnoses and its characteristics hold."""
    reader, sure = context.reader, finding["certainty"]

    def read(term: Entity, meanings: list[Meaning] | tuple[Meaning, ...]) -> list[Attribute]:
        own = certainty_of(term)
        own = (
            own if sure == Certainty.PRESENT or (sure in POSITIVE and own == Certainty.ABSENT) else sure
        )  # never surer
        return [
            {**attribute(term, m.concept, own), "site": m.site, "side": m.side, "features": list(m.features)}
            for m in meanings
        ]

    finding["components"] = read(entity, others)
    for diagnosis in diagnoses:
        # It is read at the graph's site unless it names its own.
        at = Place(side=place.side) if reader.condition(diagnosis["text"]).place.site else place
        head, *rest = read(diagnosis, meanings_of(reader, context.wording(diagnosis), (), at, ()))
        finding["diagnoses"].append(head)
        finding["components"] += rest
    for feature in described:
        concept = reader.characteristic(feature["text"])
        if concept and reader.tree.concepts[concept].kind != "characteristic":  # a finding by itself
            meanings = meanings_of(reader, feature["text"], (), place, ())
            finding["components"] += read(feature, [meaning for meaning in meanings if meaning.concept])


def measures_a_sac(head: Meaning, members: list[int], context: Context) -> bool:
    """After a repair, the aneurysm may be named only in the item of its size."""
    items = (e for i in members if (e := context.entities[i])["label"] == ITEM)
    treated = any(context.tree.is_a(head.concept, kind) for kind in ("device", "post_treatment_state"))
    return treated and any(context.says("sac", item["start"] - 1, item["end"]) for item in items)


def severity_of(entity: Entity, head: Meaning, path: Path, results: list[Entity], context: Context) -> str | None:
    for name in _SEVERITIES if results or head.features else ():
        if name in head.features or any(context.says(f"{name}_amount", r["start"], r["end"]) for r in results):
            return name
    start, end, says = entity["start"], entity["end"], context.says
    starts = (start, *(context.entities[i]["start"] for i in path if context.entities[i]["end"] == start))
    marked = any(says("marked_before", at - 4, at) for at in starts) or says("marked_within", start, end)
    marked = marked or bool(cue("marked_after").match(context.plain, end))
    return "severe" if marked and head.concept not in kinds("focal", context.vocabulary) else None
