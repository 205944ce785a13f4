"""Variants of a sample with more or fewer marks: longer lists, added modifiers, and compounds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import Any

from shoken.languages import language_data
from shoken.schema.marks import Mark
from shoken.schema.records import CHANGE, CHARACTERISTICS, DIAGNOSIS, FINDING, QUANTITY, RESULT, SEGMENT
from shoken.training.samples import Sample


def _words(language: str, table: str) -> Any:
    return language_data("augmentation")[language][table]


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
        for sample in (sample for sample in samples if sample.language in language_data("augmentation")):
            after_item = set(_words(sample.language, "lists")["after_item"])
            joints = ("", _words(sample.language, "mentions")["joint"])
            pieces = _pieces(sample)
            placed = {target for piece in pieces if piece.label == SEGMENT for target in piece.targets}
            for piece, following in pairwise(pieces):
                if following.before[:1] in after_item and (piece.label != FINDING or piece in placed):
                    self._items[sample.language, piece.label].append(piece.text)
                modifies = piece.targets == [following] and following.label == FINDING and following.before in joints
                if modifies and piece.label in (CHARACTERISTICS, QUANTITY, RESULT):
                    self._modifiers[sample.language, following.sign == "-"].append((piece, following.before))

    def __call__(self, sample: Sample, rate: float, random: Random) -> Sample:
        if not sample.marks:
            return sample
        pieces = _pieces(sample)
        tail = sample.text[sample.marks[-1].end :]
        afters = [piece.before for piece in pieces[1:]] + [tail]
        for piece, after in list(zip(pieces, afters, strict=True)):
            if random.random() < rate:
                change = random.choice((self._lengthen_list, self._lengthen_list, self._modify, _compound, _qualify))
                change(pieces, pieces.index(piece), after, sample.language, random)
        text, marks, positions = "", [], {piece: position for position, piece in enumerate(pieces)}
        for piece in pieces:
            text += piece.before + piece.text
            targets = [positions[target] for target in piece.targets]
            marks.append(Mark(piece.label, len(text) - len(piece.text), len(text), piece.sign, targets))
        return sample._replace(text=text + tail, marks=marks)

    def _lengthen_list(self, pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
        """Give a site, a diagnosis or a denied finding neighbours that share its links."""
        piece, items = pieces[at], self._items[language, pieces[at].label]
        words = _words(language, "lists")
        sources = [source for source in pieces if piece in source.targets]
        if piece.label == FINDING:
            fits = piece.sign == "-" and bool(sources) and all(map(_covers_a_list, sources))
            fits = fits and bool(piece.before) and after[:1] in words["after_denied"]
        else:
            fits = piece.label in (SEGMENT, DIAGNOSIS) and not sources and (bool(piece.before) or not at)
            fits = fits and bool(after) and after[0] in words["after_site"]
        for _ in range(random.choice((1, 1, 2, 3)) if fits and items else 0):
            item = _Piece(piece.before, random.choice(items), piece.label, piece.sign, list(piece.targets))
            piece.before = random.choice(words["separators"])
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
            and piece.before.endswith(tuple(_words(language, "modifiers")["after"]))
            and after[:1] not in ("", *_words(language, "lists")["separators"])
        ):
            model, joint = random.choice(choices)
            pieces.insert(at, _Piece(piece.before, model.text, model.label, model.sign, [piece]))
            piece.before = joint


def _covers_a_list(source: _Piece) -> bool:
    """Whether what it says of one denied finding holds for its neighbours: "no new nodule, mass or effusion"."""
    return source.label in (SEGMENT, "other") or (source.label, source.sign) == (CHANGE, "-")


def _compound(pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
    """Run a site or a modifier into its finding: "cyst in the kidney" becomes "kidney cyst"."""
    for following in pieces[at + 1 : at + 2]:
        if (
            pieces[at].targets == [following]
            and following.label == FINDING
            and following.before in _words(language, "modifiers")["dropped"]
        ):
            following.before = ""


def _qualify(pieces: list[_Piece], at: int, after: str, language: str, random: Random) -> None:
    """Put a word that is no part of any mark beside a mark: an adverb before it, or an abbreviation after it."""
    piece, words = pieces[at], _words(language, "modifiers")
    if piece.label in (FINDING, DIAGNOSIS) and after and at + 1 < len(pieces) and random.random() < 0.2:
        pieces[at + 1].before = f"({random.choice(words['glosses'])}){pieces[at + 1].before}"
    elif piece.before and piece.label == CHARACTERISTICS:
        piece.before += random.choice(words["degrees"] or [""])
    elif piece.before and piece.label == DIAGNOSIS and piece.sign == "?":
        piece.before += random.choice(words["hedges"] or [""])


def _pieces(sample: Sample) -> list[_Piece]:
    ends = [0, *(mark.end for mark in sample.marks)]
    pieces = [
        _Piece(sample.text[end : mark.start], sample.text[mark.start : mark.end], mark.label, mark.sign)
        for end, mark in zip(ends, sample.marks, strict=False)
    ]
    for piece, mark in zip(pieces, sample.marks, strict=True):
        piece.targets = [pieces[target] for target in mark.targets]
    return pieces
