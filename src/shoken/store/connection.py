"""Short connections to a database file.

DuckDB lets either one process write a file or several read it. So nobody keeps a connection, and everybody passes
a turnstile, ``DB.lock``, on the way in. A writer stays in it, so that a stream of readers cannot keep it waiting.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout

from shoken.errors import ShokenError

__all__ = ["BusyError", "Connection", "Database", "create", "reading", "rewriting", "writing"]

FORMAT_VERSION = 2
#: How many seconds each side waits for the other.
READ_WAIT, WRITE_WAIT = 30.0, 120.0
_POLL = 0.01
#: How DuckDB says that another process has the file: on Unix, and on Windows in any display language.
_IN_USE = ("Could not set lock", "already open", "Cannot open file")
_IN_USE_HERE = ("different configuration", "file handle conflict")

Database = str | Path


class BusyError(ShokenError):
    """Another program kept the database for longer than anyone waits."""


def create(database: Database) -> None:
    """Make an empty database unless there is one. It appears whole or not at all."""
    path = Path(database).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _explained(path), _turnstile(path, WRITE_WAIT):
        if not path.exists() or not path.stat().st_size:
            with _replacement(path) as fresh, closing(duckdb.connect(fresh)) as connection:
                define_tables(connection)
                connection.execute("INSERT INTO shoken VALUES (?, 0, NULL)", [FORMAT_VERSION])


def define_tables(connection: Connection) -> None:
    connection.execute((Path(__file__).parent / "data" / "schema.sql").read_text(encoding="utf-8"))


@contextmanager
def reading(database: Database) -> Iterator[Connection]:
    """A read-only connection. Loads wait while it is open, so fetch what is needed and leave."""
    path = _existing(database)
    with _explained(path):
        with ExitStack() as stack:
            with suppress(OSError):  # whoever may only read the folder goes round the turnstile
                stack.enter_context(_turnstile(path, READ_WAIT))
            connection = _connect(path, READ_WAIT, read_only=True)
        with closing(connection):
            yield connection


@contextmanager
def writing(database: Database) -> Iterator[Connection]:
    """One transaction, committed if the block ends without an error."""
    path = _existing(database)
    with _explained(path), _turnstile(path, WRITE_WAIT), closing(_connect(path, WRITE_WAIT)) as connection:
        connection.begin()
        yield connection
        connection.commit()


@contextmanager
def rewriting(database: Database) -> Iterator[Connection]:
    """As `writing`, and then the file is written afresh, since DuckDB leaves deleted rows' bytes in place."""
    path = _existing(database)
    with (
        _explained(path),
        _turnstile(path, WRITE_WAIT),
        _replacement(path) as fresh,
        closing(_connect(path, WRITE_WAIT)) as connection,
    ):
        connection.execute("CHECKPOINT")
        name = connection.execute("SELECT current_database()").fetchall()[0][0]
        connection.execute(f"ATTACH {_quoted(str(fresh), chr(39))} AS shoken_rewritten")
        fresh.chmod(path.stat().st_mode)
        connection.begin()
        yield connection
        connection.commit()
        connection.execute(f"COPY FROM DATABASE {_quoted(name, chr(34))} TO shoken_rewritten")
        connection.execute("DETACH shoken_rewritten; CHECKPOINT")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _existing(database: Database) -> Path:
    if not Path(database).is_file():
        raise ShokenError(f"There is no database {database}. Make one with: shoken structure INPUT -o NAME.duckdb")
    return Path(database).resolve()


@contextmanager
def _replacement(path: Path) -> Iterator[Path]:
    fresh = path.with_name(f"{path.name}.unfinished")
    for leftover in (fresh, Path(f"{fresh}.wal")):
        leftover.unlink(missing_ok=True)
    try:
        yield fresh
        Path(f"{path}.wal").unlink(missing_ok=True)
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)


@contextmanager
def _turnstile(path: Path, wait: float) -> Iterator[None]:
    try:
        held = FileLock(f"{path}.lock").acquire(wait, poll_interval=_POLL)
    except Timeout:
        raise _busy(path) from None
    with held:
        yield


def _connect(path: Path, wait: float, *, read_only: bool = False) -> Connection:
    # The prefix stops DuckDB from fetching an extension for a file of another kind.
    name, deadline = f"duckdb:{path}", time.monotonic() + wait
    while True:
        try:
            connection = duckdb.connect(name, read_only=read_only)
            break
        except duckdb.Error as error:
            if any(sign in str(error) for sign in _IN_USE_HERE):  # the caller's own connection can be shared
                name, read_only = str(path), False
            elif not any(sign in str(error) for sign in _IN_USE) or not os.access(
                path, os.R_OK if read_only else os.W_OK
            ):
                raise
            if time.monotonic() > deadline:
                raise _busy(path) from None
            time.sleep(_POLL)
    try:
        (version,) = connection.execute("SELECT format_version FROM shoken").fetchall()[0]
    except (duckdb.CatalogException, duckdb.BinderException):
        connection.close()
        raise ShokenError(f"{path} is not a shoken database.") from None
    connection.execute("SET enable_progress_bar = false")
    if version == FORMAT_VERSION:
        return connection
    with closing(connection):
        if version not in range(1, FORMAT_VERSION):
            raise ShokenError(f"{path} has database format {version}; this shoken reads up to {FORMAT_VERSION}.")
        upgrade = resolve_name("shoken.store.migrations:upgrade")
        if not read_only:
            logging.getLogger("shoken").warning("Bringing %s up to database format %d.", path, FORMAT_VERSION)
            upgrade(connection, version)
    if read_only and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        # Whoever may only read the file gets an upgraded copy in memory.
        connection = duckdb.connect(config={"temp_directory": ""})
        connection.execute(f"ATTACH {_quoted(str(path), chr(39))} AS stored (READ_ONLY)")
        connection.execute("COPY FROM DATABASE stored TO memory; DETACH stored")
        upgrade(connection, version)
        return connection
    if read_only:
        _connect(path, WRITE_WAIT).close()
    return _connect(path, wait, read_only=read_only)


def _busy(path: Path) -> BusyError:
    return BusyError(
        f"{path} is in use by another program, such as a SQL client, a deletion or an upgrade. Try again after it."
    )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise ShokenError(f"Cannot use {path}: {str(error).splitlines()[0]}") from None
    except duckdb.Error as error:  # other messages may quote a row
        raise ShokenError(f"Cannot use {path} ({type(error).__name__}).") from None
