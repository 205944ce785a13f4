"""Any order of loading, amending, withdrawing, correcting, deleting and interrupting, against a dictionary."""

import itertools
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import shoken
from shoken.store import connection, deleting, loading

#: Two ids, which two patients and two years share.
STUDIES = list(itertools.product("12", ["PATIENT-P", "PATIENT-Q"], ["2022-04-01", "2023-04-01"]))
#: Where a fault may strike: before anything is stored, midway, and at the last step.
STEPS = [(loading, "remove"), (loading, "insert_rows"), (deleting, "_mentions"), (Path, "replace")]
picks, faults = st.integers(0, 99), st.none() | st.sampled_from(STEPS)


@dataclass
class Expected:
    findings: str
    impression: str
    status: str
    version: int = 1
    #: The text that a person corrected.
    corrected: str | None = None
    words: list = field(default_factory=list)
    sent: list = field(default_factory=list)

    @property
    def text(self):
        return f"{self.findings}\n{self.impression}"


@contextmanager
def interrupted(step):
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(*step, stop)
        yield


def test_no_report_or_correction_is_lost_and_none_deleted_remains(record):
    class Life(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = TemporaryDirectory()
            self.db = Path(self.folder.name, "a.duckdb")
            self.model, self.erased, self.blocked, self.numbers = {}, [], {}, itertools.count()

        def teardown(self):
            self.folder.cleanup()

        def pick(self, number):
            return list(self.model.items())[number % len(self.model)]

        def sentence(self, expected):
            expected.words.append(f"WORD{next(self.numbers):04}")
            return f"{expected.words[-1]}に結節。"

        def send(self, study, findings, impression, status, version, fault=None):
            markup = (findings + (impression and f">>{impression}")).replace("結節", "[結節|F+]")
            facts = dict(zip(("id", "patient_id", "date"), study, strict=True))
            edition = record(markup, **facts, report_status=status, version=str(version))
            if fault:
                with interrupted(fault):
                    shoken.load(self.db, [edition])
            shoken.load(self.db, [edition])
            return edition

        def query(self, text):
            with duckdb.connect(self.db, read_only=True) as database:
                return database.execute(text).fetchall()

        def key(self, study):
            return self.query(
                "SELECT report_key FROM reports WHERE (report_id, patient_id, date::TEXT) = " + str(study)
            )[0][0]

        @initialize()
        def start(self):
            connection.create(self.db)
            for study in STUDIES[:3]:
                self.load(study, "final", None)

        @rule(study=st.sampled_from(STUDIES), status=st.sampled_from(["preliminary", "final"]), fault=faults)
        def load(self, study, status, fault):
            if study in self.blocked:
                assert shoken.load(self.db, self.blocked[study]) == {"blocked": len(self.blocked[study])}
            elif study not in self.model:
                self.model[study] = new = Expected("", "", status)
                new.findings, new.impression = self.sentence(new), self.sentence(new)
                new.sent.append(self.send(study, new.findings, new.impression, status, 1, fault))

        @precondition(lambda self: self.model)
        @rule(
            pick=picks, status=st.sampled_from(["preliminary", "final", "amended"]), partly=st.booleans(), fault=faults
        )
        def amend(self, pick, status, partly, fault):
            study, old = self.pick(pick)
            findings = "" if partly and old.status != "withdrawn" else self.sentence(old)
            impression, old.version = self.sentence(old), old.version + 1
            edition = self.send(study, findings, impression, status, old.version, fault)
            if status != "preliminary" or old.status in ("preliminary", "withdrawn"):
                old.findings, old.impression, old.status = findings or old.findings, impression, status
                old.sent.append(edition)

        @precondition(lambda self: self.model)
        @rule(pick=picks, fault=faults)
        def withdraw(self, pick, fault):
            study, old = self.pick(pick)
            old.status, old.version = "withdrawn", old.version + 1
            old.sent.append(self.send(study, "", "", "withdrawn", old.version, fault))

        @precondition(lambda self: self.model)
        @rule(order=st.randoms(use_true_random=False))
        def load_everything_again(self, order):
            editions = [edition for expected in self.model.values() for edition in expected.sent]
            shoken.load(self.db, order.sample(editions, len(editions)))

        @precondition(lambda self: self.model)
        @rule(pick=picks)
        def correct(self, pick):
            study, old = self.pick(pick)
            if old.status != "withdrawn":
                shoken.correct(self.db, self.key(study), old.text.replace("結節", "[結節|F?]"))
                old.corrected = old.text

        @precondition(lambda self: self.model)
        @rule(pick=picks, patient=st.booleans(), block=st.booleans(), fault=faults)
        def delete(self, pick, patient, block, fault):
            study, _ = self.pick(pick)
            wanted = {"patients": study[1]} if patient else {"keys": self.key(study), "block": block}
            if fault in STEPS[2:]:
                with interrupted(fault):
                    shoken.delete(self.db, **wanted)
                self.agrees()
            gone = [own for own in self.model if (own[1] == study[1] if patient else own == study)]
            assert shoken.delete(self.db, **wanted) == len(gone)
            for own in gone:
                self.erased += (expected := self.model.pop(own)).words
                if block and not patient:
                    self.blocked[own] = expected.sent

        @invariant()
        def agrees(self):
            rows = self.query("""
                SELECT report_id, patient_id, date::TEXT, report_status, text,
                    (SELECT record->>'text' FROM corrections c WHERE c.report_key = r.report_key),
                    (SELECT list(certainty) FROM findings f WHERE f.report_key = r.report_key)[1],
                    text || coalesce((SELECT string_agg(text) FROM superseded s WHERE s.report_key = r.report_key), '')
                FROM reports r""")
            assert sorted(row[:3] for row in rows) == sorted(self.model)
            for row in rows:
                own = self.model[row[:3]]
                certainty = (
                    None if own.status == "withdrawn" else "suspected" if own.corrected == own.text else "present"
                )
                assert row[3:7] == (own.status, own.text, own.corrected, certainty)
                assert all(word in row[7] for word in own.words)
            files = {path.name: path.read_bytes() for path in self.db.parent.iterdir()}
            assert files.keys() <= {"a.duckdb", "a.duckdb.lock"}
            assert not [word for word in self.erased if word.encode() in files["a.duckdb"]]
            assert all(own.words[0].encode() in files["a.duckdb"] for own in self.model.values())

    run_state_machine_as_test(Life, settings=settings(max_examples=4, stateful_step_count=14))
