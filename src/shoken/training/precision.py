"""Training in bfloat16 where the processor has instructions for it."""

import torch
from torch import Tensor


def fast_precision(inputs: Tensor, *, training: bool) -> torch.autocast:
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if inputs.is_cuda
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(inputs.device.type, torch.bfloat16, enabled=training and native)
