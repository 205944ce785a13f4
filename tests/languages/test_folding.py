import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.languages.folding import LINE_BREAK, NO_GAP, SPACE, fold, fold_with_offsets


@pytest.mark.parametrize(
    "spellings",
    [
        ("長径", "⻑径", "长径", "長徑"),
        ("12mm大", "１２ｍｍ⼤", "12 ㎜ 大", "12MM大"),
        ("すりガラス", "すりｶﾞﾗｽ", "すりカ\u3099ラス", "すりガ\r\nラス"),
        ("嚢胞", "囊胞", "\ufeff嚢\u200b胞"),
    ],
)
def test_spellings_of_one_term_fold_alike(spellings):
    assert len({fold(spelling) for spelling in spellings}) == 1


def test_offsets_lead_back_to_the_text_as_given():
    folded = fold_with_offsets("3㎝ ｶﾞ\r\n肝")
    assert folded.text == "3cmガ肝"
    assert folded.starts.tolist() == [0, 1, 1, 3, 7]
    assert folded.ends.tolist() == [1, 2, 2, 5, 8]
    assert folded.gaps.tolist() == [NO_GAP, NO_GAP, NO_GAP, SPACE, LINE_BREAK]


@given(st.text(st.characters() | st.sampled_from("ｶﾞﾟ㎝ \r\n⻑\u3099゛\ud800")))
def test_each_folded_character_comes_from_its_span(text):
    folded = fold_with_offsets(text)
    assert folded.text == fold(text)
    assert len(folded.text) == len(folded.starts) == len(folded.ends) == len(folded.gaps)
    assert all(0 <= start < end <= len(text) for start, end in zip(folded.starts, folded.ends, strict=True))
    assert sorted(folded.starts) == list(folded.starts)
