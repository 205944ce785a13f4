from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shoken
from shoken.batch.parallel import Execution
from shoken.errors import ShokenError
from shoken.evaluation.annotating.ranking import select_reports
from shoken.evaluation.complexity import COMPLEXITY, complexity, known_entities
from shoken.evaluation.gold import read_gold

GOLD = read_gold([Path(__file__).parents[2] / "corpus" / "ja" / "emergency-telegraphic-01.txt"])
TRAINING, POOL = GOLD[:5], [{"id": record["id"], "text": record["text"]} for record in GOLD[5:20]]


def ids(selection):
    return [record["id"] for _, record in selection.chosen]


@pytest.mark.parametrize("by", COMPLEXITY)
def test_the_highest_values_on_predictions_come_first(by):
    values = [complexity(record, known_entities(TRAINING))[by] or 0 for record in shoken.structure(POOL)]
    chosen, _ = select_reports(POOL, 4, by, training=TRAINING)
    assert [score for score, _ in chosen] == sorted(values, reverse=True)[:4]


@settings(max_examples=8)
@given(st.permutations(POOL), st.sampled_from(["random", "pg"]))
def test_the_order_of_the_input_decides_nothing(shuffled, by):
    assert ids(select_reports(shuffled, 5, by)) == ids(select_reports(POOL, 5, by))


def test_the_seed_does():
    assert ids(select_reports(POOL, 5, "random", seed=1)) != ids(select_reports(POOL, 5, "random"))


def test_unfamiliar_wording_is_more_uncertain_than_routine():
    reports = [
        {"id": "routine", "text": "胸水はありません。肝に嚢胞を認めます。腹水はありません。"},
        {"id": "odd", "text": "蝸牛窓龕ニ朧気ナ斑紋様欠刻、鐙骨脚ゆらぎ不詳なる萎靡翳り。"},
    ]
    assert ids(select_reports(reports, 2)) == ["odd", "routine"]


def test_repeats_training_reports_and_empty_ones_are_not_chosen():
    extra = [{"id": "copy", "text": POOL[0]["text"] + " "}, {"id": "empty", "text": ""}, TRAINING[0]]
    selection = select_reports(POOL[:2] + extra, 9, "rr", training=TRAINING)
    assert sorted(ids(selection)) == [report["id"] for report in POOL[:2]]
    assert selection.left_out == {"in_training": 1, "empty": 1}


def test_workers_choose_the_same():
    assert select_reports(POOL, 3, execution=Execution(1)) == select_reports(POOL, 3)


@pytest.mark.parametrize(("by", "message"), [("ooe", "--training"), ("best", "choose from")])
def test_refusals(by, message):
    with pytest.raises(ShokenError, match=message):
        select_reports(POOL, 1, by)
