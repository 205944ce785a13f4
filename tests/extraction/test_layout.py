import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.extraction.layout import prepare
from shoken.extraction.structurer import load_structurer

SENTENCES = [
    "肝S6に1.5cmの腫瘤あり",
    "8mmの結節を認める",
    "胸水なし",
    "右肾见囊肿，约2cm",
    "#4Rリンパ節腫大(-)",
    "肺癌が疑われる",
]
BULLETS = ["", "・", "- ", "● ", "1. ", "２．　", "3) ", "（4）", "⑤", "  * "]


def findings(text):
    record = load_structurer()({"text": text})
    entities = [(e["text"], e["label"], e.get("factuality")) for e in record["entities"]]
    return entities, record["relations"]


@given(
    st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=5),
    st.sampled_from(BULLETS),
    st.sampled_from(["\n", "。\n", "．\r\n", "\n\n"]),
)
def test_a_list_is_read_as_its_paragraph_is(sentences, bullet, end):
    paragraph, listed = "。".join(sentences) + "。", "".join(bullet + sentence + end for sentence in sentences)
    first, second = prepare(paragraph, plain=True), prepare(listed, plain=True)
    assert (first.text, first.gaps.tolist()) == (second.text, second.gaps.tolist())
    assert findings(paragraph) == findings(listed)


@pytest.mark.parametrize("text", ["1.5cmの影", "-620huの影", "3、4肋骨", "#7の影", "影n.c.", "影(-)", "左・右"])
def test_what_only_looks_like_layout_is_kept(text):
    assert prepare(text, plain=True).text == text


@given(st.text("。.．・-1)（ \n肝mm㎝\x00", max_size=20))
def test_offsets_stay_in_step(text):
    whole, plain = prepare(text, plain=False), prepare(text, plain=True)
    assert len(plain.text) == len(plain.starts) == len(plain.gaps)
    assert set(zip(plain.text, plain.starts, strict=True)) <= set(zip(whole.text, whole.starts, strict=True))
    assert plain.text.count("肝") == text.count("肝")
