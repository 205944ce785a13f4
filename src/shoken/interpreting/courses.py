"""What a report says of a lesion's past: how it has changed, and that it is a known one or another."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from shoken.interpreting.context import Context, kinds
from shoken.interpreting.sizes import size_change
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.lesions import Certainty, Change, Lesion, Reference
from shoken.schema.records import DIAGNOSIS, FINDING, SEGMENT, Entity, Finding, certainty_of
from shoken.vocabulary.term_reader import DENIABLE

course_cue = partial(cue, file="courses")
#: How many characters before a word its cue may start.
_REACH = 24
_LEAD = 80
_ABSENT = Certainty.ABSENT


def mark_references(lesions: list[Lesion], context: Context) -> None:
    """Give each lesion, in place, its ``reference`` and ``listed_as``, from the words that lead up to it."""
    plain, done, last = context.plain, 0, None
    for lesion in lesions:
        if last and last["start"] == lesion["start"]:
            lesion["reference"] = last["reference"]
            continue
        opening, end = max(context.sentences.around(lesion["start"])[0], lesion["start"] - _LEAD), lesion["end"]
        start = max(opening, done)
        # "Apart from the known nodule" begins before that nodule, and is said of the next.
        if any(match.end() > start for match in course_cue("separate").finditer(plain, opening, lesion["start"])):
            lesion["reference"] = Reference.SEPARATE
        elif course_cue("another").search(plain, start, end):
            lesion["reference"] = Reference.ANOTHER
        elif course_cue("known").search(plain, start, end):
            lesion["reference"] = Reference.KNOWN
        if listed := course_cue("listed_as").search(plain, start, end + 4):
            lesion["listed_as"] = int(listed[listed.lastindex or 0])
        done, last = end, lesion


def _was_new(change: Entity, context: Context) -> bool:
    """Whether a word for "new" is about an earlier study."""
    return bool(course_cue("was_new").search(context.plain, max(change["start"] - _REACH, 0), change["start"]))


def _was_absent(change: Entity, context: Context) -> bool:
    """Whether a change's own words end a denial that is about an earlier study, which may be named before the mark."""
    start = max(change["start"] - _REACH // 2, context.sentences.around(change["start"])[0])
    denial = cue("absent_before").search(context.plain, start, change["end"])
    return denial is not None and denial.end() > change["start"]


def _is_of_part(change: Entity, context: Context) -> bool:
    """Whether a word for "new" is about a part of the lesion, such as a solid one."""
    before = course_cue("part_before").search(context.plain, max(change["start"] - _REACH, 0), change["start"])
    return bool(before or course_cue("part_after").match(context.plain, change["end"]))


def changes_by_size(changes: list[Entity], sizes: list[float], context: Context) -> dict[float, list[Entity]] | None:
    """The changes of each of several lesions, by its size, where the report tells them apart as larger and smaller."""
    found: dict[float, list[Entity]] = {size: [] for size in sizes}
    done, told = 0, False
    for change in changes if len(found) > 1 else ():
        start, owners = max(done, change["start"] - _REACH), list(found)
        for name, pick in (("larger_one", max), ("smaller_one", min)):
            if course_cue(name).search(context.plain, start, change["start"]):
                owners, told = [pick(found)], True
        for size in owners:
            found[size].append(change)
        done = change["end"]
    return found if told else None


def change_of(changes: list[Entity], certainty: Certainty, context: Context) -> Change | None:
    """A stated change wins over a denied one, and a direction over a bare "changed"."""
    stated: list[str | None] = []
    stable = False
    for entity in changes:
        change = context.reader.change(entity["text"])
        if change in (None, Change.NEW) and _was_absent(entity, context):
            change = Change.NEW
        elif change == Change.NEW and _was_new(entity, context):
            continue
        if change == Change.NEW and certainty != _ABSENT and _is_of_part(entity, context):
            change = Change.CHANGED if certainty_of(entity) != _ABSENT else change
        if change == Change.STABLE:
            stable = True
        elif certainty_of(entity) != _ABSENT:
            # What is absent and has been absorbed, or has improved, is gone.
            stated += [Change.RESOLVED] if certainty == _ABSENT and change != Change.NEW else [change]
        elif change in DENIABLE and certainty != _ABSENT:
            stable = True
    known = [Change(change) for change in stated if change]
    return min(known, key=lambda change: change == Change.CHANGED) if known else Change.STABLE if stable else None


def was_there(index: int, context: Context) -> bool:
    """Whether the words since the last finding of its sentence point at an earlier study's lesion."""
    start = context.entities[index]["start"]
    floor = context.sentences.around(start)[0]
    before = takewhile(lambda e: e["start"] >= floor, (context.entities[i] for i in reversed(range(index))))
    return context.says("was_there", next((e["end"] for e in before if e["label"] == FINDING), floor), start)


def cured_by(index: int, context: Context) -> str | None:
    """The words for the treatment of a tumour that is named only as what was treated, and has not come back."""
    entity, reader = context.entities[index], context.reader
    treatment = course_cue("treated_with").match(context.plain, entity["end"])
    if not treatment or not context.tree.is_a(reader.condition(entity["text"]).concept, "neoplasm"):
        return None
    end = context.sentences.around(min(context.sentences.around(treatment.end())[1], len(context.text) - 1))[1]
    returns = kinds("returns", context.vocabulary)
    said = [
        certainty_of(e)
        for e in _marks_after(index, end, context)
        if e["label"] in (FINDING, DIAGNOSIS) and reader.condition(e["text"]).concept in returns
    ]
    return treatment[1] if said and set(said) == {_ABSENT} else None


def is_viable(index: int, context: Context) -> bool:
    """Whether the rest of a treated tumour's sentence affirms that some of it lives."""
    end = context.sentences.around(context.entities[index]["start"])[1]
    said = [e for e in _marks_after(index, end, context) if course_cue("viable").search(fold(e["text"]))]
    return any(certainty_of(e) != _ABSENT and e["label"] != SEGMENT for e in said)


def _marks_after(index: int, end: int, context: Context) -> Iterator[Entity]:
    return takewhile(
        lambda e: e["start"] < end, map(context.entities.__getitem__, range(index + 1, len(context.entities)))
    )


def settle_course(finding: Finding, *, narrowed: bool) -> None:
    """Make certainty, change and sizes agree."""
    size, change = finding["size_mm"], finding["change"]
    if change == Change.RESOLVED and finding["certainty"] != _ABSENT:
        if finding["previous_size_mm"] and size is None:
            finding["certainty"] = _ABSENT
        else:  # only a part or a feature of it has gone
            change = finding["change"] = Change.CHANGED
    if finding["certainty"] != _ABSENT:
        if change == Change.STABLE and size is None and not finding["size_below_mm"]:
            finding["size_mm"] = finding["previous_size_mm"]
        elif change == Change.NEW and size is None:  # what is new had no earlier size
            finding["size_mm"], finding["previous_size_mm"] = finding["previous_size_mm"], None
        elif change in (None, Change.CHANGED):
            finding["change"] = size_change(finding["previous_size_mm"], size) or change
        return
    finding["size_mm"] = finding["short_axis_mm"] = None
    if change == Change.RESOLVED:
        finding["previous_size_mm"] = size or finding["previous_size_mm"]
        return
    # "No new nodule" and "no node over 10 mm" do not say that there is none.
    if narrowed or finding["size_above_mm"]:
        finding["certainty"] = Certainty.NO_OTHER
