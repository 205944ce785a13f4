"""The one training loop: seeded, on a GPU when there is one, with progress, and resumable."""

import os
import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from loky import cpu_count
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from shoken.batch.progress import shown
from shoken.errors import ShokenError
from shoken.training.dropout import BITS
from shoken.training.recipe import Schedule

Item = TypeVar("Item")
Batch = dict[str, Tensor]
#: A step's batch in parts, each with its share. As tensors, each would need a file to pass between processes.
Step = list[tuple[float, dict[str, NDArray[Any]]]]

SECONDS_BETWEEN_CHECKPOINTS = 60
#: Enough to find texts of like length, and few enough for a worker to hold as batches.
ITEMS_IN_A_ROUND = 2500


@dataclass
class _Rounds(Dataset[list[Step]], Generic[Item]):
    """Runs of steps, each on a share of a pass. One depends only on the seed and its number, so a run can resume."""

    items: Sequence[Item]
    length_of: Callable[[Item], int]
    make_batch: Callable[[Sequence[Item], Random], Batch]
    schedule: Schedule
    vary: Callable[[Item, Random], list[Item]] | None

    def __post_init__(self) -> None:
        each = ceil(len(self.items) / self.schedule.batch_size)
        self._in_a_pass = min(ceil(len(self.items) / ITEMS_IN_A_ROUND), each)
        #: Each round's first step, and then the number of steps.
        self.starts = [n * each // self._in_a_pass for n in range(self._in_a_pass * self.schedule.epochs + 1)]

    def __getitem__(self, number: int) -> list[Step]:
        return list(self.steps(number))

    def steps(self, number: int) -> Iterator[Step]:
        schedule, epoch = self.schedule, number // self._in_a_pass
        start, end = (self.starts[n] - self.starts[epoch * self._in_a_pass] for n in (number, number + 1))
        order = Random(f"{schedule.seed}/{epoch}").sample(self.items, len(self.items))
        items = order[start * schedule.batch_size : end * schedule.batch_size]
        random = Random(f"{schedule.seed}:{number}")
        if self.vary:
            items = [piece for item in items for piece in self.vary(item, random)]
        for parts in plan_pass(list(map(self.length_of, items)), end - start, schedule, random):
            size = schedule.batch_size if schedule.halves else sum(map(len, parts))
            batches = [(len(part) / size, self.make_batch([items[i] for i in part], random)) for part in parts if part]
            yield [(share, {name: tensor.numpy() for name, tensor in batch.items()}) for share, batch in batches]

    def from_step(self, first: int, workers: int) -> Iterator[Step]:
        numbers = range(bisect_right(self.starts, first) - 1, len(self.starts) - 1)
        rounds: Iterable[Iterable[Step]] = map(self.steps, numbers)
        if workers:
            rounds = DataLoader(
                self,
                batch_size=None,
                sampler=numbers,
                num_workers=workers,
                collate_fn=list,
                prefetch_factor=1,
                multiprocessing_context="fork",
            )
        return islice(chain.from_iterable(rounds), first - self.starts[numbers.start], None)


def plan_pass(lengths: Sequence[int], count: int, schedule: Schedule, random: Random) -> list[list[list[int]]]:
    """The items in each part of ``count`` steps. Items of like length share a part, so that little is padding."""
    size = schedule.batch_size
    if schedule.halves:
        order = sorted(random.sample(range(len(lengths)), len(lengths)), key=lengths.__getitem__)
        halves: list[list[int]] = [[] for _ in range(2 * count)]
        whole = sum(lengths) + 1
        for i, total in zip(order, accumulate(lengths[i] for i in order), strict=True):
            halves[(total - lengths[i] // 2) * len(halves) // whole].append(i)
        random.shuffle(halves)
        steps = [halves[i : i + 2] for i in range(0, len(halves), 2)]
    else:
        order = sorted(range(len(lengths)), key=lambda i: lengths[i] * random.uniform(0.7, 1.3))
        steps = [[order[i : i + size]] for i in range(0, len(order), size)]
        random.shuffle(steps)
    size = schedule.at_once or len(order)
    return [[part[i : i + size] for part in step for i in range(0, len(part), size)] for step in steps]


@contextmanager
def _side_by_side(wanted: bool) -> Iterator[Callable[..., Iterator[Tensor]]]:
    """A `map` on two threads that share torch's cores, or else the plain one.

    An LSTM's steps are too small to divide among cores, so each core does better with texts of its own.
    """
    cores = torch.get_num_threads()
    if not wanted or cores == 1:
        yield map
        return
    torch.set_num_threads(cores // 2)
    try:
        with ThreadPoolExecutor(2) as pool:
            yield pool.map
    finally:
        torch.set_num_threads(cores)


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
    items: Sequence[Item],
    length_of: Callable[[Item], int],
    make_batch: Callable[[Sequence[Item], Random], Batch],
    schedule: Schedule,
    *,
    checkpoint: Path,
    job: str,
    vary: Callable[[Item, Random], list[Item]] | None = None,
    loss_of: Callable[[Batch], Tensor] | None = None,
    title: str = "Training",
) -> None:
    """Train ``model`` on ``items``, or on what ``vary`` makes of each for a pass: one item, unless in halves.

    A batch's loss is the model's call, or else ``loss_of``.

    A ``checkpoint`` left by an interrupted run is taken up if it is of the same ``job``, a digest of the data and
    settings. The last one is left for the caller to remove once the model is safe. The model ends on the CPU, in
    evaluation mode.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    rounds = _Rounds(items, length_of, make_batch, schedule, vary)
    total = rounds.starts[-1]
    optimizer = _optimizer(model, schedule)
    first = _resume(checkpoint, job, model, optimizer)

    def learn(seed: tuple[int, ...], weight: float, arrays: dict[str, NDArray[Any]]) -> Tensor:
        BITS.set(np.random.SFC64(seed))
        loss = weight * (loss_of or model)({name: torch.from_numpy(a).to(device) for name, a in arrays.items()})
        torch.autograd.backward(loss)
        return loss.detach()

    # Only forked workers can share the batch maker, and on a CPU the cores are better spent on the network.
    workers = min(cpu_count() - 1, 14) if device.type == "cuda" and os.name == "posix" else 0
    loader = rounds.from_step(first, workers)
    due, loss = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS, torch.zeros(())
    warm = max(schedule.warmup * total, 1)
    print(f"{title} on {device.type}" + (f", resumed at step {first:,}" if first else ""), file=sys.stderr)
    # Two gradients add up the same in either order; more would not.
    with _side_by_side(schedule.halves and not schedule.at_once and device.type == "cpu") as run:
        for step, parts in enumerate(shown(loader, "steps", total - first), first):
            torch.manual_seed(schedule.seed * 1_000_003 + step)
            share = min((step + 1) / warm, (total - step) / max(total - warm, 1) if schedule.decay else 1, 1)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * share
            optimizer.zero_grad()
            seeds = [(schedule.seed, step, part) for part in range(len(parts))]
            loss = sum(run(learn, seeds, *zip(*parts, strict=True)), torch.zeros((), device=device)) if parts else loss
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            now = time.monotonic()
            # Reading the loss makes a GPU wait.
            if (now >= due or step % 10 == 0 or step == total - 1) and not loss.isfinite():
                raise ShokenError("Training diverged: the loss is not a number. Try a lower learning rate.")
            if now >= due:
                _save(checkpoint, job, step + 1, model, optimizer)
                print(f"Step {step + 1:,} of {total:,}, loss {loss.item():.3f}", file=sys.stderr)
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
