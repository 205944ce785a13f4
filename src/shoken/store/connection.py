"""Short connections to a database file.

DuckDB lets either one process write a file or several read it. So nobody keeps a connection, and everybody passes
a turnstile, ``DB.lock``, on the way in. A writer stays in it, so that a stream of readers cannot keep it waiting.
"""

import logging
import os
import shutil
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout

from shoken.errors import ShokenError
from shoken.formats.atomic import PRIVATE

__all__ = ["BusyError", "Connection", "Database", "create", "reading", "rewriting", "writing"]

FORMAT_VERSION = 3
#: How many seconds each side waits for the other.
READ_WAIT, WRITE_WAIT = 30.0, 120.0
_POLL = 0.01
#: How DuckDB says that another process has the file: on Unix, and on Windows in any display language.
_IN_USE = ("Could not set lock", "already open", "Cannot open file")
#: How it ends a complaint about memory, whichever error carries that.
_MEMORY_USED = "iB used)"
_IN_USE_HERE = ("different configuration", "file handle conflict")
#: The layout of the file, which every DuckDB from this one on can open.
_STORAGE = "v1.0.0"
#: Left to itself, DuckDB holds whole row groups in memory, one for each core, as it tidies the file after a commit.
_FRUGAL: dict[str, Any] = {"memory_limit": "128MB", "threads": 1}
_SPILL = "shoken-spill-"
REWRITTEN = "shoken_rewritten"

Database = str | Path


class BusyError(ShokenError):
    """Another program kept the database for longer than anyone waits."""


class ShortOfMemoryError(ShokenError):
    """DuckDB needed more memory than it may use."""


def create(database: Database) -> None:
    """Make an empty database unless there is one, and see that it is one whole file."""
    path = Path(database).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _explained(path), _turnstile(path, WRITE_WAIT):
        if not path.exists() or not path.stat().st_size:
            with _replacement(path, PRIVATE) as fresh, closing(duckdb.connect()) as connection:
                connection.execute(f"{_attaching(fresh, 'fresh')}; USE fresh")
                define_tables(connection)
                connection.execute("INSERT INTO shoken VALUES (?, 0, NULL)", [FORMAT_VERSION])
                connection.execute("CHECKPOINT fresh")
        elif _log_of(path).exists():  # a killed run left its last commit there
            with closing(_connect(path, WRITE_WAIT)) as connection:
                connection.execute("CHECKPOINT")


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
def writing(database: Database, *, frugal: bool = False) -> Iterator[Connection]:
    """One transaction, committed and moved into the file itself if the block ends without an error.

    A ``frugal`` one has little memory, and raises `ShortOfMemoryError` if that is not enough.
    """
    path = _existing(database)
    with (
        _explained(path),
        _turnstile(path, WRITE_WAIT),
        closing(_connect(path, WRITE_WAIT, **(_FRUGAL if frugal else {}))) as connection,
        _transaction(connection, path),
    ):
        yield connection


@contextmanager
def rewriting(database: Database, *, frugal: bool = False) -> Iterator[Connection]:
    """A connection with the database `REWRITTEN` attached, which has the same tables and no rows.

    If the block ends without an error, that takes the file's place in one step. Until then the file is unchanged.
    DuckDB leaves deleted rows' bytes in place, so this is the only way to be rid of them.
    For ``frugal``, see `writing`.
    """
    path = _existing(database)
    with (
        _explained(path),
        _turnstile(path, WRITE_WAIT),
        _replacement(path, path.stat().st_mode) as fresh,
        closing(_connect(path, WRITE_WAIT, **(_FRUGAL if frugal else {}))) as connection,
    ):
        connection.execute("CHECKPOINT")
        name = connection.execute("SELECT current_database()").fetchall()[0][0]
        connection.execute(_attaching(fresh, REWRITTEN))
        try:
            connection.execute(f"COPY FROM DATABASE {quoted(name)} TO {REWRITTEN} (SCHEMA)")
            yield connection
            connection.execute(f"CHECKPOINT {REWRITTEN}")
        finally:
            with suppress(duckdb.Error):  # the caller's own connection may outlive this one
                connection.execute(f"DETACH {REWRITTEN}")
        spill = _spill_folder(path)
        for left_by_a_killed_query in spill.parents[1].glob(f"{_SPILL}*/{spill.name}"):
            shutil.rmtree(left_by_a_killed_query, ignore_errors=True)


def quoted(text: str, mark: str = '"') -> str:
    """A name for SQL, or with an apostrophe as ``mark``, a string."""
    return mark + text.replace(mark, mark * 2) + mark


def _attaching(fresh: Path, name: str) -> str:
    return f"ATTACH {quoted(str(fresh), chr(39))} AS {name} (STORAGE_VERSION '{_STORAGE}')"


@contextmanager
def _transaction(connection: Connection, path: Path) -> Iterator[None]:
    # DuckDB would make its log readable by all. It keeps the mode of one that is there.
    _log_of(path).touch(path.stat().st_mode)
    try:
        connection.begin()
        yield
        connection.commit()
        connection.execute("CHECKPOINT")
    finally:
        with suppress(OSError):
            if not _log_of(path).stat().st_size:
                _log_of(path).unlink()


def _log_of(path: Path) -> Path:
    return Path(f"{path}.wal")


@cache
def _private_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=_SPILL, ignore_cleanup_errors=True)


def _spill_folder(path: Path) -> Path:
    """Where a query goes on once memory is full. DuckDB makes and removes it, inside one that only we can open."""
    return Path(_private_folder().name, f"{zlib.crc32(bytes(path)):x}")


def _existing(database: Database) -> Path:
    if not Path(database).is_file():
        raise ShokenError(
            f"There is no database {database}. Make one with: shoken structure INPUT -o NAME.duckdb", "database"
        )
    return Path(database).resolve()


@contextmanager
def _replacement(path: Path, mode: int) -> Iterator[Path]:
    """It is made in a hidden, private folder, since DuckDB lets anyone read the files that it makes."""
    for left_by_release_1 in (unfinished := Path(f"{path}.unfinished"), _log_of(unfinished)):
        left_by_release_1.unlink(missing_ok=True)
    folder = path.with_name(f".{path.name}.unfinished")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(0o700)
    try:
        yield (fresh := folder / "fresh")
        fresh.chmod(mode)
        _log_of(path).unlink(missing_ok=True)
        fresh.replace(path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _turnstile(path: Path, wait: float) -> Iterator[None]:
    try:
        held = FileLock(f"{path}.lock").acquire(wait, poll_interval=_POLL)
    except Timeout:
        raise _busy(path) from None
    with held:
        yield


def _connect(path: Path, wait: float, *, read_only: bool = False, **settings: Any) -> Connection:
    # The prefix stops DuckDB from fetching an extension for a file of another kind.
    name, deadline = f"duckdb:{path}", time.monotonic() + wait
    config: dict[str, Any] = {"temp_directory": str(_spill_folder(path)), **settings}
    while True:
        try:
            connection = duckdb.connect(name, read_only=read_only, config=config)
            break
        except duckdb.Error as error:
            if any(sign in str(error) for sign in _IN_USE_HERE):  # the caller's own connection can be shared
                name, read_only, config = str(path), False, {}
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
        raise ShokenError(f"{path} is not a shoken database.", "database") from None
    connection.execute("SET enable_progress_bar = false")
    if version == FORMAT_VERSION:
        return connection
    with closing(connection):
        if version not in range(1, FORMAT_VERSION):
            raise ShokenError(
                f"{path} has database format {version}; this shoken reads up to {FORMAT_VERSION}.", "database"
            )
        upgrade = resolve_name("shoken.store.migrations:upgrade")
        if not read_only:
            logging.getLogger("shoken").warning("Bringing %s up to database format %d.", path, FORMAT_VERSION)
            with suppress(PermissionError):  # format 1 was made readable by all
                path.chmod(PRIVATE if path.stat().st_mode & stat.S_IROTH else path.stat().st_mode)
            with _transaction(connection, path):
                upgrade(connection, version)
    if read_only and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        # Whoever may only read the file gets an upgraded copy in memory.
        connection = duckdb.connect(config={"temp_directory": ""})
        connection.execute(f"ATTACH {quoted(str(path), chr(39))} AS stored (READ_ONLY)")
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
    except (
        duckdb.IOException,
        duckdb.TransactionException,
        duckdb.FatalException,
        duckdb.OutOfMemoryException,
    ) as error:
        kind = ShortOfMemoryError if _MEMORY_USED in str(error) else ShokenError
        raise kind(f"Cannot use {path}: {str(error).splitlines()[0]}", "database") from None
    except (duckdb.InterruptException, RuntimeError) as error:  # how Ctrl-C comes out of a query
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":
            raise
        raise KeyboardInterrupt from None
    except duckdb.Error as error:  # other messages may quote a row
        raise ShokenError(f"Cannot use {path} ({type(error).__name__}).", "database") from None
