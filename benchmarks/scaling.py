"""Whether time stays linear in a report's length, also for the shapes that are hardest on it.

python benchmarks/scaling.py
"""

import time

import shoken

SHAPES = {
    "ordinary sentences": "右肺上葉に8mmの結節を認めます。",
    "no punctuation": "右肺上葉に結節あり左腎に嚢胞あり",
    "one sentence of entities": "肝、脾、腎に結節、嚢胞、",
    "segment lists": "右、左肺の上葉、下葉のS1、S2の外側、内側の",
    "one character": "肝",
}

if __name__ == "__main__":
    shoken.structure("胸水なし。")
    for name, piece in SHAPES.items():
        cells = []
        for length in (3_000, 30_000, 1_100_000):
            text = piece * (length // len(piece)) + "結節を認める。"
            start = time.perf_counter()
            status = shoken.structure(text)["status"]
            cells.append(f"{length:,}: {time.perf_counter() - start:.2f} s ({status})")
        print(f"{name:26}", *cells, sep="  ")
