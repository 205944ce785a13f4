"""Keeping what a character model knows while it is fine-tuned, with none of the reports that it learnt from.

Text is invented from vocabulary terms and the model's own table of character pairs. It is gibberish, but it reaches
every part of the network, and the model is held to the answers that it gave on it before.
"""

from collections import defaultdict
from copy import deepcopy
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from shoken.extraction.features import CharacterFeatures
from shoken.extraction.network import Network
from shoken.languages import languages
from shoken.languages.folding import fold
from shoken.training.batches import IGNORE, Batcher
from shoken.training.loop import Batch
from shoken.training.samples import Sample
from shoken.training.torch_network import StructurerModel
from shoken.vocabulary import Vocabulary

_TEXTS, _LENGTH = 2000, 100
_TEXTS_A_STEP = 12
_KINDS = ("anatomy", "anatomy", "finding", "finding", "diagnosis", "characteristic", "change")
#: The weight of the rehearsal against the new reports, and within it of the encoder's states against the answers.
_WEIGHT, _STATES = 3.0, 3.0


class Rehearsal:
    def __init__(
        self, model: StructurerModel, features: CharacterFeatures, network: Network, vocabulary: Vocabulary
    ) -> None:
        """``network`` runs the same model, and finds the spans whose signs and links are rehearsed."""
        self._model, self._teacher = model, deepcopy(model).eval()
        random = Random(model.recipe.schedule.seed)
        followers = defaultdict(list)
        for pair in features.pairs():
            followers[pair[0]].append(pair[1])
        terms = {code: [found for k in _KINDS if (found := vocabulary.spellings(code, k))] for code in languages()}
        self._samples = []
        for language in random.choices(list(terms), k=_TEXTS):
            text = ""
            while len(text) < _LENGTH:
                text += random.choice(random.choice(terms[language]))
                for _ in range(random.choice((0, 1, 1, 2, 3, 5, 8))):
                    text += random.choice(followers.get(fold(text[-1])) or ",")
                text += "\n" * (random.random() < 0.2)
            self._samples.append(Sample(text, network.extract(text, language), language))
        self._batcher = Batcher(features, model.labels, vocabulary, model.recipe)

    def batch(self, random: Random) -> Batch:
        batch = self._batcher(random.sample(self._samples, _TEXTS_A_STEP), random)
        return {f"rehearsed_{name}": tensor for name, tensor in batch.items()}

    def loss(self, batch: Batch) -> Tensor:
        tagged, signed, linked = (batch[f"rehearsed_{name}"] != IGNORE for name in ("tags", "signs", "links"))

        def answers(model: StructurerModel) -> tuple[Tensor, Tensor, Tensor, Tensor]:
            scores, states = model.tagger(batch["rehearsed_rows"])
            signs, links = model.linker(states, batch["rehearsed_spans"])
            return scores[tagged], states[tagged], signs[signed], links[linked]

        with torch.no_grad():
            old_scores, old_states, old_signs, old_links = answers(self._teacher.to(tagged.device))
        dropouts = nn.ModuleList(module for module in self._model.modules() if isinstance(module, nn.Dropout))
        dropouts.eval()  # so that a model that has not moved is not pulled
        scores, states, signs, links = answers(self._model)
        dropouts.train()
        loss = (
            cross_entropy(scores, old_scores.softmax(dim=1), reduction="sum")
            + 2 * cross_entropy(signs, old_signs.softmax(dim=1), reduction="sum")
            + binary_cross_entropy_with_logits(links, old_links.sigmoid(), reduction="sum")
            + _STATES * (states - old_states).square().mean(dim=1).sum()
        )
        return _WEIGHT * loss / (_LENGTH * _TEXTS_A_STEP)
