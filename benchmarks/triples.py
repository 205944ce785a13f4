"""How often a right report in other words beats a wrong one in the same words: python benchmarks/triples.py

Every third triple is held out: its errors are never printed. A tie is a loss.
"""

from pathlib import Path

import shoken


def main() -> None:
    lines = (Path(__file__).parent / "data" / "triples.txt").read_text(encoding="utf-8").splitlines()[1:]
    wins: dict[str, list[bool]] = {"development": [], "held out": []}
    for index, line in enumerate(lines):
        _, reference, *generated = line.split("|")
        right, wrong = shoken.reward(generated, reference)
        wins["held out" if index % 3 == 2 else "development"].append(right > wrong)
        if right <= wrong and index % 3 != 2:
            print(f"{right:.2f} {wrong:.2f} {line}")
    for part, won in wins.items():
        print(f"{part}: {sum(won)} of {len(won)}")


if __name__ == "__main__":
    main()
