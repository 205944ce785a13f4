"""A report's clauses, and the cues by which they are checked; the cues are one data file for each language."""

import re
import tomllib
from bisect import bisect_right
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from shoken.schema.folding import fold, fold_pattern
from shoken.schema.records import Record

_DATA = Path(__file__).parent / "data" / "wording"
_BREAK = re.compile(
    r"[。｡！!？?；;]|[.．](?!\d)|(?<!\d)[.．]|(?P<soft>[，,：:]|(?<=[^\x00-\x7f])[ 　\t]+(?=[^\x00-\x7f]))|\n"
)


class Cues(NamedTuple):
    """Patterns over folded text; the data files say what each is."""

    denial: re.Pattern[str]
    closing_denial: re.Pattern[str]
    normal: re.Pattern[str]
    abnormal: re.Pattern[str]
    assertion: re.Pattern[str]
    aside: re.Pattern[str]
    neutral: re.Pattern[str]
    whole_study: re.Pattern[str]
    region_study: re.Pattern[str]
    other_study: re.Pattern[str]
    unreadable: re.Pattern[str]


@cache
def cues_for(language: str) -> Cues:
    """A language with no file has no cues, and so no report in it is called normal."""
    path = _DATA / f"{language}.toml"
    data = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return Cues(*(re.compile(fold_pattern("|".join(data.get(name, ["(?!)"])))) for name in Cues._fields))


class Clause(NamedTuple):
    start: int
    end: int
    #: Where its sentence starts.
    sentence: int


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
            sentence = start
            for match in _BREAK.finditer(self.text, start, end):
                if start < match.start():
                    found.append(Clause(start, match.start(), sentence))
                start = match.end()
                sentence = sentence if match["soft"] else start
            if start < end:
                found.append(Clause(start, end, sentence))
        return found

    def clause_at(self, offset: int) -> Clause:
        at = bisect_right(self.clauses, offset, key=lambda clause: clause.start)
        return self.clauses[at - 1] if at else Clause(offset, offset, offset)

    def folded(self, start: int, end: int) -> str:
        return fold(self.text[start:end])
