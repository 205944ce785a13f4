from pathlib import Path

import pytest

from shoken.evaluation.gold import read_gold
from shoken.evaluation.model_scores import evaluate_structurer

ROOT = Path(__file__).parents[2]
HELD_OUT = ROOT / "benchmarks/data/held-out"


@pytest.mark.parametrize("language", ["ja", "zh"])
def test_reports_that_training_leaves_out_are_read_well(language):
    scores = evaluate_structurer(read_gold([HELD_OUT / f"{language}.txt"]))
    assert scores["entities"]["f1"] > 0.91
    assert scores["fgs"]["f1"] > 0.8


def test_no_held_out_report_is_in_the_corpus():
    held_out, corpus = read_gold([HELD_OUT]), read_gold([ROOT / "corpus"])
    assert len(held_out) > 60
    for field in ("id", "text"):
        assert not {record[field] for record in held_out} & {record[field] for record in corpus}
