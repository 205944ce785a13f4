"""The data card. It is made from counts and published entries alone."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from shoken.dataset.published import Entry
from shoken.dataset.splits import SPLITS
from shoken.labeling import Scheme

_DATA = Path(__file__).parent / "data"


def data_card(
    entries: list[Entry], scheme: Scheme, reports: Counter[str], files: Counter[str], facts: dict[str, Any]
) -> str:
    """``reports`` and ``files`` count the inputs by reason, with the empty string for those kept."""
    groups = [*([entry for entry in entries if entry["split"] == split] for split in SPLITS), entries]
    views = [Counter(view for entry in group for view in entry["views"]) for group in groups]
    overview = {
        "Patients": [len({entry["subject_id"] for entry in group}) for group in groups],
        "Studies": [len(group) for group in groups],
        "Images": [count.total() for count in views],
        **{f"{view} images": [count[view] for count in views] for view in ("PA", "AP") if views[-1][view]},
        "Lateral images": [count["lateral"] for count in views],
    }
    positives = [Counter(label for entry in group for label in entry["labels"]) for group in groups]
    shares = {name: f"{positives[-1][name] / len(entries):.2%}" for name in scheme.names}
    labels = [
        (name, label.english, positives[-1][name], shares[name], *(count[name] for count in positives[:-1]))
        for name, label in scheme.labels.items()
    ]
    ages = sorted(entry["age"] for entry in entries if entry["age"] is not None)
    source = (_DATA / "card.md").read_text(encoding="utf-8")
    template: Template = Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        facts,
        row=_row,
        scheme=scheme.name,
        splits=[split for split, group in zip(SPLITS, groups, strict=False) if group],
        overview=overview,
        labels=labels,
        ages=ages,
        sexes=Counter(entry["sex"] for entry in entries),
        flows=[_flow("Reports", reports), _flow("Files", files)],
    )


def _row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(f"{c:,}" if isinstance(c, int) else str(c).replace("|", r"\|") for c in cells) + " |"


def _flow(noun: str, counts: Counter[str]) -> tuple[str, list[tuple[object, ...]]]:
    left = counts.total()
    steps: list[tuple[object, ...]] = [("In the export", "", "", left)]
    for reason, meaning in tomllib.loads((_DATA / "reasons.toml").read_text(encoding="utf-8"))[noun].items():
        if counts[reason]:
            left -= counts[reason]
            steps.append((f"`{reason}`", meaning, counts[reason], left))
    return noun, [*steps, ("**Kept**", "", "", f"**{counts['']:,}**")]
