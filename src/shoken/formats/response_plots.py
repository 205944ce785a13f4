"""Waterfall and spider plots of RECIST assessments, as SVG shapes that the page draws and a file holds."""

import re
from collections.abc import Iterable
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.patients.malignancy import rules
from shoken.patients.recist import Assessment

#: An element's name, its attributes, and its children or its text.
Shape = tuple[str, dict[str, Any], "list[Shape] | str"]

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 300, 50, 90, 30, 40
_COLOURS = {"CR": "#2e7d32", "PR": "#1a8a93", "SD": "#b7791f", "PD": "#c53030", "NE": "#8a94a3"}
_GREY = "#7a8494"
#: Above so many patients their ids would overlap, and show only under the pointer.
_LABELLED = 12
_TITLES = {"waterfall": "Best change from baseline", "spider": "Change over time, in weeks from baseline"}
_NOT_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")


def plots_of(assessments: Iterable[Assessment]) -> dict[str, Shape]:
    """Both plots, or none if no patient has a sum after the baseline."""
    courses = [list(own) for _, own in groupby(assessments, lambda row: (row["facility"], row["patient_id"]))]
    courses = [own for own in courses if len(_sized(own)) > 1]
    return {"waterfall": _waterfall(courses), "spider": _spider(courses)} if courses else {}


def write_plots(path: str | Path, assessments: Iterable[Assessment]) -> None:
    """Save both in one ``.svg``."""
    if Path(path).suffix.lower() != ".svg":
        raise ShokenError(f"{path}: a plot's name must end in .svg.")
    if not (plots := plots_of(assessments)):
        raise ShokenError("There is nothing to plot: no patient has a sum of targets after the baseline.")
    size = {"viewBox": f"0 0 {_WIDTH} {2 * _HEIGHT}", "font-family": "sans-serif", "font-size": 12}
    shapes: list[Shape] = [("rect", {"width": "100%", "height": "100%", "fill": "white"}, [])]
    for at, (name, (_, _, own)) in enumerate(plots.items()):
        title = _text(_LEFT, 16, _TITLES[name], "start", "black")
        shapes.append(("g", {"transform": f"translate(0 {at * _HEIGHT})"}, [title, *own]))
    with write_atomically(Path(path)) as file:
        root = _element(("svg", {"xmlns": "http://www.w3.org/2000/svg", **size}, shapes))
        file.write(ElementTree.tostring(root, encoding="utf-8"))


def _element(shape: Shape) -> ElementTree.Element:
    name, attributes, inside = shape
    element = ElementTree.Element(name, {key: _NOT_XML.sub(" ", str(value)) for key, value in attributes.items()})
    if isinstance(inside, str):
        element.text = _NOT_XML.sub(" ", inside)
    else:
        element.extend(map(_element, inside))
    return element


def _sized(course: list[Assessment]) -> list[tuple[Assessment, float]]:
    return [(row, percent) for row in course if (percent := row["from_baseline_percent"]) is not None]


def _waterfall(courses: list[list[Assessment]]) -> Shape:
    bests = []
    for course in courses:
        # Shrinking after progression is another treatment's.
        end = next((at for at, row in enumerate(course) if row["response"] == "PD"), len(course))
        if sized := _sized(course[1 : end + 1]):
            responses = {row["response"] for row in course[1 : end + 1]}
            bests.append((min(percent for _, percent in sized), next(r for r in _COLOURS if r in responses), course[0]))
    step, marks = min(60, (_WIDTH - _LEFT - _RIGHT) / max(len(bests), 1)), []
    for at, (percent, response, row) in enumerate(sorted(bests, key=lambda best: -best[0])):
        x, height = _LEFT + (at + 0.1) * step, abs(_y(percent) - _y(0)) or 1
        bar: Shape = ("rect", {"x": x, "y": min(_y(percent), _y(0)), "width": 0.8 * step, "height": height}, [])
        label = [_text(x + 0.4 * step, _HEIGHT - 22, row["patient_id"][-8:])] * (len(bests) <= _LABELLED)
        marks.append(_mark(row, response, percent, [bar, *label]))
    return _plot(marks)


def _spider(courses: list[list[Assessment]]) -> Shape:
    def weeks(row: Assessment, course: list[Assessment]) -> float:
        return (row["date"] - course[0]["date"]).days / 7

    tick = ceil(max(weeks(_sized(own)[-1][0], own) for own in courses) / 6) or 1
    scale = (_WIDTH - _LEFT - _RIGHT) / (6 * tick)
    marks = [_text(_LEFT + n * tick * scale, _HEIGHT - 22, str(n * tick)) for n in range(7)]
    for course in courses:
        sized = _sized(course)
        points = [(round(_LEFT + weeks(row, course) * scale, 1), _y(percent)) for row, percent in sized]
        line = {"points": " ".join(f"{x},{y}" for x, y in points), "fill": "none", "stroke": _GREY}
        shapes: list[Shape] = [("polyline", line, [])]
        for (row, _), (x, y) in zip(sized[1:], points[1:], strict=True):
            shapes.append(("circle", {"cx": x, "cy": y, "r": 4, "fill": _COLOURS[row["response"]]}, []))
        if len(courses) <= _LABELLED:
            shapes.append(_text(points[-1][0] + 8, points[-1][1] + 4, course[0]["patient_id"][-10:], "start"))
        marks.append(_mark(course[0], sized[-1][0]["response"], sized[-1][1], shapes))
    return _plot(marks)


def _mark(row: Assessment, response: str, percent: float, shapes: list[Shape]) -> Shape:
    whose = {"data-patient": row["patient_id"], "data-facility": row["facility"] or ""}
    title: Shape = ("title", {}, f"{row['patient_id']} {response} {percent:+g}%")
    return "g", {"fill": _COLOURS[response], **whose}, [title, *shapes]


def _plot(marks: list[Shape]) -> Shape:
    shapes, limits = list[Shape](), rules("recist")
    for percent in (100, limits["progression_percent"], 0, -limits["partial_percent"], -100):
        y = _y(percent)
        line = {"x1": _LEFT, "x2": _WIDTH - _RIGHT, "y1": y, "y2": y, "stroke": _GREY, "stroke-opacity": 0.3}
        shapes += [("line", line, []), _text(_LEFT - 6, y + 4, f"{percent:+}%" if percent else "0%", "end")]
    for at, (response, colour) in enumerate(_COLOURS.items()):
        shapes.append(_text(_WIDTH - _RIGHT - 45 * (len(_COLOURS) - at), 16, f"● {response}", "start", colour))
    return "svg", {"viewBox": f"0 0 {_WIDTH} {_HEIGHT}"}, shapes + marks


def _y(percent: float) -> float:
    """Growth beyond 100% is cut off there."""
    return round(_TOP + (100 - min(percent, 100)) / 200 * (_HEIGHT - _TOP - _BOTTOM), 1)


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = _GREY) -> Shape:
    return "text", {"x": x, "y": y, "text-anchor": anchor, "fill": colour}, text
