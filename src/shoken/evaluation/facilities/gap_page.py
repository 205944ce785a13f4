"""An analysis as one HTML page that loads nothing, runs nothing and holds no report text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from shoken.evaluation.facilities import gap_plots, gap_tables
from shoken.formats.atomic import write_file


def write_page(result: dict[str, Any], path: Path) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "assets"), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("analysis.html").render(result=result, plots=gap_plots, tables=gap_tables)
    write_file(path, page.encode())
