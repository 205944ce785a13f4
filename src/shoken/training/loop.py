"""The one training loop: seeded, on a GPU when there is one, with progress, and resumable."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import ceil
from pathlib import Path
from random import Random

import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from shoken.errors import ShokenError
from shoken.training.recipe import Schedule

MakeBatch = Callable[[Sequence[int], Random], dict[str, Tensor]]

SECONDS_BETWEEN_CHECKPOINTS = 60


class _Batches(Dataset[list[tuple[float, dict[str, Tensor]]]]):
    """A step's batch in parts, each with its share. It depends only on the seed and the step, so a run can resume."""

    def __init__(self, make_batch: MakeBatch, schedule: Schedule) -> None:
        self._make_batch, self._schedule = make_batch, schedule

    def __getitem__(self, key: tuple[int, list[int]]) -> list[tuple[float, dict[str, Tensor]]]:
        step, chosen = key
        random, size = Random(f"{self._schedule.seed}:{step}"), self._schedule.at_once or len(chosen)
        parts = [chosen[i : i + size] for i in range(0, len(chosen), size)]
        return [(len(part) / len(chosen), self._make_batch(part, random)) for part in parts]


def _choices(lengths: Sequence[int], schedule: Schedule) -> Iterator[list[int]]:
    """The items of each step."""
    random = Random(schedule.seed)
    for _ in range(schedule.epochs):
        # Items of like length share a batch, so that little of it is padding.
        order = sorted(range(len(lengths)), key=lambda i: lengths[i] * random.uniform(0.7, 1.3))
        batches = [order[i : i + schedule.batch_size] for i in range(0, len(order), schedule.batch_size)]
        yield from random.sample(batches, len(batches))


def _optimizer(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        rate = None if "pretrained" in name.split(".") else schedule.head_learning_rate
        decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((rate or schedule.learning_rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": members, "peak": rate, "weight_decay": decay} for (rate, decay), members in groups.items()],
        fused=True,
    )


def fit(
    model: nn.Module,
    lengths: Sequence[int],
    make_batch: MakeBatch,
    schedule: Schedule,
    *,
    checkpoint: Path,
    job: str,
    loss_of: Callable[[dict[str, Tensor]], Tensor] | None = None,
    title: str = "Training",
) -> None:
    """Train ``model`` on items of the given ``lengths``. A batch's loss is the model's call, or else ``loss_of``.

    A ``checkpoint`` left by an interrupted run is taken up if it is of the same ``job``, a digest of the data and
    settings. The last one is left for the caller to remove once the model is safe. The model ends on the CPU, in
    evaluation mode.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    total = schedule.epochs * ceil(len(lengths) / schedule.batch_size)
    optimizer = _optimizer(model, schedule)
    first = _resume(checkpoint, job, model, optimizer)
    # Only forked workers can share the batch maker, and on a CPU the cores are better spent on the network.
    workers = min((os.cpu_count() or 1) // 4, 4) if device.type == "cuda" and os.name == "posix" else 0
    loader = DataLoader(
        _Batches(make_batch, schedule),
        batch_size=None,
        sampler=islice(enumerate(_choices(lengths, schedule)), first, None),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
    )
    due, shown = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS, 0.0
    warm = max(schedule.warmup * total, 1)
    columns = (*Progress.get_default_columns(), TextColumn("loss {task.fields[loss]:.3f}"))
    with Progress(*columns, console=Console(stderr=True)) as progress:
        title += f" on {device.type}" + (f", resumed at step {first:,}" if first else "")
        task = progress.add_task(title, total=total, completed=first, loss=0.0)
        for step, parts in enumerate(loader, first):
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            share = min((step + 1) / warm, (total - step) / max(total - warm, 1) if schedule.decay else 1, 1)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * share
            optimizer.zero_grad()
            for weight, batch in parts:
                loss = (loss_of or model)({name: tensor.to(device) for name, tensor in batch.items()})
                (weight * loss).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            now = time.monotonic()
            if now > shown + 0.5 or step == total - 1:  # reading the loss makes a GPU wait
                if not loss.isfinite():
                    raise ShokenError("Training diverged: the loss is not a number. Try a lower learning rate.")
                progress.update(task, completed=step + 1, loss=loss.item())
                shown = now
            if now >= due:
                _save(checkpoint, job, step + 1, model, optimizer)
                if not progress.console.is_terminal:  # a log gets no moving bar
                    progress.console.print(f"Step {step + 1:,} of {total:,}, loss {loss.item():.3f}")
                # A large model on a slow disk must not spend its time on checkpoints.
                due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS * max(1, (time.monotonic() - now) / 2)
    model.zero_grad()
    optimizer.state.clear()
    if first < total:
        _save(checkpoint, job, total, model, optimizer)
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
