"""A trained tagger and linker, run by ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from shoken.extraction.extractor import Extractor
from shoken.extraction.features import CharacterFeatures, Ints, TermMatcher
from shoken.extraction.folder import open_session, read_manifest
from shoken.extraction.label_set import LabelSet
from shoken.extraction.layout import cut, prepare
from shoken.extraction.linking import choose_links, span_table
from shoken.extraction.lockstep import Phase, Steps, finish
from shoken.extraction.tagging import Floats, TagSet
from shoken.extraction.windows import Window, join_windows, split_windows
from shoken.languages.folding import Folded
from shoken.schema.marks import Mark, select
from shoken.schema.records import SIGNED
from shoken.vocabulary import Vocabulary

#: The subfolder with a pretrained encoder's tokenizer and configuration.
TOKENIZER = "tokenizer"

Feed = dict[str, Any]


class Network(Extractor):
    """Reads one section of one report at a time, so a result cannot depend on other reports."""

    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        manifest = read_manifest(folder)
        self.id = manifest["id"]
        self._window: int = manifest["window"]
        self._plain: bool = manifest["plain"]
        self._labels = LabelSet(manifest["labels"], manifest["signs"])
        self._tagger = open_session(folder / "tagger.onnx")
        self._linker = open_session(folder / "linker.onnx")
        names = [given.name for given in self._tagger.get_inputs()]
        self._inputs = _character_inputs(folder, vocabulary) if names == ["rows"] else _subword_inputs(folder)
        self._shares_encoder = self._linker.get_inputs()[0].name == "states"
        self._transitions = np.array(manifest["transitions"], dtype=np.float32) if "transitions" in manifest else None
        self._tags = TagSet(len(self._labels.names if self._transitions is None else self._labels.combined))

    def extract(self, text: str, language: str) -> list[Mark]:
        return finish(self.steps(text, language))

    def steps(self, text: str, language: str) -> Steps[list[Mark]]:
        yield Phase.FOLD
        windows, found = self._windows(text), []
        for window in windows:
            found.append((yield from self._read(text, window.folded)))
        return join_windows(windows, found)

    def link(self, text: str, marks: list[Mark]) -> list[Mark]:
        """The links that the model gives to marks that are already known."""

        def read(window: Folded) -> list[Mark]:
            inside, starts, ends = locate_marks(window, marks, self._labels)
            labels = np.array([self._labels.names.index(mark.label) for mark in inside], dtype=np.int64)
            if not inside:
                return []
            feed = self._tag(self._inputs(text, window))[1]
            return choose_links(inside, labels, self._score(window, feed, starts, ends, labels)[-1], self._labels)

        windows = self._windows(text) if marks else []
        return join_windows(windows, [read(window.folded) for window in windows])

    def doubt(self, text: str) -> float:
        """How many of the text's characters the tagger expects to have tagged wrongly."""
        folded, total = prepare(text, plain=self._plain), 0.0
        for start in range(0, len(folded.text), self._window):
            scores = self._tag(self._inputs(text, cut(folded, start, start + self._window)))[0]
            total += float((1 - 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)).sum())
        return total

    def _windows(self, text: str) -> list[Window]:
        return split_windows(prepare(text, plain=self._plain), self._window, plain=self._plain)

    def _read(self, text: str, window: Folded) -> Steps[list[Mark]]:
        yield Phase.FEATURES
        inputs = self._inputs(text, window)
        yield Phase.TAG
        scores, feed = self._tag(inputs)
        yield Phase.DECODE
        starts, ends, labels = self._tags.decode(scores, self._transitions)
        if not len(labels):
            return []
        signs = None
        if self._transitions is not None:
            labels, signs = np.array(self._labels.combined, dtype=np.int64)[labels].T
        yield Phase.SCORE
        scored = self._score(window, feed, starts, ends, labels)
        yield Phase.LINK
        marks = [
            Mark(name := self._labels.names[label], start, end, self._labels.signs[sign] if name in SIGNED else "")
            for label, start, end, sign in zip(
                labels.tolist(),
                window.starts[starts].tolist(),
                window.ends[ends - 1].tolist(),
                (scored[0].argmax(axis=1) if signs is None else signs).tolist(),
                strict=True,
            )
        ]
        # One character can fold to several (㎝), and must not be shared by two marks.
        apart = [i for i, mark in enumerate(marks) if not i or marks[i - 1].end <= mark.start]
        linked = choose_links(marks, labels, scored[-1], self._labels)
        return linked if len(apart) == len(marks) else select(linked, apart)

    def _tag(self, inputs: Feed) -> tuple[Floats, Feed]:
        """Each character's tag scores, and what the linker reads: the encoder's states, or the input for its own."""
        scores, states = self._tagger.run(None, inputs)
        return scores[0], {"states": states} if self._shares_encoder else inputs

    def _score(self, window: Folded, feed: Feed, starts: Ints, ends: Ints, labels: Ints) -> list[Floats]:
        """Each span's sign scores if the linker gives any, then the log-odds of a link for each pair of spans."""
        spans = span_table(window, starts, ends, labels, plain=self._plain)
        return [output[0] for output in self._linker.run(None, {**feed, "spans": spans[None]})]


def read_features(folder: Path) -> CharacterFeatures:
    return CharacterFeatures.from_json(orjson.loads((folder / "features.json").read_bytes()))


def _character_inputs(folder: Path, vocabulary: Vocabulary) -> Callable[[str, Folded], Feed]:
    features = read_features(folder)
    match = TermMatcher(vocabulary, features)
    return lambda _, window: {"rows": features.encode(window, match(window.text))[None]}


def _subword_inputs(folder: Path) -> Callable[[str, Folded], Feed]:
    from shoken.extraction.subwords import Subwords

    subwords = Subwords(folder / TOKENIZER)
    return lambda text, window: subwords.inputs([(text, window)])


def locate_marks(folded: Folded, marks: list[Mark], labels: LabelSet) -> tuple[list[Mark], Ints, Ints]:
    """The marks of these labels that lie in ``folded``, with their starts and ends counted in its characters."""
    if not folded.text:
        return [], np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    starts = folded.starts.searchsorted([mark.start for mark in marks])
    ends = folded.starts.searchsorted([mark.end for mark in marks])
    kept = ((starts < ends) & np.array([mark.label in labels.names for mark in marks], dtype=bool)).nonzero()[0]
    return select(marks, kept.tolist()), starts[kept], ends[kept]
