"""Work that is spread over processes, or remembered, gives what it gives in one process and afresh."""

import io

import pytest

import shoken
from shoken.errors import ShokenError
from shoken.store import patient_work, results


def mass(size):
    return f"[肝|S >1]に[{size}mm|R >1]の[転移|F+ 1]。[6か月後にCT|A >1]を。"


@pytest.fixture
def loaded(db, record):
    studies = [(patient, day, 20 + patient * n) for patient in range(12) for n, day in enumerate(("01-05", "07-05"))]
    shoken.load(
        db,
        [
            record(mass(size), id=f"{p}-{day}", patient_id=str(p), date=f"2024-{day}", modality="CT")
            for p, day, size in studies
        ],
    )
    return db


def spread(monkeypatch):
    monkeypatch.setattr(patient_work, "_BATCH_REPORTS", 1)
    monkeypatch.setattr(results, "_BATCH", 1)
    monkeypatch.setattr(results, "_PAGE", 5)
    patient_work._memory.cache_clear()


def exported(db, to):
    shoken.export(db, file := io.BytesIO(), to)
    return file.getvalue()


def test_workers_give_the_same_in_the_same_order(loaded, monkeypatch):
    def everything():
        files = [exported(loaded, to) for to in ("jsonl", "fhir", "omop")]
        return [list(shoken.track(loaded)), list(shoken.response(loaded)), shoken.followup(loaded), *files]

    alone = everything()
    spread(monkeypatch)
    assert all(alone)
    assert everything() == alone


def test_a_workers_refusal_reaches_the_caller(loaded, record, monkeypatch):
    shoken.load(loaded, [record(mass(9), meta={"note_id": "9" * 12})])
    spread(monkeypatch)
    with pytest.raises(ShokenError, match="the most that OMOP holds"):
        exported(loaded, "omop")


def test_only_a_patient_who_changed_is_linked_again(loaded, record, monkeypatch):
    def sums():
        return {row["report_id"]: row["sum_mm"] for row in shoken.response(loaded)}

    before, linked, work = sums(), [], patient_work._work
    monkeypatch.setattr(patient_work, "_work", lambda *given: (linked.extend(given[-1]), work(*given))[1])
    assert (sums(), linked) == (before, [])
    shoken.load(loaded, [record(mass(50), id="new", patient_id="3", date="2024-12-01", modality="CT")])
    shoken.delete(loaded, patients="0")
    assert sums() == {name: size for name, size in before.items() if not name.startswith("0-")} | {"new": 50}
    assert [history.patient for history, _ in linked] == [(None, "3")]
