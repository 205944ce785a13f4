"""The label-aware head that gives each span its sign, and each pair of spans its link score."""

import numpy as np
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


def _packed(wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Each text's wanted positions first, in as few columns as the batch needs, and each position's column."""
    counts = wanted.cumsum(dim=1)
    positions = (torch.ones_like(wanted).cumsum(dim=1) - wanted * wanted.shape[1]).argsort(dim=1)
    return positions[:, : counts.max().clamp(min=1)], (counts - 1).clamp(min=0)


class Linker(nn.Module):
    """Spans first read one another through an LSTM. Pairs are scored twice, the second time knowing their rivals."""

    linkable: Tensor
    roles: Tensor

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
        roles = np.stack([labels.linkable.any(axis=1), labels.linkable.any(axis=0)], axis=1)
        self.register_buffer("roles", torch.from_numpy(roles).long(), persistent=False)

    def forward(self, states: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
        """``spans`` is as `span_table` gives it, padded with rows of zeros. A forbidden link's score is void."""
        starts, ends, labels, sentences, clauses = spans.unbind(dim=2)
        real = (ends > 0).to(states.dtype)
        edges = torch.cat([rows_at(states, starts), rows_at(states, (ends - 1).clamp(min=0))], dim=2)
        vectors = self.norm(self.edges(self.dropout(edges)) + self.label(labels)) * real[..., None]
        vectors = self.dropout(vectors + 2 * self.context(self.dropout(vectors).transpose(0, 1))[0].transpose(0, 1))

        # Only half of all pairs join a span that can point to one that can be pointed at.
        can_point, can_receive = (self.roles[labels] * (ends > 0)[..., None]).unbind(dim=2)
        (rows, row_of), (columns, column_of) = _packed(can_point), _packed(can_receive)
        order = torch.ones_like(labels).cumsum(dim=1)
        findings = (labels == self.finding).long().cumsum(dim=1)
        facts = torch.stack([order, clauses, sentences, findings, labels, ends], dim=2)
        *own, own_labels, own_ends = rows_at(facts, rows)[:, :, None].unbind(dim=3)
        *other, other_labels, other_ends = rows_at(facts, columns)[:, None].unbind(dim=3)
        in_spans, in_clauses, in_sentences, in_findings = (
            (there - here).clamp(-limit, limit) + limit
            for here, there, limit in zip(own, other, (_SPANS, _CLAUSES, _SENTENCES, _FINDINGS), strict=True)
        )
        distance = self.distance(in_spans * (2 * _CLAUSES + 1) + in_clauses)
        between = self.between((in_sentences * (2 * _FINDINGS + 1) + in_findings) * self.labels + own_labels)
        possible = self.linkable[own_labels * self.labels + other_labels] * (own_ends * other_ends > 0)

        subject, target, query, key = self.ends(vectors).chunk(4, dim=2)
        pairs = rows_at(subject, rows)[:, :, None] + rows_at(target, columns)[:, None, :] + distance + between
        pairs = relu(pairs) * possible[..., None].to(states.dtype)
        rivals = self.rival_targets(pairs.amax(dim=2))[:, :, None] + self.rival_subjects(pairs.amax(dim=1))[:, None, :]
        scores = self.score(relu(self.second(pairs) + rivals))[..., 0]
        scores = rows_at(rows_at(scores, row_of).transpose(1, 2), column_of).transpose(1, 2)
        return self.sign(vectors), scores + query @ key.transpose(1, 2) / query.shape[2]
