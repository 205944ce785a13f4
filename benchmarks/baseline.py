"""The first paper's pipeline, for its speed: two passes of a character-level BERT-base in torch.

The weights are random, which costs the same. The CRF, the pair classifier, MeCab and file handling are left out,
and batches are sorted by length, all of which favours the baseline.
"""

import time

import torch
from transformers import BertConfig, BertModel

VOCABULARY, BATCH = 3930, 8


def characters_a_second(texts: list[str], dtype: str) -> float:
    encoders = [BertModel(BertConfig(vocab_size=VOCABULARY)).to(getattr(torch, dtype)).eval() for _ in range(2)]
    rows = sorted((torch.tensor([1 + ord(c) % (VOCABULARY - 1) for c in text[:512]]) for text in texts), key=len)
    batches = [torch.nn.utils.rnn.pad_sequence(rows[i : i + BATCH], True) for i in range(0, len(rows), BATCH)]
    with torch.inference_mode():
        encoders[0](batches[0])
        start = time.perf_counter()
        for batch in batches:
            for encoder in encoders:
                encoder(batch, attention_mask=batch > 0)
    return sum(map(len, rows)) / (time.perf_counter() - start)
