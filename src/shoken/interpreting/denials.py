"""The denials that leave no room for a finding.

Most are narrower than their marks: "no nodule that suggests a metastasis" and "the liver's shape is normal" both stand
beside findings in true reports. These cues only ever withhold that judgement: they make no denial.
"""

from collections.abc import Iterator
from typing import NamedTuple

from shoken.interpreting.context import Context
from shoken.interpreting.likeness import ANYTHING
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.lesions import Certainty, Change, Lesion
from shoken.schema.records import DIAGNOSIS, FINDING, SEGMENT, Record, certainty_of
from shoken.vocabulary import Vocabulary


class Denial(NamedTuple):
    start: int
    end: int
    concept: str | None
    #: None where it speaks for the whole study.
    site: str | None
    side: str | None


def flat_denials(record: Record, vocabulary: Vocabulary) -> list[Denial]:
    """The denials with nothing but sites beside them, and what each statement of normality rules out."""
    context = Context(record, vocabulary)
    unmarked = list(context.text)
    for entity in context.entities:
        denied = entity["label"] in (FINDING, DIAGNOSIS) and certainty_of(entity) == Certainty.ABSENT
        if denied or entity["label"] == SEGMENT:
            unmarked[entity["start"] : entity["end"]] = " " * (entity["end"] - entity["start"])
    rest = "".join(unmarked)
    flat = (x for x in record["lesions"] if _is_flat(x, rest, context))
    return [*(Denial(x["start"], x["end"], x["concept"], x["site"], x["side"]) for x in flat), *_normal(context)]


def _is_flat(lesion: Lesion, unmarked: str, context: Context) -> bool:
    if lesion["certainty"] != Certainty.ABSENT or lesion["change"] == Change.RESOLVED:
        return False
    first, last = context.sentences.around(lesion["start"])
    if lesion["concept"] == ANYTHING and not context.says("anything", first, lesion["end"]):
        return False
    if not lesion["site"] and (lesion["site_text"] or lesion["concept"] != ANYTHING):
        return False  # it is of whatever the report was speaking of
    if lesion["site_text"] or (lesion["site"] and not context.tree.is_a(lesion["site"], "bone")):
        first, last = next((c for c in context.sentences.clauses(first, last) if c[1] > lesion["start"]), (first, last))
        first = max((turn.end() for turn in cue("but").finditer(context.plain, first, lesion["start"])), default=first)
    return not any(map(str.isalnum, cue("bare_denial").sub("", fold(unmarked[first:last]))))


def _normal(context: Context) -> Iterator[Denial]:
    lexicon = context.reader.lexicon
    for remark in context.remarks:
        text = fold(context.with_subject(remark)) if remark["label"] == "normal" else ""
        if not text or cue("the_rest").search(text):
            continue
        words = "".join(word for word, _ in lexicon.tokens(text) if word not in lexicon.places)
        whole = cue("plainly_normal").fullmatch("".join(filter(str.isalpha, words)))
        for site in remark.get("sites", ()):
            enlarged = context.tree.refine("enlargement", (), site)
            if whole or (enlarged != "enlargement" and cue("normal_size").search(words)):
                yield Denial(remark["start"], remark["end"], ANYTHING if whole else enlarged, site, remark.get("side"))
