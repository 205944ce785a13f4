from functools import cache
from pathlib import Path
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from shoken.formats.annotated import read_annotated
from shoken.languages.folding import fold
from shoken.schema.marks import violations
from shoken.training.augmentation import Augmenter
from shoken.training.samples import samples_of
from shoken.vocabulary import load_vocabulary

CORPUS = Path(__file__).parents[2] / "corpus"


@cache
def prepared():
    samples = samples_of(read_annotated([CORPUS / "ja" / "a-01.txt", CORPUS / "zh" / "h-01.txt"]))
    return samples, Augmenter(samples, load_vocabulary(), 0.5)


@given(st.integers(0, 1_000_000))
def test_a_variant_is_valid_and_depends_only_on_its_seed(seed):
    samples, augment = prepared()
    sample = samples[seed % len(samples)]
    variant = augment(sample, Random(seed))
    assert variant == augment(sample, Random(seed))
    assert list(violations(variant.marks)) == []
    assert all(mark.end <= len(variant.text) and fold(variant.text[mark.start : mark.end]) for mark in variant.marks)
