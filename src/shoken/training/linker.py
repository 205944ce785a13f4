"""The label-aware head that gives each span its sign, and each pair of spans its link score."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from shoken.extraction.label_set import LabelSet
from shoken.schema.records import FINDING
from shoken.training.dropout import Dropout
from shoken.training.recipe import Recipe

_SPANS, _SENTENCES, _FINDINGS, _CLAUSES = 16, 5, 4, 2


def rows_at(states: Tensor, positions: Tensor) -> Tensor:
    """``states[b, positions[b, n]]`` for every b and n, as one lookup."""
    offsets = torch.arange(states.shape[0], device=states.device)[:, None] * states.shape[1]
    return nn.functional.embedding(positions + offsets, states.flatten(0, 1))


def _apart(positions: Tensor, limit: int) -> Tensor:
    """How far each target lies from each subject, as a number from 0 to twice the limit."""
    return (positions[:, None, :] - positions[:, :, None]).clamp(-limit, limit) + limit


class Linker(nn.Module):
    """Spans first read one another through an LSTM. Pairs are scored twice, the second time knowing their rivals."""

    linkable: Tensor

    def __init__(self, width: int, recipe: Recipe, labels: LabelSet) -> None:
        super().__init__()
        self.labels, self.finding = len(labels.names), labels.names.index(FINDING)
        span, pair = recipe.span_width, recipe.pair_width
        self.edges = nn.Linear(2 * width, span)
        self.label = nn.Embedding(self.labels, span)
        self.norm = nn.LayerNorm(span)
        self.context = nn.LSTM(span, span // 2, bidirectional=True)
        self.sign = nn.Sequential(nn.Linear(span, pair), nn.ReLU(), nn.Linear(pair, len(labels.signs)))
        self.ends = nn.Linear(span, 4 * pair)
        self.distance = nn.Embedding((2 * _SPANS + 1) * (2 * _CLAUSES + 1), pair)
        self.between = nn.Embedding((2 * _SENTENCES + 1) * (2 * _FINDINGS + 1) * self.labels, pair)
        for table in (self.label, self.distance, self.between):
            nn.init.normal_(table.weight, std=0.1)
        self.rival_targets, self.rival_subjects = nn.Linear(pair, pair), nn.Linear(pair, pair)
        self.second = nn.Linear(pair, pair, bias=False)
        self.score = nn.Linear(pair, 1)
        self.dropout = Dropout(recipe.dropout)
        self.register_buffer("linkable", torch.from_numpy(labels.linkable).float().flatten(), persistent=False)

    def forward(self, states: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """``spans`` is as `span_table` gives it, padded with rows of zeros."""
        starts, ends, labels, sentences, clauses = spans.unbind(dim=2)
        real = (ends > 0).to(states.dtype)
        edges = torch.cat([rows_at(states, starts), rows_at(states, (ends - 1).clamp(min=0))], dim=2)
        vectors = self.norm(self.edges(self.dropout(edges)) + self.label(labels)) * real[..., None]
        vectors = self.dropout(vectors + 2 * self.context(self.dropout(vectors).transpose(0, 1))[0].transpose(0, 1))

        order = torch.ones_like(labels).cumsum(dim=1)
        findings = (labels == self.finding).long().cumsum(dim=1)
        distance = _apart(order, _SPANS) * (2 * _CLAUSES + 1) + _apart(clauses, _CLAUSES)
        between = _apart(sentences, _SENTENCES) * (2 * _FINDINGS + 1) + _apart(findings, _FINDINGS)
        subject, target, query, key = self.ends(vectors).chunk(4, dim=2)
        possible = self.linkable[labels[:, :, None] * self.labels + labels[:, None, :]]
        pairs = subject[:, :, None] + target[:, None, :]
        pairs = pairs + self.distance(distance) + self.between(between * self.labels + labels[:, :, None])
        pairs = relu(pairs) * (possible * real[:, :, None] * real[:, None, :])[..., None]
        rivals = self.rival_targets(pairs.amax(dim=2))[:, :, None] + self.rival_subjects(pairs.amax(dim=1))[:, None, :]
        scores = self.score(relu(self.second(pairs) + rivals))[..., 0]
        return self.sign(vectors), scores + query @ key.transpose(1, 2) / query.shape[2]
