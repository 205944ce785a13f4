"""Where a device lies: whether it is misplaced, and how far its tip is from a landmark."""

from shoken.interpreting.compounds import Meaning
from shoken.interpreting.context import Context, facts
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length
from shoken.schema.graphs import Path
from shoken.schema.lesions import Certainty, Tip
from shoken.schema.records import FINDING, Entity, certainty_of

#: How many characters after a device's name may say where it lies.
_REACH = 80


def placement_of(entity: Entity, head: Meaning, path: Path, context: Context) -> str | None:
    """``misplaced`` or ``in_place``, as worded, or else by where the tip is."""
    is_a, table = context.tree.is_a, facts("kinds")
    if not is_a(head.concept, "device"):
        return None
    start, end = _stretch(entity["start"], context)
    later = (e for e in context.entities if start < e["start"] < end and certainty_of(e) == Certainty.ABSENT)
    denied = {context.reader.characteristic(e["text"]) for e in later}
    said = {*head.features, *context.reader.lexicon.named(fold(context.text[start:end]), "characteristic")} - denied
    lies, ends = _site_roles(context.entities[path[-1]], start, context) if path else (False, False)
    site = head.site
    if not lies and (unlinked := tip_site(start, context)):
        site, lies, ends = unlinked, True, True

    def listed(name: str) -> bool:
        own = (sites for kind, sites in table[name].items() if is_a(head.concept, kind))
        return any(is_a(site, wider) for sites in own for wider in sites)

    tip = tip_of(start, context) if is_a(head.concept, "endotracheal_tube") else None
    height = tip["above_mm"] if tip and tip["landmark"] == "carina" else None
    if "misplaced" in said or (lies and listed("misplaced")) or (ends and listed("misplaced_tip")):
        return "misplaced"
    if (height is not None and height <= 0) or context.says("dislodged", start, end):
        return "misplaced"
    low, high = table["above_carina_mm"]
    return "in_place" if "in_place" in said or (lies and listed("in_place")) or low <= (height or 0) <= high else None


def tip_of(start: int, context: Context) -> Tip | None:
    """The distance from a landmark that follows the device named at ``start``. With no direction, it is short of it."""
    for first, last in context.sentences.clauses(*_stretch(start, context)):
        for landmark in facts("kinds")["landmarks"]:
            if named := cue(f"{landmark}_landmark").search(context.plain, first, last):
                words = fold(context.text[named.end() : last])
                if length := read_length(words).current:
                    return {"landmark": landmark, "above_mm": -length if cue("below").search(words) else length}
    return None


def tip_site(start: int, context: Context) -> str | None:
    """The site named right after the tip of the device at ``start``, for a site that the network did not link to it."""
    for first, last in context.sentences.clauses(*_stretch(start, context)):
        if (tip := cue("tip").search(context.plain, first, last)) and not tip_of(start, context):
            return next(iter(context.reader.mentions(context.text[tip.end() : last]).sites), None)
    return None


def is_entry(site: Entity, context: Context) -> bool:
    """Whether a device was put in at this site."""
    start, end = site["start"], site["end"]
    return bool(cue("entry_after").match(context.plain, end)) or context.says("entry_before", start - 2, start + 1)


def _stretch(start: int, context: Context) -> tuple[int, int]:
    """From a device's name to the next device's, or to its sentence's end; a sentence about the tip may follow."""
    end = context.sentences.around(start)[1]
    if end < len(context.text) and cue("tip_subject").match(context.plain, end):
        end = context.sentences.around(end)[1]
    end = min(end, start + _REACH)
    for other in context.entities:
        if other["label"] == FINDING and start < other["start"] < end:
            concept = context.reader.condition(other["text"]).concept
            if context.tree.is_a(concept, "device"):
                return start, other["start"]
    return start, end


def _site_roles(site: Entity, device: int, context: Context) -> tuple[bool, bool]:
    """Whether the device lies at this site, and whether its tip is said to. Where it was put in is neither."""
    if is_entry(site, context):
        return False, False
    start = site["start"]
    clauses = context.sentences.clauses(*context.sentences.around(start))
    ends = any(first <= start < last and context.says("tip", first, last) for first, last in clauses)
    return ends or start > device, ends
