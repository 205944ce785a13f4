"""What a report with no abnormal lesion vouches for.

The absence of findings is no proof: the network may have missed one, or the text may be no report at all. So every
clause must be accounted for, as a denial, a statement of normality, an aside or mere connecting words, and one of them
must speak for the region. These cues only ever withhold "normal": they make no finding and change no sign.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shoken.interpreting.context import Context
from shoken.interpreting.likeness import ANYTHING, is_positive
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.lesions import Attribute, Certainty, Change, Lesion
from shoken.schema.records import SEGMENT, Record
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.term_reader import TermReader

#: Stands in a clause for marked words that need no more checking.
_DONE = "\u25a1"
#: No clause of a normal report is longer, and reading one takes time.
_LONGEST = 200
#: The share of unknown characters that a clause may have if the network, too, reads it as normal.
_TOLERANCE = 0.4
#: A denial's own verb may look like an assertion.
_CUE_TAIL = 3
#: A negation stands within this many characters of the end of what it denies.
_NEGATED = 6


class Passage(NamedTuple):
    start: int
    end: int
    #: ``normal``, ``unread`` or ``unassessable``.
    kind: str
    site: str | None = None


class _Wording(NamedTuple):
    """One language's lists in ``normality.toml``, by name."""

    language: str

    def __getattr__(self, name: str) -> re.Pattern[str]:
        return cue(name, self.language, file="normality")


class _Clause(NamedTuple):
    abnormal: bool
    #: The unknown words that no denial or aside covers.
    unknown: str
    names_site: bool
    reassuring: bool


def vouching(record: Record, vocabulary: Vocabulary, wanted: frozenset[str]) -> tuple[list[Passage], list[Passage]]:
    """The grounds for calling the ``wanted`` sites normal and the doubts about it; at most one list is filled."""
    context = Context(record, vocabulary)
    cues, reader, region_of = _Wording(context.language or ""), context.reader, context.tree.region_of
    covered, regions = vocabulary.members(wanted), {region_of(site.removeprefix("=")) for site in wanted}
    denials = [x for x in record["lesions"] if not is_positive(x) and x["change"] != Change.RESOLVED]
    # What is linked to a denial, but lies out of its reach, is of something else.
    marks: list[Lesion | Attribute] = [*denials]
    marks += [mark for x in denials for mark in x["characteristics"] + x["restatements"]]
    doubts = [Passage(m["start"], m["end"], "unread") for m in marks if not _is_denied(m, context)]
    doubts += [Passage(x["start"], x["end"], "unread") for x in denials if _leaves_room(x, context)]
    for remark in context.remarks:
        if remark["label"] == "unassessable" and {"lung", "chest"}.intersection(remark.get("sites", ())):
            doubts.append(Passage(remark["start"], remark["end"], "unassessable"))
        elif remark["label"] == "advice" and set(remark.get("concepts", ())) - {ANYTHING}:  # it has a disease in mind
            doubts.append(Passage(remark["start"], remark["end"], "unread"))
    grounds, general, elsewhere, named_sites, other_study = [], [], 0, set[str](), False
    for start, end, rest, vouched in _clauses(context):
        text = fold(context.text[start:end])
        clause = _read(rest, cues, reader) if len(text) <= _LONGEST else _Clause(True, "", False, False)
        sites, is_other = reader.mentions(text[:_LONGEST]).sites, cues.other_study.search(text)
        named_sites, other_study = named_sites.union(sites), other_study or bool(is_other)
        if cues.unreadable.search(text):
            doubts.append(Passage(start, end, "unassessable"))
        elif clause.abnormal or not _is_tolerable(clause, rest, vouched, cues):
            doubts.append(Passage(start, end, "unread"))
        elif clause.reassuring:
            film = cues.chest_film.search(text) and cues.whole_study.search(text)
            named = () if is_other and not film else sites or (["chest"] if film else [])
            if own := [site for site in named if site in covered]:
                grounds.append(Passage(start, end, "normal", own[0]))
            elif not sites and not clause.unknown and cues.whole_study.search(text):
                general.append(Passage(start, end, "normal"))
            spoken = set(map(region_of, sites)) - {None}
            elsewhere += bool(spoken) and not spoken & regions
    if doubts:
        return [], doubts
    if grounds:
        return ([*grounds, *general] if elsewhere <= 2 * len(grounds) else []), []
    if other_study or (named_sites and named_sites.isdisjoint(covered)):
        return [], []
    if not general and any(cues.chest_film.search(context.plain, *stretch) for stretch in context.body):
        general = [Passage(x["start"], x["end"], "normal", x["site"]) for x in denials if x["site"] in covered]
    return general, []


def reassures(record: Record, vocabulary: Vocabulary) -> bool:
    """Whether the report has a denial or a statement of normality in words that say so, which nonsense has not."""
    context = Context(record, vocabulary)
    normal = _Wording(context.language or "").normal
    return any(r["label"] == "normal" and normal.search(fold(r["text"])) for r in context.remarks) or any(
        not is_positive(lesion) and _is_denied(lesion, context) for lesion in record["lesions"]
    )


def _leaves_room(denial: Lesion, context: Context) -> bool:
    """Whether it denies only what is new or large: a lung with no new nodule may have old ones."""
    narrowed = {context.entities[i]["start"] for r in context.remarks if r["label"] == "other" for i in r["about"]}
    is_node = context.tree.is_a(denial["site"], "lymph_node")
    return denial["certainty"] == Certainty.NO_OTHER and denial["start"] not in narrowed and not is_node


def _is_denied(mark: Lesion | Attribute, context: Context) -> bool:
    """Whether a word in its sentence could deny it."""
    cues, start, end = _Wording(context.language or ""), mark["start"], mark["end"]
    first, last = context.sentences.around(start, end)
    before = fold(context.text[first:start]).rpartition(";")[2]
    text = before + fold(context.text[start:last]).partition(";")[0]
    at, stop = len(before), len(before) + len(fold(mark["text"]))
    if opened := max((m.end() for m in cues.denial.finditer(text) if m.start() < stop), default=0):
        clause = before.rfind(",") + 1
        turned = bool(cues.assertion.search(text, opened + _CUE_TAIL, at))
        turned = turned or any(opened <= m.end() <= at for m in cues.new_subject.finditer(text))
        listed = not cues.complete.search(text, 0, clause) and cues.listing.search(text[clause:])
        if not turned and (opened > clause or listed):
            return True
    closing = cues.closing_denial.search(text, at)
    if closing and closing.start() <= (text + ",").index(",", min(stop, len(text))) + _CUE_TAIL:
        return True
    return bool(cues.negation.search(text, max(at - 2, stop - _NEGATED, 0), stop))


def _is_tolerable(clause: _Clause, text: str, vouched: bool, cues: _Wording) -> bool:
    """Whether a clause's unknown words are too few, or too plainly beside the point, to be an abnormality."""
    if not clause.unknown or cues.medical.search(clause.unknown):
        return not clause.unknown
    if _DONE in text or (vouched and clause.reassuring):
        return len(clause.unknown) <= _TOLERANCE * len(text)
    if cues.technique.search(text):
        return True
    if clause.names_site:
        return clause.reassuring and len(clause.unknown) <= 2
    return bool(cues.chatter.search(text))


def _clauses(context: Context) -> Iterator[tuple[int, int, str, bool]]:
    """Each clause, its folded text without what the marks account for, and whether a normal remark is in it."""
    characters, cues, filled = list(context.text), _Wording(context.language or ""), False
    for mark in (*context.entities, *context.remarks):
        if mark["label"] not in (SEGMENT, "normal", "advice", "other"):
            characters[mark["start"] : mark["end"]] = _DONE * (mark["end"] - mark["start"])
    normal = [(remark["start"], remark["end"]) for remark in context.remarks if remark["label"] == "normal"]
    for sentence in context.sentences:
        aside = context.section(sentence[0])["label"] == "history"
        for start, end in context.sentences.clauses(*sentence):
            at, rest = bisect_left(normal, (end, 0)), fold("".join(characters[start:end]))
            aside = aside or bool(cues.disclaimer.search(rest))
            is_field = context.plain.startswith(":", end) and cues.form_field.search(rest)
            if not (aside or is_field or filled):
                yield start, end, rest, at > 0 and normal[at - 1][1] > start
            filled = bool(is_field) and not context.plain[end + 1 : sentence[1]].isspace()


@lru_cache(maxsize=16384)
def _read(text: str, cues: _Wording, reader: TermReader) -> _Clause:
    excused = [False] * len(text)

    def excuse(start: int, end: int) -> None:
        excused[start:end] = [True] * (end - start)

    denials = [*cues.denial.finditer(text)]
    for match in denials:
        turn = cues.assertion.search(text, match.end() + _CUE_TAIL)
        excuse(match.start(), turn.start() if turn else len(text))
    closings = [*cues.closing_denial.finditer(text)]
    for match in closings:
        excuse(max((turn.end() for turn in cues.assertion.finditer(text, 0, match.start())), default=0), match.end())
    for pattern in (cues.aside, cues.other_study):
        if aside := pattern.search(text):
            turn = cues.assertion.search(text, aside.end() + _CUE_TAIL) if pattern is cues.aside else None
            excuse(aside.start(), turn.start() if turn else len(text))
    for match in cues.closing_aside.finditer(text):
        excuse(0, match.end())
    abnormal = any(not excused[match.start()] for match in cues.abnormal.finditer(text))
    abnormal = abnormal or bool(cues.suspicion.search(text))
    normals, negations = [*cues.normal.finditer(text)], [*cues.negation.finditer(text)]
    for match in negations:
        excuse(match.start(), min(match.end() + 2, len(text)))
    for match in (
        *normals,
        *(m for own in (cues.unchanged, cues.neutral, cues.chest_film) for m in own.finditer(text)),
    ):
        excuse(*match.span())

    film = cues.chest_film.search(text)
    lexicon, unknown, names_site, at = reader.lexicon, "", False, 0
    for word, _ in lexicon.tokens(text):
        left = "".join(c for offset, c in enumerate(word, at) if c.isalpha() and not excused[offset])
        names_site = names_site or (word in lexicon.places and (bool(left) or reader.place((word,)).side is not None))
        at += len(word)
        harmless = word in lexicon.places or word in lexicon.groups["examination"]
        if left and not harmless and lexicon.words.get(word) not in ("plain", "within", "level", "and"):
            abnormal = abnormal or (word in lexicon.conditions and len(word) > 1)
            unknown += "" if film and at <= film.start() and not cues.medical.search(left) else left
    return _Clause(abnormal, unknown, names_site, bool(denials or closings or normals or negations))
