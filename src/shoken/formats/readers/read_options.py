"""What a user can say about how to read their files."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shoken.errors import ShokenError

DATE_ORDERS = ("ymd", "dmy", "mdy")


@dataclass(frozen=True)
class ReadOptions:
    #: A Python codec name; worked out from the file when None.
    encoding: str | None = None
    #: Field (``text``, ``id``, ``date``, ...) to the column that holds it, where its name is not a usual one.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: The one worksheet to read; every sheet that has a text column when None.
    sheet: str | None = None
    #: A file ending, such as ``csv``, to read every input as; otherwise its own ending or its content decides.
    format: str | None = None
    #: How to read dates such as 01/02/03, which are otherwise refused.
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ShokenError(f"There is no date order {self.date_order!r}; choose from {', '.join(DATE_ORDERS)}.")
