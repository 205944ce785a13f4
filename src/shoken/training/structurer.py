"""Training a structurer from annotated records."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import torch

from shoken.errors import ShokenError
from shoken.schema.records import Record
from shoken.training.batches import Batcher, choose_features
from shoken.training.export import save_structurer
from shoken.training.loop import fit
from shoken.training.network import StructurerModel
from shoken.training.recipe import Recipe
from shoken.training.samples import samples_of
from shoken.vocabulary import Vocabulary


def train_structurer(
    records: Iterable[Record], folder: Path, recipe: Recipe, vocabulary: Vocabulary
) -> StructurerModel:
    """Train on ``records`` and write the model folder. Run again after an interruption, it carries on."""
    samples = samples_of(records)
    if not any(sample.marks for sample in samples):
        raise ShokenError("The training data holds no annotated report.")
    torch.manual_seed(recipe.schedule.seed)
    model = StructurerModel(choose_features(samples, vocabulary), recipe)
    folder.mkdir(parents=True, exist_ok=True)
    fit(
        model,
        [len(sample.text) for sample in samples],
        Batcher(samples, model.features, vocabulary, recipe),
        recipe.schedule,
        checkpoint=folder / "checkpoint.safetensors",
        job=hashlib.sha256(repr((samples, recipe, vocabulary.fingerprint)).encode()).hexdigest(),
    )
    save_structurer(model, folder, folder.resolve().name)
    return model
