"""A trained tagger and linker, run by ONNX Runtime."""

from pathlib import Path

import numpy as np
import orjson

from shoken.extraction.features import CharacterFeatures, Ints, TermMatcher
from shoken.extraction.folder import open_session, read_manifest
from shoken.extraction.linking import LABEL_NAMES, SIGNS, choose_links, span_table
from shoken.extraction.tagging import Floats, TagSet
from shoken.extraction.windows import in_windows
from shoken.schema.folding import Folded, fold_with_offsets
from shoken.schema.marks import Mark, select
from shoken.schema.records import SIGNED
from shoken.vocabulary import Vocabulary


class Network:
    """Reads one section of one report at a time, so a result cannot depend on other reports."""

    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        manifest = read_manifest(folder)
        self.id: str = manifest["id"]
        self._window: int = manifest["window"]
        self._tagger = open_session(folder / "tagger.onnx")
        self._linker = open_session(folder / "linker.onnx")
        self._features = CharacterFeatures.from_json(orjson.loads((folder / "features.json").read_bytes()))
        self._match = TermMatcher(vocabulary, self._features.kinds)
        self._tags = TagSet(len(LABEL_NAMES))

    def extract(self, text: str, language: str) -> list[Mark]:
        folded = fold_with_offsets(text)
        return in_windows(folded, self._window, self._read) if folded.text else []

    def link(self, text: str, marks: list[Mark]) -> list[Mark]:
        """The links that the model gives to marks that are already known."""

        def read(window: Folded) -> list[Mark]:
            inside, starts, ends = locate_marks(window, marks)
            labels = np.array([LABEL_NAMES.index(mark.label) for mark in inside], dtype=np.int64)
            if not inside:
                return []
            return choose_links(inside, labels, self._score(window, self._tag(window)[1], starts, ends, labels)[1])

        return in_windows(fold_with_offsets(text), self._window, read) if marks else []

    def _read(self, window: Folded) -> list[Mark]:
        scores, states = self._tag(window)
        starts, ends, labels = self._tags.decode(scores)
        if not len(labels):
            return []
        signs, links = self._score(window, states, starts, ends, labels)
        marks = [
            Mark(name := LABEL_NAMES[label], start, end, SIGNS[sign] if name in SIGNED else "")
            for label, start, end, sign in zip(
                labels.tolist(),
                window.starts[starts].tolist(),
                window.ends[ends - 1].tolist(),
                signs.argmax(axis=1).tolist(),
                strict=True,
            )
        ]
        # One character can fold to several (㎝), and must not be shared by two marks.
        apart = [i for i, mark in enumerate(marks) if not i or marks[i - 1].end <= mark.start]
        linked = choose_links(marks, labels, links)
        return linked if len(apart) == len(marks) else select(linked, apart)

    def _tag(self, window: Folded) -> tuple[Floats, Floats]:
        """Each character's tag scores, and the encoder's states for the linker."""
        rows = self._features.encode(window, self._match(window.text))
        scores, states = self._tagger.run(None, {"rows": rows[None]})
        return scores[0], states

    def _score(self, window: Folded, states: Floats, starts: Ints, ends: Ints, labels: Ints) -> tuple[Floats, Floats]:
        """Each span's sign scores, and the log-odds of a link for each pair of spans."""
        spans = span_table(window, starts, ends, labels)
        signs, links = self._linker.run(None, {"states": states, "spans": spans[None]})
        return signs[0], links[0]


def locate_marks(folded: Folded, marks: list[Mark]) -> tuple[list[Mark], Ints, Ints]:
    """The marks that lie in ``folded``, with their starts and ends counted in its characters."""
    if not folded.text:
        return [], np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    starts = folded.starts.searchsorted([mark.start for mark in marks])
    ends = folded.starts.searchsorted([mark.end for mark in marks])
    kept = (starts < ends).nonzero()[0]
    return select(marks, kept.tolist()), starts[kept], ends[kept]
