"""Every setting of a structurer's training, saved beside its weights."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Schedule:
    """AdamW with a linear warm-up and a linear decay to zero."""

    epochs: int = 10
    batch_size: int = 8
    learning_rate: float = 5e-5
    warmup: float = 0.1
    weight_decay: float = 0.01
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    """The defaults build the shipped model."""

    #: The encoder, by its name in `shoken.training.network.ENCODERS`.
    encoder: str = "characters"
    embedding: int = 96
    hidden: int = 128
    layers: int = 3
    #: Width of the span vectors and of the pair vectors in the linker.
    span_width: int = 192
    pair_width: int = 64
    dropout: float = 0.25
    #: Characters that the network reads at once.
    window: int = 900
    #: How often an entity is swapped for another of its kind, at most; 0 turns all augmentation off.
    augmentation: float = 0.4
    #: Weight of the side task of restoring hidden characters.
    restoration: float = 0.3
    #: Run the exported network in 8-bit integers, scaled for each window alone.
    quantize: bool = True
    schedule: Schedule = field(
        default_factory=lambda: Schedule(epochs=120, batch_size=32, learning_rate=3e-3, warmup=0.03, weight_decay=0.05)
    )
