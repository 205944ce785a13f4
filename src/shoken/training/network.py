"""The structurer in torch: an encoder under a tag head and a linker, with their losses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from shoken.extraction.features import CharacterFeatures
from shoken.extraction.linking import LABEL_NAMES
from shoken.extraction.tagging import TagSet
from shoken.schema.records import ENTITY_LABELS
from shoken.training.batches import IGNORE, Batch
from shoken.training.encoders import CharacterEncoder
from shoken.training.linker import Linker
from shoken.training.recipe import Recipe

ENCODERS = {"characters": CharacterEncoder}

_FIRST_REMARK_TAG = TagSet(len(ENTITY_LABELS)).size


class Tagger(nn.Module):
    def __init__(self, features: CharacterFeatures, recipe: Recipe) -> None:
        super().__init__()
        self.encoder = ENCODERS[recipe.encoder](features.size, recipe)
        self.dropout = nn.Dropout(recipe.dropout)
        self.head = nn.Linear(self.encoder.width, TagSet(len(LABEL_NAMES)).size)

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(rows)
        return self.head(self.dropout(states)), states


class StructurerModel(nn.Module):
    """Calling it on a batch gives the loss."""

    def __init__(self, features: CharacterFeatures, recipe: Recipe) -> None:
        super().__init__()
        self.features, self.recipe = features, recipe
        self.tagger = Tagger(features, recipe)
        width = self.tagger.encoder.width
        self.linker = Linker(width, recipe)
        self.restorer = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, features.first_bigram))

    def forward(self, batch: Batch) -> Tensor:
        scores, states = self.tagger(batch["rows"])
        signs, links = self.linker(states, batch["spans"])
        wanted = batch["links"]
        link_losses = binary_cross_entropy_with_logits(links, (wanted == 1).to(links.dtype), reduction="none")
        loss = _tag_loss(scores, batch["tags"], batch["has_remarks"]) + (link_losses * (wanted != IGNORE)).sum()
        loss = loss + 2 * cross_entropy(signs.flatten(0, 1), batch["signs"].flatten(), reduction="sum")
        if self.recipe.restoration:
            hidden = batch["hidden"] != IGNORE
            restored = cross_entropy(self.restorer(states[hidden]), batch["hidden"][hidden], reduction="sum")
            loss = loss + self.recipe.restoration * restored
        # A fixed divisor weighs every character alike, whether its batch holds short sections or long ones.
        return loss / (100 * len(scores))


def _tag_loss(scores: Tensor, tags: Tensor, has_remarks: Tensor) -> Tensor:
    """Cross-entropy. In text whose remarks were never marked, any remark tag is as right as "outside"."""
    logs = scores.log_softmax(dim=2)
    right = logs.gather(2, tags.clamp(min=0)[..., None])[..., 0]
    no_entity = torch.cat([logs[..., :1], logs[..., _FIRST_REMARK_TAG:]], dim=2).logsumexp(dim=2)
    right = torch.where((tags == 0) & ~has_remarks[:, None], no_entity, right)
    return -((0.98 * right + 0.02 * logs.mean(dim=2)) * (tags != IGNORE)).sum()
