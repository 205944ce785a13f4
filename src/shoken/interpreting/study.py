"""What a report says of its own study, and of the patient's background."""

from collections.abc import Iterator
from functools import lru_cache

from shoken.interpreting.context import Context
from shoken.interpreting.courses import course_cue
from shoken.languages import cue
from shoken.languages.folding import fold, fold_in_place
from shoken.languages.sections import body_of, find_sections
from shoken.schema.records import Record

#: Where a name fits two, as PET-CT does, the first counts.
MODALITIES = ("pet", "scintigraphy", "mammography", "mri", "ct", "ultrasound", "radiography")
#: The same for signs: a CT's words turn up in the reports of all the others.
_BY_SIGNS = ("pet", "ultrasound", "mri", "radiography", "ct")
_REGIONS = ("head", "neck", "chest", "abdomen", "pelvis")
#: A study's title is within this many characters of the start, and its regions this near to its modality.
_TITLE, _NEAR = 120, 16


def modality_of(record: Record) -> str | None:
    """One of `MODALITIES`: by the report's column, or else by its words."""
    return _of_column(record.get("modality") or "") or next((e for e in record["examined"] if e in MODALITIES), None)


def is_chest_film(record: Record) -> bool:
    """Whether it is of a radiograph, and its title or its own words are of the chest."""
    if modality_of(record) != "radiography":
        return False
    text = record["text"]
    body = body_of(text, record.get("sections") or find_sections(text))
    return "chest" in record["examined"] or bool(cue("chest").search(fold_in_place(body)))


def department_of(record: Record) -> str | None:
    """The department that asked for the study, where a column of its input gives it."""
    named = (value for name, value in record.get("meta", {}).items() if course_cue("department").search(fold(name)))
    return next((str(value) for value in named if value), None)


@lru_cache(maxsize=1024)
def _of_column(written: str) -> str | None:
    return next((name for name in MODALITIES if course_cue(name).search(fold(written))), None)


def examined_of(record: Record, context: Context) -> list[str]:
    """The modality that the report's words give, and the regions that its title or its modality column names."""
    modality, title = next(_titles(context), (None, ""))
    if modality is None:
        own = _own_words(record, context)
        signs = [name for name in _BY_SIGNS if course_cue(f"{name}_signs").search(own)]
        modality = next((name for name in signs if name != "radiography" or not cue("sectional").search(own)), None)
    title += fold(record.get("modality") or "")
    return [*filter(None, [modality]), *(region for region in _REGIONS if title and course_cue(region).search(title))]


def _own_words(record: Record, context: Context) -> str:
    """The folded text without its history, and without the clauses that advise another study or recall one."""
    advice = [(a["start"], a["end"]) for a in record["advice"]]
    return "\n".join(
        context.plain[start:end]
        for stretch in context.body
        for start, end in context.sentences.clauses(*stretch)
        if not any(first < end and start < last for first, last in advice) and not context.says("elsewhere", start, end)
    )


def _titles(context: Context) -> Iterator[tuple[str, str]]:
    """Each modality that the report's opening names as its own, with the words around it."""
    plain = context.plain
    for name in MODALITIES:
        for match in course_cue(name).finditer(plain, 0, _TITLE):
            first, last = context.sentences.around(match.start())
            start = max(first, match.start() - _NEAR)
            if not (
                course_cue("other_study").match(plain, match.end(), last)
                or course_cue("other_study_before").search(plain, start, match.start())
                or any(r["label"] == "advice" and r["start"] <= match.start() < r["end"] for r in context.remarks)
            ):
                yield name, plain[start : min(last, match.end() + 4)]


def background_of(record: Record, context: Context) -> list[str]:
    """The cancers that the patient is known to have or have had, and ``immunosuppression`` and ``screening``."""
    asked = fold("\n".join(filter(None, (record.get("clinical_diagnosis"), record.get("clinical_description")))))
    found = []
    for text in (context.plain, asked) if asked else (context.plain,):
        found += [name for name in ("immunosuppression", "screening") if course_cue(name).search(text)]
        for match in course_cue("cancer").finditer(text):
            before, after = text[max(match.start() - _NEAR, 0) : match.end()], text[match.end() : match.end() + 40]
            history = text is asked or context.section(match.start())["label"] == "history"
            if (history or course_cue("treated").match(after)) and not (
                course_cue("doubted").match(after)
                or course_cue("doubted_before").search(before)
                or cue("relative_before").search(before)
                or cue("relative_after").match(after)
            ):
                named = [c for c in context.reader.mentions(before).concepts if context.tree.is_a(c, "malignancy")]
                found += named[-1:] or ["malignancy"]
    return list(dict.fromkeys(found))
