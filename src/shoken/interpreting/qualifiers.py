"""What a report says of a lesion beside its marks: how faint a suspicion is, its bulk, where it lies from the main
lesion, and which of the report's lists it stands in."""

import re
from bisect import bisect_right
from operator import itemgetter
from typing import Final

from shoken.interpreting.context import Context
from shoken.interpreting.devices import tip_of, tip_site
from shoken.languages import any_cue, cue
from shoken.languages.folding import fold
from shoken.languages.sentences import ITEM
from shoken.schema.lesions import Attribute, Certainty, Change, Lesion
from shoken.schema.records import FINDING, SEGMENT, Record

RELATIONS: Final = ("same_lobe", "other_lobe", "contralateral", "ipsilateral")
#: A name that holds another comes before it.
ROLES: Final = ("non_target", "target", "new_lesion")
#: How many characters before a term a word may qualify it.
_BEFORE = 20
#: How many characters before a displacement its direction may start.
_TOWARD = 5
#: What may stand before a heading on its line, and after it.
_OPENING = re.compile(rf"(?:{ITEM.pattern}|\w[.、])?[\W_]*")
_CLOSING = re.compile(r" *(?:[:>〉】\])(|*]|\n|$| )")
_ROW_NUMBER = re.compile(r" *[#(]?(\d{1,2})(?: |[.、):](?!\d))")
_GAP = re.compile(r"\n *\n")


def qualify(record: Record, context: Context) -> None:
    """Give the lesions, in place, the qualifiers that the report has for them."""
    for lesion in record["lesions"]:
        names: list[Lesion | Attribute] = [lesion, *lesion["diagnoses"]]
        for said in names:
            if said["certainty"] == Certainty.SUSPECTED and _is_unexcluded(said, context):
                said["unexcluded"] = True
        if relation := _relation(lesion, record, context):
            lesion["relation"] = relation
        if context.tree.is_a(lesion["concept"], "device"):
            lesion["site"] = lesion["site"] or tip_site(lesion["start"], context)
            if tip := tip_of(lesion["start"], context):
                lesion["tip"] = tip
        if context.tree.is_a(lesion["concept"], "displacement"):
            near = max(lesion["start"] - _TOWARD, context.sentences.around(lesion["start"])[0]), lesion["end"] + 1
            if side := next((side for side in ("left", "right") if context.says(f"toward_{side}", *near)), None):
                lesion["toward"] = side
    _mark_extent(record["lesions"], context)
    _mark_response(record, context)


def _is_unexcluded(said: Lesion | Attribute, context: Context) -> bool:
    plain, (first, last) = context.plain, context.sentences.around(said["start"])
    after = cue("unexcluded_after").match(plain, said["end"], max(last, said["end"]))
    before = cue("unexcluded_before").search(plain, max(first, said["start"] - _BEFORE), said["start"])
    return any(match and not context.says("clause_end", *match.span()) for match in (after, before))


def _relation(lesion: Lesion, record: Record, context: Context) -> str | None:
    """By the words of its site, its name or a diagnosis, or those that lead into its site."""
    words = [lesion["site_text"] or "", lesion["text"], *(d["text"] for d in lesion["diagnoses"])]
    start = min(context.entities[i]["start"] for i in record["findings"][lesion["graphs"][0]]["entities"])
    if not lesion["site_text"]:
        words.append(context.text[max(start - _BEFORE // 2, context.sentences.around(start)[0]) : start])
    key = fold("|".join(words))
    if not any_cue(RELATIONS).search(key):
        return None
    # A diagnosis may be shared by the lesions of both sides.
    return next(name for word in map(fold, words) for name in RELATIONS if cue(name).search(word))


def _mark_extent(lesions: list[Lesion], context: Context) -> None:
    """What words say of a lesion where a measurement would."""
    is_a, plain = context.tree.is_a, context.plain
    for lesion in lesions:
        start, (first, last) = lesion["start"], context.sentences.around(lesion["start"])
        if not lesion["size_mm"] and context.says("bulky_before", max(first, start - _BEFORE), start):
            lesion["bulky"] = True
        sites = (lesion["site"], *(part.get("site") for part in lesion["components"]))
        if any(is_a(site, "lymph_node") for site in sites) and lesion["certainty"] != Certainty.ABSENT:
            fused = cue("matted").search(plain, max(first, start - _BEFORE), min(last, lesion["end"] + _BEFORE))
            if fused and not _is_denied(fused, context):
                lesion["matted"] = True


def _is_denied(match: re.Match[str], context: Context) -> bool:
    """Whether the model denies these words, or the next thing that it marks in their sentence."""
    at, last = (
        bisect_right(context.entities, match.start(), key=itemgetter("end")),
        context.sentences.around(match.start())[1],
    )
    return any(e["start"] < last and e.get("factuality") == "negative" for e in context.entities[at : at + 1])


def _mark_response(record: Record, context: Context) -> None:
    lesions = [lesion for lesion in record["lesions"] if lesion["in_findings"]] or record["lesions"]
    named = [m for stretch in context.body for m in any_cue(ROLES).finditer(context.plain, *stretch)]
    lists = _lists(named, context) if named else []
    starts = [start for start, _ in lists]
    inline = [m for m in named if m.start() not in starts]
    offsets = sorted({lesion["start"] for lesion in lesions})
    for lesion in lesions:
        first, last = context.sentences.around(lesion["start"])
        at = bisect_right(offsets, lesion["start"])
        own_end = min([last, *offsets[at : at + 1]])
        if lesion["size_mm"] is None and context.says("too_small", lesion["start"], own_end):
            lesion["too_small"] = True
        if lesion["change"] == Change.INCREASED and context.says("unequivocal", lesion["start"], own_end):
            lesion["unequivocal"] = True
        near = [m for m in inline if first <= m.start() < last and not _is_of_all(m, lesion, context)]
        listed = bisect_right(starts, lesion["start"])
        role = lists[listed - 1][1] if listed else None
        if near:
            before = [m for m in near if m.start() <= lesion["start"] and not _is_aside(m, context)]
            after = [m for m in near if lesion["start"] < m.start() < own_end]
            aside = [m for m in after if _is_aside(m, context)]
            role = next((m.lastgroup for m in (*aside, *before[-1:], *after)), role)
        if role:
            lesion["role"] = role
        if role == "target" and lesion["concept"] == "visible_lymph_node":  # only a diseased node is chosen
            lesion["concept"] = "lymphadenopathy"
        if role == "target" and not lesion["listed_as"] and (row := _ROW_NUMBER.match(context.plain, first)):
            lesion["listed_as"] = int(row[1])


def _lists(named: list[re.Match[str]], context: Context) -> list[tuple[int, str | None]]:
    """Where each list starts, with its role, and None where a heading or a section ends one."""
    plain = context.plain

    def heads(match: re.Match[str], *, alone: bool) -> bool:
        start = min(context.sentences.around(match.start())[0], match.start())
        start = max(start, *(plain.rfind(mark, 0, match.start()) + 1 for mark in "\n;】"))
        opens = _OPENING.fullmatch(plain, start, match.start())
        return bool(opens and (not alone or _CLOSING.match(plain, match.end())))

    def announces(match: re.Match[str]) -> bool:
        """A sentence about the list, with no finding of its own."""
        first, last = context.sentences.around(match.start())
        return not any(first <= entity["start"] < last for entity in context.entities)

    found: list[tuple[int, str | None]] = [(section["start"] - 1, None) for section in context.sections]
    found += [(m.start(), None) for m in cue("list_end").finditer(plain) if heads(m, alone=False)]
    for match in named:
        if cue("sum_of").match(plain, match.end()):
            found.append((match.start(), None))
        elif heads(match, alone=not announces(match)):
            found.append((match.start(), match.lastgroup))
            if empty := cue("empty_list").match(plain, match.end()):
                found.append((empty.end(), None))
        elif match.lastgroup == "new_lesion" and _is_whole_subject(match, context):
            found.append((context.sentences.around(match.start())[0] - 1, None))
    if any(role for _, role in found):
        found += [(m.start(), None) for m in cue("sum_of").finditer(plain) if heads(m, alone=False)]
        found += [(m.end() - 1, None) for m in _GAP.finditer(plain) if _follows_an_item(m.start(), found, context)]
    return sorted(found, key=lambda opening: opening[0])


def _is_whole_subject(match: re.Match[str], context: Context) -> bool:
    """Whether a list's name is all that its sentence is about, as in "no new lesion", which ends the list above."""
    first, last = context.sentences.around(match.start())
    marks = [e for e in context.entities if first <= e["start"] < last and e["label"] in (SEGMENT, FINDING)]
    return all(e["label"] == FINDING and match.start() < e["end"] and e["start"] < match.end() for e in marks)


def _follows_an_item(at: int, lists: list[tuple[int, str | None]], context: Context) -> bool:
    """Whether a blank line ends a list, and does not only part it from its heading or one item from the next."""
    opened = max((start for start, role in lists if role and start < at), default=at)
    goes_on = ITEM.match(context.plain[at : at + _BEFORE].lstrip())
    return not goes_on and any(opened < entity["start"] < at for entity in context.entities)


def _is_aside(match: re.Match[str], context: Context) -> bool:
    return context.plain[match.start() - 1] == "("


def _is_of_all(match: re.Match[str], lesion: Lesion, context: Context) -> bool:
    """Whether the list's name is only that of a finding: "no new lesion"."""
    return lesion["start"] < match.end() and match.start() < lesion["end"] and match.lastgroup == "new_lesion"
