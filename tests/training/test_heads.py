from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from shoken.extraction.tagging import TagSet
from shoken.training.crf import CRF
from shoken.training.pooled import PooledLinker


@given(st.integers(0, 1000), st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_the_crf_loss_is_the_sum_over_all_taggings(seed, lengths):
    torch.manual_seed(seed)
    tags = TagSet(1)
    crf = CRF(tags)
    torch.nn.init.normal_(crf.transitions)
    scores = 3 * torch.randn(len(lengths), max(lengths), tags.size)
    right = torch.rand(scores.shape) < 0.5
    right[..., 0] = True
    transitions, wanted = crf.transitions.detach().numpy(), 0.0
    for own, accepted, length in zip(scores.numpy(), right, lengths, strict=True):
        accepted[length:] = False
        totals = {
            path: own[range(length), path].sum() + sum(transitions[step] for step in pairwise(path))
            for path in product(range(tags.size), repeat=length)
            if all(tags.allowed[step] for step in pairwise((0, *path, 0)))
        }
        good = [total for path, total in totals.items() if accepted.numpy()[range(length), path].all()]
        wanted += np.logaddexp.reduce(list(totals.values())) - np.logaddexp.reduce(good)
    assert crf(scores, right).item() == pytest.approx(wanted, abs=1e-3)


def test_the_pooled_linker_is_a_classifier_on_three_joined_means():
    torch.manual_seed(0)
    linker, states = PooledLinker(5, 0.0), torch.randn(12, 5)
    spans = [(0, 2), (2, 3), (7, 11)]
    (found,) = linker(states[None], torch.tensor([spans]))
    for (i, subject), (j, target) in product(enumerate(spans), repeat=2):
        between = states[min(subject[1], target[1]) : max(subject[0], target[0])]
        means = [states[slice(*subject)].mean(0), states[slice(*target)].mean(0), between.mean(0).nan_to_num()]
        wanted = linker.parts.weight.flatten() @ torch.cat(means) + linker.bias
        assert found[0, i, j].item() == pytest.approx(wanted.item(), abs=1e-5)
