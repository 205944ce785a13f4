"""A table's status column, and its flag for deleted rows, as a ``report_status``."""

from collections.abc import Mapping
from functools import lru_cache

from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.schema.editions import AMENDED, APPENDED, FINAL, PRELIMINARY, WITHDRAWN

#: The fields that `read_status` reads. Their cells also stay in ``meta``, unless the column has the first one's name.
STATUS_FIELDS = ("report_status", "withdrawn_flag")
#: Where in ``meta`` a status cell goes whose word is not known.
UNREAD_STATUS = "unread_status"


def read_status(cells: Mapping[str, str]) -> str | None:
    """The status, if the row has one that is known."""
    word, flag = (cells.get(field, "").strip() for field in STATUS_FIELDS)
    if flag and (cue("flagged", file="statuses").fullmatch(fold(flag)) or _status_of(flag) == WITHDRAWN):
        return WITHDRAWN
    return _status_of(word)


@lru_cache(maxsize=256)
def _status_of(word: str) -> str | None:
    """The whole cell must be the word: "approval cancelled" is no withdrawal, and "not final" is not final."""
    plain = fold(word[:100]).lstrip("0123456789:.")
    statuses = (PRELIMINARY, FINAL, AMENDED, APPENDED, WITHDRAWN)
    return next((status for status in statuses if cue(status, file="statuses").fullmatch(plain)), None)
