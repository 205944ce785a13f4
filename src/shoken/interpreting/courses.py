"""What a report says of a lesion's past: that it is a known one, or another, and whose a change is."""

from functools import partial

from shoken.interpreting.context import Context
from shoken.languages import cue
from shoken.schema.lesions import Lesion, Reference
from shoken.schema.records import Entity

course_cue = partial(cue, file="courses")
#: How many characters before a word its cue may start.
_REACH = 24
_LEAD = 80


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


def was_new(change: Entity, context: Context) -> bool:
    """Whether a word for "new" is about an earlier study."""
    return bool(course_cue("was_new").search(context.plain, max(change["start"] - _REACH, 0), change["start"]))


def is_of_part(change: Entity, context: Context) -> bool:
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
