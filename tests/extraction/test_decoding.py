from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shoken.extraction.label_set import LabelSet
from shoken.extraction.linking import choose_links
from shoken.extraction.tagging import TagSet
from shoken.extraction.windows import join_windows, split_windows
from shoken.languages.folding import fold_with_offsets
from shoken.schema.marks import Mark, annotations, marks_of, violations
from shoken.schema.records import SIGNED

LABELS = LabelSet()


@given(st.integers(0, 10_000), st.integers(1, 4), st.booleans())
def test_decoding_finds_the_best_well_formed_tagging(seed, length, crf):
    tags, random = TagSet(2), np.random.default_rng(seed)
    scores = random.uniform(-2, 2, (length, tags.size)).astype(np.float32)
    transitions = random.normal(size=(tags.size, tags.size)).astype(np.float32) * crf
    valid = (p for p in product(range(tags.size), repeat=length) if all(tags.allowed[s] for s in pairwise((0, *p, 0))))
    best = max(valid, key=lambda p: scores[range(length), p].sum() + sum(transitions[step] for step in pairwise(p)))
    spans = zip(*tags.decode(scores, transitions if crf else None), strict=True)
    assert tuple(tags.encode(length, spans)) == best


@given(st.lists(st.sampled_from([*LABELS.names, *["segment"] * 6]), min_size=1, max_size=12), st.integers(0, 10_000))
def test_any_scores_give_links_that_follow_the_schema(labels, seed):
    marks = [Mark(label, i, i + 1, "+" * (label in SIGNED)) for i, label in enumerate(labels)]
    scores = np.random.default_rng(seed).normal(0, 4, (len(marks), len(marks))).astype(np.float32)
    linked = choose_links(marks, np.array([LABELS.names.index(label) for label in labels]), scores, LABELS)
    assert list(violations(marks_of(annotations("x" * len(marks), linked)))) == []


@given(st.lists(st.sampled_from(["肝嚢", "。", "のの", "肝の嚢", " "]), min_size=1, max_size=200).map("".join))
def test_windows_lose_no_mark_and_no_nearby_link(text):
    def read(window):
        assert len(window.text) <= 40
        at = [i for i, character in enumerate(window.text) if character in "肝囊"]
        return [
            Mark("finding", window.starts[i], window.ends[i], "+")
            if window.text[i] == "囊"
            else Mark("segment", window.starts[i], window.ends[i], "", [n + 1] * (n + 1 < len(at)))
            for n, i in enumerate(at)
        ]

    windows = split_windows(fold_with_offsets(text), 40)
    marks = join_windows(windows, [read(window.folded) for window in windows])
    assert [mark.start for mark in marks] == [i for i, character in enumerate(text) if character in "肝嚢"]
    assert all(list(mark.targets) == [i + 1] for i, mark in enumerate(marks) if mark.label == "segment")
