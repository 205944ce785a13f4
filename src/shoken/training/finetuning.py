"""Training a structurer further: on a few new reports alone, or on a whole corpus that has grown."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from shoken.errors import ShokenError
from shoken.extraction.features import CharacterFeatures
from shoken.extraction.folder import locate, read_manifest
from shoken.extraction.label_set import LabelSet
from shoken.extraction.network import TOKENIZER, Network, read_features
from shoken.schema.records import Graphed
from shoken.training.batches import MAX_BIGRAMS, choose_features
from shoken.training.onnx_export import save_structurer
from shoken.training.recipe import CHARACTERS, Recipe, Schedule
from shoken.training.rehearsal import Rehearsal
from shoken.training.samples import samples_of
from shoken.training.structurer_training import fit_structurer
from shoken.training.torch_network import StructurerModel
from shoken.vocabulary import Vocabulary

_CHARACTER_SCHEDULE = Schedule(epochs=40, batch_size=8, learning_rate=1e-3, weight_decay=0.0)
_CONTINUED = Recipe(adversary=0.4).rescheduled(epochs=32, learning_rate=1.5e-3)
#: The weights that have a row for each feature, or for each character.
_BY_ROW = ("tagger.encoder.embedding.", "restorer.2.")


def load_model(folder: Path) -> StructurerModel:
    """The torch model of a structurer's folder."""
    manifest = read_manifest(folder)
    if manifest["kind"] != "structurer":
        raise ShokenError(
            f"{folder} holds a model of the kind {manifest['kind']}; only a structurer can be fine-tuned."
        )
    recipe, labels = Recipe.from_json(manifest["recipe"]), LabelSet(manifest["labels"], manifest["signs"])
    if recipe.encoder == CHARACTERS:
        model = StructurerModel(read_features(folder), recipe, labels)
    else:
        from shoken.training.pretrained import Source

        model = StructurerModel(Source(folder / TOKENIZER), recipe, labels, weights=False)
    try:
        model.load_state_dict(load_file(folder / "weights.safetensors"))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ShokenError(f"{folder / 'weights.safetensors'} is missing or damaged") from error
    return model.eval()


def fine_tune(
    records: Iterable[Graphed],
    folder: Path,
    start: str | Path,
    vocabulary: Vocabulary,
    *,
    rehearse: bool = True,
    **settings: Any,
) -> StructurerModel:
    """Write to ``folder`` the model ``start``, trained further on ``records``. ``settings`` change its `Schedule`.

    Without ``rehearse``, the records must hold all that a character model is to know, and it trains as a new one does.
    """
    samples, origin = samples_of(records), locate(start)
    model, rehearsal = load_model(origin), None
    model.recipe = model.recipe.rescheduled(**settings)
    if isinstance(old := model.features, CharacterFeatures):
        if rehearse:
            model.recipe = replace(model.recipe, adversary=0.0, schedule=_CHARACTER_SCHEDULE.changed(**settings))
        else:
            names = ("plain", "dropout", "augmentation", "restoration", "adversary")
            noise = {name: getattr(_CONTINUED, name) for name in names}
            model.recipe = replace(model.recipe, **noise, schedule=_CONTINUED.schedule.changed(**settings))
        features = old.joined(chosen := choose_features(samples, vocabulary))
        if not rehearse and len(chosen.pairs()) == MAX_BIGRAMS:  # or the table would grow with every run
            features = CharacterFeatures(features.characters, chosen.bigrams, features.kinds, features.concepts)
        model = with_features(model, old, features)
        rehearsal = Rehearsal(model, features, Network(origin, vocabulary), vocabulary) if rehearse else None
    fit_structurer(model, samples, folder, vocabulary, read_manifest(origin)["id"], rehearsal)
    save_structurer(model, folder, folder.resolve().name)
    return model


def with_features(model: StructurerModel, old: CharacterFeatures, new: CharacterFeatures) -> StructurerModel:
    """The model with another table. Each new row starts as the one read in its place, so it changes no answer yet."""
    rows, grown = old.rows_for(new), StructurerModel(new, model.recipe, model.labels)

    def resized(name: str, weight: Tensor, wanted: Tensor) -> Tensor:
        return weight[rows[: len(wanted)]] if name.startswith(_BY_ROW) else weight

    weights = model.state_dict()
    grown.load_state_dict({name: resized(name, weights[name], blank) for name, blank in grown.state_dict().items()})
    return grown
