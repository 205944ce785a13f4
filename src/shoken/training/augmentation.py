"""Variants of a sample that keep its marks right: other terms, cues, order, punctuation and line breaks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

from shoken.extraction.structurer import join_sections
from shoken.schema.marks import within
from shoken.training.mentions import Mentions
from shoken.training.restructuring import Restructurer
from shoken.training.samples import Sample
from shoken.vocabulary import Vocabulary

_PUNCTUATION = {
    "ja": [str.maketrans(a, b) for a, b in [("、。", "，．"), ("、", "，"), ("，．", "、。"), ("、・", "・、")]],
    "zh": [str.maketrans(a, b) for a, b in [("。", "."), ("；", "。"), ("；", "，"), ("、", "，"), ("。", "；")]],
}
_BREAK = re.compile(r"[。．]\s*|\n\s*")


class Augmenter:
    def __init__(self, samples: Sequence[Sample], vocabulary: Vocabulary, strength: float) -> None:
        self._strength = strength
        self._mentions = Mentions(samples, vocabulary)
        self._passages: dict[str, list[Sample]] = defaultdict(list)
        for sample in samples:
            self._passages[sample.language] += _passages(sample)
        self._restructure = Restructurer(samples)
        lines = (Path(__file__).parent / "data" / "rewordings.txt").read_text(encoding="utf-8").splitlines()
        self._rewordings = {cue: line.split() for line in lines if not line.startswith("#") for cue in line.split()}
        self._cue = re.compile("|".join(sorted(map(re.escape, self._rewordings), key=len, reverse=True)))

    def __call__(self, sample: Sample, random: Random) -> Sample:
        if random.random() < 0.4:
            sample = self._remix(sample, random)
        sample = self._restructure(sample, self._strength * random.choice((0, 0.5, 1)), random)
        return _relayout(self._reword(sample, random), random)

    def _remix(self, sample: Sample, random: Random) -> Sample:
        """Drop some passages, and bring in some from other reports."""
        passages = []
        for passage in _passages(sample):
            if random.random() < 0.8:
                passages.append(passage)
            if random.random() < 0.2:
                passages.append(random.choice(self._passages[sample.language]))
        text, parts = "", []
        for passage in passages:
            parts.append((len(text), passage.marks))
            text += passage.text if _BREAK.match(passage.text[-1]) else passage.text + "\n"
        return sample._replace(text=text, marks=join_sections(parts)) if text.strip() else sample

    def _reword(self, sample: Sample, random: Random) -> Sample:
        rate = self._strength * random.choice((0, 0.3, 0.6, 1))

        def reword(between: str) -> str:
            def other(match: re.Match[str]) -> str:
                cue, after = match[0], between[match.end() : match.end() + 1]
                # Only where the cue is whole: を認める in を認めるが or を認める部位 stays.
                whole = after in set("。．.\n(（") if _ends_sentence(cue) else not "ぁ" <= after <= "ゖ"
                return random.choice(self._rewordings[cue]) if whole and random.random() < 0.35 else cue

            return self._cue.sub(other, between)

        text, done, marks = "", 0, []
        for mark, mention in zip(sample.marks, self._mentions.swap(sample, rate, random), strict=True):
            text += reword(sample.text[done : mark.start])
            marks.append(mark._replace(start=len(text), end=len(text) + len(mention)))
            text += mention
            done = mark.end
        return sample._replace(text=text + reword(sample.text[done:]), marks=marks)


def _ends_sentence(cue: str) -> bool:
    return (
        cue.endswith(("す", "ん", "ました", "ない", "ず", "認めた", "れた", "認める", "られる", "いる"))
        and cue != "と考えられる"
    )


def _passages(sample: Sample) -> list[Sample]:
    """The runs of sentences that no link or mark crosses."""
    reaches = [
        (min(mark.start, other.start), max(mark.end, other.end))
        for mark in sample.marks
        for other in (mark, *(sample.marks[target] for target in mark.targets))
    ]
    breaks = {match.end() for match in _BREAK.finditer(sample.text)} | {0, len(sample.text)}
    cuts = sorted(at for at in breaks if not any(start < at < end for start, end in reaches))
    return [sample._replace(text=sample.text[a:b], marks=within(sample.marks, a, b)) for a, b in pairwise(cuts)]


def _relayout(sample: Sample, random: Random) -> Sample:
    """Change punctuation, spaces and line breaks as other editors and exports do."""
    text = sample.text
    if sample.language in _PUNCTUATION and random.random() < 0.3:
        text = text.translate(random.choice(_PUNCTUATION[sample.language]))
    inserted: dict[int, str] = {}
    chance = random.random()
    if chance < 0.12:
        inserted = {match.end(): "\n" for match in re.finditer("[。．]", text)}
    elif chance < 0.24:
        text = re.sub("(?<=[。．])\n", "\u200b", text)  # folding drops it, and offsets stay
    if random.random() < 0.15:
        width = random.randint(25, 70)
        for line in re.finditer(".+", text):
            inserted |= dict.fromkeys(range(line.start() + width, line.end(), width), "\n")
    if random.random() < 0.1:
        inserted |= {match.start(): " " for match in re.finditer(r"(?a)\b|(?<=[，、])", text) if random.random() < 0.6}
    elif random.random() < 0.1:
        text = re.sub("(?a)(?<=\\w) (?=\\w)", "\u200b", text)
    if random.random() < 0.1 and (not sample.marks or sample.marks[-1].end < len(text)) and len(text) > 4:
        text = text.removesuffix("。")
    if not inserted:
        return sample._replace(text=text)
    marks = [
        mark._replace(
            start=mark.start + sum(at <= mark.start for at in inserted),
            end=mark.end + sum(at < mark.end for at in inserted),
        )
        for mark in sample.marks
    ]
    return sample._replace(text="".join(inserted.get(i, "") + c for i, c in enumerate(text)), marks=marks)
