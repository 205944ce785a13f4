import itertools

import pytest
from hypothesis import HealthCheck, settings

import shoken
from shoken.cli import main
from shoken.interpreting import interpret
from shoken.schema.markup import parse
from shoken.vocabulary import load_vocabulary

settings.register_profile(
    "quick", derandomize=True, database=None, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def record():
    """An exact record from markup; what follows ``>>`` is the impression."""
    numbers = itertools.count(1)

    def make(markup, **fields):
        markup = "--- findings\n" + markup.replace(">>", "\n--- impression\n")
        base = {"id": f"r{next(numbers)}", "status": "ok", "model": "marked"}
        return interpret({**base, **parse(markup), **fields}, load_vocabulary())

    return make


@pytest.fixture
def db(tmp_path):
    return tmp_path / "所見 'a'.duckdb"


@pytest.fixture
def sql(db):
    import duckdb

    def query(text):
        with duckdb.connect(db, read_only=True) as connection:
            return connection.execute(text).fetchall()

    return query


@pytest.fixture
def run(capsys):
    """The command's standard output and error."""

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert stop.value.code == status, captured.err
        return captured

    return command


@pytest.fixture
def found(db):
    return lambda *terms, **filters: [hit["report_id"] for hit in shoken.search(db, *terms, **filters)]
