"""A validation's result, on one printable page."""

from typing import TYPE_CHECKING, Any

from shoken.evaluation.validation.stratified_intervals import Estimate
from shoken.formats.views.elements import Element, element, report_link, table
from shoken.formats.writers.localised import Wording

if TYPE_CHECKING:
    from shoken.evaluation.validation.validating import Validation

#: A miss that has none of the search's words has no sentence, and the report's end stands for it.
_ENDING = 200


def _quoted(row: dict[str, Any]) -> str:
    return str(row["sentence"] or "…" * (len(row["text"]) > _ENDING) + row["text"][-_ENDING:])


def validation_page(result: "Validation", wording: Wording) -> Element:
    words, sample, margin = wording.page("validation"), result.sample, f"{result.precision * 100:g}%"

    def figure(name: str, estimate: Estimate | None) -> Element:
        shown = [element("p", words["unknown"])]
        if estimate:
            ends = words["interval"].format(f"{estimate.low:.1%}", f"{estimate.high:.1%}")
            shown = [element("strong", f"{estimate.value:.1%}"), element("p", ends)]
        return element("div.figure", element("h3", words[name]), *shown, element("small", words[f"{name}_means"]))

    total = f"{sum(own['reports'] for own in sample['strata'].values()):,}"
    groups = [
        (words[name], own["reports"], own["checked"], own["wrong"], result.more[name] if result.more else "")
        for name, own in sample["strata"].items()
        if own["reports"]
    ]
    errors = [
        (words["false_hit" if row["stratum"] == "hit" else "miss"], report_link(row), _quoted(row))
        for row in result.errors
    ]
    needed = sum((result.more or {}).values())
    models = ", ".join(map(wording.value, (sample["model"] or "").split(", ")))
    about = words["drawn"].format(sample["validation"], sample["drawn_on"], sample["seed"], total, models)
    return element(
        "article.sheet",
        element("h1", words["title"]),
        element("h2", wording.search(sample["filters"])),
        element("small", about),
        element("div.panels", figure("ppv", result.ppv), figure("sensitivity", result.sensitivity)),
        element("p.notice", words["unchecked"].format(result.unchecked)) if result.unchecked else None,
        table([*(words[n] for n in ("group", "reports", "checked", "wrong")), words["more"].format(margin)], groups),
        element("p", words["needed" if needed else "enough"].format(margin, f"{needed:,}")) if result.more else None,
        element("h2", words["errors"]),
        table(["", wording.heading("report_id"), wording.heading("sentence")], errors)
        if errors
        else element("p", words["no_errors"]),
        element("small", words["method"]),
    )
