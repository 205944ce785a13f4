"""BLEU, ROUGE-L and CIDEr-D, as statistics that can be summed over reports."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, repeat
from math import exp, fsum, hypot, log, prod
from operator import add, mul
from typing import Final

from rapidfuzz.distance import LCSseq
from sacrebleu.metrics.bleu import BLEU

ORDER: Final = 4
#: ROUGE-L's weight on recall and CIDEr-D's length penalty, as in the COCO caption code that report generators use.
_BETA = 1.2
_SIGMA = 6.0

Tokens = Sequence[str]
Grams = list[Counter[str]]


@cache
def _tokenizer(language: str | None) -> BLEU:
    """sacreBLEU's Chinese tokeniser would leave runs of kana whole."""
    return BLEU(tokenize="zh" if language == "zh" else "char")


def tokenize(text: str, language: str | None) -> list[str]:
    return str(_tokenizer(language).tokenizer(text)).split()


def ngrams(tokens: Tokens) -> Grams:
    """As text, which is much quicker to look up than a tuple. No token holds a space."""
    spaced, grams = [f" {token}" for token in tokens], [tokens]
    for n in range(1, ORDER):
        grams.append(list(map(add, grams[-1], spaced[n:])))
    return list(map(Counter, grams))


def bleu_statistics(generated: Grams, reference: Grams) -> list[int]:
    """The n-grams matched and generated, for each order, and the reference's length."""
    matched = [
        sum(min(ours[gram], theirs[gram]) for gram in ours.keys() & theirs.keys())
        for ours, theirs in zip(generated, reference, strict=True)
    ]
    return [*matched, *(ours.total() for ours in generated), reference[0].total()]


def bleu(statistics: Sequence[float], order: int) -> float:
    """Corpus BLEU with no smoothing, from summed `bleu_statistics`."""
    counts = [int(count) for count in statistics]
    matched, generated = counts[:order], counts[ORDER : ORDER + order]
    score = BLEU.compute_bleu(matched, generated, generated[0], counts[-1], "none", max_ngram_order=order).score
    return min(score / 100, 1.0)


def rouge_l(generated: Tokens, reference: Tokens) -> float:
    shared = LCSseq.similarity(generated, reference)
    return shared and (1 + _BETA**2) * shared / (len(generated) + _BETA**2 * len(reference))


class Cider:
    """CIDEr-D (Vedantam et al., 2015), with document frequencies from the references."""

    def __init__(self, references: Sequence[Tokens]) -> None:
        frequencies = Counter(chain.from_iterable(counts for tokens in references for counts in ngrams(tokens)))
        self._rarest = log(len(references))
        self._weights = {gram: self._rarest - log(count) for gram, count in frequencies.items() if count > 1}

    def __call__(self, generated: Grams, reference: Grams) -> float:
        weight, rarest, total = self._weights.get, self._rarest, 0.0
        for ours, theirs in zip(generated, reference, strict=True):
            norm = prod(hypot(*map(mul, own.values(), map(weight, own, repeat(rarest)))) for own in (ours, theirs))
            shared = (min(ours[g], theirs[g]) * theirs[g] * weight(g, rarest) ** 2 for g in ours.keys() & theirs.keys())
            total += norm and fsum(shared) / norm
        difference = generated[1].total() - reference[1].total()
        return 10 * total / ORDER * exp(-(difference**2) / (2 * _SIGMA**2))
