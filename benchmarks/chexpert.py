"""Accuracy of the CheXpert scheme: python benchmarks/chexpert.py

Every third report is held out: its errors are never printed. Labels are compared as given, with no parents added.
"""

from pathlib import Path

import shoken
from shoken.evaluation.label_scores import evaluate_labels
from shoken.labeling import load_scheme
from shoken.schema.records import Report

SCHEME = load_scheme("chexpert")
NAMES = dict(zip("NWCOLESPAXFTRD", SCHEME.names, strict=True))


def main() -> None:
    print("file\trows\treports\tmacro F1\tmicro F1\tall labels right")
    for path in sorted((Path(__file__).parent / "data").glob("chexpert*.txt")):
        pairs: list[tuple[Report, Report]] = []
        for index, line in enumerate(path.read_text(encoding="utf-8").splitlines()[1:]):
            letters, text = line.split("|")
            wanted = [name for letter, name in NAMES.items() if letter in letters]
            given = shoken.label(text, scheme="chexpert")
            pairs.append(({"id": str(index), "text": text, "labels": wanted}, given))
            if wanted != given["labels"] and index % 3 != 2:
                print(f"  {given['labels']} for {line}")
        for rows, part in (("all", pairs), ("held out", pairs[2::3])):
            scores = evaluate_labels(part, SCHEME)
            figures = (f"{100 * scores[mean]['f1']:.1f}" for mean in ("macro", "micro"))
            print(path.name, rows, len(part), *figures, sum(a["labels"] == b["labels"] for a, b in part), sep="\t")


if __name__ == "__main__":
    main()
