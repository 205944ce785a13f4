"""Results on standard output, as JSON or as tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def print_json(value: object) -> None:
    import orjson

    print(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A float is a fraction, and is shown as a percentage. Text is never read as markup or as a terminal's command."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from shoken.formats.views.terminal import harmless

    def shown(cell: object) -> Text:
        return Text(harmless(f"{100 * cell:.1f}" if isinstance(cell, float) else "" if cell is None else str(cell)))

    rows = list(rows)
    table = Table(title=Text(harmless(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    for index, name in enumerate(header):
        numeric = any(isinstance(row[index], int | float) for row in rows)
        table.add_column(shown(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(shown, row))
    Console().print(table)


def print_lines(rows: Iterable[Sequence[object]]) -> None:
    """One line for each row, with tabs between its cells, so that grep and wc work."""
    from shoken.formats.views.terminal import harmless

    for row in rows:
        print("\t".join(harmless(" ".join(str(cell or "").split())) for cell in row))


def print_records(title: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> None:
    print_table(title, columns, ([*map(record.get, columns)] for record in records))


def print_scores(title: str, scores: Mapping[str, Mapping[str, Any]], *more: str) -> None:
    """A row for each name, unless neither side ever has it."""
    rows = ({"": name, **row} for name, row in scores.items() if row.get("gold", 1) or row["predicted"])
    print_records(title, ("", "precision", "recall", "f1", *more, "gold"), rows)
