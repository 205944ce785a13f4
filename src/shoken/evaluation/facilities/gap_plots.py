"""An analysis as Vega-Lite charts, drawn to SVG so that the page needs no script."""

from random import Random
from typing import Any

from shoken.errors import needs_extra
from shoken.evaluation.complexity import COMPLEXITY
from shoken.evaluation.facilities.gap_tables import SIGNIFICANT
from shoken.evaluation.graph_scores import TITLES

with needs_extra("analysis"):
    import vl_convert

Spec = dict[str, Any]

_POINTS = 400
_COLOURS = ["#2f6fde", "#e8832a", "#2a9d62", "#a055d7", "#d6455d", "#15a5af", "#8a6d3b", "#667085"]
_STYLE = {
    "background": "transparent",
    "view": {"stroke": None},
    "range": {"category": _COLOURS},
    "axis": {"gridColor": "#eceef2", "domain": False, "ticks": False, "labelPadding": 6, "labelFontSize": 11},
    "header": {"labelFontSize": 13, "labelFontWeight": "bold", "title": None},
    "legend": {"orient": "top", "labelFontSize": 12, "labelLimit": 300},
}


def draw(spec: Spec) -> str:
    return vl_convert.vegalite_to_svg({**spec, "config": _STYLE}, allowed_base_urls=[])


def facility_plot(result: dict[str, Any]) -> str:
    values = [
        {"model": name, "facility": facility, "metric": TITLES[metric], "F1": 100 * score["f1"]}
        for name, model in result["models"].items()
        for facility, scores in model["facilities"].items()
        for metric, score in scores.items()
    ]
    encoding = {
        "x": {"field": "F1", "type": "quantitative", "scale": {"zero": False}},
        "y": {"field": "facility", "title": None, "axis": {"grid": True}},
    }
    return _by_metric(values, {"type": "circle", "size": 90, "opacity": 0.85}, encoding, {"step": 26})


def correlation_plot(result: dict[str, Any]) -> str:
    values = [
        {"model": name, "key": key.upper(), "metric": TITLES[metric], "r": own["r"], "sure": own["p"] < SIGNIFICANT}
        for name, model in result["models"].items()
        for key, metrics in model["correlations"].items()
        for metric, own in metrics.items()
        if own["r"] is not None
    ]
    encoding = {
        "x": {"field": "r", "type": "quantitative", "title": "Pearson's r"},
        "y": {"field": "key", "title": None, "sort": None},
        "yOffset": {"field": "model", "sort": None},
        "opacity": {"condition": {"test": "datum.sure", "value": 1}, "value": 0.3},
    }
    return _by_metric(values, {"type": "bar"}, encoding, 120 + 120 * len(result["models"])) if values else ""


def scatter_plots(result: dict[str, Any], name: str) -> str:
    """Each report's FGS against each metric. The line is fitted to all reports, of which a sample is drawn."""
    reports = [r for r in result["reports"] if r["facility"] not in result["home"] and r["f1"][name]["fgs"] is not None]
    panels = []
    for key, title in COMPLEXITY.items():
        if result["models"][name]["correlations"][key]["fgs"]["r"] is None:
            continue
        values = [{"x": x, "y": 100 * r["f1"][name]["fgs"]} for r in reports if (x := r["complexity"][key]) is not None]
        sample = Random(0).sample(values, min(len(values), _POINTS))
        points = {"data": {"values": sample}, "mark": {"type": "circle", "size": 14, "opacity": 0.3, "aria": False}}
        line = {
            "data": {"values": values},
            "transform": [{"regression": "y", "on": "x"}],
            "mark": {"type": "line", "color": _COLOURS[1], "clip": True},
        }
        encoding = {
            "x": {"field": "x", "type": "quantitative", "title": title, "axis": {"tickCount": 4}},
            "y": {"field": "y", "type": "quantitative", "title": "FGS", "scale": {"domain": [0, 100]}},
        }
        panels.append({"layer": [points, line], "encoding": encoding, "width": 160, "height": 130})
    return draw({"concat": panels, "columns": 5}) if panels else ""


def _by_metric(values: list[dict[str, Any]], mark: Spec, encoding: Spec, height: int | Spec) -> str:
    shared = {
        "color": {"field": "model", "title": None, "sort": None},
        "column": {"field": "metric", "sort": list(TITLES.values())},
    }
    return draw(
        {"data": {"values": values}, "mark": mark, "encoding": encoding | shared, "width": 245, "height": height}
    )
