"""How often a right report in other words beats a wrong one in the same words: python benchmarks/triples.py

Every third triple is held out: its errors are never printed. A tie is a loss.
"""

from pathlib import Path
from statistics import fmean

import shoken


def main() -> None:
    parts: dict[str, list[list[float]]] = {"development": [], "held out": []}
    for path in sorted((Path(__file__).parent / "data").glob("triples*.txt")):
        for index, line in enumerate(path.read_text(encoding="utf-8").splitlines()[1:]):
            _, reference, *generated = line.split("|")
            right, wrong = rewards = shoken.reward(generated, reference)
            parts["held out" if index % 3 == 2 else "development"].append(rewards)
            if right <= wrong and index % 3 != 2:
                print(f"{right:.2f} {wrong:.2f} {line}")
    for part, scored in parts.items():
        right, wrong = map(fmean, zip(*scored, strict=True))
        wins = sum(a > b for a, b in scored)
        print(f"{part}: {wins} of {len(scored)}; mean reward {right:.2f} for the right one, {wrong:.2f} for the wrong")


if __name__ == "__main__":
    main()
