"""The errors that users are meant to read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class ShokenError(Exception):
    """Something the user can put right. The message says what, and never quotes report text.

    ``cause`` is a code for what went wrong, which the page words in its own language with the ``parameters``.
    """

    def __init__(self, message: str, cause: str | None = None, *parameters: object) -> None:
        super().__init__(message)
        self.cause, self.parameters = cause, parameters


class LimitError(ShokenError):
    """A report is past one of the stated limits."""


class ColumnError(ShokenError):
    """The user has to say which of a table's ``columns`` holds the report."""

    def __init__(self, message: str, columns: Sequence[str] = (), cause: str = "column", *parameters: object) -> None:
        super().__init__(message, cause, *parameters)
        self.columns = list(columns)


def failure(error: Exception) -> tuple[str, str]:
    """The status and reason of a report that raised ``error``. Any message but our own could quote its text."""
    if isinstance(error, ShokenError):
        return "over_limit" if isinstance(error, LimitError) else "failed", str(error)
    return "failed", f"internal error ({type(error).__name__})"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that names the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ShokenError(
            f'This needs the "{extra}" extra ({error.name} is missing). '
            f'In the shoken folder, run: pip install ".[{extra}]"'
        ) from error
