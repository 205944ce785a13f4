"""Accuracy of the CheXpert scheme: python benchmarks/chexpert.py

Every third report is held out: its errors are never printed. Parents are added to both sides before comparing.
"""

from pathlib import Path

import shoken
from shoken.labeling import load_scheme

LETTERS = dict(zip(load_scheme("chexpert").names, "NWCOLESPAXFTRD", strict=True))
PARENTS = dict.fromkeys("LESPA", "O") | {"C": "W"}


def with_parents(letters: str) -> set[str]:
    return {*letters, *(PARENTS.get(letter, letter) for letter in letters)}


def main() -> None:
    lines = (Path(__file__).parent / "data" / "chexpert.txt").read_text(encoding="utf-8").splitlines()[1:]
    parts: dict[str, list[tuple[set[str], set[str]]]] = {"development": [], "held out": []}
    for index, line in enumerate(lines):
        letters, text = line.split("|")
        given = "".join(LETTERS[name] for name in shoken.label(text, scheme="chexpert")["labels"])
        gold, predicted = with_parents(letters), with_parents(given)
        parts["held out" if index % 3 == 2 else "development"].append((gold, predicted))
        if gold != predicted and index % 3 != 2:
            print(f"{given}\t{line}")
    for part, pairs in parts.items():
        f1 = 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
        print(f"{part}: {len(pairs)} reports, micro F1 {f1:.1f}")


if __name__ == "__main__":
    main()
