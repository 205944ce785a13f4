"""What a user can say about how to read their files."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    #: A Python codec name; worked out from the file when None.
    encoding: str | None = None
    #: Field (``text``, ``id``, ``date``, ...) to the column that holds it, where its name is not a usual one.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: The one worksheet to read; every sheet that has a text column when None.
    sheet: str | None = None
    #: The file ending to read standard input as.
    stdin_format: str = "txt"
