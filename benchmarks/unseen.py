"""Benchmark text that the model was not trained on: the held-out house style, reworded until no sentence repeats."""

import csv
import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from random import Random

from shoken.formats.annotated import read_annotated
from shoken.schema.markup import read_markup
from shoken.training.mention_swaps import Mentions
from shoken.training.samples import samples_of
from shoken.vocabulary import load_vocabulary

HERE = Path(__file__).parent
REPORT_LENGTH = 250
#: In the realistic text, this share of sentences comes from a small stock, as routine negatives do.
STOCK_SHARE = 0.4


def sentences(source: Path, random: Random) -> Iterator[str]:
    """Distinct sentences: the frames of ``source``, with other terms and numbers."""
    frames = samples_of(read_markup(source))
    mentions = Mentions([*frames, *samples_of(read_annotated([HERE.parent / "corpus"]))], load_vocabulary())
    seen: set[int] = set()
    while True:
        frame, text, done = random.choice(frames), "", 0
        for mark, mention in zip(frame.marks, mentions.swap(frame, 1, random), strict=True):
            text += frame.text[done : mark.start] + mention
            done = mark.end
        text = re.sub(r"\d(?=[mc]m)", lambda _: str(random.randint(1, 9)), text + frame.text[done:])
        for sentence in re.findall(r"[^。\n]+。?", text):
            if hash(sentence) not in seen:
                seen.add(hash(sentence))
                yield sentence


def reports(source: Path, *, repeating: bool = False) -> Iterator[str]:
    random = Random(0)
    fresh = sentences(source, random)
    stock = list(islice(fresh, 200))
    while True:
        text = ""
        while len(text) < REPORT_LENGTH:
            text += (random.choice(stock) if repeating and random.random() < STOCK_SHARE else next(fresh)) + "\n"
        yield text.rstrip()


def write_table(path: Path, texts: list[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "patient_id", "date", "text"])
        for n, text in enumerate(texts):
            writer.writerow([n, n // 5, date(2015, 1, 1) + timedelta(n % 5 * 180 + n // 5 % 2000), text])
    return path
