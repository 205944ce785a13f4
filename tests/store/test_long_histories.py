"""Patients with many studies, and what holds for any series."""

import datetime
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.patients import answers, candidates
from shoken.patients.guidelines import rules_of
from shoken.patients.series import Series
from shoken.patients.timelines import Decision, Study
from shoken.patients.worklist import NEEDS_ACTION, items_of
from shoken.vocabulary import load_vocabulary

START, END = datetime.date(2001, 1, 1), datetime.date(2030, 1, 1)
ADVICE = "[6か月後にCT|A >1]を。"


def lesion(site, name, size, change=""):
    return f"[{site}|S >1]に[{size}mm|R >1]の[{name}|F+ 1]" + (f"[{change}|T+ >1]。" if change else "。")


@pytest.fixture(scope="module")
def series(record):
    def linked(studies, decisions=(), days=100):
        records = [record(markup, id=str(n), patient_id="p", modality=kind) for n, (kind, markup) in enumerate(studies)]
        dated = [Study(n, own, START + datetime.timedelta(days * n)) for n, own in enumerate(records)]
        return Series(dated, load_vocabulary(), decisions)

    return linked


def items(series, as_of=END):
    return [item for item, _ in items_of(series, rules_of(series.vocabulary), (), as_of)]


def groups(series):
    return sorted([point["report_key"] for point in own["points"]] for own in series.timelines())


def test_a_lesion_is_linked_and_answered_after_many_other_studies(series):
    first, others = lesion("左腎", "腫瘤", 20) + ADVICE, [lesion("肝", "嚢胞", 5 + n, "出現") for n in range(70)]
    own = series([("CT", markup) for markup in (first, *others, lesion("左腎下極", "腎癌", 31, "増大"))])
    assert groups(own)[0] == [0, 71]
    (item,) = items(own)
    assert (item["state"], item["considered"][-1]["report_id"], item["later_studies"]) == ("late", "71", 71)


def test_a_denial_ends_a_lesion_after_many_other_studies(series):
    others = [("MR", "[脳|S >1]に[出血|F- 1]なし。")] * 30
    own = series([("CT", lesion("右上葉", "結節", 7)), *others, ("CT", "[肺|S >1]に[結節|F- 1]なし。")])
    assert [x["status"] for x in own.timelines()] == ["resolved"]


def test_the_one_study_that_is_fit_is_found_among_many_films(series):
    films = [("CR", "[肺|S >1]に[結節|F- 1]なし。")] * 60
    own = series([("CT", lesion("右上葉", "結節", 7) + ADVICE), *films, ("CT", "[両肺は清明|N]。")])
    assert [(i["state"], i["considered"][-1]["verdict"]) for i in items(own)] == [("late", "normal")]


def test_comparisons_grow_in_step_with_the_studies(series, monkeypatch):
    """Each study has a new lesion, whose advice is never answered."""
    calls = Counter()
    for owner, name in ((candidates, "nearness"), (candidates, "odds"), (answers.Answers, "verdict")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, real=real, name=name: calls.update([name]) or real(*given))
    kinds = [(f"肝S{n}", name) for name in ("嚢胞", "結節", "腫瘤", "血管腫", "膿瘍") for n in range(1, 9)]
    counts = []
    for total in (150, 450):
        calls.clear()
        items(series([("CT", lesion(*kinds[n % 40], 5 + n % 37, "出現") + ADVICE) for n in range(total)], days=7))
        counts.append(calls.copy())
    assert all(0 < counts[1][name] < 4.5 * counts[0][name] for name in ("nearness", "odds", "verdict"))


LESIONS = st.builds(
    lesion,
    st.sampled_from(["右上葉", "右肺", "左下葉", "肝"]),
    st.sampled_from(["結節", "腫瘤", "嚢胞"]),
    st.sampled_from([5, 6, 20]),
    st.sampled_from(["", "増大", "出現"]),
)
REPORTS = st.one_of(LESIONS, LESIONS.map(lambda markup: markup + ADVICE), st.just("[肺|S >1]に[結節|F- 1]なし。"))
STUDIES = st.lists(st.tuples(st.sampled_from(["CT", "CR", "MR"]), REPORTS), min_size=1, max_size=14)


@given(STUDIES)
def test_each_finding_is_in_one_timeline_and_no_link_crosses_sides(series, studies):
    own = series(studies)
    seen = [p["report_key"] for x in own.timelines() for p in x["points"] if p["size_mm"]]
    assert sorted(seen) == [n for n, (_, markup) in enumerate(studies) if "F+" in markup]
    assert not any({"left", "right"} <= {x["side"] for x in track.mentions} for track in own.tracks)


@given(STUDIES, st.integers(1, 14))
def test_later_studies_change_no_earlier_link_and_reopen_no_item(series, studies, cut):
    before, after = series(studies[:cut]), series(studies)
    assert groups(before) == sorted(filter(None, ([key for key in own if key < cut] for own in groups(after))))
    states = {item["item"]: item["state"] for item in items(after)}
    assert all(states[i["item"]] == i["state"] for i in items(before) if i["state"] in ("done", "late"))


@given(STUDIES)
def test_a_study_of_the_head_answers_nothing(series, studies):
    def needing(own):
        return {item["item"]: item["state"] for item in items(series(own)) if item["state"] in NEEDS_ACTION}

    assert needing([*studies, ("CT", "頭部CT。[脳|S >1]に[腫瘤|F- 1]なし。")]) == needing(studies)


@given(STUDIES)
def test_a_join_undoes_a_split(series, studies):
    own = series(studies)
    for track in [track for track in own.tracks if len(track.mentions) > 1][:1]:
        ends = [(study.key, finding) for study, finding in track.entries if finding["size_mm"]][:2]
        split = Decision(False, *ends)
        assert len(series(studies, [split]).tracks) == len(own.tracks) + 1
        assert groups(series(studies, [split, Decision(True, *ends)])) == groups(own)
