"""Where a report explains a scale's categories or its own words. No finding, score or advice comes from there."""

import re
from collections.abc import Iterator, Sequence

from shoken.languages import cue
from shoken.languages.sentences import Sentences, Stretch
from shoken.schema.graphs import is_size
from shoken.schema.records import RESULT, SEGMENT, Entity

#: A legend names at least this many categories, at most so many characters apart.
_CATEGORIES, _GAP = 3, 80
_GRADE = re.compile(r"(\d)([abcx]?)(?!.*\d)")


def legends_of(sentences: Sentences, entities: Sequence[Entity]) -> list[Stretch]:
    """The sentences that define a word, a footnote's rules by size, and categories in order that no lesion is given."""
    plain = sentences.plain
    found = [sentences.around(match.start()) for match in cue("defines").finditer(plain)]
    for note in cue("footnote").finditer(plain):
        rules = (sentences.around(match.start()) for match in cue("size_rule").finditer(plain, *note.span()))
        found += [rule for rule in rules if not cue("side").search(plain, *rule)]
    for run in _runs(plain) if cue("graded").search(plain) else ():
        # A lesion's own category may lead into the legend, or follow it.
        free = [own for match in run if not _is_applied(own := sentences.around(match.start()), plain, entities)]
        if len(free) >= _CATEGORIES:
            found += dict.fromkeys(free)
    return found


def _runs(plain: str) -> Iterator[list[re.Match[str]]]:
    """The categories that follow each other upwards."""
    run: list[re.Match[str]] = []
    last = ("", "")
    for match in cue("category").finditer(plain):
        grade = own.groups() if (own := _GRADE.search(match[0])) else last
        if run and (grade <= last or match.start() - run[-1].end() > _GAP):
            yield run
            run = []
        run.append(match)
        last = grade[0], grade[1]
    yield run


def _is_applied(sentence: Stretch, plain: str, entities: Sequence[Entity]) -> bool:
    start, end = sentence
    marked = (e for e in entities if start <= e["start"] < end)
    sited = any(e["label"] == SEGMENT or (e["label"] == RESULT and is_size(e["text"])) for e in marked)
    return sited or bool(cue("side").search(plain, start, end))
