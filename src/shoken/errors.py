"""The errors that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class ShokenError(Exception):
    """Something the user can put right. The message says what, and never quotes report text."""


class LimitError(ShokenError):
    """A report is past one of the stated limits."""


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
