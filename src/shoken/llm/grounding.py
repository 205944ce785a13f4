"""From a model's answer to offsets in the report. Whatever does not fit exactly is an error, never a guess."""

from collections.abc import Collection
from typing import NamedTuple

import orjson

from shoken.errors import ShokenError
from shoken.languages.folding import fold, fold_with_offsets
from shoken.schema.marks import Mark, marks_of
from shoken.schema.markup import MarkupError, parse

_STOPS = "。.,、;"


class AnswerError(ShokenError):
    """An answer that cannot be used. ``detail`` is for the model alone, as it may quote the answer."""

    def __init__(self, fault: str, detail: str = "") -> None:
        super().__init__(f"the answer {fault}")
        self.detail = detail


class Claim(NamedTuple):
    label: str
    start: int
    end: int
    suspected: bool


def ground_markup(text: str, answer: str) -> list[Mark]:
    """The marks of an answer that repeats ``text`` in markup.

    Width, case, spacing, character variants, commas and full stops may differ, as models tidy them. No word may.
    """
    try:
        record = parse(answer, source="answer")
    except MarkupError as error:
        raise AnswerError("breaks the markup or the schema", " ".join(error.problems[:10])) from None
    given, copy = fold_with_offsets(text), fold_with_offsets(record["text"])
    ignored = "" if given.text == copy.text else _STOPS
    ours, theirs = ([i for i, c in enumerate(folded.text) if c not in ignored] for folded in (given, copy))
    if [given.text[i] for i in ours] != [copy.text[i] for i in theirs]:
        raise AnswerError("does not repeat the report word for word")
    starts, ends, copied = given.starts[ours].tolist(), given.ends[ours].tolist(), copy.starts[theirs]
    marks: list[Mark] = []
    for mark in marks_of(record):
        first, last = copied.searchsorted([mark.start, mark.end]).tolist()
        if first == last or (marks and starts[first] < marks[-1].end):
            raise AnswerError("has a mark that holds no word of its own")
        marks.append(mark._replace(start=starts[first], end=ends[last - 1]))
    return marks


def ground_labels(text: str, parts: list[tuple[int, int]], answer: str, names: Collection[str]) -> list[Claim]:
    """The labels of a JSON answer, each at the first place in the ``parts`` of ``text`` that has its quotation."""
    try:
        listed = orjson.loads(answer)["labels"]
        claims = [(item["label"], item["quote"], item.get("suspected", False)) for item in listed]
        if not isinstance(listed, list) or any(tuple(map(type, claim)) != (str, str, bool) for claim in claims):
            raise TypeError
    except (ValueError, TypeError, KeyError):
        raise AnswerError("is not the JSON that was asked for") from None
    known = {fold(name): name for name in names}
    folded = [(start, fold_with_offsets(text[start:end])) for start, end in parts]
    grounded = []
    for label, quote, suspected in claims:
        if fold(label) not in known:
            raise AnswerError("names a label that is not in the scheme", label)
        words = fold(quote).strip(_STOPS)
        places = [
            (offset + int(part.starts[at]), offset + int(part.ends[at + len(words) - 1]))
            for offset, part in folded
            if words and (at := part.text.find(words)) >= 0
        ]
        if not places:
            raise AnswerError("quotes words that are not in the report", quote)
        grounded.append(Claim(known[fold(label)], *places[0], suspected))
    return grounded
