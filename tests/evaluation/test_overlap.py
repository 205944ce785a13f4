import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.bleu import BLEU

from shoken.evaluation.generated.overlap import Cider, bleu, bleu_statistics, ngrams, rouge_l, tokenize

TEXTS = st.text(alphabet="肺心影大，1m", min_size=1, max_size=20)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5), st.integers(1, 4))
def test_bleu_is_sacrebleus(pairs, order):
    rows = [bleu_statistics(*(ngrams(tokenize(text, "zh")) for text in pair)) for pair in pairs]
    generated, references = zip(*pairs, strict=True)
    wanted = BLEU(tokenize="zh", smooth_method="none", max_ngram_order=order).corpus_score(generated, [references])
    assert bleu(np.sum(rows, axis=0), order) == pytest.approx(wanted.score / 100)


def test_kana_are_split():
    assert tokenize("胸水は なし", "ja") == list("胸水はなし")


def test_rouge_l_and_cider_match_the_coco_caption_code():
    """The figures are those of pycocoevalcap 1.2 on the same tokens."""
    generated, references = (
        ["右肺上叶见结节影", "心影不大", ""],
        ["右肺上叶小结节", "心影稍增大，右肺清晰", "左侧胸腔积液"],
    )
    cider = Cider(references)
    pairs = list(zip(generated, references, strict=True))
    assert [rouge_l(*pair) for pair in pairs] == pytest.approx([0.80973451, 0.39782609, 0.0])
    assert [cider(*map(ngrams, pair)) for pair in pairs] == pytest.approx([4.6606513, 1.09771872, 0.0])
