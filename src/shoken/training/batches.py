"""Samples as padded tensors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from random import Random

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from shoken.extraction.features import BIGRAM, CHARACTER, UNKNOWN, CharacterFeatures, Ints, TermMatcher, without_digits
from shoken.extraction.label_set import LabelSet
from shoken.extraction.layout import cut, prepare
from shoken.extraction.linking import span_table
from shoken.extraction.network import locate_marks
from shoken.extraction.subwords import Subwords
from shoken.extraction.tagging import TagSet
from shoken.languages.folding import Folded
from shoken.training.loop import Batch
from shoken.training.recipe import Recipe
from shoken.training.samples import Sample
from shoken.vocabulary import Vocabulary

#: A target that no loss counts.
IGNORE = -100
#: Their rows are most of a model's size, and rarer ones add nothing to its accuracy.
MAX_BIGRAMS = 32_000


def choose_features(samples: Iterable[Sample], vocabulary: Vocabulary) -> CharacterFeatures:
    """The characters and bigrams that occur often enough to be learnt."""
    texts = [
        without_digits(text)
        for text in (*(prepare(sample.text, plain=True).text for sample in samples), *vocabulary.terms)
    ]
    characters = {c for c, n in Counter("".join(texts)).items() if n >= 2 and ord(c) < 0xFFFF} | {"0"}
    bigrams = Counter(a + b for text in texts for a, b in pairwise(text) if a in characters and b in characters)
    frequent = sorted(bigram for bigram, n in bigrams.most_common(MAX_BIGRAMS) if n >= 4)
    kinds = sorted(set(vocabulary.terms.values()))
    return CharacterFeatures("".join(sorted(characters)), "".join(frequent), kinds, sorted(vocabulary.concepts))


class Batcher:
    """Turns samples into a batch, with fresh noise from the given generator."""

    def __init__(
        self, features: CharacterFeatures | Subwords, labels: LabelSet, vocabulary: Vocabulary, recipe: Recipe
    ) -> None:
        self._features, self._labels, self._recipe = features, labels, recipe
        if isinstance(features, CharacterFeatures):
            self._match = TermMatcher(vocabulary, features)
        self._tags = TagSet(len(labels.combined if recipe.crf else labels.names))

    def __call__(self, samples: Sequence[Sample], random: Random) -> Batch:
        windows, items = zip(*(self._encode(sample, random) for sample in samples), strict=True)
        batch = {
            name: pad_sequence([item[name] for item in items], batch_first=True, padding_value=padding)
            for name, padding in [("rows", 0), ("tags", IGNORE), ("hidden", IGNORE), ("spans", 0), ("signs", IGNORE)]
            if name in items[0]
        }
        if isinstance(self._features, Subwords):
            batch |= {name: torch.from_numpy(array) for name, array in self._features.inputs(windows).items()}
        count = batch["spans"].shape[1]
        batch["links"] = torch.full((len(items), count, count), IGNORE, dtype=torch.int8)
        for links, item in zip(batch["links"], items, strict=True):
            links[: len(item["links"]), : len(item["links"])] = item["links"]
        batch["has_remarks"] = torch.tensor([sample.has_remarks for sample in samples])
        return batch

    def _encode(self, sample: Sample, random: Random) -> tuple[tuple[str, Folded], Batch]:
        noise = np.random.default_rng(random.getrandbits(32))
        known, plain, window = self._labels, self._recipe.plain, self._recipe.window
        folded = prepare(text := sample.text, plain=plain)
        if not folded.text:
            folded = prepare(text := "?", plain=plain)
        start = random.randint(0, max(len(folded.text) - window, 0))
        folded = cut(folded, start, start + window)
        marks, starts, ends = locate_marks(folded, sample.marks, known)
        labels = np.array([known.names.index(mark.label) for mark in marks], dtype=np.int64)
        signs = [known.signs.index(mark.sign) if mark.sign else IGNORE for mark in marks]
        kinds = labels.tolist()
        if self._recipe.crf:
            kinds = [known.combined.index((label, max(sign, 0))) for label, sign in zip(kinds, signs, strict=True)]

        links = np.where(known.linkable[labels[:, None], labels], 0, IGNORE).astype(np.int8)
        np.fill_diagonal(links, IGNORE)
        for subject, mark in enumerate(marks):
            links[subject, list(mark.targets)] = 1
        spans = span_table(folded, starts, ends, labels, plain=plain) if marks else np.zeros((1, 5), dtype=np.int64)
        arrays = {
            "tags": self._tags.encode(len(folded.text), zip(starts.tolist(), ends.tolist(), kinds, strict=True)),
            "spans": spans,
            "signs": np.array(signs or [IGNORE]),
            "links": links,
        }
        if isinstance(self._features, CharacterFeatures):
            arrays |= self._noisy_rows(self._features, folded, random, noise)
        return (text, folded), {name: torch.from_numpy(array) for name, array in arrays.items()}

    def _noisy_rows(
        self, features: CharacterFeatures, folded: Folded, random: Random, noise: np.random.Generator
    ) -> dict[str, Ints]:
        # The vocabulary knows nearly every term of the training text, and will not know those of real reports.
        matches = self._match(folded.text)
        matches[noise.random(len(matches)) < 0.2, 3] = 0
        unknown = noise.random(len(matches)) < random.choice((0, 0.1, 0.3, 0.5)) * (matches[:, 2] - matches[:, 1] > 2)
        hide = noise.random(len(folded.text)) < random.choice((0, 0.03, 0.06, 0.1))
        touched = np.append(0, hide.cumsum())
        rows = features.encode(folded, matches[~unknown & (touched[matches[:, 1]] == touched[matches[:, 2]])])
        hidden = np.where(hide, rows[:, CHARACTER], IGNORE)
        rows[hide, CHARACTER] = UNKNOWN
        rows[hide | np.roll(hide, -1) | (noise.random(len(hide)) < 0.2), BIGRAM] = 0
        return {"rows": rows, "hidden": hidden}
