"""Training a structurer from annotated records."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from shoken.extraction.features import CharacterFeatures
from shoken.schema.records import Graphed
from shoken.training.augmentation import Augmenter
from shoken.training.batches import Batcher, choose_features
from shoken.training.loop import Batch, fit
from shoken.training.onnx_export import save_structurer
from shoken.training.output import checkpoint_in, job_digest
from shoken.training.recipe import CHARACTERS, Recipe
from shoken.training.rehearsal import Rehearsal
from shoken.training.samples import Sample, pieces_of, samples_of, windows_of
from shoken.training.torch_network import StructurerModel
from shoken.vocabulary import Vocabulary

#: The share of texts that are cut in each pass, and the length from which a piece ends where it can.
_CUT, _PIECE = 0.75, 130


def train_structurer(
    records: Iterable[Graphed], folder: Path, recipe: Recipe, vocabulary: Vocabulary
) -> StructurerModel:
    """Train on ``records`` and write the model folder. Run again after an interruption, it carries on."""
    samples = samples_of(records)
    if not any(sample.has_remarks for sample in samples):  # with none to learn from, a new model must give none
        samples = [sample._replace(has_remarks=True) for sample in samples]
    torch.manual_seed(recipe.schedule.seed)
    origin = None
    if recipe.encoder == CHARACTERS:
        model = StructurerModel(choose_features(samples, vocabulary), recipe)
    else:
        from shoken.training.pretrained import Source

        source = Source(recipe.encoder, dropout=recipe.dropout, layers=recipe.encoder_layers)
        model = StructurerModel(source, replace(recipe, window=min(recipe.window, source.subwords.room)))
        origin = source.version
    fit_structurer(model, samples, folder, vocabulary, origin)
    save_structurer(model, folder, folder.resolve().name)
    return model


def fit_structurer(
    model: StructurerModel,
    samples: Sequence[Sample],
    folder: Path,
    vocabulary: Vocabulary,
    origin: object,
    rehearsal: Rehearsal | None = None,
) -> None:
    """Train by the model's own recipe. ``origin`` identifies the weights that it starts with."""
    recipe, features = model.recipe, model.features
    if not isinstance(features, CharacterFeatures):
        # In so few epochs, one random window of a long report in each would be too little.
        samples = [window for sample in samples for window in windows_of(sample, recipe.window, plain=recipe.plain)]
    reader = features if isinstance(features, CharacterFeatures) else features.subwords
    batcher = Batcher(reader, model.labels, vocabulary, recipe)
    augment = Augmenter(samples, vocabulary, recipe.augmentation) if recipe.augmentation else None
    job = job_digest(samples, recipe, vocabulary.fingerprint, origin)

    def vary(sample: Sample, random: Random) -> list[Sample]:
        varied = augment(sample, random) if augment else sample
        # An LSTM gets through many short texts twice as fast as through a few long ones. Some stay whole, for context.
        return pieces_of(varied, _PIECE) if recipe.schedule.halves and random.random() < _CUT else [varied]

    def length_of(sample: Sample) -> int:
        return min(len(sample.text), recipe.window)

    def make_batch(chosen: Sequence[Sample], random: Random) -> Batch:
        return batcher(chosen, random) | (rehearsal.batch(random) if rehearsal else {})

    def loss_of(batch: Batch) -> Tensor:
        loss: Tensor = model(batch)
        return loss + rehearsal.loss(batch) if rehearsal else loss

    train = partial(fit, items=samples, length_of=length_of, make_batch=make_batch, job=job, vary=vary)
    train(model, schedule=recipe.schedule, checkpoint=checkpoint_in(folder), loss_of=loss_of)
    if recipe.relations:
        train(
            model.linker,
            schedule=recipe.relations,
            checkpoint=checkpoint_in(folder, "relations"),
            loss_of=model.relation_loss,
            title="Training relations",
        )
