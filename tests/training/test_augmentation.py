from functools import cache
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.formats.annotated import read_annotated
from shoken.languages.folding import fold
from shoken.schema.marks import violations
from shoken.schema.markup import parse
from shoken.training.augmentation import Augmenter, edited
from shoken.training.samples import pieces_of, samples_of
from shoken.vocabulary import load_vocabulary

CORPUS = Path(__file__).parents[2] / "corpus"


@cache
def prepared():
    samples = samples_of(
        read_annotated([CORPUS / "ja" / "lung-cancer-ct-01.txt", CORPUS / "zh" / "chest-film-export-01.txt"])
    )
    return samples, Augmenter(samples, load_vocabulary(), 0.5)


@given(st.integers(0, 1_000_000))
def test_a_variant_is_valid_and_depends_only_on_its_seed(seed):
    samples, augment = prepared()
    sample = samples[seed % len(samples)]
    variant = augment(sample, Random(seed))
    assert variant == augment(sample, Random(seed))
    assert list(violations(variant.marks)) == []
    assert all(mark.end <= len(variant.text) and fold(variant.text[mark.start : mark.end]) for mark in variant.marks)


def test_an_insertion_at_a_marks_edge_stays_outside_it():
    (sample,) = samples_of([{"id": "1", **parse("[肝|S >1][嚢胞|F+ 1]あり")}])
    variant = edited(sample, [(0, 0, "1."), (0, 1, "左腎"), (1, 1, " "), (2, 2, "\n"), (3, 3, "?"), (3, 5, "")])
    assert variant.text == "1.左腎 嚢\n胞?"
    assert [variant.text[mark.start : mark.end] for mark in variant.marks] == ["左腎", "嚢\n胞"]


@given(st.integers(0, 1_000_000), st.integers(1, 200))
def test_pieces_keep_every_character_mark_and_link(seed, least):
    samples, augment = prepared()
    sample = augment(samples[seed % len(samples)], Random(seed))

    def links(part):
        texts = [part.text[mark.start : mark.end] for mark in part.marks]
        return [(text, [texts[t] for t in mark.targets]) for text, mark in zip(texts, part.marks, strict=True)]

    pieces = pieces_of(sample, least)
    assert "".join(piece.text for piece in pieces) == sample.text
    assert [link for piece in pieces for link in links(piece)] == links(sample)


def test_a_text_is_cut_only_where_no_link_crosses():
    (sample,) = samples_of([{"id": "1", **parse("[腹水|F-]なし。[肝|S >1]に[腫瘤|F+ 1]あり。[転移|D? >1]を疑う。")}])
    assert [piece.text for piece in pieces_of(sample)] == ["腹水なし。", "肝に腫瘤あり。転移を疑う。"]


@pytest.mark.parametrize(
    "markup", ["[Liver|S >1] [cyst|F+ 1] is seen, and there is nothing else 有", "[Ascites|F-] (-)"]
)
def test_a_marked_report_that_is_mostly_english_has_a_language_to_train_in(markup):
    assert samples_of([parse(markup)])[0].language in ("ja", "zh")
