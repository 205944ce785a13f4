"""Whether a report in which nothing abnormal was marked is a normal one.

The absence of findings is no proof: the network may have missed one, or the text may be no report at all. So every
clause must be accounted for, as a denial, a statement of normality, an aside or mere connecting words, and one of them
must vouch for the region.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from shoken.labeling.matching import Matcher
from shoken.labeling.statements import Statement
from shoken.labeling.wording import CUE_TAIL, Body, Clause, Cues
from shoken.languages.folding import fold
from shoken.schema.records import CHARACTERISTICS, Record
from shoken.vocabulary.reader import Reader

#: Stands in a clause for marked words that need no more checking.
_DONE = "\u25a1"
#: No clause of a normal report is longer, and reading one takes time.
_LONGEST = 200
#: The share of unknown characters that a clause may have if the network, too, reads it as normal.
_TOLERANCE = 0.4


class _Reading(NamedTuple):
    abnormal: bool
    #: The unknown words that no denial or aside covers.
    unknown: str
    names_site: bool
    reassuring: bool


def judge(
    record: Record, body: Body, statements: Sequence[Statement], matcher: Matcher, reader: Reader
) -> tuple[list[Statement], list[Statement]]:
    """The grounds for calling the report normal and the doubts about it; at most one list is filled."""
    gone = {record["entities"][g["entities"][0]]["start"] for g in record["findings"] if g["change"] == "resolved"}
    denials = [s for s in statements if not s.asserted and s.finding not in gone]
    doubts = [s._replace(certainty="unread") for s in denials if not body.denies(s.start, s.end)]
    covers, grounds, general, elsewhere = matcher.covering, [], [], 0
    for remark in record.get("remarks", ()):
        if remark["label"] == "unassessable" and {"lung", "chest"}.intersection(remark.get("sites", ())):
            doubts.append(Statement(remark["start"], remark["end"], "unassessable"))
    for clause, rest, vouched in _clauses(record, body):
        text = body.folded(clause.start, clause.end)
        reading = _read(rest, body.cues, reader) if len(text) <= _LONGEST else _Reading(True, "", False, False)
        if body.cues.unreadable.search(text):
            doubts.append(Statement(clause.start, clause.end, "unassessable"))
        elif reading.abnormal or not _is_tolerable(reading, rest, vouched, body.cues):
            doubts.append(Statement(clause.start, clause.end, "unread"))
        elif reading.reassuring:
            sites = reader.mentions(text).sites
            film = body.cues.chest_film.search(text) and body.cues.whole_study.search(text)
            named = sites or (["chest"] if film else [])
            if body.cues.other_study.search(text) and not film:
                named = []
            if own := [site for site in named if covers(site) & matcher.scheme.normal_sites]:
                grounds.append(Statement(clause.start, clause.end, "normal", site=own[0]))
            elif not sites and not reading.unknown and body.cues.whole_study.search(text):
                general.append(Statement(clause.start, clause.end, "normal"))
            regions = {reader.tree.region_of(site) for site in sites} - {None}
            elsewhere += bool(regions) and not regions & matcher.regions
    if doubts:
        return [], doubts
    if grounds:
        return ([*grounds, *general] if elsewhere <= 2 * len(grounds) else []), []
    if _is_other_study(body, matcher, reader):
        return [], []
    if not general and any(body.cues.chest_film.search(body.folded(*span)) for span in body.spans):
        general = [s._replace(certainty="normal") for s in denials if covers(s.site) & matcher.scheme.normal_sites]
    return general, []


def _is_tolerable(reading: _Reading, text: str, vouched: bool, cues: Cues) -> bool:
    """Whether a clause's unknown words are too few, or too plainly beside the point, to be an abnormality."""
    if not reading.unknown or cues.medical.search(reading.unknown):
        return not reading.unknown
    if _DONE in text or (vouched and reading.reassuring):
        return len(reading.unknown) <= _TOLERANCE * len(text)
    if cues.technique.search(text):
        return True
    if reading.names_site:
        return reading.reassuring and len(reading.unknown) <= 2
    return bool(cues.chatter.search(text))


def _is_other_study(body: Body, matcher: Matcher, reader: Reader) -> bool:
    """Whether a report that never names the scheme's sites names another kind of study, or only other anatomy."""
    texts = [body.folded(clause.start, clause.end) for clause in body.clauses]
    sites = {site for text in texts for site in reader.mentions(text).sites}
    if any(map(body.cues.other_study.search, texts)):
        return True
    return bool(sites) and not any(matcher.covering(site) & matcher.scheme.normal_sites for site in sites)


def _clauses(record: Record, body: Body) -> Iterator[tuple[Clause, str, bool]]:
    """Each clause, its folded text without what the marks account for, and whether a normal remark is in it."""
    characters = list(body.text)
    remarks = record.get("remarks", ())
    # A description that is linked to a denial, but lies out of its reach, is of something else.
    stray = {i for graph in record["findings"] if graph["certainty"] == "absent" for i in graph["entities"]}
    entities = (
        e
        for i, e in enumerate(record["entities"])
        if i not in stray or e["label"] != CHARACTERISTICS or body.denies(e["start"], e["end"])
    )
    for mark in (*entities, *(r for r in remarks if r["label"] in ("unassessable", "value"))):
        if mark["label"] != "segment":
            characters[mark["start"] : mark["end"]] = _DONE * (mark["end"] - mark["start"])
    normal = [(remark["start"], remark["end"]) for remark in remarks if remark["label"] == "normal"]
    for clause in body.clauses:
        at = bisect_left(normal, (clause.end, 0))
        yield clause, fold("".join(characters[clause.start : clause.end])), at > 0 and normal[at - 1][1] > clause.start


@lru_cache(maxsize=16384)
def _read(text: str, cues: Cues, reader: Reader) -> _Reading:
    excused = [False] * len(text)

    def excuse(start: int, end: int) -> None:
        excused[start:end] = [True] * (end - start)

    denials = [*cues.denial.finditer(text)]
    for match in denials:
        turn = cues.assertion.search(text, match.end() + CUE_TAIL)
        excuse(match.start(), turn.start() if turn else len(text))
    closings = [*cues.closing_denial.finditer(text)]
    for match in closings:
        excuse(max((turn.end() for turn in cues.assertion.finditer(text, 0, match.start())), default=0), match.end())
    for pattern in (cues.aside, cues.other_study):
        if aside := pattern.search(text):
            turn = cues.assertion.search(text, aside.end() + CUE_TAIL) if pattern is cues.aside else None
            excuse(aside.start(), turn.start() if turn else len(text))
    for match in cues.closing_aside.finditer(text):
        excuse(0, match.end())
    abnormal = any(not excused[match.start()] for match in cues.abnormal.finditer(text))
    normals, negations = [*cues.normal.finditer(text)], [*cues.negation.finditer(text)]
    for match in negations:
        excuse(match.start(), min(match.end() + 2, len(text)))
    for match in (
        *normals,
        *(m for cue in (cues.unchanged, cues.neutral, cues.chest_film) for m in cue.finditer(text)),
    ):
        excuse(*match.span())

    film = cues.chest_film.search(text)
    lexicon, unknown, names_site, at = reader.lexicon, "", False, 0
    for word, _ in lexicon.tokens(text):
        left = "".join(c for offset, c in enumerate(word, at) if c.isalpha() and not excused[offset])
        names_site = names_site or (word in lexicon.places and (bool(left) or reader.place((word,)).side is not None))
        at += len(word)
        harmless = word in lexicon.places or word in lexicon.groups["examination"]
        if left and not harmless and lexicon.words.get(word) not in ("plain", "within", "and"):
            abnormal = abnormal or (word in lexicon.conditions and len(word) > 1)
            unknown += "" if film and at <= film.start() and not cues.medical.search(left) else left
    return _Reading(abnormal, unknown, names_site, bool(denials or closings or normals or negations))
