"""Dropout that is cheap on a CPU, and repeatable when two threads use one network."""

from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor, nn

#: Each thread's own source of random bits. Where none is set, torch's is used.
BITS: ContextVar[np.random.BitGenerator | None] = ContextVar("bits", default=None)


class Dropout(nn.Dropout):
    """Draws one random byte for each value, where torch draws eight."""

    def forward(self, input: Tensor) -> Tensor:
        bits, dropped = BITS.get(), round(256 * self.p)
        if bits is None or not self.training or input.is_cuda:
            return super().forward(input)
        draws = bits.random_raw(input.numel() // 8 + 1).view(np.uint8)[: input.numel()]
        kept = np.multiply(draws >= dropped, np.float32(256 / (256 - dropped)), dtype=np.float32)
        return input * torch.from_numpy(kept).view(input.shape).to(input.dtype)
