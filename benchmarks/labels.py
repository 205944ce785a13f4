"""Accuracy and speed of the labeler, and speed of scoring: python benchmarks/labels.py FILE...

Each file holds labelled reports, as JSON Lines or markup. Odd and even rows are also scored apart, so that errors can
be read on one half and the other kept as a check.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import shoken
from shoken.batch.jobs import LabelJob
from shoken.evaluation.label_scores import evaluate_labels
from shoken.formats.annotated import read_annotated
from shoken.labeling import derive_labels


def milliseconds(work: Callable[[], object], count: int) -> str:
    started = time.process_time()
    work()
    return f"{1000 * (time.process_time() - started) / count:.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    labeler = LabelJob(arguments.model).load()
    print("file\trows\treports\tmacro F1\tweighted F1\tmicro F1\tmacro kappa\tfalse normal")
    everything = []
    for path in arguments.files:
        pairs = [(record, labeler(record)) for record in read_annotated([path]) if "labels" in record]
        everything += pairs
        for rows, part in (("all", pairs), ("odd", pairs[::2]), ("even", pairs[1::2])):
            scores = evaluate_labels(part, labeler.scheme)
            figures = [*(scores[mean]["f1"] for mean in ("macro", "weighted", "micro")), scores["macro"]["kappa"]]
            cells = (f"{100 * figure:.1f}" for figure in (*figures, scores["false_normal"]))
            print(path.name, rows, len(part), *cells, sep="\t")

    reports, records = zip(*everything, strict=True)
    texts, size, model = [report["text"] for report in reports], len(reports), arguments.model
    others = [*texts[1:], texts[0]]
    print(f"\nModel {records[0]['model']}; one process, {sum(map(len, texts)) // size} characters a report.")
    print("label, a report:", milliseconds(lambda: list(map(labeler, reports)), size))
    if "findings" in records[0]:
        print("  of which from graphs to labels:", milliseconds(lambda: list(map(derive_labels, records)), size))
    shoken.reward(texts, texts, model=model)
    generated = [f"{text}。" for text in others]
    print("reward, a new text:", milliseconds(lambda: shoken.reward(generated, texts, model=model), size))
    print(
        "score, a pair:", milliseconds(lambda: shoken.score(others, texts, model=model, resamples=0, workers=0), size)
    )
    print("score with intervals:", milliseconds(lambda: shoken.score(others, texts, model=model, workers=0), size))


if __name__ == "__main__":
    main()
