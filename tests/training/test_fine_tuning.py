from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

from shoken.evaluation.gold import read_gold
from shoken.evaluation.model_scores import evaluate_structurer
from shoken.extraction.features import BIGRAM, CHARACTER, CharacterFeatures
from shoken.extraction.folder import SHIPPED
from shoken.extraction.structurer import load_structurer
from shoken.formats.annotated import write_annotated
from shoken.languages.folding import fold_with_offsets
from shoken.training import batches, finetuning
from shoken.training.finetuning import fine_tune, load_model, with_features
from shoken.training.samples import samples_of
from shoken.vocabulary import load_vocabulary

ROOT = Path(__file__).parents[2]
NEW = read_gold([ROOT / "benchmarks/data/new-style.txt"])
OLD = read_gold([ROOT / "corpus/ja/cancer-follow-up-01.txt", ROOT / "corpus/zh/chest-film-export-01.txt"])


@pytest.fixture(scope="module")
def tuned(shoken, tmp_path_factory):
    """Fine-tuned from a brat folder in which nobody marked the remarks."""
    folder = tmp_path_factory.mktemp("tuned")
    write_annotated([record | {"remarks": []} for record in NEW[:40] + OLD[-8:]], "brat", folder / "brat")
    assert shoken("train", "structurer", folder / "brat", "--from", "shipped", "--epochs", 16, "-o", folder / "m") == 0
    return folder / "m"


def fgs(records, model=None):
    return evaluate_structurer(records, model=model)["fgs"]["f1"]


def test_a_new_style_is_learnt_and_the_old_ones_are_kept(tuned):
    assert fgs(NEW[50:], tuned) > fgs(NEW[50:]) + 0.2
    assert fgs(OLD[:-8], tuned) > fgs(OLD[:-8]) - 0.03


def test_remarks_that_were_left_unmarked_are_not_unlearnt(tuned):
    def remarks(model):
        records = map(load_structurer(model), OLD[-8:])
        return {(record["id"], r["start"], r["end"], r["label"]) for record in records for r in record["remarks"]}

    assert len(remarks(None) & remarks(tuned)) >= 0.8 * len(remarks(None)) > 0


def test_one_facilitys_remarks_say_nothing_of_anothers(records):
    samples = samples_of([records[0] | {"facility": "A"}, records[1] | {"facility": "A"}, records[2]])
    assert [sample.has_remarks for sample in samples] == [True, True, False]


def test_new_characters_pairs_and_concepts_get_rows_and_change_no_answer():
    model = load_model(SHIPPED)
    old = model.features
    new = old.joined(CharacterFeatures("¶ゑ龘", "¶ゑゑ龘", old.kinds, ["a_new_concept"]))
    folded, known = fold_with_offsets("肝に¶ゑ龘結節あり。"), old.concepts[-1]
    concepts = [(0, len(old.concepts)), (new.concepts.index("a_new_concept") + 1, new.concepts.index(known) + 1)]
    rows = [
        torch.from_numpy(features.encode(folded, np.array([[0, 0, 1, first], [1, 5, 7, second]])))[None]
        for features, (first, second) in zip((old, new), concepts, strict=True)
    ]
    assert [len(set(own[0, 2:5, CHARACTER].tolist())) for own in rows] == [1, 3]
    assert [bool(own[0, 2:4, BIGRAM].all()) for own in rows] == [False, True]
    assert torch.allclose(model.tagger(rows[0])[0], with_features(model, old, new).eval().tagger(rows[1])[0])


def test_a_grown_corpus_is_learnt_with_no_rehearsal(shoken, tmp_path):
    write_annotated(NEW[:40] + OLD, "markup", tmp_path / "corpus.txt")
    options = ("--from", "shipped", "--no-rehearsal", "--epochs", 6, "--batch-size", 12, "-o", tmp_path / "m")
    assert shoken("train", "structurer", tmp_path / "corpus.txt", *options) == 0
    assert fgs(NEW[50:], tmp_path / "m") > fgs(NEW[50:]) + 0.05


def test_the_adversary_makes_the_loss_worse():
    model, samples = load_model(SHIPPED), samples_of(NEW[:8])
    model.recipe = replace(model.recipe, adversary=0.4)
    batch = batches.Batcher(model.features, model.labels, load_vocabulary(), model.recipe)(samples, Random(0))
    nudge = model._nudge(batch)
    assert model._loss(batch, nudge) > model._loss(batch) > model._loss(batch, -nudge / 10)


def test_a_table_of_bigrams_does_not_grow_with_each_run(monkeypatch, tmp_path):
    for module in (batches, finetuning):
        monkeypatch.setattr(module, "MAX_BIGRAMS", 500)
    model = fine_tune(NEW[:8], tmp_path / "m", "shipped", load_vocabulary(), rehearse=False, epochs=1)
    assert len(model.features.pairs()) == 500
    assert fgs(OLD, tmp_path / "m") > 0.3
