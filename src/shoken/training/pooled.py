"""The first paper's relation classifier (section 5.1), which sees no labels."""

import torch
from torch import Tensor, nn

from shoken.training.linker import rows_at


class PooledLinker(nn.Module):
    """A linear classifier on the mean states of the subject, the object and the text between them.

    The classifier is applied before the means are taken, which gives the same log-odds without a vector for each pair.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.parts = nn.Linear(width, 3, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, states: Tensor, spans: Tensor) -> tuple[Tensor]:
        starts, ends = spans[..., 0], spans[..., 1]
        running = nn.functional.pad(self.parts(self.dropout(states)).cumsum(dim=1), (0, 0, 1, 0))
        before, after = rows_at(running, starts), rows_at(running, ends)
        means = (after - before) / (ends - starts).clamp(min=1)[..., None]
        gaps = starts[:, None, :] - ends[:, :, None]
        onward = (before[:, None, :, 2] - after[:, :, None, 2]) * (gaps > 0) / gaps.clamp(min=1)
        return (means[:, :, None, 0] + means[:, None, :, 1] + onward + onward.transpose(1, 2) + self.bias,)
