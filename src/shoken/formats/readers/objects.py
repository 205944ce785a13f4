"""Reports from Python and JSON values: a text, a table's row, or a record that shoken wrote."""

from collections.abc import Mapping
from typing import Any, cast

from shoken.formats.readers.columns import TEXT_FIELDS, match_columns, no_text_column
from shoken.formats.readers.prose import check_unread
from shoken.formats.readers.read_options import ReadOptions
from shoken.formats.readers.source import Source
from shoken.formats.readers.table_rows import report_from_row
from shoken.schema.labelled import Labelled
from shoken.schema.records import FIELDS, RESULTS, SECTIONS, Part, Report

#: Any of these beside ``text`` tells a record from a row that happens to have columns of the same names.
_SIGNS_OF_A_RECORD = {"entities": list, "sections": list, "id_generated": bool}
#: What does not go through a record's columns again: results, and what is already part of its text.
_REDONE = ({*RESULTS, *Labelled.__annotations__} - {"id", *FIELDS} | {*TEXT_FIELDS}) - {"text"}


def report_from_object(item: Any, options: ReadOptions, number: int) -> Report:
    if isinstance(item, Mapping):
        if (report := report_from_mapping(item, options, number)) is None:
            raise no_text_column(f"Row {number}", options.columns, list(map(str, item)))
        return report
    if isinstance(item, str) or item is None or isinstance(item, float) or type(item).__name__ == "NAType":
        return {"id": str(number), "id_generated": True, "text": item if isinstance(item, str) else ""}
    raise TypeError(f"Report {number} is a {type(item).__name__}, and not a text or a dictionary.")


def report_from_mapping(
    row: Mapping[Any, Any], options: ReadOptions, number: int, place: str = "", source: Source | None = None
) -> Report | None:
    """The report, or None when there is no text column. The ``source`` is told which columns were read."""
    if isinstance(row.get("text"), str) and any(isinstance(row.get(k), t) for k, t in _SIGNS_OF_A_RECORD.items()):
        return _report_from_record(row, options, number, place)
    cells = {str(name): value for name, value in row.items()}
    if "text" in cells and isinstance(cells.get("findings"), list):  # another tool's results
        options = ReadOptions(columns={"text": "text", **options.columns}, date_order=options.date_order)
    columns = match_columns(list(cells), options.columns)
    if source:
        source.note_columns(cells, columns)
    if not columns or any(isinstance(cells[name], Mapping) for field, name in columns.items() if field in TEXT_FIELDS):
        return None
    check_unread(cells, columns, options.columns, place or f"Row {number}")
    return report_from_row(cells, columns, number, options.date_order, place)


def _report_from_record(record: Mapping[str, Any], options: ReadOptions, number: int, place: str) -> Report | None:
    """What a reader gave for this record, without the results."""
    row = {name: value for name, value in record.items() if name not in _REDONE}
    if not (columns := match_columns(list(row), {"text": "text", **options.columns})):
        return None
    report = cast(dict[str, Any], report_from_row(row, columns, number, options.date_order, place))
    kept = ["source", "clinical_diagnosis", "clinical_description"]
    if record.get("status") == "unreadable":
        kept += ["status", "reason"]
    report |= {name: record[name] for name in kept if isinstance(record.get(name), str)}
    if record.get("id_generated") is True:
        report["id_generated"] = True
    if _cover(record.get("sections"), report["text"]):
        report["sections"] = [{key: span[key] for key in ("label", "start", "end")} for span in record["sections"]]
    if _cover(record.get("parts"), report["text"]) and all(
        Part.__required_keys__ <= set(p) <= set(Part.__annotations__) for p in record["parts"]
    ):
        report["parts"] = record["parts"]
    if isinstance(record.get("meta"), dict):
        report["meta"] = record["meta"] | report.get("meta", {})
    return cast(Report, report)


def _cover(sections: Any, text: str) -> bool:
    """Whether these are sections of this text, and leave none of it out. They are not if the text has been edited."""
    end = 0
    try:
        for span in sections:
            if span["label"] not in SECTIONS or not end <= span["start"] <= span["end"] <= len(text):
                return False
            if text[end : span["start"]].strip():
                return False
            end = span["end"]
        return bool(sections) and not text[end:].strip()
    except (TypeError, KeyError):
        return False
