"""Every setting of a structurer's training, saved beside its weights."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Final, Self

from shoken.errors import ShokenError

#: The encoder that is trained from nothing, and needs no download.
CHARACTERS: Final = "characters"


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a linear decay to zero."""

    epochs: int = 10
    batch_size: int = 8
    learning_rate: float = 5e-5
    warmup: float = 0.1
    weight_decay: float = 0.01
    seed: int = 0
    #: Without the decay, the rate stays at its peak.
    decay: bool = True
    #: The rate of new layers on top of a pretrained encoder, if not the same.
    head_learning_rate: float | None = None
    #: How many items of a batch go through the network at once, if not all. It changes memory, not the batch size.
    at_once: int | None = None
    #: Make each batch of two halves, each of texts of one length, that two cores work on side by side. All batches
    #: then hold as many characters, and ``batch_size`` is their mean number of texts.
    halves: bool = False

    def changed(self, **settings: Any) -> Self:
        """This schedule with those of the settings that are not None."""
        return replace(self, **{name: value for name, value in settings.items() if value is not None})


@dataclass(frozen=True)
class Recipe:
    """The defaults build a model like the shipped one, from nothing."""

    #: `CHARACTERS`, or a Hugging Face encoder's name or folder.
    encoder: str = "characters"
    embedding: int = 96
    hidden: int = 96
    layers: int = 3
    #: Width of the span vectors and of the pair vectors in the linker.
    span_width: int = 192
    pair_width: int = 64
    dropout: float = 0.25
    #: Characters that the network reads at once.
    window: int = 900
    #: How often an entity is swapped for another of its kind, at most; 0 turns all augmentation off.
    augmentation: float = 0.6
    #: Weight of the side task of restoring hidden characters.
    restoration: float = 0.3
    #: How far each character's vector is pushed the way that hurts most. Above 0, a pass takes twice as long.
    adversary: float = 0.0
    #: Read text without full stops, bullets and item numbers; see `shoken.extraction.layout`.
    plain: bool = True
    #: Run the exported network in 8-bit integers, scaled for each window alone.
    quantize: bool = True
    schedule: Schedule = field(
        default_factory=lambda: Schedule(
            epochs=150, batch_size=32, learning_rate=3e-3, warmup=0.03, weight_decay=0.05, halves=True
        )
    )
    #: Keep only this many of a pretrained encoder's layers.
    encoder_layers: int | None = None
    #: Tag with a CRF whose labels combine kind and sign; otherwise the linker gives the signs.
    crf: bool = False
    #: With a schedule here, a second encoder under a classifier of pooled spans learns the relations. It needs ``crf``.
    relations: Schedule | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        schedules: dict[str, Any] = {
            name: Schedule(**data[name]) for name in ("schedule", "relations") if data.get(name)
        }
        known = {setting.name: data[setting.name] for setting in fields(cls) if setting.name in data}
        known.setdefault("plain", False)
        return cls(**known | schedules)

    def rescheduled(self, **settings: Any) -> Self:
        """This recipe with the settings changed in each of its schedules."""
        relations = self.relations and self.relations.changed(**settings)
        return replace(self, schedule=self.schedule.changed(**settings), relations=relations)


#: Table 11 of the first paper, but for the rate of the new layers.
_TABLE_11 = Schedule(head_learning_rate=2e-3, at_once=8)
_JOINT = Recipe(
    encoder="google-bert/bert-base-multilingual-cased",
    dropout=0.1,
    window=480,
    augmentation=0.4,
    restoration=0,
    plain=False,
    quantize=False,
    schedule=_TABLE_11,
)
RECIPES: Final = {
    CHARACTERS: Recipe(),
    "paper": replace(_JOINT, augmentation=0, crf=True, relations=replace(_TABLE_11, batch_size=32)),
    "joint": _JOINT,
}


def choose_recipe(name: str | None = None, encoder: str | None = None, layers: int | None = None) -> Recipe:
    """A recipe by name, on another encoder if one is given."""
    name = name or ("joint" if encoder else CHARACTERS)
    if name not in RECIPES:
        raise ShokenError(f"There is no recipe {name!r}; choose from {', '.join(RECIPES)}.")
    if name == CHARACTERS and (encoder or layers):
        raise ShokenError("The characters recipe has no pretrained encoder. Choose --recipe joint or paper.")
    return replace(RECIPES[name], encoder=encoder or RECIPES[name].encoder, encoder_layers=layers)


@dataclass(frozen=True)
class LabelerRecipe:
    """The second paper's section 5.3. With neither ``dual`` nor ``hierarchy`` it is the CheXbert-style baseline."""

    encoder: str = "google-bert/bert-base-chinese"
    encoder_layers: int | None = None
    #: A second encoder reads sex, age and the clinical fields.
    dual: bool = True
    #: A second head learns the labels' parents.
    hierarchy: bool = True
    dropout: float = 0.1
    #: The focal loss's exponent.
    gamma: float = 2.0
    #: Plain Adam at a constant rate.
    schedule: Schedule = field(
        default_factory=lambda: Schedule(
            batch_size=16, learning_rate=2e-5, warmup=0, weight_decay=0, decay=False, at_once=16
        )
    )


@dataclass(frozen=True)
class PretrainingRecipe:
    """The first paper's Appendix D.1."""

    #: An encoder to continue, with its own tokenizer; otherwise a new BERT of the size below.
    start: str | None = None
    #: Twelve in a new encoder, and all in a continued one, if not given.
    layers: int | None = None
    width: int = 768
    length: int = 512
    vocabulary_size: int = 3930
    #: The share of words that are hidden.
    masking: float = 0.15
    schedule: Schedule = field(
        default_factory=lambda: Schedule(epochs=30, batch_size=256, learning_rate=1e-4, warmup=0.05, at_once=16)
    )
