"""An overview as charts and lists."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from shoken.evaluation.overview.bar_charts import bars, columns, months_up_to
from shoken.formats.views.elements import Element, element, report_link, table
from shoken.formats.writers.localised import Wording

#: Each doubt, and what it is a share of.
DOUBTS = {"unknown": "findings", "siteless": "findings", "refused": "reports"}
_BARS, _SHIFTS = 12, 6


def overview_page(counts: dict[str, Any], wording: Wording) -> Element:
    words, total = wording.page("overview"), counts["total"]
    months = months_up_to([row["name"] for row in counts["month"] if row["name"]])

    def charts(groups: dict[str, Any], field: str, among: str | None = None) -> Element:
        style, panels = ".1%" if among else ",", []
        for group in ("month", "facility", "modality"):
            rows, title = groups[group], words[group]
            values = {row["name"]: row[field] / (row[among] or 1) if among else row[field] for row in rows}
            shown = months if group == "month" else sorted(values, key=lambda name: -values[name])[:_BARS]
            if group == "month":
                chart = columns(title, months, values, style) if months else None
            else:
                chart = bars(title, [(name or words["none"], values[name]) for name in shown], style)
            rest = {row["name"]: row[field] for row in rows if row["name"] not in shown and row[field]}
            note = words["undated" if list(rest) == [None] and group == "month" else "left_out"]
            left_out = element("small", note.format(f"{sum(rest.values()):,}")) if rest else None
            panels.append(element("div.figure", element("h3", title), chart, left_out))
        return element("div.panels", *panels)

    def doubts() -> Iterator[Element]:
        for doubt, among in DOUBTS.items():
            yield element("h2", f"{words[doubt]}: {total[doubt]:,} ({total[doubt] / (total[among] or 1):.1%})")
            if total[doubt]:
                yield charts(counts, doubt, among)
                yield from _examples(doubt, counts[doubt], wording)

    shifts = [
        words["shift"].format(
            *(shift[name] or words["none"] for name in ("facility", "month")),
            words[shift["doubt"]],
            *(f"{shift[name]:.0%}" for name in ("share", "elsewhere")),
        )
        for shift in counts["shifts"][:_SHIFTS]
    ]
    figures = (
        element("div.figure", element("h3", words[name]), element("strong", f"{total[name]:,}"))
        for name in ("reports", "patients", "findings")
    )
    common = [(wording.concept(row["concept"]), row["reports"]) for row in counts["commonest"]]
    each = (
        element("details", element("summary", f"{name}: {count:,}"), charts(row, "reports"))
        for (name, count), row in zip(common, counts["commonest"], strict=True)
    )
    hits = [element("h2", f"{words['search']}: {total['hits']:,}"), charts(counts, "hits")]
    return element(
        "article.sheet",
        element("h1", words["title"]),
        element("p", wording.search(counts["filters"])),
        *(element("p.notice", shift) for shift in shifts),
        element("div.panels", *figures),
        *(hits if counts["searched"] else ()),
        element("h2", words["reports"]),
        charts(counts, "reports"),
        element("h2", words["commonest"]),
        element("small", words["apart"]),
        bars(words["commonest"], common),
        element("details", element("summary", " · ".join(words[g] for g in ("month", "facility", "modality"))), *each),
        element(
            "section.doubts", element("h2", words["doubts"]), element("small.in-file", words["correct"]), *doubts()
        ),
    )


def _examples(doubt: str, rows: list[dict[str, Any]], wording: Wording) -> Iterator[Element]:
    words = wording.page("overview")
    headings = ["", words["count"], words["example"], "", words["close"] if doubt == "unknown" else ""]

    def cells(row: dict[str, Any]) -> tuple[Any, ...]:
        close = ", ".join(map(wording.concept, row.get("suggestions", ())))
        return (
            wording.value(row["term"]) if doubt == "refused" else row["term"],
            row["count"],
            report_link(row),
            row.get("sentence"),
            element("span", close, data_term=row["term"]) if doubt == "unknown" else None,
        )

    yield table(headings, map(cells, rows))
    if doubt == "unknown":
        lines = io.StringIO()
        terms = [(" ".join(row["term"].split()), next(iter(row["suggestions"]), "")) for row in rows]
        csv.writer(lines, lineterminator="\n").writerows(terms)
        template = "term,concept\n" + "".join(f"# {line}\n" for line in lines.getvalue().splitlines())
        yield element("div.terms", element("p", words["add"]), element("pre", template))
        yield element("pre", "shoken structure INPUT -o DB --vocabulary terms.csv")
