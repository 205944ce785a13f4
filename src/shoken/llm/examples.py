"""Prompts, and annotated reports as the questions and answers that a model is shown."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import orjson

from shoken.extraction.structurer import Structurer, split_sections
from shoken.interpreting import interpret
from shoken.labeling import Scheme, derive_labels
from shoken.languages.patterns import merged_data
from shoken.languages.sections import find_sections
from shoken.schema.graphs import with_graphs
from shoken.schema.marks import Mark, annotations
from shoken.schema.markup import render
from shoken.schema.records import Graphed, Report

Example = tuple[str, str]

_PROMPTS = Path(__file__).parent / "data"


def structurer_prompt() -> str:
    words = {key: ("\n" if key == "examples" else ", ").join(own) for key, own in merged_data("prompts").items()}
    return (_PROMPTS / "structurer.txt").read_text(encoding="utf-8").format(**words)


def section_as_markup(text: str, marks: Sequence[Mark]) -> str:
    return render(with_graphs({"text": text}, annotations(text, marks))).replace("\\r\n", "\n")


def structurer_examples(records: Sequence[Graphed], shots: int, seed: int) -> list[Example]:
    """Every section of ``shots`` reports drawn at random."""
    return [
        (section_as_markup(text, []), section_as_markup(text, marks))
        for record in Random(seed).sample(records, min(shots, len(records)))
        for _, text, marks in split_sections(record)
    ]


def labeler_prompt(scheme: Scheme) -> str:
    lines = []
    for label in scheme.labels.values():
        line = f"- {label.name}: {label.english}."
        if concepts := sorted({c.lstrip("=").replace("_", " ") for rule in label.rules for c in rule.concepts}):
            line += f" Covers: {', '.join(concepts)}."
        if label.threshold:
            line += f" Also {label.threshold.names[0]} above {label.threshold.above}."
        if label.name == scheme.normal:
            line += " Only if the report states no abnormality at all, listed here or not. A device is no abnormality."
        lines.append(line)
    return (_PROMPTS / "labeler.txt").read_text(encoding="utf-8") + "\n".join(lines) + "\n"


def body_parts(record: Report) -> list[tuple[int, int]]:
    sections = find_sections(record["text"], record.get("sections", ()))
    return [(section["start"], section["end"]) for section in sections if section["label"] != "history"]


def question_for(record: Report) -> str:
    """The findings and impression. The history and the clinical fields make no label positive, and are not sent."""
    return "\n".join(record["text"][start:end] for start, end in body_parts(record))


def labeler_examples(
    records: Sequence[Graphed], scheme: Scheme, structurer: Structurer, shots: int, seed: int
) -> tuple[list[Example], list[str]]:
    """Reports drawn at random until each label is in ``shots`` of them, and the labels that fell short.

    The quotations come from a report's finding graphs, so one is used only if those show all its labels.
    """
    scheme.check_labels(records)
    wanted = Counter(dict.fromkeys(scheme.names, shots))
    examples = []
    for record in Random(seed).sample(records, len(records)):
        names = [name for name in scheme.names if name in record["labels"]]
        if not any(wanted[name] for name in names):
            continue
        graphs = record.copy() if record.get("entities") else structurer(record)
        graphs["sections"] = find_sections(record["text"], record.get("sections", ()))
        derived = derive_labels(interpret(graphs, structurer.vocabulary), scheme, structurer.vocabulary)
        if set(names) <= set(derived["labels"]):
            wanted -= Counter(names)
            labels = [
                {
                    "label": n,
                    "quote": derived["evidence"][n][0]["text"],
                    "suspected": derived["certainty"][n] != "definite",
                }
                for n in names
            ]
            examples.append((question_for(record), orjson.dumps({"labels": labels}).decode()))
    return examples, list(+wanted)
