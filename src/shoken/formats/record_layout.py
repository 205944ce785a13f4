"""How one kind of record is laid out as table rows and for reading. Every output format works from this alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from shoken.schema.records import FIELDS, Record

#: Column name to ``str``, ``int``, ``float``, ``bool`` or ``datetime.date``. Any cell may be None.
Columns = Mapping[str, type]
Row = Sequence[Any]


class Highlight(NamedTuple):
    start: int
    end: int
    #: An entity or remark label, which picks the colour.
    label: str
    #: ``absent`` and ``suspected`` are drawn differently from anything else.
    certainty: str = ""


class Line(NamedTuple):
    """One line of the table beside a report."""

    cells: Sequence[str]
    certainty: str = ""
    #: Indices of the highlights that are this line's evidence.
    evidence: Sequence[int] = ()
    #: A heading over this line, such as the section that it opens.
    heading: str = ""


class View(NamedTuple):
    """What the terminal and the HTML page show for one report. Columns that are empty throughout are left out."""

    highlights: Sequence[Highlight]
    header: Sequence[str]
    lines: Sequence[Line]
    #: Shown under the table, as (heading, text).
    notes: Sequence[tuple[str, str]] = ()
    #: Headings of the columns that a narrow terminal can do without, the least needed first.
    spare: Sequence[str] = ()


class Layout(Protocol):
    """It is sent to worker processes, so it must pickle. It is asked only about records whose status is ``ok``."""

    @property
    def name(self) -> str:
        """What the rows are, such as ``findings``; it names the worksheet and the page."""

    @property
    def columns(self) -> Columns:
        """The layout's own columns. Tables put the id and status before them, and the input's other columns after."""

    def rows(self, record: Record) -> Iterable[Row]: ...

    def view(self, record: Record) -> View: ...


#: What a table carries over from a record, where any record has it.
CARRIED = (*FIELDS, "source")


def table_columns(layout: Layout) -> dict[str, type]:
    return {"id": str, "status": str, **layout.columns, "reason": str}


def table_rows(layout: Layout, record: Record) -> list[Row]:
    """The record's cells under `table_columns`. Every report has at least one row."""
    rows = list(layout.rows(record)) if record["status"] == "ok" else []
    name, status, reason = record["id"], record["status"], record.get("reason")
    return [(name, status, *row, reason) for row in rows or [[None] * len(layout.columns)]]


def free_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Headings for the input's own columns: one that is already in use gets ``input_`` in front."""
    used, free = set(taken), []
    for name in names:
        while name in used:
            name = f"input_{name}"
        used.add(name)
        free.append(name)
    return free
