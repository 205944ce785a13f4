"""Variants of a sample with more or fewer marks: longer lists, added modifiers, and compounds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

from shoken.schema.marks import Mark
from shoken.schema.records import CHARACTERISTICS, DIAGNOSIS, FINDING, QUANTITY, RESULT, SEGMENT
from shoken.training.samples import Sample

_SEPARATORS = {"ja": ("、", "、", "、", "・", "や", "および"), "zh": ("、", "、", "及", "和")}
_ADVERBS = {
    CHARACTERISTICS: ("やや", "比較的", "やや", "僅かに", "わずかに"),
    DIAGNOSIS: ("強く", "積極的に", "明らかな", "まず"),
}
_GLOSSES = ("HCC", "IPMN", "GGO", "SSN", "ILD", "NET", "solid pattern", "mixed type", "cT2a", "cN1", "M1b", "Im 42")


@dataclass(eq=False)
class _Piece:
    """A mark with its text, and the unmarked text before it."""

    before: str
    text: str
    label: str
    sign: str
    targets: list["_Piece"] = field(default_factory=list)


class Restructurer:
    def __init__(self, samples: Sequence[Sample]) -> None:
        #: Mentions that can stand in a list, by language and label; and modifiers with what joins them to a finding.
        self._items: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._modifiers: dict[tuple[str, bool], list[tuple[_Piece, str]]] = defaultdict(list)
        for sample in samples:
            pieces = _pieces(sample)
            placed = {target for piece in pieces if piece.label == SEGMENT for target in piece.targets}
            for piece, following in pairwise(pieces):
                if following.before[:1] in ("、", "や", "を", "に", "见") and (
                    piece.label != FINDING or piece in placed
                ):
                    self._items[sample.language, piece.label].append(piece.text)
                modifies = (
                    piece.targets == [following] and following.label == FINDING and following.before in ("", "の")
                )
                if modifies and piece.label in (CHARACTERISTICS, QUANTITY, RESULT):
                    self._modifiers[sample.language, following.sign == "-"].append((piece, following.before))

    def __call__(self, sample: Sample, rate: float, random: Random) -> Sample:
        if not sample.marks or sample.language not in _SEPARATORS:
            return sample
        pieces = _pieces(sample)
        tail = sample.text[sample.marks[-1].end :]
        afters = [piece.before for piece in pieces[1:]] + [tail]
        for piece, after in list(zip(pieces, afters, strict=True)):
            if random.random() < rate:
                change = random.choice((self._lengthen_list, self._lengthen_list, self._modify, _compound, _qualify))
                change(pieces, pieces.index(piece), after, sample.language, random)
        text, marks = "", []
        for piece in pieces:
            text += piece.before + piece.text
            targets = [pieces.index(target) for target in piece.targets]
            marks.append(Mark(piece.label, len(text) - len(piece.text), len(text), piece.sign, targets))
        return sample._replace(text=text + tail, marks=marks)

    def _lengthen_list(self, pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
        """Give a site, a diagnosis or a denied finding neighbours that share its links."""
        piece, items = pieces[at], self._items[language, pieces[at].label]
        sources = [source for source in pieces if piece in source.targets]
        if piece.label == FINDING:
            fits = piece.sign == "-" and bool(sources) and all(s.label in (SEGMENT, "other") for s in sources)
            fits = fits and bool(piece.before) and after[:1] in "、やをはな。，"
        else:
            fits = piece.label in (SEGMENT, DIAGNOSIS) and not sources and (bool(piece.before) or not at)
            fits = fits and bool(after) and after[0] in "、・やにをが见未"
        for _ in range(random.choice((1, 1, 2, 3)) if fits and items else 0):
            item = _Piece(piece.before, random.choice(items), piece.label, piece.sign, list(piece.targets))
            piece.before = random.choice(_SEPARATORS[language])
            pieces.insert(pieces.index(piece), item)
            for source in sources:
                source.targets.append(item)

    def _modify(self, pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
        """Put one more modifier before a finding."""
        piece = pieces[at]
        choices = self._modifiers[language, piece.sign == "-"]
        if (
            piece.label == FINDING
            and choices
            and piece.before.endswith(("に", "の", "な", "见"))
            and after[:1] not in "、・や"
        ):
            model, joint = random.choice(choices)
            pieces.insert(at, _Piece(piece.before, model.text, model.label, model.sign, [piece]))
            piece.before = joint


def _compound(pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
    """Run a site or a modifier into its finding: 腎に嚢胞 becomes 腎嚢胞."""
    for following in pieces[at + 1 : at + 2]:
        if (
            pieces[at].targets == [following]
            and following.label == FINDING
            and following.before in ("に", "の", "には", "见")
        ):
            following.before = ""


def _qualify(pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
    """Put a word that is no part of any mark beside a mark: an adverb before it, or an abbreviation after it."""
    piece = pieces[at]
    if language != "ja":
        return
    if piece.label in (FINDING, DIAGNOSIS) and after[:1] in set("をがのやと、") and random.random() < 0.3:
        if at + 1 < len(pieces):
            pieces[at + 1].before = f"({random.choice(_GLOSSES)}){pieces[at + 1].before}"
    elif piece.label == SEGMENT and piece.before[-1:] in ("。", "\n") and piece.text in ("肺", "肺野", "両肺", "肝"):
        piece.before += "背景"
    elif piece.before and piece.label in _ADVERBS and (piece.label != DIAGNOSIS or "疑" in after[:3]):
        piece.before += random.choice(_ADVERBS[piece.label])


def _pieces(sample: Sample) -> list[_Piece]:
    ends = [0, *(mark.end for mark in sample.marks)]
    pieces = [
        _Piece(sample.text[end : mark.start], sample.text[mark.start : mark.end], mark.label, mark.sign)
        for end, mark in zip(ends, sample.marks, strict=False)
    ]
    for piece, mark in zip(pieces, sample.marks, strict=True):
        piece.targets = [pieces[target] for target in mark.targets]
    return pieces
