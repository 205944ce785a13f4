"""Adapting a trained structurer to a few reports, without the data that it first learnt from."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from shoken.errors import ShokenError
from shoken.extraction.features import UNKNOWN, CharacterFeatures
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.network import TOKENIZER, Network, read_features
from shoken.schema.records import Record
from shoken.training.batches import choose_features
from shoken.training.export import save_structurer
from shoken.training.network import StructurerModel
from shoken.training.recipe import CHARACTERS, Recipe, Schedule
from shoken.training.rehearsal import Rehearsal
from shoken.training.samples import samples_of
from shoken.training.structurer import fit_structurer
from shoken.vocabulary import Vocabulary

_CHARACTER_SCHEDULE = Schedule(epochs=40, batch_size=8, learning_rate=1e-3, weight_decay=0.0)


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
    records: Iterable[Record], folder: Path, start: str | Path, vocabulary: Vocabulary, **settings: Any
) -> StructurerModel:
    """Write to ``folder`` the model ``start``, trained further on ``records``. ``settings`` change its `Schedule`."""
    samples, origin = samples_of(records), locate(start)
    model, rehearsal = load_model(origin), None
    model.recipe = model.recipe.rescheduled(**settings)
    if isinstance(old := model.features, CharacterFeatures):
        characters = sorted({*old.characters, *choose_features(samples, vocabulary).characters})
        features = CharacterFeatures.from_json(old.to_json() | {"characters": "".join(characters)})
        model = with_characters(model, old, features)
        model.recipe = replace(model.recipe, consistency=0, schedule=_CHARACTER_SCHEDULE.changed(**settings))
        rehearsal = Rehearsal(model, features, Network(origin, vocabulary), vocabulary)
    fit_structurer(model, samples, folder, vocabulary, read_manifest(origin)["id"], rehearsal)
    save_structurer(model, folder, folder.resolve().name)
    return model


def with_characters(model: StructurerModel, old: CharacterFeatures, new: CharacterFeatures) -> StructurerModel:
    """The model with a row for each new character. The row starts as that of "unknown", so no answer changes yet."""
    known = {character: row for row, character in enumerate(old.characters, UNKNOWN + 1)}
    rows = [*range(UNKNOWN + 1), *(known.get(c, UNKNOWN) for c in new.characters), *range(old.first_bigram, old.size)]
    grown = StructurerModel(new, model.recipe)

    def resized(weight: Tensor, wanted: Tensor) -> Tensor:
        return weight if weight.shape == wanted.shape else weight[rows[: len(wanted)]]

    weights = model.state_dict()
    grown.load_state_dict({name: resized(weights[name], blank) for name, blank in grown.state_dict().items()})
    return grown
