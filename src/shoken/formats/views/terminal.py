"""The coloured terminal view."""

import io
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from shoken.formats.record_layout import Layout, View
from shoken.formats.views import facts_of, view_of, without
from shoken.schema.records import Record

_STYLES = {
    "finding": "bold red",
    "diagnosis": "bold magenta",
    "segment": "blue",
    "characteristics": "yellow",
    "temporal_change": "green",
    "measurement_result": "cyan",
    "measurement_item": "cyan",
    "quantity": "cyan",
    "advice": "italic",
}
_CERTAINTIES = {"absent": "not bold dim default", "suspected": "underline"}
#: How narrow a column may be wrapped before the table gives up a spare one.
_WRAPPED = 13
# One character for another, so that offsets hold. A terminal would obey these, or reorder the text around them.
_HARMLESS = {
    **{point: 0x2400 + point for point in range(0x20) if point != 0x0A},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD),
    0x09: 0x20,
    0x0D: 0x0A,
}


def harmless(text: str) -> str:
    """The text with its control characters made visible; its length is unchanged."""
    return text.replace("\r\n", " \n").translate(_HARMLESS)


@dataclass(frozen=True)
class Terminal:
    layout: Layout
    width: int
    colour: bool

    def encode(self, records: list[Record]) -> bytes:
        screen = io.StringIO()
        console = Console(
            file=screen, width=self.width, color_system="standard" if self.colour else None, legacy_windows=False
        )
        for record in records:
            console.print(*self._render(record), "", sep="\n")
        return screen.getvalue().encode(errors="replace")

    def _render(self, record: Record) -> list[RenderableType]:
        shown, view = view_of(self.layout, record)
        text = Text(harmless(shown))
        for start, end, label, certainty in view.highlights:
            text.stylize(f"{_STYLES.get(label, '')} {_CERTAINTIES.get(certainty, '')}".strip(), start, end)
        text.rstrip()
        facts = "".join(f"  {fact}" for fact in facts_of(record))
        parts: list[RenderableType] = [Text.assemble((f" {_cell(record['id'])} ", "bold reverse"), _cell(facts)), text]
        if record["status"] != "ok":
            parts.append(Text(_cell(f"{record['status']}: {record.get('reason', '')}"), "bold yellow"))
        elif not view.lines:
            parts.append(Text(f"No {self.layout.name}.", "dim"))
        else:
            parts.append(self._table(view))
        return parts + [Text.assemble((f"{heading}: ", "bold"), _cell(note)) for heading, note in view.notes]

    def _table(self, view: View) -> Table:
        for heading in view.spare:
            columns = zip(view.header, *(line.cells for line in view.lines), strict=True)
            if sum(min(max(map(cell_len, column)), _WRAPPED) + 2 for column in columns) > self.width:
                view = without(view, [heading])
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading in view.header:
            table.add_column(Text(_cell(heading)), overflow="fold")
        for line in view.lines:
            if line.heading:
                table.add_row(Text(line.heading, "italic"))
            table.add_row(*(Text(_cell(c)) for c in line.cells), style="dim" * (line.certainty == "absent"))
        return table


def _cell(text: str) -> str:
    return harmless("".join(text.splitlines()))
