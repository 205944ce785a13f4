import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shoken
from shoken.evaluation.gold import read_gold
from shoken.evaluation.model_scores import evaluate_structurer
from shoken.store.corrections import AmendedError, ConflictError, restore_correction, withdraw_correction
from shoken.store.reports import get_report, list_reports

WRONG = "[右肺|S >1]见9mm[结节|F- 1]，建议[复查|A >1]。"
RIGHT = "[右肺|S >1]见[9mm|R >1][结节|F+ 1]，建议[复查|A >1]。"
FIELDS = {"id": "1", "patient_id": "p", "date": "2020-01-01", "modality": "DR"}


@pytest.fixture(autouse=True)
def loaded(db, record):
    shoken.load(db, [record(WRONG, **FIELDS), record("[胸水|F+]", id="2")])


def test_a_correction_wins_everywhere_until_it_is_withdrawn(db, found):
    shoken.correct(db, 1, RIGHT, author="山田")
    assert found("结节", min_size=8) == found(label="肺结节") == ["1"]
    assert [lesion["points"][0]["size_mm"] for lesion in shoken.track(db)] == [9]
    shoken.export(db, stream := io.BytesIO(), "omop", patient="p")
    assert b"certainty=present" in stream.getvalue()
    report = get_report(db, 1)
    assert (report["prediction"]["findings"][0]["certainty"], report["correction"]["author"]) == ("absent", "山田")
    withdraw_correction(db, 1)
    assert found("结节") == found(label="肺结节") == []


def test_entities_come_in_any_order_and_remarks_stay(db):
    entities = [{"label": "finding", "start": 6, "end": 8, "hedged": True}, {"label": "segment", "start": 0, "end": 2}]
    shoken.correct(db, 1, {"entities": entities, "relations": [[1, 0]]})
    (hit,) = shoken.search(db, "结节")
    assert (hit["certainty"], hit["site"], hit["advice"]) == ("suspected", "lung_right", "复查")


def test_corrected_labels_outlast_a_change_to_the_graphs(db, found):
    shoken.correct(db, 1, labels={"肺硬结灶": "suspected"})
    shoken.correct(db, 1, RIGHT)
    assert (found(label="肺结节"), found(label="肺硬结灶"), found("结节")) == ([], ["1"], ["1"])
    assert found(label="肺硬结灶", certainty="present") == []


def test_an_amendment_flags_the_correction_and_a_new_date_does_not(db, record, found):
    revision = get_report(db, 1)["revision"]
    shoken.correct(db, 1, RIGHT, revision=revision)
    shoken.load(db, [record(WRONG, **FIELDS | {"date": "2020-01-02", "report_status": "amended"})])
    assert found("结节", since="2020-01-02") == ["1"]
    shoken.load(db, [record("[右肺|S >1]未见[结节|F- 1]。", **FIELDS | {"date": "2020-01-02"})])
    assert found("结节") == []
    assert [report["report_id"] for report in list_reports(db, review="stale")] == ["1"]
    assert get_report(db, 1)["correction"]["stale"]
    with pytest.raises(AmendedError):
        shoken.correct(db, 1, labels=[], revision=revision)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"annotation": "[別の文|F+]"}, "not the report's text"),
        ({"annotation": {"entities": [{"label": "finding", "start": 6, "end": 99}]}}, "outside the text"),
        ({"annotation": {"entities": [{"label": "segment", "start": 0, "end": 2}]}}, "leads to no finding"),
        ({"annotation": {"entities": [{"label": "finding", "start": 0, "end": 2}] * 2}}, "overlaps"),
        ({"annotation": {"entities": [{"label": "finding", "start": 0, "end": 2}], "relations": [[0, -1]]}}, "needs"),
        ({"annotation": {"entities": [{"label": "finding"}]}}, "needs"),
        ({"labels": ["骨折"]}, "no label"),
        ({"labels": {"PICC": "maybe"}}, "definite or suspected"),
        ({}, "needs"),
    ],
)
def test_a_bad_correction_changes_nothing(db, arguments, message):
    with pytest.raises(shoken.ShokenError, match=message):
        shoken.correct(db, 1, **arguments)
    assert get_report(db, 1)["correction"] is None


def test_only_what_a_person_corrected_is_training_data(db, record):
    with pytest.raises(shoken.ShokenError, match="no corrected"):
        read_gold([db])
    shoken.correct(db, 1, RIGHT)
    shoken.correct(db, 2, labels=["胸腔积液"])
    (graphs,), (labels,) = read_gold([db]), read_gold([db], "labels")
    assert (graphs["entities"], "labels" in graphs) == (record(RIGHT)["entities"], False)
    assert (labels["labels"], "entities" in labels) == (["胸腔积液"], False)
    assert evaluate_structurer([graphs], [record(RIGHT, id="1")])["fgs"]["f1"] == 1


def test_no_change_goes_over_one_that_its_author_has_not_seen(db):
    seen = get_report(db, 1)["revision"]
    shoken.correct(db, 1, RIGHT, revision=seen)
    for change in (
        lambda: shoken.correct(db, 1, labels=[], revision=seen),
        lambda: withdraw_correction(db, 1, revision=seen),
        lambda: restore_correction(db, 1, 0, revision=seen),
    ):
        with pytest.raises(ConflictError):
            change()
    assert len(get_report(db, 1)["history"]) == 1


@settings(max_examples=6)
@given(st.lists(st.sampled_from(["PICC", "肺结节", "心影增大", "withdraw", 0, 1, 2]), min_size=3, max_size=6))
def test_saves_come_off_one_at_a_time_and_any_can_be_gone_back_to(tmp_path_factory, record, steps):
    shoken.load(db := tmp_path_factory.mktemp("history") / "a.duckdb", [record("[胸水|F+]")])
    stack, entries = [None], [None]
    for step in steps:
        if step == "withdraw" and stack[-1]:
            withdraw_correction(db, 1)
            stack.pop()
        elif isinstance(step, int) and step < len(entries):
            restore_correction(db, 1, step)
            stack.append(entries[step])
        elif isinstance(step, str) and step != "withdraw":
            shoken.correct(db, 1, labels=[step], author=step)
            stack.append([step])
        else:
            continue
        entries.append(stack[-1])
        report = get_report(db, 1)
        assert (
            report["record"].get("labels") == stack[-1] == (report["correction"] and [report["correction"]["author"]])
        )
        assert [entry["record"] and entry["record"]["labels"] for entry in report["history"]] == entries[1:]


def test_deleting_erases_the_history(db, sql):
    shoken.correct(db, 1, RIGHT, author="first-reviewer")
    withdraw_correction(db, 1)
    shoken.delete(db, patients="p")
    assert sql("FROM correction_history") == []
    assert b"first-reviewer" not in db.read_bytes()


@pytest.mark.parametrize(
    ("status", "markup"), [("unreadable", "[胸水|F+]あり"), ("unreadable", "胸水あり"), ("failed", "胸水あり")]
)
def test_a_report_with_no_result_cannot_be_confirmed(db, record, status, markup):
    shoken.load(db, [record("胸水あり", id="3", status=status, reason="a surplus cell")])
    with pytest.raises(shoken.ShokenError, match="no result"):
        shoken.correct(db, 3, markup)


def test_a_sized_finding_that_is_set_to_absent_is_absent(db, found):
    shoken.correct(db, 1, RIGHT.replace("F+", "F-"))
    assert found("结节", certainty="absent") == ["1"]


def test_a_link_stays_in_its_section(db, record):
    shoken.load(db, [record("肝に著変なし。>>[嚢胞|F+]", id="3")])
    with pytest.raises(shoken.ShokenError, match="another section"):
        shoken.correct(db, 3, record("[肝|S >1]に著変なし。>>[嚢胞|F+ 1]"))
