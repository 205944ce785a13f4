"""An addendum's corrections, applied to the lesions above it."""

import re
from typing import Any

from shoken.interpreting.context import Context
from shoken.interpreting.likeness import Kin, Near, is_positive, likeness_of, names_of
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length
from shoken.schema.lesions import Lesion
from shoken.vocabulary.sites import Place, settle

_LENGTH = re.compile(r"\d[\d.×x* ]{0,20}[mc]m(?: ?[×x*] ?\d[\d.×x* ]{0,20}[mc]m){0,2}")
#: Items whose length is not the lesion's size.
_OTHER_ITEMS = frozenset({"solid_part", "other_measure", "short_axis", "earlier"})
#: How many characters before a length its item may start.
_ITEM_REACH = 14


def apply_corrections(lesions: list[Lesion], context: Context) -> list[Lesion]:
    """The lesions as they stand after every sentence that corrects an earlier one."""
    plain, done = context.plain, -1
    matches = list(cue("correction").finditer(plain, lesions[0]["end"])) if lesions else []
    addenda = [(section["start"], section["end"]) for section in context.sections if section["label"] == "addendum"]
    matches += [match for stretch in addenda for match in cue("contradiction").finditer(plain, *stretch)]
    for match in sorted(matches, key=re.Match.start):
        section = context.section(match.start())
        start, end = context.sentences.around(match.start())
        # A heading or an apology that says "correction" is about its whole addendum.
        start, end = (section["start"], section["end"]) if section["label"] == "addendum" else (start, end)
        for first, last in context.sentences:
            if start <= first < end and first > done:
                lesions, done = _correct(lesions, first, last, start, context), first
    return lesions


def _correct(lesions: list[Lesion], start: int, end: int, above: int, context: Context) -> list[Lesion]:
    likeness, sentence = likeness_of(context.vocabulary), context.plain[start:end]
    wrong = " ".join(match[0] for match in cue("mistaken").finditer(sentence))
    right = cue("mistaken").sub(" ", sentence)
    side, size = _side(right, context), _size(right)
    stated = [lesion for lesion in lesions if start <= lesion["start"] < end]
    earlier = [lesion for lesion in lesions if lesion["start"] < above]
    named = context.reader.mentions(context.text[start:end])

    def is_meant(lesion: Lesion, own: Lesion | None) -> bool:
        if own is None:  # only the wrong word and the right one are given
            least = Kin.FAMILY if named.sites else Kin.RELATED
            kin = [likeness.concept_kin(name, c) for name in names_of(lesion) for c in named.concepts]
            kinds = not named.concepts or max(kin, default=Kin.NONE) >= least
            return kinds and all(likeness.site_near(lesion["site"], s) >= Near.NESTED for s in named.sites[:1])
        near = likeness.site_near(lesion["site"], own["site"]) if wrong else likeness.near(lesion, own)
        return (
            likeness.kin(lesion, own) >= (Kin.FAMILY if near >= Near.NESTED else Kin.RELATED) and near >= Near.UNKNOWN
        )

    if size and _measures_another_thing(right, context):
        size = None
    # With no mark and no wrong word, a size is a correction if its sentence says so or names the lesion.
    resized = size and (named.concepts or cue("correction").search(sentence))
    dropped: list[Lesion] = []
    for own in stated or (None,) * bool(wrong or resized):
        meant = [lesion for lesion in earlier if is_meant(lesion, own)]
        if own is None and named.concepts:  # of what may be so called, what is
            called = [x for x in meant if any(likeness.within(n, c) for n in names_of(x) for c in named.concepts)]
            meant = called if any(x["in_findings"] for x in called) else meant
        was_side, was_size = _side(wrong, context), _size(wrong)
        if was_side or was_size:
            meant = [
                x
                for x in meant
                if is_positive(x) and was_side in (None, x["side"]) and was_size in (None, x["size_mm"])
            ]
        elif own and is_positive(own) and (side or size):  # the right one alone: mend what disagrees with it
            meant = [lesion for lesion in meant if not is_positive(lesion)] or meant
        elif own is None and size:
            meant = [lesion for lesion in meant if lesion["size_mm"] and side in (None, lesion["side"])]
        which = {(x["site"], size and x["size_mm"]) for x in meant if x["in_findings"]}
        if own is None and len(which) > 1:
            continue
        for lesion in meant:
            if own and not wrong and is_positive(own) != is_positive(lesion):
                dropped.append(lesion)
            elif was_side and side:
                _move(lesion, side, context)
            elif size and lesion["size_mm"]:
                lesion["size_mm"] = size
        if own and (kept := [lesion for lesion in meant if lesion not in dropped]):
            kept[0]["graphs"] += own["graphs"]
            dropped.append(own)
        elif own and is_positive(own) and was_side and side:
            _move(own, side, context)
    return [lesion for lesion in lesions if lesion not in dropped]


def _move(lesion: Lesion, side: str, context: Context) -> None:
    """Put a lesion, and all that is said of it, on another side."""
    tree, lesion["site_text"] = context.tree, None
    parts: list[Any] = [lesion]
    for name in ("diagnoses", "components"):
        parts[0][name] = [dict(part) for part in parts[0][name]]
        parts += parts[0][name]
    for part in parts:
        site = part["site"] and context.vocabulary.unsided(part["site"])
        part["site"], part["side"] = settle(Place(site, side), tree)[:2]


def _side(words: str, context: Context) -> str | None:
    sides = {context.reader.place((word,)).side for word in cue("side").findall(words)} - {None}
    return sides.pop() if len(sides) == 1 else None


def _measures_another_thing(words: str, context: Context) -> bool:
    """Whether the last length in some words is a distance, a part's size or an earlier one."""
    *_, length = _LENGTH.finditer(words)
    before = words[: length.start()]
    clause = before[max(map(before.rfind, ",、;:")) + 1 :]
    distance = cue("distance_before").search(clause) or cue("distance_after").match(words, length.end())
    return bool(distance) or not _OTHER_ITEMS.isdisjoint(context.reader.items(clause[-_ITEM_REACH:]))


def _size(words: str) -> float | None:
    return next((read_length(fold(length)).current for length in reversed(_LENGTH.findall(words))), None)
