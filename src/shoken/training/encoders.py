"""Encoders: from a window's input rows to one state for each character."""

from torch import Tensor, nn

from shoken.training.dropout import Dropout
from shoken.training.recipe import Recipe


class CharacterEncoder(nn.Module):
    """Summed feature embeddings under residual bidirectional LSTMs.

    Batches are padded, not packed: the network learns that padding is nothing, and trains several times faster.
    """

    def __init__(self, rows: int, recipe: Recipe) -> None:
        super().__init__()
        self.width = 2 * recipe.hidden
        self.embedding = nn.Embedding(rows, recipe.embedding, padding_idx=0)
        nn.init.normal_(self.embedding.weight[1:], std=0.1)
        self.layers = nn.ModuleList(
            nn.LSTM(self.width if depth else recipe.embedding, recipe.hidden, bidirectional=True)
            for depth in range(recipe.layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(self.width) for _ in self.layers)
        self.input_norm = nn.LayerNorm(recipe.embedding)
        self.dropout = Dropout(recipe.dropout)

    def forward(self, rows: Tensor, nudge: Tensor | None = None) -> Tensor:
        states: Tensor = self.input_norm(self.embedding(rows).sum(dim=2))
        states = (states if nudge is None else states + nudge).transpose(0, 1)
        for depth, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            output = layer(self.dropout(states))[0]
            states = norm(output + 0.3 * states if depth else output)
        return states.transpose(0, 1)
