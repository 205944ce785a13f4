import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.extraction.subwords import PLACES, Subwords, align
from shoken.languages.folding import fold, fold_with_offsets
from shoken.training.pretrained import Source

PIECES = ["肝", "に", "結節", "なし", "。", " ", "\r\n", "１２", "㎜", "脾", "😀", "ｶﾞ", "㍿"]


@pytest.fixture(scope="module", params=["tiny_encoder", "slow_encoder"])
def source(request):
    source = Source(request.getfixturevalue(request.param))
    assert source.tokenizer.is_fast == (request.param == "tiny_encoder")
    return source


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=90).map("".join).filter(fold), min_size=1, max_size=3))
def test_each_character_gets_the_token_that_holds_it(source, texts):
    windows = [(text, fold_with_offsets(text)) for text in texts]
    inputs = source.subwords.inputs(windows)
    assert inputs["tokens"].shape[1] <= source.subwords.room + 2
    assert inputs["places"].max() < PLACES
    for (_, window), owners in zip(windows, inputs["owners"], strict=True):
        tokens = source.tokenizer.convert_ids_to_tokens(inputs["tokens"].flat[owners].tolist())
        for character, token in zip(window.text, tokens, strict=False):
            assert character not in fold("肝結節。") or character in fold(token) or token == "[UNK]"


def test_a_tokenizer_with_no_offsets_is_aligned(slow_encoder):
    (tokens,) = Source(slow_encoder).subwords.encode(["脾 に１２㎜の結節\n😀なし"])
    assert tokens.starts.tolist() == [0, 2, 3, 5, 6, 7, 10, 11]


def test_respelt_pieces_are_aligned():
    assert align(["ct", "て", "ふら", "あり"], "CT でぶら あり").tolist() == [0, 3, 4, 7]


def test_rows_end_with_sentences(tiny_encoder):
    (tokens,) = Source(tiny_encoder).subwords.encode(["肝に結節なし。" * 20])
    assert (tokens.mask.sum(axis=1) - 2).tolist() == [56, 56, 28]


def test_a_damaged_tokenizer_is_named(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tokenizer.json").write_text("{", encoding="utf-8")
    with pytest.raises(ShokenError, match="damaged"):
        Subwords(tmp_path)
