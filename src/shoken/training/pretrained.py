"""Hugging Face encoders, by name or folder. Code that comes with a model is never run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from shoken.errors import ShokenError
from shoken.extraction.subwords import PLACES, Subwords
from shoken.training.precision import fast_precision

_LONGEST_ROW = 512


class Source:
    """An encoder's configuration and tokenizer, from which its networks are made."""

    def __init__(self, name: str | Path, *, dropout: float | None = None, layers: int | None = None) -> None:
        """With ``layers``, only that many of the encoder's lowest layers are kept."""
        self.name = str(name)
        #: Tells a folder from what it held earlier, so that training does not resume on other weights.
        self.version = [(path.name, path.stat().st_mtime_ns) for path in sorted(Path(name).glob("*"))]
        with self._loading():
            self.config: Any = AutoConfig.from_pretrained(self.name, trust_remote_code=False)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
        if self.config.is_encoder_decoder:
            raise ShokenError(f"{name} is an encoder-decoder model. Give an encoder, such as a BERT.")
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise ShokenError(f"{name} has no tokenizer files.")
        if layers:
            self.config.num_hidden_layers = min(layers, self.config.num_hidden_layers)
        for setting in ("hidden_dropout_prob", "attention_probs_dropout_prob"):
            if dropout is not None and hasattr(self.config, setting):
                setattr(self.config, setting, dropout)
        with TemporaryDirectory() as scratch:  # training reads text with the very code that will run the model
            self.save(Path(scratch))
            self.subwords = Subwords(Path(scratch))

    def network(self, kind: Any = AutoModel, *, weights: bool = True) -> Any:
        with self._loading():
            if not weights:
                return kind.from_config(self.config, dtype=torch.float32, trust_remote_code=False)
            return kind.from_pretrained(self.name, config=self.config, dtype=torch.float32, trust_remote_code=False)

    def save(self, folder: Path) -> None:
        """Write all but the weights. The folder is what `Subwords` reads, and a `Source` in its turn."""
        self.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        bare = self.tokenizer.encode("1", add_special_tokens=False)
        framed = self.tokenizer.encode("1")
        at = next(at for at in range(len(framed)) if framed[at : at + len(bare)] == bare)
        positions = getattr(self.config, "max_position_embeddings", _LONGEST_ROW) // 8 * 8  # RoBERTa's has 2 to spare
        layout = {
            "fast": self.tokenizer.is_fast,
            "opening": framed[:at],
            "closing": framed[at + len(bare) :],
            "padding": self.tokenizer.pad_token_id or 0,
            "limit": min(self.tokenizer.model_max_length, positions, _LONGEST_ROW),
        }
        (folder / "layout.json").write_bytes(orjson.dumps(layout))

    @contextmanager
    def _loading(self) -> Iterator[None]:
        logging.set_verbosity_error()  # it would list every head that is left out
        logging.disable_progress_bar()
        try:
            yield
        except (OSError, ValueError, ImportError) as error:
            raise ShokenError(
                f"The encoder {self.name} could not be loaded. On a machine with no internet, give a folder that holds "
                f"its files.\n{error}"
            ) from error


class TokenEncoder(nn.Module):
    """From rows of tokens to their states."""

    def __init__(self, source: Source, *, weights: bool = True) -> None:
        super().__init__()
        self.width: int = source.config.hidden_size
        #: The training loop knows pretrained weights by this name.
        self.pretrained = source.network(weights=weights)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        with fast_precision(tokens, training=self.training):
            states: Tensor = self.pretrained(input_ids=tokens, attention_mask=mask)[0]
        return states.float()


class SubwordEncoder(nn.Module):
    """From `Subwords.inputs` to one state for each character."""

    def __init__(self, source: Source, *, weights: bool = True) -> None:
        super().__init__()
        self.tokens = TokenEncoder(source, weights=weights)
        self.width = self.tokens.width
        self.places = nn.Embedding(PLACES, self.width)
        nn.init.normal_(self.places.weight, std=0.1)

    def forward(self, tokens: Tensor, mask: Tensor, owners: Tensor, places: Tensor) -> Tensor:
        states: Tensor = nn.functional.embedding(owners, self.tokens(tokens, mask).flatten(0, 1))
        return states + torch.sum(self.places(places), dim=2)
