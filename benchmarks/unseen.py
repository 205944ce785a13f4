"""Benchmark text that the model was not trained on: the held-out house style, reworded until no sentence repeats."""

import csv
import json
import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle, groupby, islice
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


def _lines(name: str) -> list[dict]:
    return list(map(json.loads, (HERE / name).read_text(encoding="utf-8").splitlines()))


def _filled(text: str, filling: str) -> str:
    """The text with further lines, up to the usual length. With at least one, no two are the same."""
    whole = f"{text}\n{filling}\n"
    return whole[: whole.index("\n", max(REPORT_LENGTH, len(text) + 1))]


def cancers(texts: list[str]) -> list[str]:
    """Reports of lung cancer to stage, one for each text."""
    return [_filled(own["text"], text) for text, own in zip(texts, cycle(_lines("data/staging.jsonl")))]


def studies() -> Iterator[list]:
    """The patient, facility, date, modality and text of the fictional series, again and again as other patients."""
    treated = groupby(_lines("data/response.jsonl"), lambda report: report["patient_id"])
    patients = [own["reports"] for own in _lines("series/patients.jsonl")] + [list(own) for _, own in treated]
    for n, own in enumerate(cycle(patients)):
        for report in own:
            day = date.fromisoformat(report["date"]) - timedelta(n // len(patients) * 37 % 3000)
            yield [n, "ABC"[n % 3], day, report.get("modality", "CT"), report["text"]]


def write_series(path: Path, texts: list[str]) -> Path:
    """Patients with lesions to link, advice to follow and targets to sum, with a report for each text."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "patient_id", "facility", "date", "modality", "text"])
        for n, (filling, (*fields, text)) in enumerate(zip(texts, studies(), strict=False)):
            writer.writerow([n, *fields, _filled(text, filling)])
    return path
