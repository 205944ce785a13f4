"""The training figures of docs/accuracy.md: every training recipe beside the shipped model.

    python benchmarks/recipes.py REFERENCE_FOLDER MODELS_FOLDER [TABLE...]

A TABLE is fine-tuning, structurers, export, labelers or pretraining; without one, all are made.

Models and their scores are kept in MODELS_FOLDER, and only what is missing there is trained or scored. Whatever
involves the shipped model is done afresh. REFERENCE_FOLDER holds the reference sets, as JSON Lines.
"""

import json
import subprocess
import sys
import time
from copy import copy
from itertools import chain
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from shoken.evaluation.graph_scores import evaluate_graphs
from shoken.evaluation.label_scores import evaluate_labeler
from shoken.extraction.folder import locate
from shoken.extraction.structurer import Structurer, load_structurer
from shoken.formats.annotated import read_annotated, write_annotated

ROOT = Path(__file__).parents[1]
JA, ZH = ROOT / "corpus/ja", ROOT / "corpus/zh"
NEW_STYLE = ROOT / "benchmarks/data/new-style.txt"

STYLES = {
    "b": "chest-teleradiology",
    "c": "emergency-telegraphic",
    "d": "cancer-follow-up",
    "e": "whole-body-systematic",
    "f": "screening-and-orthopaedics",
    "g": "case-narratives",
    "h": "chest-film-export",
    "i": "chest-film-impressions",
    "j": "chest-film-teaching",
    "l": "chest-film-translated",
}
STYLE_A = [JA / "lung-cancer-ct-01.txt", JA / "lung-cancer-ct-02.txt"]
STYLE_B = [JA / f"chest-teleradiology-0{number}.txt" for number in range(1, 7)]
STYLES_H_I = [ZH / f"{STYLES[style]}-0{number}.txt" for style in "hi" for number in range(1, 5)]
STRUCTURERS = {
    "paper": ["--recipe", "paper", "--batch-size", 4],
    "joint": ["--recipe", "joint", "--batch-size", 4],
    "characters": ["--batch-size", 4],
}
LABELER = ["--layers", 4, "--batch-size", 8, "--learning-rate", 1e-4, "--head-learning-rate", 2e-3]
LABELERS = {
    "full": [],
    "no-hierarchy": ["--no-hierarchy"],
    "no-dual": ["--no-dual"],
    "baseline": ["--no-dual", "--no-hierarchy"],
}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


def read(*paths):
    return list(read_annotated(paths))


def train(folder, *arguments):
    if not (folder / "model.json").exists():
        subprocess.run([sys.executable, "-m", "shoken", *map(str, arguments), "-o", folder], check=True)
    return folder


def kept(folder, score, sets):
    """``score`` of the model in ``folder`` on each set. None is the model to compare with, scored afresh."""
    if folder is None:
        return {name: score(records, None) for name, records in sets.items()}
    path = folder / "scores.json"
    scores = json.loads(path.read_bytes()) if path.exists() else {}
    for name in [name for name in sets if name not in scores]:
        scores[name] = score(sets[name], folder)
        path.write_text(json.dumps(scores), encoding="utf-8")
    return scores


def graph_scores(records, model):
    structurer = load_structurer(model)
    result = evaluate_graphs([(record, structurer(record)) for record in records])
    return [result[metric]["f1"] for metric in ("entities", "relations", "fgs")]


def label_scores(records, model):
    result = evaluate_labeler(records, model=model)["labels"]
    return [result[average][rate] for rate in ("f1", "kappa") for average in ("macro", "weighted")]


def show(title, sets, rows):
    print(f"\n{title}\n\n| Test set | Reports | {' | '.join(rows)} |\n|{' --- |' * (len(rows) + 2)}")
    for name, records in sets.items():
        cells = (" / ".join(f"{100 * value:.1f}" for value in row[name]) for row in rows.values())
        print(f"| {name} | {len(records)} | {' | '.join(cells)} |", flush=True)


def reference_sets(reference, *names):
    return {f"`{name}`": read(reference / f"{name}.jsonl") for name in names}


def structurer_folders(models):
    folders = {name: train(models / name, "train", "structurer", *STYLE_A, *own) for name, own in STRUCTURERS.items()}
    return folders | {"shipped": None}


def structurers(reference, models):
    sets = {"Style A, other reports": read(JA / "lung-cancer-ct-03.txt")[:12]}
    sets |= {f"Style {s.upper()}": read(JA / f"{STYLES[s]}-01.txt")[: 30 if s == "g" else 12] for s in "bcdefg"}
    sets |= reference_sets(reference, "ja-chest", "ja-body", "ja-synthetic")
    rows = {name: kept(folder, graph_scores, sets) for name, folder in structurer_folders(models).items()}
    show("Entity F1 / relation F1 / FGS", sets, rows)


def agreement(records, model):
    """The FGS of the exported network against the folder's torch weights."""
    import torch

    from shoken.training.finetuning import load_model

    def in_torch(module):
        return SimpleNamespace(run=lambda _, feed: [x.numpy() for x in module(*map(torch.from_numpy, feed.values()))])

    exported, twin = load_structurer(model), load_model(locate(model))
    network = copy(exported.extractor)
    network._tagger, network._linker = in_torch(twin.tagger), in_torch(twin.linker)
    original = Structurer(network, exported.vocabulary)
    with torch.no_grad():
        return [evaluate_graphs([(original(record), exported(record)) for record in records])["fgs"]["f1"]]


def export(reference, models):
    sets = {"`ja-body`, export against torch": read(reference / "ja-body.jsonl")}
    folders = structurer_folders(models)
    show("FGS", sets, {name: kept(folder, agreement, sets) for name, folder in folders.items()})


def labelers(reference, models):
    sets = {"Styles J and L": read(*(ZH / f"{STYLES[style]}-0{number}.txt" for style in "jl" for number in (1, 2, 3)))}
    sets |= reference_sets(reference, "zh-labels", "zh-labels-translated")
    folders = {
        name: train(models / "labelers" / name, "train", "labeler", *STYLES_H_I, *LABELER, *own)
        for name, own in LABELERS.items()
    }
    rows = {name: kept(folder, label_scores, sets) for name, folder in (folders | {"shipped": None}).items()}
    show("F1 / weighted F1", sets, {name: {key: row[key][:2] for key in sets} for name, row in rows.items()})
    show("Kappa / weighted kappa", sets, {name: {key: row[key][2:] for key in sets} for name, row in rows.items()})


def restored(records, model):
    """The share of hidden tokens that an encoder restores."""
    import torch
    from transformers import AutoModelForMaskedLM

    from shoken.training.pretrained import Source
    from shoken.training.pretraining import Masker

    source = Source(model or MULTILINGUAL)
    network, masker, random, hits = source.network(AutoModelForMaskedLM).eval(), Masker(source, 0.15), Random(0), []
    for record in records:
        batch = masker([record["text"]], random)
        with torch.no_grad():
            guesses = network(input_ids=batch["tokens"], attention_mask=batch["mask"]).logits.argmax(dim=2)
        hits += (guesses == batch["targets"])[batch["tokens"] == source.tokenizer.mask_token_id].tolist()
    return [mean(hits)]


def pretraining(reference, models):
    sets = {"`ja-chest`, the first 30": read(reference / "ja-chest.jsonl")[:30]}
    with TemporaryDirectory() as scratch:
        write_annotated(read(*STYLE_B), "jsonl", text := Path(scratch, "text.jsonl"))

        def pretrain(name, epochs, batch_size, *options):
            return train(models / name, "pretrain", text, "--epochs", epochs, "--batch-size", batch_size, *options)

        folders = {
            "continued": pretrain("continued", 1, 4, "--from", MULTILINGUAL),
            "new": pretrain("new", 80, 32, "--layers", 2, "--width", 128, "--length", 32, "--learning-rate", 2e-3),
        }
    rows = {name: kept(folder, restored, sets) for name, folder in ({"as published": None} | folders).items()}
    show("Masked tokens restored, %", sets, rows)


def fine_tuning(reference, _models):
    new = read(NEW_STYLE)
    others = reference_sets(reference, "ja-chest", "ja-body", "ja-synthetic", "zh-findings")
    sets = {"The new style's other reports": new[50:], **others, "These four together": list(chain(*others.values()))}
    runs, seconds = [], []
    with TemporaryDirectory() as scratch:
        write_annotated(new[:50], "brat", data := Path(scratch, "brat"))
        for seed in range(3):
            started = time.perf_counter()
            folder = train(Path(scratch, str(seed)), "train", "structurer", data, "--from", "shipped", "--seed", seed)
            seconds.append(time.perf_counter() - started)
            runs.append(kept(folder, graph_scores, sets))
    before = kept(None, graph_scores, sets)
    rows = {
        "Shipped": {name: before[name][2:] for name in sets},
        "Fine-tuned, mean": {name: [mean(run[name][2] for run in runs)] for name in sets},
        "Each seed": {name: [run[name][2] for run in runs] for name in sets},
    }
    show(f"FGS; fine-tuning took {min(seconds):.0f} to {max(seconds):.0f} s", sets, rows)


if __name__ == "__main__":
    tables = {
        "fine-tuning": fine_tuning,
        "structurers": structurers,
        "export": export,
        "labelers": labelers,
        "pretraining": pretraining,
    }
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(tables):
        sys.exit(__doc__)
    print(f"Shipped model: {load_structurer().extractor.id}")
    for table in sys.argv[3:] or tables:
        tables[table](Path(sys.argv[1]), Path(sys.argv[2]))
