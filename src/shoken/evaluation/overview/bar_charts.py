"""Bar charts as SVG elements. Pointing at a bar shows its value."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from shoken.formats.views.elements import Element, element

_WIDTH, _HEIGHT, _LINE, _NAME = 340, 110, 19, 128
#: The latest twenty years, so that one mistyped date cannot squeeze the rest.
_MONTHS = 240


def bars(title: str, values: Sequence[tuple[str, float]], style: str = ",") -> Element:
    most, parts = max((value for _, value in values), default=0) or 1, []
    for at, (name, value) in enumerate(values):
        y, width = at * _LINE, round(value / most * (_WIDTH - _NAME - 54), 1)
        short = name if cell_len(name) <= 21 else set_cell_size(name, 19) + "…"
        parts += [
            element("text", short, x=_NAME - 6, y=y + 13, text_anchor="end"),
            element("rect", element("title", f"{name}: {value:{style}}"), x=_NAME, y=y + 2, width=width, height=14),
            element("text", f"{value:{style}}", x=_NAME + width + 4, y=y + 13),
        ]
    return element("svg", *parts, viewBox=f"0 0 {_WIDTH} {len(values) * _LINE + 1}", role="img", aria_label=title)


def months_up_to(present: Sequence[str]) -> list[str]:
    """Every month from the first to the last, those with no reports too."""
    numbers = [int(month[:-3]) * 12 + int(month[-2:]) - 1 for month in present]
    recent = [number for number in numbers if number > max(numbers) - _MONTHS]
    return [f"{n // 12}-{n % 12 + 1:02}" for n in range(min(recent), max(recent) + 1)] if recent else []


def columns(title: str, months: Sequence[str], values: Mapping[str, float], style: str = ",") -> Element:
    most, step = max(values.get(month, 0) for month in months), min((_WIDTH - 44) / len(months), 60)
    parts = [
        element("text", f"{most:{style}}", x=40, y=14, text_anchor="end"),
        element("text", "0", x=40, y=_HEIGHT + 6, text_anchor="end"),
        element("line", x1=44, x2=_WIDTH, y1=_HEIGHT + 6, y2=_HEIGHT + 6, stroke="#9aa5b5"),
    ]
    for at, month in enumerate(months):
        x, height = round(44 + at * step, 1), round(values.get(month, 0) / (most or 1) * _HEIGHT, 1)
        tip = element("title", f"{month}: {values.get(month, 0):{style}}")
        parts.append(
            element("rect", tip, x=x, y=round(_HEIGHT + 6 - height, 1), width=f"{step * 0.8:.1f}", height=height)
        )
        if at % -(-len(months) // 4) == 0 and x < _WIDTH - 44:
            parts.append(element("text", month, x=x, y=_HEIGHT + 20))
    return element("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT + 24}", role="img", aria_label=title)
