"""A report's clauses, and the cues by which they are checked; the cues are one data file for each language."""

import re
import tomllib
from bisect import bisect_right
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from shoken.languages.folding import fold, fold_pattern
from shoken.schema.records import Record

_DATA = Path(__file__).parent / "data" / "wording"
_BREAK = re.compile(
    r"[。｡！!；;]|(?<=[？?])|[.．](?!\d)|(?<!\d)[.．]|"
    r"(?P<soft>[，,\n]|(?<!医师)[：:]|(?<=[^\d第、~-])\d[、)）]|(?<=[^\x00-\x7f])[ 　\t]+(?=[^\x00-\x7f]))"
)
#: How far, in characters and within one sentence, a cue or a site reaches.
REACH = 120
#: A denial's own verb may look like an assertion: 未再见.
CUE_TAIL = 3
#: A negation stands within this many characters of the end of what it denies.
_NEGATED = 6


class Cues(NamedTuple):
    """Patterns over folded text; the data files say what each is."""

    denial: re.Pattern[str]
    negation: re.Pattern[str]
    closing_denial: re.Pattern[str]
    assertion: re.Pattern[str]
    new_subject: re.Pattern[str]
    complete: re.Pattern[str]
    listing: re.Pattern[str]
    normal: re.Pattern[str]
    unchanged: re.Pattern[str]
    abnormal: re.Pattern[str]
    aside: re.Pattern[str]
    closing_aside: re.Pattern[str]
    purpose: re.Pattern[str]
    neutral: re.Pattern[str]
    chatter: re.Pattern[str]
    technique: re.Pattern[str]
    medical: re.Pattern[str]
    whole_study: re.Pattern[str]
    chest_film: re.Pattern[str]
    other_study: re.Pattern[str]
    unreadable: re.Pattern[str]
    markings: re.Pattern[str]
    landmark: re.Pattern[str]

    def says_normal(self, term: str) -> bool:
        """Whether a short term ends in a word for normal, as 结构清 does, and so is no finding however it is marked."""
        key = fold(term)
        ends = any(match.end() == len(key) for match in self.normal.finditer(key))
        return ends and len(key) <= 6 and not (self.abnormal.search(key) or self.medical.search(key))


@cache
def cues_for(language: str) -> Cues:
    """A language with no file has no cues, and so no report in it is called normal."""
    path = _DATA / f"{language}.toml"
    data = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return Cues(*(re.compile(fold_pattern("|".join(data.get(name, ["(?!)"])))) for name in Cues._fields))


class Clause(NamedTuple):
    start: int
    end: int
    #: Where its sentence starts and ends.
    sentence: int
    sentence_end: int


class Body:
    """The findings and impression of a structured report, as clauses."""

    def __init__(self, record: Record) -> None:
        self.text = record["text"]
        self.language = record.get("language") or ("ja" if re.search("[ぁ-ヺ]", self.text) else "zh")
        self.cues = cues_for(self.language)
        sections = record.get("sections")
        whole = [(0, len(self.text))]
        self.spans = [(s["start"], s["end"]) for s in sections if s["label"] != "history"] if sections else whole

    @cached_property
    def clauses(self) -> list[Clause]:
        found = []
        for start, end in self.spans:
            pieces = []
            for match in (*_BREAK.finditer(self.text, start, end), None):
                stop = match.start() if match else end
                pieces += [(start, stop)] if start < stop else []
                start = match.end() if match else end
                if not (match and match["soft"]):
                    found += [Clause(*piece, pieces[0][0], stop) for piece in pieces]
                    pieces = []
        return found

    def clause_at(self, offset: int) -> Clause:
        at = bisect_right(self.clauses, offset, key=lambda clause: clause.start)
        return self.clauses[at - 1] if at else Clause(offset, offset, offset, offset)

    def denies(self, start: int, end: int) -> bool:
        """Whether a cue in the sentence could deny ``text[start:end]``."""
        clause, cues = self.clause_at(start), self.cues
        before = self.folded(max(clause.sentence, start - REACH), start)
        text = before + self.folded(start, min(max(clause.end, end), end + REACH))
        opened = [m.end() for m in cues.denial.finditer(text) if m.start() < len(before) + end - start]
        if opened and not cues.assertion.search(text, opened[-1] + CUE_TAIL, len(before)):
            own = self.folded(max(clause.start, start - REACH), start)
            reaches = opened[-1] > len(before) - len(own) or self._goes_on(clause)
            if reaches and opened[-1] > self._subject(clause, start):
                return True
        stop = len(before) + end - start
        if cues.negation.search(text, max(len(before) - 2, stop - _NEGATED, 0), stop):
            return True
        closing = cues.closing_denial.search(self.folded(start, min(clause.sentence_end, end + REACH)))
        return closing is not None and closing.start() <= len(text) - len(before) + CUE_TAIL

    def stands_alone(self, start: int, end: int) -> bool:
        """Whether ``text[start:end]`` follows a finished denial, and has no word of its own that could deny it."""
        clause, cues = self.clause_at(start), self.cues
        own, rest = self._from(clause, clause.end), self._from(clause, clause.sentence_end)
        if (subject := self._subject(clause, start)) >= 0:
            own = self.folded(max(clause.sentence, start - REACH), min(clause.end, end + REACH))[subject:]
        elif not self._follows_complete(clause) or cues.listing.search(own):
            return False
        doubtful = (cues.denial, cues.negation, cues.normal, cues.aside)
        return not (any(cue.search(own) for cue in doubtful) or cues.closing_denial.search(rest))

    def _subject(self, clause: Clause, start: int) -> int:
        """Where the last new subject up to ``start`` begins in the folded sentence, or -1."""
        before = self.folded(max(clause.sentence, start - REACH), start)
        text = before + self.folded(start, min(clause.sentence_end, start + REACH))
        return max((m.end() for m in self.cues.new_subject.finditer(text) if m.end() <= len(before)), default=-1)

    def _goes_on(self, clause: Clause) -> bool:
        """Whether a denial in an earlier clause could reach this one: over a wrapped line, or along a list."""
        if self._follows_complete(clause):
            return False
        after_comma = self.folded(max(clause.start - 2, 0), clause.start).endswith(",")
        return not after_comma or bool(self.cues.listing.search(self._from(clause, clause.sentence_end)))

    def _follows_complete(self, clause: Clause) -> bool:
        before = self.folded(max(clause.sentence, clause.start - REACH), clause.start)
        return bool(self.cues.complete.search(before))

    def _from(self, clause: Clause, end: int) -> str:
        return self.folded(clause.start, min(end, clause.start + REACH))

    def is_sought(self, start: int) -> bool:
        """Whether what starts here is only what a further study should look for."""
        return bool(self.cues.purpose.search(self.folded(max(self.clause_at(start).start, start - REACH), start)))

    def folded(self, start: int, end: int) -> str:
        return fold(self.text[start:end])
