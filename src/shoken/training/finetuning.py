"""Adapting a trained structurer to a few reports, without the data that it first learnt from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from shoken.errors import ShokenError
from shoken.extraction.features import UNKNOWN, CharacterFeatures
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.network import TOKENIZER, read_features
from shoken.schema.records import Record
from shoken.training.batches import choose_features
from shoken.training.export import save_structurer
from shoken.training.network import StructurerModel
from shoken.training.recipe import CHARACTERS, Recipe, Schedule
from shoken.training.samples import Sample, samples_of
from shoken.training.structurer import fit_structurer
from shoken.vocabulary import Vocabulary

_CHARACTER_SCHEDULE = Schedule(epochs=40, batch_size=8, learning_rate=5e-4, weight_decay=0.0)
#: Each weight ends this share of the way back to where it started, which undoes most forgetting.
KEEP = 0.4


def load_model(folder: Path) -> StructurerModel:
    """The torch model of a structurer's folder."""
    manifest = read_manifest(folder)
    if manifest["kind"] != "structurer":
        raise ShokenError(
            f"{folder} holds a model of the kind {manifest['kind']}; only a structurer can be fine-tuned."
        )
    recipe = Recipe.from_json(manifest["recipe"])
    if recipe.encoder == CHARACTERS:
        model = StructurerModel(read_features(folder), recipe)
    else:
        from shoken.training.pretrained import Source

        model = StructurerModel(Source(folder / TOKENIZER), recipe, weights=False)
    try:
        model.load_state_dict(load_file(folder / "weights.safetensors"))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ShokenError(f"{folder / 'weights.safetensors'} is missing or damaged") from error
    return model.eval()


def fine_tune(
    records: Iterable[Record],
    folder: Path,
    start: str | Path,
    vocabulary: Vocabulary,
    *,
    keep: float = KEEP,
    **settings: Any,
) -> StructurerModel:
    """Write to ``folder`` the model ``start``, trained further on ``records``. ``settings`` change its `Schedule`."""
    samples = samples_of(records)
    model = load_model(locate(start))
    if isinstance(model.features, CharacterFeatures):
        model = _with_characters_of(samples, model, model.features, vocabulary)
        model.recipe = replace(model.recipe, schedule=_CHARACTER_SCHEDULE)
    model.recipe = model.recipe.rescheduled(**settings)
    before = {name: weight.detach().clone() for name, weight in model.named_parameters()}
    fit_structurer(model, samples, folder, vocabulary, origin=read_manifest(locate(start))["id"])
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.lerp_(before[name], keep)
    save_structurer(model, folder, folder.resolve().name)
    return model


def _with_characters_of(
    samples: Sequence[Sample], model: StructurerModel, old: CharacterFeatures, vocabulary: Vocabulary
) -> StructurerModel:
    """The model with a row for each new character. The row starts as that of "unknown", so no answer changes yet."""
    characters = sorted({*old.characters, *choose_features(samples, vocabulary).characters})
    features = CharacterFeatures.from_json(old.to_json() | {"characters": "".join(characters)})
    known = {character: row for row, character in enumerate(old.characters, UNKNOWN + 1)}
    rows = [*range(UNKNOWN + 1), *(known.get(c, UNKNOWN) for c in characters), *range(old.first_bigram, old.size)]
    grown = StructurerModel(features, model.recipe)

    def resized(weight: Tensor, wanted: Tensor) -> Tensor:
        return weight if weight.shape == wanted.shape else weight[rows[: len(wanted)]]

    weights = model.state_dict()
    grown.load_state_dict({name: resized(weights[name], blank) for name, blank in grown.state_dict().items()})
    return grown
