from collections import Counter
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.evaluation.annotating.annotator_agreement import measure_agreement
from shoken.evaluation.complexity import complexity, known_entities
from shoken.evaluation.corpus_statistics import corpus_statistics
from shoken.evaluation.facilities.gaps import analyze_gaps, correlation, mcnemar
from shoken.evaluation.graph_scores import items_of
from shoken.languages.sentences import sentences
from shoken.schema.markup import parse

#: The shape of the paper's Figure 2: seven graphs, three positive, two of those from one sentence.
FIGURE_2 = (
    "[右肺|S >1,2]に[浸潤影|F+ 1]と[GGO|F+ 2]あり。[1.5cm|R >3]の[結節|F+ 3]あり。\n"
    "[胸水|F-]なし。[肝|S >4]、[胆|S >4]、[膵|S >4]に[異常|F- 4]なし。"
)


def report(name, markup, facility="A"):
    return {"id": name, "facility": facility, **parse(markup)}


def test_the_ten_metrics():
    known = known_entities([parse("[ｇｇｏ|F+]、[结节|F-]")])
    assert complexity(parse(FIGURE_2), known) == pytest.approx(
        {"ooe": 8 / 10, "el": 22 / 10, "rl": 41, "rr": 6, "rg": 7, "gr": 6 / 7}
        | {"pg": 3 / 7, "pgl": (13 + 11) / 2, "mg": 5 / 7, "pmg": 2 / 7}
    )


def test_an_average_over_nothing_is_none():
    assert {k: v for k, v in complexity(parse("正常。"), set()).items() if v is not None} == {"rl": 3, "rr": 0, "rg": 0}


@given(st.text("影1.。 \n\r", max_size=30))
def test_sentences_hold_every_character_once(text):
    assert "".join("".join(text[a:b] for a, b in sentences(text)).split()) == "".join(text.split())


def test_corpus_statistics():
    result = corpus_statistics([report("1", FIGURE_2), report("2", "[结节|F-]未见。", "B")], words=True)
    assert result["entities"]["finding (negative)"] == {"count": 3, "unique": 3, "examples": ["胸水", "異常", "结节"]}
    assert result["relations"]["segment > finding"]["count"] == 5
    means = {"sentences": 1, "characters": 5, "entities": 1, "relations": 0, "graphs": 1}
    assert result["facilities"]["B"]["mean"] == means
    assert result["mean"]["graphs"] == 4
    assert 20 < result["facilities"]["A"]["mean"]["words"] < 41


def test_agreement_needs_both_ends_of_a_relation_and_only_shared_reports():
    first = [report("1", "[肝|S >1]に[影|F+ 1]、[腎|S >2]に[石|F+ 2]"), report("2", "[影|F+]")]
    second = [report("1", "[肝|S >1]に[影|F+ 1]、[腎|S >2]に[石|F- 2]")]
    result = measure_agreement(first, second, listed=True)
    assert (result["entities"]["f1"], result["relations"]["f1"], result["only_in_first"]) == (0.75, 0.5, ["2"])
    listed = {(d["marked_by"], d["item"]) for d in result["disagreements"] if d["metric"] == "entities"}
    assert listed == {("first", "[石|F+]"), ("second", "[石|F-]")}
    with pytest.raises(ShokenError, match="no id in common"):
        measure_agreement(first[1:], second)


@given(st.integers(0, 30), st.integers(0, 30), st.integers(0, 5))
def test_mcnemar_is_the_exact_binomial_test(b, c, both):
    result = mcnemar(Counter(first=c, both=both), Counter(second=b, both=both))
    exact = min(1, 2 * sum(comb(b + c, k) for k in range(min(b, c) + 1)) / 2 ** (b + c))
    assert result == pytest.approx({"only_first_right": b, "only_second_right": c, "p": exact})


def test_correlation_skips_gaps_and_constants():
    xs, ys = [1, 2, 3, 4], [0.9, 0.7, 0.8, 0.2]
    r = np.corrcoef(xs, ys)[0, 1]
    # With four points, r is uniform under the null hypothesis.
    assert correlation([*zip(xs, ys, strict=True), (None, 1)]) == pytest.approx({"r": r, "p": 1 - abs(r), "n": 4})
    assert correlation([(1, 1), (2, 1), (3, 1)])["r"] is None


def test_averages_and_tests_leave_out_home_and_count_failures_as_missed():
    gold = [report("h", "[影|F+]", "H"), report("a", "[影|F+][石|F+][水|F+]"), report("b", "[影|F+]なし", "B")]
    perfect = [items_of(record) for record in gold]
    weak = [None, perfect[1], items_of(parse("[影|F-]なし"))]
    result = analyze_gaps(gold, {"perfect": perfect, "weak": weak}, home=["H"])
    model = result["models"]["weak"]
    assert (model["failed"], model["facilities"]["H"]["fgs"]["f1"]) == (1, 0)
    assert [model[key]["fgs"] for key in ("micro", "macro", "sd")] == pytest.approx([0.75, 0.5, 0.5**0.5])
    assert model["labels"]["entities"]["finding (positive)"] == {"A": 1, "B": 0, "H": 0}
    assert [(t["only_first_right"], t["only_second_right"]) for t in result["mcnemar"]] == [(2, 0), (0, 0), (2, 0)]
    with pytest.raises(ShokenError, match="the facilities are A, B, H"):
        analyze_gaps(gold, {"perfect": perfect}, home=["X"])
