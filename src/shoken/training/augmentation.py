"""Variants of a sample that keep its marks right: other terms, cues, order, headers, punctuation and slips."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from random import Random

from shoken.extraction.structurer import join_sections
from shoken.languages import language_data
from shoken.languages.sentences import STOP
from shoken.schema.marks import Mark
from shoken.schema.records import DIAGNOSIS, FINDING, SEGMENT
from shoken.training.mention_swaps import Mentions
from shoken.training.restructuring import Restructurer
from shoken.training.samples import Sample, pieces_of
from shoken.vocabulary import Vocabulary

#: A stretch of text, and what replaces it.
Edit = tuple[int, int, str]

_BULLETS = ("・", "- ", "● ", "＊", "→", "> ", "{}.", "{}. ", "{}）", "({})", "#{} ", "{} ", "[{}]")
_SLOTS = {"disease": DIAGNOSIS, "finding": FINDING, "site": SEGMENT}
_COMMA = re.compile("[,，;；]")
#: A sample shorter than this is a passage, which no header precedes.
_WHOLE_REPORT = 60


class Augmenter:
    def __init__(self, samples: Sequence[Sample], vocabulary: Vocabulary, strength: float) -> None:
        self._strength = strength
        self._mentions = Mentions(samples, vocabulary)
        self._restructure = Restructurer(samples)
        self._split = {sample.text: pieces_of(sample) for sample in samples}
        self._passages: dict[str, list[Sample]] = defaultdict(list)
        self._named: dict[tuple[str, str], list[str]] = defaultdict(list)
        for sample in samples:
            self._passages[sample.language] += self._split[sample.text]
            for mark in sample.marks:
                self._named[sample.language, mark.label].append(sample.text[mark.start : mark.end])

    def __call__(self, sample: Sample, random: Random) -> Sample:
        if sample.language not in language_data("augmentation"):
            return _relayout(sample, random)
        if random.random() < 0.3:
            sample = self._remix(sample, random)
        if rate := self._strength * random.choice((0, 0.4, 0.8)):
            sample = self._restructure(sample, rate, random)
        if rate := self._strength * random.choice((0, 0.3, 0.6, 1)):
            mentions = zip(sample.marks, self._mentions.swap(sample, rate, random), strict=True)
            sample = edited(sample, ((mark.start, mark.end, text) for mark, text in mentions))
        sample = _reword(sample, random)
        if len(sample.text) > _WHOLE_REPORT and random.random() < 0.12:
            sample = self._frame(sample, random)
        words = language_data("augmentation")[sample.language]
        if random.random() < 0.3:
            sample = sample._replace(text=sample.text.translate(str.maketrans(*random.choice(words["punctuation"]))))
        if random.random() < 0.5:
            meant, typed = random.choice(words["typos"])
            slips = [(*m.span(), typed) for m in re.finditer(re.escape(meant), sample.text)]
            sample = edited(sample, _uncrossed(sample, slips))
        return _relayout(sample, random)

    def _remix(self, sample: Sample, random: Random) -> Sample:
        """Drop some passages, and bring in some from other reports."""
        passages = []
        for passage in self._split[sample.text]:
            if random.random() < 0.8:
                passages.append(passage)
            if random.random() < 0.2:
                passages.append(random.choice(self._passages[sample.language]))
        text, parts = "", []
        for passage in passages:
            parts.append((len(text), passage.marks))
            text += passage.text if STOP.match(passage.text[-1]) else passage.text + "\n"
        return sample._replace(text=text, marks=join_sections(parts)) if text.strip() else sample

    def _frame(self, sample: Sample, random: Random) -> Sample:
        """Put a hospital's header, a history or a technique line before a report, and a signature after it."""
        words = language_data("augmentation")[sample.language]
        named = {slot: self._named[sample.language, label] for slot, label in _SLOTS.items()}
        fillers = words["fillers"] | named | {"n": range(10, 100), "d": range(1, 10)}

        def fill(line: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda slot: fill(str(random.choice(fillers[slot[1]] or [""]))), line)

        before = "".join(fill(line) + "\n" for line in random.sample(words["openings"], random.randint(0, 3)))
        after = "".join("\n" + fill(line) for line in random.sample(words["closings"], random.randint(0, 1)))
        return edited(sample, [(0, 0, before), (len(sample.text), len(sample.text), after)])


def edited(sample: Sample, edits: Iterable[Edit]) -> Sample:
    """The sample after edits in text order, each inside a mark or outside all. An insertion at its edge is outside."""
    pieces, done, ends, growths = [], 0, [], []
    for start, end, text in edits:
        pieces += [sample.text[done:start], text]
        ends.append(end + (start == end) / 2)
        growths.append(len(text) - (end - start))
        done = end
    if not pieces:
        return sample
    shifts = [0, *accumulate(growths)]
    marks = [
        Mark(label, start + shifts[bisect_left(ends, start + 1)], end + shifts[bisect_right(ends, end)], sign, targets)
        for label, start, end, sign, targets in sample.marks
    ]
    return sample._replace(text="".join(pieces) + sample.text[done:], marks=marks)


def _uncrossed(sample: Sample, edits: Sequence[Edit], *, inside: bool = True) -> list[Edit]:
    """The edits that lie outside all marks or, if ``inside``, within one."""
    edges = [edge for mark in sample.marks for edge in (mark.start, mark.end)] if edits else []
    return [
        edit
        for edit in edits
        if (at := bisect_right(edges, edit[0])) == bisect_left(edges, edit[1]) and (inside or at % 2 == 0)
    ]


@cache
def _rewordings(language: str) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    """What finds a cue where it is whole, and the wordings that can replace each."""
    words = language_data("augmentation")[language]
    others = {cue: row.split() for row in words["rewordings"] for cue in row.split()}
    final = "|".join(sorted((cue for cue in others if re.search(words["final"], cue)), key=len, reverse=True))
    rest = "|".join(sorted((cue for cue in others if not re.search(words["final"], cue)), key=len, reverse=True))
    return re.compile(rf"(?:{final or '(?!)'})(?={STOP.pattern}|[\n(（]|$)|(?>{rest})(?!{words['goes_on']})"), others


def _reword(sample: Sample, random: Random) -> Sample:
    cue, others = _rewordings(sample.language)
    edits = [(*m.span(), random.choice(others[m[0]])) for m in cue.finditer(sample.text) if random.random() < 0.3]
    return edited(sample, _uncrossed(sample, edits, inside=False))


def _relayout(sample: Sample, random: Random) -> Sample:
    """Change stops, commas, spaces and line breaks as other editors and exports do."""

    def replaced(pattern: str, texts: Sequence[str], share: float = 1) -> Sample:
        text = random.choice(texts)
        edits = [(*m.span(), text) for m in re.finditer(pattern, sample.text) if random.random() < share]
        return edited(sample, _uncrossed(sample, edits, inside=False))

    stop, chance = f"(?:{STOP.pattern})", random.random()
    if chance < 0.08:
        sample = replaced(stop, ["\n"])
    elif chance < 0.14:
        sample = replaced(f"(?<={stop})\n", [""])
    elif chance < 0.2:
        sample = replaced(f"{stop}\n?", [" ", " ", ""], random.choice((0.3, 1)))
    if chance > 0.16 and (chance < 0.2 or random.random() < 0.04):
        sample = replaced(_COMMA.pattern, [" ", " ", ""], random.choice((0.3, 1)))
    if random.random() < 0.06:
        bullet, lines = random.choice(_BULLETS), re.finditer("(?m)^(?=.)", sample.text)
        bullets = [(*line.span(), bullet.format(number)) for number, line in enumerate(lines, 1)]
        sample = edited(sample, [edit for edit in bullets if not any(m.start < edit[0] < m.end for m in sample.marks)])
    if random.random() < 0.08:
        width, lines = random.randint(25, 70), re.finditer(".+", sample.text)
        sample = edited(sample, ((at, at, "\n") for m in lines for at in range(m.start() + width, m.end(), width)))
    if random.random() < 0.08:
        edges = re.finditer(r"(?a)\b|(?<=[，、])", sample.text)
        sample = edited(sample, ((*edge.span(), " ") for edge in edges if random.random() < 0.6))
    elif random.random() < 0.1:
        sample = sample._replace(text=re.sub("(?a)(?<=\\w) (?=\\w)", "\u200b", sample.text))  # folding drops it
    return sample
