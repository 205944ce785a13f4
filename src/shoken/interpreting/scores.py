"""Categories on the reporting scales, and other named values. They are well-formed tokens, so patterns read them."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Final
from unicodedata import normalize

from shoken.interpreting.context import Context, facts
from shoken.interpreting.likeness import is_positive
from shoken.languages import cue, language_data
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length
from shoken.schema.lesions import Lesion, Score
from shoken.schema.records import RESULT, Record
from shoken.vocabulary import Vocabulary

RATIO: Final = "cardiothoracic_ratio"
#: The parts of a tumour's stage, which a report may state one by one.
CATEGORIES: Final = ("t_category", "n_category", "m_category", "stage_group")

_words = partial(cue, file="scales")
ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
#: Each Roman numeral's own character, which folding in place keeps, as a digit.
_NUMERALS = str.maketrans("ⅱⅲⅳⅵ", "2346")
_NUMBER = r"\d{1,5}(?:\.\d{1,4})?"
_QUANTITY = re.compile(rf"[<>≤≥]?-?{_NUMBER}%?(?:[-~]{_NUMBER})?%?")
_FRACTION = re.compile(rf"(?:{_NUMBER}%? ?(?:→|->|~|-) ?)?({_NUMBER})(?: ?(?:cm|mm)? ?[/:] ?({_NUMBER}))?")
#: How many characters before a score a word may make it an earlier one.
_REACH = 24


def scores_of(record: Record, context: Context) -> list[Score]:
    """Each current score, once for each lesion."""
    if not any(key in context.plain for key in _keys()):
        return []
    plain = context.plain.translate(_NUMERALS)
    found: dict[object, Score] = {}
    for name, scale in facts("scales").items():
        for start, end, value in _read(name, plain, context):
            lesions = [] if scale.get("whole") else _lesions_at(start, scale.get("sites"), record, context)
            if (
                name == "bi_rads"
                and not lesions
                and "rads" not in plain[start:end]
                and not _is_of_breast(record, context)
            ):
                continue  # other organs have categories too
            for score in [_score(name, value, start, end, own, context) for own in lesions or (None,)]:
                found.setdefault((name, value, score["lesion"]), score)
    return sorted(found.values(), key=lambda score: score["start"])


def values_of(record: Record, context: Context) -> list[Score]:
    """The measurements that are neither lengths nor scores, each named by its item's concept or its own words."""
    found = [_score(RATIO, value, *span, None, context) for span, value in ratios(_words(RATIO), context)]
    found += [_score(name, value, *span, None, context) for name, span, value in _stated_categories(context)]
    taken = [(score["start"], score["end"]) for score in (*record["scores"], *found)]

    def add(start: int, end: int, item: str, lesion: Lesion | None) -> None:
        key = fold(context.text[start:end])
        number = _QUANTITY.search(key)
        if number and not read_length(key).current and not any(a < end and start < b for a, b in taken):
            item, value = item or key[: number.start()], number[0]
            named = context.reader.lexicon.named(item or key[number.end() :], "item")
            if not any(context.tree.is_a(c, "earlier") for c in named) and not _words("suv").search(item):
                name = next((c for c in named if context.tree.is_a(c, "named_value")), None)
                if not name and value.endswith("%") and lesion and context.tree.is_a(lesion["concept"], "stenosis"):
                    name = "stenosis_percent"
                name = name or ("percentage" if value.endswith("%") else item.strip(":=") or "value")
                found.append(_score(name, value.replace("%", ""), start, end, lesion, context))
                taken.append((start, end))

    for lesion in record["lesions"]:
        for index in (i for graph in lesion["graphs"] for i in record["findings"][graph]["entities"]):
            if (entity := context.entities[index])["label"] == RESULT and not context.length(index).current:
                item = "".join(fold(context.entities[i]["text"]) for i in context.sources[index])
                add(entity["start"], entity["end"], item, lesion)
    for remark in context.remarks:
        if remark["label"] == "value":
            add(remark["start"], remark["end"], "", None)
    return sorted(found, key=lambda value: value["start"])


def score_names(vocabulary: Vocabulary) -> list[str]:
    return [*facts("scales"), RATIO, *CATEGORIES, "percentage", *vocabulary.descendants("named_value")]


def name_of(words: str, vocabulary: Vocabulary) -> tuple[str, list[str]] | None:
    """The score or value that an id or a report's folded words name, with its legal values if it has a list."""
    key = re.sub("[- ]", "_", words)
    for name in score_names(vocabulary):
        named = _words(name).match(f"{words}1") if name != "recist" else _words(name).match(words)  # TR needs its digit
        if key == name or (named and named.end() == len(words)) or vocabulary.lookup(words, "item") == name:
            return name, facts("scales").get(name, {}).get("legal", [])
    return None


def ratios(name: re.Pattern[str], context: Context) -> Iterator[tuple[tuple[int, int], str]]:
    """Each value of a named ratio, whether written 0.56, 56% or 15/27; with ``<`` or ``>`` before a bound.

    One that the report itself calls normal is an upper bound.
    """
    plain = context.plain
    for match in (match for stretch in context.body for match in name.finditer(plain, *stretch)):
        number = _FRACTION.search(plain, match.end(), match.end() + 40)
        if not number or _words("ratio_defines").match(plain, number.end()):
            continue
        if _words("ratio_gap").fullmatch(gap := plain[match.end() : number.start()]):
            value = float(number[1]) / (float(number[2] or 1) or 1)
            below = _words("ratio_below").search(gap) or _words("ratio_excused").match(plain, number.end())
            sign = "<" if below else ">" if _words("ratio_above").search(gap) else ""
            if (value := value / 100 if value >= 10 else value) < 1:
                yield (match.start(), number.end()), f"{sign}{round(value, 3):g}"


def _stated_categories(context: Context) -> Iterator[tuple[str, tuple[int, int], str]]:
    """Each current T, N, M or stage group that stands apart from a whole TNM code."""
    if not _words("staged").search(context.plain):
        return
    plain = context.plain.translate(_NUMERALS)
    for name in CATEGORIES:
        for match in _current(_words(name), plain, context):
            if not cue("not_stated").match(plain, match.end()):
                yield name, match.span(), _value(*filter(None, match.groups()))


def _read(name: str, plain: str, context: Context) -> Iterator[tuple[int, int, str]]:
    """Where each current value of a scale stands, from the scale's name on."""
    scale, (first, following) = facts("scales")[name], _patterns(name)
    for match in _current(first, plain, context):
        values = [match] if _is_token(name, match, context) else []
        while values and (more := following.match(plain, values[-1].end())):
            values = [*values[: -1 if more["becomes"] else None], more]
        for own in values:
            value = _value(*own.groups("")[own is not match :])
            supposed = cue("removed" if name == "tnm" else "not_stated").match(plain, own.end())
            if value in scale.get("legal", [value]) and not supposed:
                yield match.start(), own.end(), value


def _current(pattern: re.Pattern[str], plain: str, context: Context) -> Iterator[re.Match[str]]:
    """The matches that speak of this study: none in a header or a legend, or after a word for an earlier one."""
    matches = (match for stretch in context.statement for match in pattern.finditer(plain, *stretch))
    return (match for match in matches if not (_is_past(match.start(), context) or context.in_legend(match.start())))


def _value(number: str, *rest: str) -> str:
    return ROMAN.get(number, number.replace(",", "")) + "".join(rest)


def _is_token(name: str, match: re.Match[str], context: Context) -> bool:
    """T2 alone is also a vertebra and a sequence, and CT2 a scan. A bare PD needs a tumour to be a response."""
    at = match.start()
    if name == "tnm" and _opens_report(at, context):
        return False
    if name == "tnm" and not match[2]:
        return normalize("NFKC", context.text[max(at - 1, 0) : at + 1]) == "cT"
    if name == "recist" and at == match.start(1):
        return context.says("tumour", 0, len(context.text))
    return not context.plain[max(at - 1, 0)].isdigit()


def _opens_report(at: int, context: Context) -> bool:
    """Whether an offset lies in the sentences before the first mark, which tell a patient's history."""
    unmarked = context.entities and context.sentences.around(at)[1] <= context.entities[0]["start"]
    return bool(unmarked) and context.section(at)["label"] == "findings"


def _is_past(at: int, context: Context) -> bool:
    """Whether its clause or its bracket speaks of an earlier study or of a reference value."""
    plain, start = context.plain, max(context.sentences.around(at)[0], at - _REACH)
    if context.says("reference_level", start, at):
        return True
    start = max(start, *(plain.rfind(mark, start, at) for mark in ",、;)"))
    past = max((match.end() for match in cue("not_current").finditer(plain, start, at)), default=0)
    if not past or context.says("now", past, at):
        return False
    return not cue("finished").search(plain[past:at].rstrip(" ("))  # "it was not seen last time (LR-3)"


def _lesions_at(at: int, sites: list[str] | None, record: Record, context: Context) -> list[Lesion]:
    """The lesion that a score is marked as of, or else the last one before it, in the anatomy that the scale grades.

    They are several where one statement of the impression sums them up.
    """
    ranked, floor = [], context.section(at)["start"]
    sentence, end = context.sentences.around(at)
    for lesion in filter(is_positive, record["lesions"]):
        if sites and lesion["site"] and not any(context.tree.is_a(lesion["site"], site) for site in sites):
            continue
        for number in lesion["graphs"]:
            graph = record["findings"][number]
            members = [context.entities[i] for i in graph["entities"]]
            marked = any(e["start"] <= at < e["end"] for e in members)
            named = (e["start"] for e in members if e["label"] in ("finding", "segment") and e["start"] < at)
            before = [*sorted(named, reverse=True), -1]
            if marked or before[0] >= floor or sentence <= graph["start"] < end:
                ranked.append(
                    ((marked, before[0] >= sentence or sentence <= graph["start"] < end, before), number, lesion)
                )
    best = max(ranked, key=lambda each: each[0], default=None)
    return [lesion for _, number, lesion in ranked if best and number == best[1]]


def _is_of_breast(record: Record, context: Context) -> bool:
    sites = [lesion["site"] for lesion in record["lesions"]] + list(context.reader.mentions(context.text[:200]).sites)
    return any(context.tree.is_a(site, "breast") for site in sites)


def _score(name: str, value: str, start: int, end: int, lesion: Lesion | None, context: Context) -> Score:
    number = lesion["number"] if lesion else None
    return {"name": name, "value": value, "text": context.text[start:end], "start": start, "end": end, "lesion": number}


@cache
def _patterns(name: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A scale's name with its value, and a further value after that."""
    value, filler = facts("scales")[name]["value"], f"(?:{_words('filler').pattern}){{0,12}}?"
    following = f" ?(?:(?P<becomes>{_words('becomes').pattern})|{_words('besides').pattern})"
    first = f"(?:{_words(name).pattern}){filler}" if name != "tnm" else ""
    return re.compile(rf"{first}(?:{value})(?!\d)"), re.compile(rf"{following}(?:{first}| ?[cp]?)(?:{value})(?!\d)")


@cache
def _keys() -> list[str]:
    return [fold(key) for words in language_data("scales").values() for key in words["keys"]]
