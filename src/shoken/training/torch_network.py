"""The structurer in torch: an encoder under a tag head and a linker, with their losses."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from shoken.extraction.features import CharacterFeatures
from shoken.extraction.label_set import LabelSet
from shoken.extraction.subwords import INPUTS
from shoken.extraction.tagging import TagSet
from shoken.schema.records import REMARK_LABELS
from shoken.training.batches import IGNORE
from shoken.training.crf import CRF
from shoken.training.dropout import Dropout
from shoken.training.encoders import CharacterEncoder
from shoken.training.linker import Linker
from shoken.training.loop import Batch
from shoken.training.pooled import PooledLinker
from shoken.training.precision import fast_precision
from shoken.training.recipe import Recipe

if TYPE_CHECKING:
    from shoken.training.pretrained import Source, SubwordEncoder


def _encoder(
    features: "CharacterFeatures | Source", recipe: Recipe, weights: bool
) -> "CharacterEncoder | SubwordEncoder":
    if isinstance(features, CharacterFeatures):
        return CharacterEncoder(features.size, recipe)
    from shoken.training.pretrained import SubwordEncoder

    return SubwordEncoder(features, weights=weights)


class Tagger(nn.Module):
    def __init__(self, encoder: "CharacterEncoder | SubwordEncoder", tags: TagSet, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = Dropout(dropout)
        self.head = nn.Linear(encoder.width, tags.size)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(*inputs)
        return self.head(self.dropout(states)), states


class SeparateLinker(nn.Module):
    """A linker with an encoder of its own. It takes the encoder's inputs, then the spans."""

    def __init__(self, encoder: "CharacterEncoder | SubwordEncoder", dropout: float) -> None:
        super().__init__()
        self.encoder, self.head = encoder, PooledLinker(encoder.width, dropout)

    def forward(self, *inputs: Tensor) -> tuple[Tensor]:
        links: tuple[Tensor] = self.head(self.encoder(*inputs[:-1]), inputs[-1])
        return links


class StructurerModel(nn.Module):
    """Calling it on a batch gives the loss of everything but a separate linker, which `relation_loss` trains."""

    def __init__(
        self,
        features: "CharacterFeatures | Source",
        recipe: Recipe,
        labels: LabelSet | None = None,
        *,
        weights: bool = True,
    ) -> None:
        """Without ``weights``, a pretrained encoder is left blank, to be filled from a model folder."""
        super().__init__()
        if recipe.relations and not recipe.crf:
            raise ValueError("A separate linker gives no signs, so the recipe needs the CRF.")
        self.features, self.recipe, self.labels = features, recipe, labels or LabelSet()
        # Remarks have the last tags, whether or not labels are combined with signs.
        self._remark_tags = TagSet(len({*REMARK_LABELS.values()} & {*self.labels.names})).size - 1
        self.inputs = ("rows",) if isinstance(features, CharacterFeatures) else INPUTS
        tags = TagSet(len(self.labels.combined if recipe.crf else self.labels.names))
        self.tagger = Tagger(_encoder(features, recipe, weights), tags, recipe.dropout)
        self.crf = CRF(tags) if recipe.crf else None
        width = self.tagger.encoder.width
        self.linker = (
            SeparateLinker(_encoder(features, recipe, weights), recipe.dropout)
            if recipe.relations
            else Linker(width, recipe, self.labels)
        )
        if isinstance(features, CharacterFeatures):
            self.restorer = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, features.first_bigram))

    def forward(self, batch: Batch) -> Tensor:
        # A pretrained encoder sets its own precision, and a GPU's LSTM is fast enough as it is.
        tags = batch["tags"]
        with fast_precision(tags, training=self.training and "rows" in batch and not tags.is_cuda):
            return self._loss(batch, *[self._nudge(batch)] if self.training and self.recipe.adversary else ())

    def _nudge(self, batch: Batch) -> Tensor:
        """The small change to the characters' vectors that raises the loss most."""
        tags = batch["tags"]
        none = torch.zeros(*tags.shape, self.recipe.embedding, device=tags.device, requires_grad=True)
        (slope,) = torch.autograd.grad(self._loss(batch, none), none)
        length: Tensor = slope.norm(dim=(1, 2), keepdim=True) / tags.shape[1] ** 0.5
        return self.recipe.adversary * slope / (length + 1e-12)

    def _loss(self, batch: Batch, *nudge: Tensor) -> Tensor:
        scores, states = self.tagger(*(batch[name] for name in self.inputs), *nudge)
        right = _right_tags(batch["tags"], batch["has_remarks"], scores.shape[2], self._remark_tags)
        loss: Tensor = self.crf(scores, right) if self.crf else _tag_loss(scores, right)
        if not self.recipe.relations:
            signs, links = self.linker(states, batch["spans"])
            loss = loss + _link_loss(links, batch["links"])
            loss = loss + 2 * cross_entropy(signs.flatten(0, 1), batch["signs"].flatten(), reduction="sum")
        if self.recipe.restoration and "hidden" in batch:
            hidden = batch["hidden"] != IGNORE
            restored = cross_entropy(self.restorer(states[hidden]), batch["hidden"][hidden], reduction="sum")
            loss = loss + self.recipe.restoration * restored
        # A fixed divisor weighs every character alike, whether its batch holds short sections or long ones.
        return loss / (100 * len(scores))

    def relation_loss(self, batch: Batch) -> Tensor:
        (links,) = self.linker(*(batch[name] for name in self.inputs), batch["spans"])
        return _link_loss(links, batch["links"]) / (100 * len(links))


def _link_loss(links: Tensor, wanted: Tensor) -> Tensor:
    losses = binary_cross_entropy_with_logits(links, (wanted == 1).to(links.dtype), reduction="none")
    return (losses * (wanted != IGNORE)).sum()


def _right_tags(tags: Tensor, has_remarks: Tensor, size: int, remarks: int) -> Tensor:
    """Which tags are right for each character. Where remarks were never marked, theirs are as right as "outside"."""
    right = tags[..., None] == torch.arange(size, device=tags.device)
    right[..., size - remarks :] |= ((tags == 0) & ~has_remarks[:, None])[..., None]
    return right


def _tag_loss(scores: Tensor, right: Tensor) -> Tensor:
    """Cross-entropy, slightly smoothed."""
    logs = scores.float().log_softmax(dim=2)
    likelihood = logs.masked_fill(~right, -1e4).logsumexp(dim=2)
    return -((0.98 * likelihood + 0.02 * logs.mean(dim=2)) * right.any(dim=2)).sum()
