import json
import math
import runpy
from datetime import date
from itertools import product
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.interpreting import interpret
from shoken.interpreting.likeness import likeness_of
from shoken.patients.assignment import probabilities
from shoken.patients.candidates import NEGLIGIBLE, candidates_of
from shoken.patients.odds import Track, odds
from shoken.patients.series import Series, Study
from shoken.schema.markup import parse
from shoken.vocabulary import load_vocabulary

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def nodule(size, site="右上葉", name="結節", change="", n=1):
    return f"[{site}|S >{n}]に[{size}mm|R >{n}]の[{name}|F+ {n}]" + (f"[{change}|T+ >{n}]。" if change else "。")


@pytest.fixture
def series(record):
    def lesions(*studies):
        records = [record(markup, patient_id="p", date=f"{2001 + n}-01-01") for n, markup in enumerate(studies)]
        dated = (Study(n, r, date.fromisoformat(r["date"])) for n, r in enumerate(records))
        return Series(dated, load_vocabulary()).timelines()

    return lesions


def statuses(lesions):
    return [" ".join(point["status"] for point in lesion["points"]) for lesion in lesions]


def test_statuses_and_doubling_time(series):
    (lesion,) = series(nodule(10), nodule(20, name="腫瘤"))
    assert (lesion["trend"], lesion["doubling_days"]) == ("grown", pytest.approx(365 / 3, abs=0.1))
    gone = "[右上葉|S >1]の[結節|F- 1]は[消失|T+ >1]。"
    lesions = series("[胸水|F-]なし", nodule(8), nodule(9), nodule(13), nodule(12, change="縮小"), gone)
    assert statuses(lesions) == ["new stable grown shrunk resolved"]


def test_a_denial_with_no_site_ends_the_finding_wherever_it_was(series):
    assert statuses(series("[骨盤内|S >1]に[腹水|F+ 1]あり。", "[腹水|F-]なし。")) == ["seen resolved"]


GRAPHS = st.lists(
    st.tuples(
        st.sampled_from([5, 6, 20]),
        st.sampled_from(["右上葉", "右肺", "左上葉", "両肺", "肝", "どこか"]),
        st.sampled_from(["結節", "腫瘤", "嚢胞"]),
        st.sampled_from(["", "増大", "出現"]),
    ),
    min_size=1,
    max_size=8,
)


@given(GRAPHS, GRAPHS)
def test_candidates_are_those_of_comparing_every_pair(first, second):
    vocabulary = load_vocabulary()
    likeness = likeness_of(vocabulary)
    earlier, later = (
        interpret(parse("".join(nodule(*g, n=n) for n, g in enumerate(graphs))), vocabulary)["lesions"]
        for graphs in (first, second)
    )
    tracks = [Track(n, earlier[n : n + 1 + n % 2], [{"status": "seen"}]) for n in range(len(earlier))]
    assert candidates_of(later, tracks, likeness) == [
        {at: value for at, track in enumerate(tracks) if (value := odds(track, f, likeness)) > NEGLIGIBLE}
        for f in later
    ]


def test_two_lesions_in_one_lobe_go_by_size_in_any_order(series):
    lesions = series(nodule(5) + nodule(12, n=2), nodule(15, change="増大") + nodule(5, n=2))
    assert [[point["size_mm"] for point in lesion["points"]] for lesion in lesions] == [[5, 5], [12, 15]]


def test_lesions_that_cannot_be_told_apart_are_marked(series):
    lesions = series(nodule(6) + nodule(7, n=2), nodule(7))
    assert [(lesion["candidates"], len(lesion["points"])) for lesion in lesions] == [([], 1), ([], 1), ([1, 2], 1)]
    assert {lesion["status"] for lesion in lesions} == {"ambiguous"}


@pytest.mark.parametrize(
    "later",
    [nodule(8, "左上葉"), nodule(8, "右下葉"), nodule(8, change="出現"), nodule(8, name="無気肺"), nodule(8, "肝")],
)
def test_other_lesions_are_not_linked(series, later):
    assert [(len(x["points"]), x["ambiguous"]) for x in series(nodule(8), later)] == [(1, False)] * 2


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ("[肺|S >1]に[結節|F- 1]なし。", "resolved"),
        ("[胸水|F-]なし。", "not_mentioned"),
        ("[肺|S >1]に[異常|F- 1]なし。", "not_mentioned"),
        ("[左肺|S >1]に[結節|F- 1]なし。", "not_mentioned"),
        ("[その他|O >1]、[肺|S >1]に[結節|F- 1]なし。", "not_mentioned"),
        ("[肺|S >1]に[新たな|T- >1][結節|F- 1]なし。", "not_mentioned"),
        ("[肺|S >1]に[転移|D- >1]を疑う[結節|F- 1]なし。", "not_mentioned"),
        ("[肺|S >1]に[10mm|R >1]以上の[結節|F- 1]なし。", "not_mentioned"),
        ("[肺は呼吸性の動きで評価困難|U]。[肺|S >1]に[結節|F- 1]なし。", "not_assessable"),
    ],
)
def test_only_a_plain_denial_resolves(series, later, status):
    assert [lesion["status"] for lesion in series(nodule(8), later)] == [status]


def test_a_skipped_study_and_a_restatement_make_no_second_lesion(series):
    (lesion,) = series(nodule(8) + ">>[右肺|S >2][結節|F+ 2]", "[胸水|F-]なし。", nodule(8))
    assert (len(lesion["points"]), [day.year for day in lesion["not_mentioned"]]) == (2, [2002])


def test_many_alike_lesions_are_not_guessed_at(series):
    study = "".join(nodule(5, n=n) for n in range(1, 31))
    assert all(len(lesion["points"]) == 1 for lesion in series(study, study))


@given(st.lists(st.dictionaries(st.integers(0, 3), st.floats(0.01, 1000), max_size=3), max_size=4))
def test_probabilities_agree_with_listing_every_assignment(odds):
    weights = {
        choice: math.prod(row.get(lesion, 1) for row, lesion in zip(odds, choice, strict=True))
        for choice in product(*([None, *row] for row in odds))
        if all(choice.count(lesion) == 1 for lesion in choice if lesion is not None)
    }
    for at, row in enumerate(probabilities(odds)):
        shares = {k: sum(w for c, w in weights.items() if c[at] == k) / sum(weights.values()) for k in odds[at]}
        assert row == pytest.approx(shares)


def test_the_command_orders_by_date_and_keeps_patients_apart(db, record, run, tmp_path):
    cyst = nodule(9, "肝", "嚢胞", n=2)
    reports = [
        record(nodule(12) + cyst, patient_id="p", date="2021-01-01"),
        record(nodule(6) + cyst, patient_id="p", date="2020-01-01"),
        record(nodule(9), patient_id="p", date="2020-06-01", facility="B"),
        record(nodule(9), patient_id="p"),
    ]
    shoken.load(db, reports)
    out, err = run("track", db, "--finding", "結節", "--min-size", "8", "--status", "grown", "--json")
    assert [[p["size_mm"] for p in json.loads(line)["points"]] for line in out.splitlines()] == [[6, 12]]
    assert "no date: 1" in err
    assert "6 → 12 mm, volume doubles in 122 days" in run("track", db).out
    run("track", db, "-o", tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet")["size_mm"].to_list() == [6, 12, 9, 9, 9]


def test_the_development_series_are_linked():
    benchmark = runpy.run_path(str(BENCHMARKS / "tracking.py"))
    counts, _ = benchmark["score"](*benchmark["read_series"](BENCHMARKS / "series" / "development.txt"))
    assert counts["right"] / counts["made"] >= 0.95
    assert counts["found"] / counts["true"] >= 0.95
