"""A linear-chain conditional random field over the well-formed taggings."""

import torch
from torch import Tensor, nn

from shoken.extraction.tagging import TagSet


class CRF(nn.Module):
    """Holds the transition scores, which `TagSet.decode` takes as they are."""

    allowed: Tensor

    def __init__(self, tags: TagSet) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(tags.size, tags.size))
        self.register_buffer("allowed", torch.from_numpy(tags.allowed), persistent=False)

    def forward(self, scores: Tensor, right: Tensor) -> Tensor:
        """The negative log-likelihood, summed over the batch, of all taggings that use only ``right`` tags.

        ``right`` has the shape of ``scores``. It may accept several tags for a character, and accepts none for padding.
        """
        real = right.any(dim=2)
        last = real & ~nn.functional.pad(real[:, 1:], (0, 1))
        possible = self.allowed[:, 0] | ~last[..., None]
        possible[:, 0] &= self.allowed[0]
        accepted = torch.cat([possible, possible & (right | ~real[..., None])])
        every, wanted = self._log_total(scores.repeat(2, 1, 1), accepted, real.repeat(2, 1)).chunk(2)
        return (every - wanted).sum().float()

    def _log_total(self, scores: Tensor, accepted: Tensor, real: Tensor) -> Tensor:
        """The forward algorithm on rescaled probabilities, so that each step is one matrix product."""
        weights = scores.double().log_softmax(dim=2).exp() * accepted
        transitions = self.transitions.double().exp() * self.allowed
        reach, totals = torch.ones_like(weights[:, 0]), []
        for step in weights.unbind(dim=1):
            reach = reach * step
            totals.append(reach.sum(dim=1, keepdim=True))
            reach = (reach / totals[-1]) @ transitions
        return (torch.cat(totals, dim=1).log() * real).sum(dim=1)
