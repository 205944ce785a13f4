"""The sheet that a clinician fills in, and reading it back however it was sorted, cut down or saved."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import fastexcel

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.readers.decoding import open_text
from shoken.formats.writers import excel
from shoken.formats.writers.localised import Wording
from shoken.languages import language_data
from shoken.languages.folding import fold

_COLUMNS = ("verdict", "answer", "sentence", "text", "patient_id", "date", "report_id", "question", "row_code")
_CODE = re.compile(r"V(\d{1,9})-\d+-[0-9a-f]{6}")


def write_sheet(path: Path, sample: dict[str, Any], wording: Wording) -> None:
    if path.exists():
        raise ShokenError(f"{path} exists, and may hold someone's verdicts. Name a new file.")
    words, marks, question = wording.page("validation"), wording.page("verdicts"), wording.search(sample["filters"])
    offered = {True: marks["right"][0], False: marks["wrong"][0]}
    rows = [
        (
            offered.get(row["correct"]),
            words["yes" if row["stratum"] == "hit" else "no"],
            *(row[name] for name in _COLUMNS[2:-2]),
            question,
            row["code"],
        )
        for row in sample["rows"]
    ]

    def finish(book: Any, sheet: Any) -> None:
        sheet.set_column(0, 0, 18, book.add_format({"valign": "top", "bg_color": "#FFF8DC", "border": 4}))
        sheet.fit_to_pages(1, 0)
        choices = {"validate": "list", "source": list(offered.values()), "show_error": False}
        sheet.data_validation(1, 0, len(rows), 0, choices | {"input_message": words["ask"]})

    columns = {wording.heading(name): date if name == "date" else str for name in _COLUMNS}
    with write_atomically(path) as file:
        excel.write_sheets(file, [(wording.sheet("sample"), columns, rows)], finish)


def read_sheet(path: Path) -> tuple[int, dict[str, bool]]:
    """The sample's number and the verdicts by their rows' codes. Empty and unsure rows are left out."""
    meanings: dict[str, bool | None] = {"": None}
    for data in language_data("pages").values():
        for name, meaning in (("right", True), ("wrong", False), ("unsure", None)):
            meanings |= dict.fromkeys(map(_plain, data["verdicts"][name]), meaning)
    headings = {fold(data["columns"]["verdict"]) for data in language_data("tables").values()}
    verdicts: dict[str, bool] = {}
    numbers, odd = set(), []
    for grid in _grids(path):
        column = None
        for line, row in enumerate(grid, 1):
            code = next(filter(None, (_CODE.fullmatch(cell.strip()) for cell in row)), None)
            if not code:
                column = next((x for x, cell in enumerate(row) if fold(cell) in headings), column)
            elif column is not None:
                numbers.add(int(code[1]))
                if (mark := _plain("".join(row[column : column + 1]))) not in meanings:
                    odd.append(str(line))
                elif (verdict := meanings[mark]) is not None and verdicts.setdefault(code[0], verdict) != verdict:
                    raise ShokenError(
                        f"{path}, row {line}: the same report is marked both right and wrong.", "verdict_conflict", line
                    )
    if odd:
        raise ShokenError(
            f"{path}, row {', '.join(odd[:20])}: write right or wrong, or nothing. No verdict was kept.",
            "verdict_unclear",
            ", ".join(odd[:20]),
        )
    if len(numbers) != 1:
        raise ShokenError(
            f"{path} is not one sample's sheet. Keep its headings and its column of row codes.", "verdict_sheet"
        )
    return numbers.pop(), verdicts


def _plain(cell: str) -> str:
    return "".join(fold(cell).replace("\ufe0f", "").split()).removesuffix(".0").rstrip(".。")


def _grids(path: Path) -> Iterator[Sequence[Sequence[str]]]:
    content = path.read_bytes()
    try:
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            text = open_text(io.BytesIO(content), content, None).read()
            for delimiter in ",\t;":  # only the right one gives a cell that is a row's code
                yield list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        else:
            book = fastexcel.read_excel(content)
            for name in book.sheet_names:
                yield (
                    book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
                    .to_polars()
                    .fill_null("")
                    .rows()
                )
    except (fastexcel.FastExcelError, csv.Error):
        raise ShokenError(
            f"{path} is not a workbook or a CSV file, or is damaged, or has a password.", "verdict_sheet"
        ) from None
