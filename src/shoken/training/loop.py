"""The one training loop: seeded, on a GPU when there is one, with progress, and resumable."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from shoken.training.recipe import Schedule

MakeBatch = Callable[[Sequence[int], Random], dict[str, Tensor]]

_SECONDS_BETWEEN_CHECKPOINTS = 60


class _Steps(Dataset[dict[str, Tensor]]):
    """Every step's batch. Each depends only on the seed and its number, so a resumed run sees the same ones."""

    def __init__(self, lengths: Sequence[int], make_batch: MakeBatch, schedule: Schedule) -> None:
        self._make_batch, self._seed = make_batch, schedule.seed
        random = Random(schedule.seed)
        self.chosen: list[list[int]] = []
        for _ in range(schedule.epochs):
            # Items of like length share a batch, so that little of it is padding.
            order = sorted(range(len(lengths)), key=lambda i: lengths[i] * random.uniform(0.7, 1.3))
            batches = [order[i : i + schedule.batch_size] for i in range(0, len(order), schedule.batch_size)]
            self.chosen += random.sample(batches, len(batches))

    def __getitem__(self, step: int) -> dict[str, Tensor]:
        return self._make_batch(self.chosen[step], Random(f"{self._seed}:{step}"))


def fit(
    model: nn.Module,
    lengths: Sequence[int],
    make_batch: MakeBatch,
    schedule: Schedule,
    *,
    checkpoint: Path,
    job: str,
) -> None:
    """Train ``model``, whose call gives a batch's loss, on items of the given ``lengths``.

    A ``checkpoint`` left by an interrupted run is taken up if it is of the same ``job``, a digest of the data and
    settings. The model ends on the CPU, in evaluation mode.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    steps = _Steps(lengths, make_batch, schedule)
    total = len(steps.chosen)
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    first = _resume(checkpoint, job, model, optimizer)
    # Only forked workers can share the batch maker, and on a CPU the cores are better spent on the network.
    workers = min((os.cpu_count() or 1) // 4, 4) if device.type == "cuda" and os.name == "posix" else 0
    loader = DataLoader(
        steps,
        batch_size=None,
        sampler=range(first, total),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
    )
    saved = time.monotonic()
    columns = (*Progress.get_default_columns(), TextColumn("loss {task.fields[loss]:.3f}"))
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task(f"Training on {device.type}", total=total, completed=first, loss=0.0)
        for step, batch in enumerate(loader, first):
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            warm = max(schedule.warmup * total, 1)
            for group in optimizer.param_groups:
                group["lr"] = schedule.learning_rate * min((step + 1) / warm, (total - step) / max(total - warm, 1), 1)
            loss = model({name: tensor.to(device) for name, tensor in batch.items()})
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            if step % 10 == 0 or step == total - 1:
                progress.update(task, completed=step + 1, loss=loss.item())
            if time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                _save(checkpoint, job, step + 1, model, optimizer)
                saved = time.monotonic()
    checkpoint.unlink(missing_ok=True)
    model.cpu().eval()


def _save(path: Path, job: str, step: int, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = {f"model/{name}": tensor.clone() for name, tensor in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial, {"job": job, "step": str(step)})
    partial.replace(path)


def _resume(path: Path, job: str, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """The step to start from."""
    if not path.exists():
        return 0
    parts: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as file:
        if file.metadata()["job"] != job:
            return 0
        for key in file.keys():  # noqa: SIM118 - not a mapping
            owner, _, name = key.partition("/")
            parts.setdefault(owner, {})[name] = file.get_tensor(key).clone()
        step = int(file.metadata()["step"])
    model.load_state_dict(parts.pop("model"))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(i): state for i, state in parts.items()}})
    return step
