"""Training the second paper's labeler: a report encoder and a clinical one, under heads for labels and parents."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from shoken.errors import ShokenError
from shoken.extraction.folder import read_manifest, write_manifest
from shoken.extraction.network import TOKENIZER
from shoken.extraction.subwords import Subwords, stack
from shoken.labeling.rule_matching import harmless_labels
from shoken.labeling.scheme import Scheme
from shoken.labeling.trained import CLINICAL, REPORT, directions, sure_language, texts_of
from shoken.schema.records import Report
from shoken.training.loop import Batch, fit
from shoken.training.onnx_export import PROBES, export_onnx
from shoken.training.output import checkpoint_in, finishing, job_digest
from shoken.training.pretrained import Source, TokenEncoder
from shoken.training.recipe import LabelerRecipe
from shoken.vocabulary import load_vocabulary


class Example(NamedTuple):
    texts: dict[str, str]
    #: Whether each label is positive, then each parent.
    targets: list[bool]


class Reader(nn.Module):
    """One encoder, with its share of the heads.

    A linear head on two joined [CLS] vectors is the sum of a head on each, so each encoder can be a file of its own.
    """

    def __init__(self, source: Source, outputs: int, dropout: float) -> None:
        super().__init__()
        self.encoder = TokenEncoder(source)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(self.encoder.width, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor]:
        return (self.head(self.dropout(self.encoder(tokens, mask)[:, 0])),)


class LabelerModel(nn.Module):
    """Calling it on a batch gives the loss."""

    directions: Tensor

    def __init__(self, source: Source, scheme: Scheme, recipe: LabelerRecipe) -> None:
        super().__init__()
        self.subwords, self.gamma, self.labels = source.subwords, recipe.gamma, len(scheme.names)
        pooling = directions(scheme.names, scheme.normal)
        if recipe.hierarchy:
            pooling += directions(list(scheme.parents), scheme.labels[scheme.normal].parent if scheme.normal else None)
        self.register_buffer("directions", torch.tensor(pooling), persistent=False)
        parts = (REPORT, CLINICAL) if recipe.dual else (REPORT,)
        self.readers = nn.ModuleDict({part: Reader(source, len(pooling), recipe.dropout) for part in parts})

    def batch(self, examples: Sequence[Example]) -> Batch:
        batch = {"targets": torch.tensor([example.targets[: len(self.directions)] for example in examples]).float()}
        for part in self.readers:
            inputs = _inputs(self.subwords, [example.texts[part] for example in examples])
            batch |= {f"{part}_{name}": tensor for name, tensor in inputs.items()}
        return batch

    def scores(self, batch: Batch) -> Tensor:
        """The log-odds of each label, then of each parent."""
        total = torch.zeros_like(batch["targets"])
        for part, reader in self.readers.items():
            rows = reader(batch[f"{part}_tokens"], batch[f"{part}_mask"])[0] * self.directions
            owners = batch[f"{part}_owners"][:, None].expand_as(rows)
            total = total + torch.zeros_like(total).scatter_reduce(0, owners, rows, "amax", include_self=False)
        return total * self.directions

    def forward(self, batch: Batch) -> Tensor:
        """Each head's mean focal loss, added."""
        losses = binary_cross_entropy_with_logits(self.scores(batch), batch["targets"], reduction="none")
        focal = (1 - (-losses).exp()) ** self.gamma * losses
        return torch.stack([head.mean() for head in focal.tensor_split([self.labels], dim=1) if head.numel()]).sum()


def examples_of(records: Iterable[Report], scheme: Scheme) -> list[Example]:
    """Reports with no text, and records of reports that got no result, teach nothing and are left out."""
    examples = []
    for record in records:
        if "labels" not in record or "text" not in record:
            raise ShokenError(f"Report {record.get('id', '')} has no text or no labels to learn from.")
        scheme.check_labels([record])
        labels = record["labels"]
        positive = [name in labels for name in scheme.names] + [p in scheme.parents_of(labels) for p in scheme.parents]
        if (labels or record.get("status", "ok") == "ok") and (texts := texts_of(record))[REPORT].strip():
            examples.append(Example(texts, positive))
    if not any(any(example.targets) for example in examples):
        raise ShokenError("The training data holds no report with a positive label.")
    return examples


def train_labeler(
    records: Iterable[Report], folder: Path, recipe: LabelerRecipe, scheme: Scheme
) -> LabelerModel | None:
    """Train on ``records`` and write the model folder.

    Run again after an interruption, it carries on. If the folder already holds this very model, it returns None, so
    that a comparison of several goes on with the first unfinished one.
    """
    examples = examples_of(records, scheme)
    details = {
        "scheme": {
            "name": scheme.name,
            "labels": [[label.name, label.english, label.parent] for label in scheme.labels.values()],
            "parents": dict(scheme.parents),
            "normal": scheme.normal,
        },
        "beside_normal": harmless_labels(scheme, load_vocabulary()),
        "languages": sorted({sure_language(example.texts[REPORT]) for example in examples} - {""}),
        "recipe": asdict(recipe),
    }
    torch.manual_seed(recipe.schedule.seed)
    source = Source(recipe.encoder, dropout=recipe.dropout, layers=recipe.encoder_layers)
    job = job_digest(examples, details, source.version)
    if (folder / "model.json").exists() and read_manifest(folder).get("job") == job:
        return None
    model = LabelerModel(source, scheme, recipe)

    fit(
        model,
        examples,
        lambda example: len(example.texts[REPORT]),
        lambda chosen, _: model.batch(chosen),
        recipe.schedule,
        checkpoint=checkpoint_in(folder),
        job=job,
    )
    probes = [_inputs(source.subwords, texts) for texts in (PROBES, PROBES[:1])]
    with finishing(folder) as scratch, torch.no_grad():
        for part, reader in model.readers.items():
            rows = [{"tokens": probe["tokens"], "mask": probe["mask"]} for probe in probes]
            export_onnx(reader, rows, ["scores"], scratch / f"{part}.onnx")
        files = list(scratch.iterdir())
        source.save(scratch / TOKENIZER)
        name = folder.resolve().name
        write_manifest(
            scratch, name=name, kind="labeler", files=files, encoders=list(model.readers), job=job, **details
        )
    return model


def _inputs(subwords: Subwords, texts: Sequence[str]) -> Batch:
    """The rows of all the texts, and the text that each row is from."""
    encoded = subwords.encode(texts)
    tokens, mask = map(torch.from_numpy, stack(encoded))
    owners = torch.repeat_interleave(torch.tensor([len(own.ids) for own in encoded]))
    return {"tokens": tokens, "mask": mask, "owners": owners}
