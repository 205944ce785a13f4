"""Records for people to read: in a terminal, or on a page."""

from collections.abc import Container

from shoken.formats.record_layout import Layout, Line, View
from shoken.schema.records import Record

#: How much of a report that has no result is shown.
EXCERPT = 500


def view_of(layout: Layout, record: Record) -> tuple[str, View]:
    """The text to show and the view of it, without the columns that are empty throughout."""
    if record["status"] != "ok":
        text = record.get("text", "")
        return text[:EXCERPT] + "…" * (len(text) > EXCERPT), View((), (), ())
    view = layout.view(record)
    empty = [name for x, name in enumerate(view.header) if not any(line.cells[x] for line in view.lines)]
    return record["text"], without(view, empty)


def without(view: View, headings: Container[str]) -> View:
    kept = [x for x, name in enumerate(view.header) if name not in headings]
    lines = [Line([line.cells[x] for x in kept], *line[1:]) for line in view.lines]
    return view._replace(header=[view.header[x] for x in kept], lines=lines)


def facts_of(record: Record) -> list[str]:
    """What is said of a report beside its id."""
    patient = record.get("patient_id")
    facts = (patient and f"patient {patient}", record.get("date"), record.get("modality"), record.get("facility"))
    return [fact for fact in (*facts, record.get("report_status")) if fact]
