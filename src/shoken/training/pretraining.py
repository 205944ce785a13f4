"""JRadBERT's pre-training (the first paper's Appendix D.1): masked whole words, over a vocabulary of characters."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from hashlib import sha256
from mmap import ACCESS_READ, mmap
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import fugashi
import ipadic
import numpy as np
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, BertConfig, PreTrainedTokenizerFast

from shoken.errors import ShokenError
from shoken.extraction.features import Ints
from shoken.extraction.folder import write_manifest
from shoken.extraction.subwords import stack
from shoken.training.batches import IGNORE
from shoken.training.loop import Batch, fit
from shoken.training.output import checkpoint_in, finishing, job_digest
from shoken.training.precision import fast_precision
from shoken.training.pretrained import Source
from shoken.training.recipe import PretrainingRecipe

_SPECIAL = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}
#: The paper's preprocessing. It is part of the saved tokenizer, so everything built on the encoder applies it too.
_PREPROCESSING = normalizers.Sequence(
    [normalizers.NFKC(), normalizers.Lowercase(), normalizers.Replace(Regex(r"\r\n|\s"), "_")]
)


class Spool:
    """Texts in pieces that fit the encoder, kept in a file so that memory holds only their places."""

    def __init__(self, file: IO[bytes], texts: Iterable[str], size: int) -> None:
        self.lengths, self._ends = array("i"), array("q", [0])
        self.characters: Counter[str] = Counter()
        digest = sha256()
        for text in texts:
            text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode().replace("\0", " ")).strip()
            self.characters.update(text)
            done = 0
            while done < len(text):
                stop = max(text.rfind(mark, done + size // 2, done + size) for mark in "。\n") + 1
                piece = text[done : stop if stop and len(text) - done > size else done + size]
                self._ends.append(self._ends[-1] + file.write(piece.encode()))
                self.lengths.append(len(piece))
                digest.update(piece.encode() + b"\0")
                done += len(piece)
        if not self.lengths:
            raise ShokenError("The input holds no report text.")
        file.flush()
        self.digest = digest.hexdigest()
        self.data = mmap(file.fileno(), 0, access=ACCESS_READ)

    def __getitem__(self, index: int) -> str:
        return self.data[self._ends[index] : self._ends[index + 1]].decode()


class Masker:
    """Hides whole MeCab words as BERT does: 80% of their tokens masked, 10% replaced and 10% left."""

    def __init__(self, source: Source, rate: float) -> None:
        self._subwords, self._rate = source.subwords, rate
        self._mask, self._size = source.tokenizer.mask_token_id, len(source.tokenizer)
        if self._mask is None:
            raise ShokenError(f"{source.name} has no mask token, so it cannot be trained as a masked language model.")
        self._mecab = fugashi.GenericTagger(ipadic.MECAB_ARGS)

    def word_starts(self, text: str) -> Ints:
        starts, done = [], 0
        for word in self._mecab(text):
            starts.append(text.index(word.surface, done))
            done = starts[-1] + len(word.surface)
        return np.array(starts, dtype=np.int64)

    def __call__(self, texts: Sequence[str], random: Random) -> Batch:
        noise = np.random.default_rng(random.getrandbits(32))
        encoded = self._subwords.encode(texts)
        tokens, mask = stack(encoded)
        targets = np.full_like(tokens, IGNORE)
        for text, own in zip(texts, encoded, strict=True):
            words = self.word_starts(text).searchsorted(own.starts, side="right")
            distinct = np.unique(words)
            chosen = noise.permutation(distinct)[: max(round(self._rate * len(distinct)), 1)]
            hidden = own.positions[np.isin(words, chosen)]
            targets.flat[hidden] = tokens.flat[hidden]
        draw = np.where(targets == IGNORE, 1, noise.random(tokens.shape))
        tokens = np.where(
            draw < 0.8, self._mask, np.where(draw < 0.9, noise.integers(self._size, size=draw.shape), tokens)
        )
        return {
            "tokens": torch.from_numpy(tokens),
            "mask": torch.from_numpy(mask),
            "targets": torch.from_numpy(targets),
        }


class MaskedModel(nn.Module):
    """Calling it on a batch gives the loss."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.pretrained = network

    def forward(self, batch: Batch) -> Tensor:
        hidden = batch["targets"] != IGNORE
        # Only hidden tokens go through the output layer, which with a large vocabulary costs as much as the encoder.
        narrowing = self.pretrained.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][hidden])
        with narrowing, fast_precision(batch["tokens"], training=self.training):
            scores = self.pretrained(input_ids=batch["tokens"], attention_mask=batch["mask"]).logits
        scores = scores[hidden] if scores.ndim == 3 else scores
        total = nn.functional.cross_entropy(scores.float(), batch["targets"][hidden], reduction="sum")
        return total / hidden.sum().clamp(min=1)


def pretrain(texts: Iterable[str], folder: Path, recipe: PretrainingRecipe) -> MaskedModel:
    """Write to ``folder`` a Hugging Face encoder trained on ``texts``, which are read once, as they come."""
    checkpoint = checkpoint_in(folder)
    source = Source(recipe.start, layers=recipe.layers) if recipe.start else None
    origin = source and source.version
    with TemporaryFile(dir=checkpoint.parent) as file:
        spool = Spool(file, texts, source.subwords.room if source else recipe.length - 2)
        with spool.data:
            source = source or _blank_encoder(spool.characters, recipe)
            torch.manual_seed(recipe.schedule.seed)
            model = MaskedModel(source.network(AutoModelForMaskedLM, weights=bool(recipe.start)))
            masker = Masker(source, recipe.masking)
            fit(
                model,
                range(len(spool.lengths)),
                spool.lengths.__getitem__,
                lambda chosen, random: masker([spool[i] for i in chosen], random),
                recipe.schedule,
                checkpoint=checkpoint,
                job=job_digest(spool.digest, recipe, origin),
            )
    with finishing(folder) as scratch:
        source.save(scratch)
        model.pretrained.save_pretrained(scratch)
        files = list(scratch.glob("*.safetensors"))
        write_manifest(scratch, name=folder.resolve().name, kind="encoder", files=files, recipe=asdict(recipe))
    return model


def _blank_encoder(characters: Counter[str], recipe: PretrainingRecipe) -> Source:
    """A BERT whose vocabulary is the commonest characters."""
    counts: Counter[str] = Counter()
    for character, count in characters.items():
        counts.update(dict.fromkeys(_PREPROCESSING.normalize_str(character), count))
    vocabulary = [*_SPECIAL.values(), *(c for c, _ in counts.most_common(recipe.vocabulary_size - len(_SPECIAL)))]
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(vocabulary)}, _SPECIAL["unk_token"]))
    tokenizer.normalizer = _PREPROCESSING
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    tokenizer.post_processor = processors.BertProcessing(*((t, vocabulary.index(t)) for t in ("[SEP]", "[CLS]")))
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=recipe.width,
        num_hidden_layers=recipe.layers or 12,
        num_attention_heads=recipe.width // 64,
        intermediate_size=4 * recipe.width,
        max_position_embeddings=recipe.length,
    )
    with TemporaryDirectory() as scratch:
        config.save_pretrained(scratch)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=recipe.length, **_SPECIAL).save_pretrained(
            scratch
        )
        return Source(scratch)
