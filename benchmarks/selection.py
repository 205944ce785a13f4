"""Figure 3 of Tagawa et al.: does adding reports chosen by a metric help other facilities more than random ones?

python benchmarks/selection.py WORK [--by random ooe ...] [--seeds 0 1] [--shares 20 40] [--plot FILE.svg]

A small character model learns a few reports of one house style, ranks that style's other reports, and is trained again
from scratch with the best of them added. Each result is kept in WORK, so a run can be stopped and carried on.
"""

import argparse
import json
import shutil
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean

import torch

from shoken.batch.jobs import StructureJob
from shoken.batch.parallel import Execution
from shoken.evaluation.annotating.ranking import select_reports
from shoken.evaluation.facilities.gap_plots import draw
from shoken.evaluation.facilities.gaps import analyze_gaps
from shoken.evaluation.facilities.systems import run_systems
from shoken.evaluation.gold import read_gold
from shoken.training.recipe import Recipe, Schedule
from shoken.training.structurer_training import train_structurer
from shoken.vocabulary import load_vocabulary

CORPUS = Path(__file__).parents[1] / "corpus" / "ja"
HOME = [CORPUS / f"lung-cancer-ct-{number:02}.txt" for number in range(1, 14)]
STYLES = "chest-teleradiology emergency-telegraphic cancer-follow-up whole-body-systematic screening-and-orthopaedics"
OTHERS = [CORPUS / f"{style}-{number:02}.txt" for style in STYLES.split() for number in (1, 2)]
SMALL = Recipe(embedding=48, hidden=48, layers=1, span_width=64, pair_width=32, dropout=0.1, restoration=0)


def train_and_score(records, test, folder: Path, seed: int, epochs: int) -> dict[str, float]:
    started = time.process_time()
    schedule = Schedule(epochs=epochs, batch_size=8, learning_rate=1e-2, warmup=0.05, seed=seed)
    train_structurer(records, folder, replace(SMALL, schedule=schedule), load_vocabulary())
    (scores,) = analyze_gaps(test, run_systems(test, [str(folder)]))["models"].values()
    characters = sum(len(record["text"]) for record in records)
    return {**scores["macro"], "characters": characters, "seconds": time.process_time() - started}


def plot(rows: list[dict], path: Path) -> None:
    base = next(row for row in rows if row["by"] == "none")
    added = [row for row in rows if row is not base]
    values = [*added, *({**base, "by": by} for by in dict.fromkeys(row["by"] for row in added))]
    encoding = {
        "x": {"field": "share", "type": "quantitative", "title": "Reports added, % of the training set"},
        "y": {"field": "entities", "type": "quantitative", "title": "Macro entity F1", "scale": {"zero": False}},
        "color": {"field": "by", "title": None, "sort": None},
        "strokeDash": {"condition": {"test": "datum.by == 'random'", "value": [5, 4]}, "value": [1, 0]},
    }
    spec = {"data": {"values": values}, "mark": {"type": "line", "point": True}, "encoding": encoding}
    path.write_text(draw({**spec, "width": 460, "height": 280, "background": "white"}), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--by", nargs="+", default=["random", "ooe", "el", "pgl", "pmg", "uncertainty"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--shares", nargs="+", type=int, default=[20, 40])
    parser.add_argument("--base", type=int, default=100, help="reports in the training set")
    parser.add_argument("--epochs", type=int, default=25)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    work = arguments.work / f"{arguments.base}-reports-{arguments.epochs}-epochs"
    home, test = read_gold(HOME), read_gold(OTHERS)
    by_id = {record["id"]: record for record in home}

    def result(by: str, share: int, seed: int) -> dict[str, float]:
        folder, base = work / f"{by}-{share}-{seed}", Random(seed).sample(home, arguments.base)
        if not (saved := work / f"{folder.name}.json").exists():
            chosen = []
            if share:
                job, count = StructureJob(work / f"none-0-{seed}"), arguments.base * share // 100
                chosen, _ = select_reports(home, count, by, job=job, training=base, seed=seed, execution=Execution(0))
            records = base + [by_id[record["id"]] for _, record in chosen]
            scores = train_and_score(records, test, folder, seed, arguments.epochs)
            saved.write_text(json.dumps(scores), encoding="utf-8")
            if share:
                shutil.rmtree(folder)
        return json.loads(saved.read_text(encoding="utf-8"))

    rows, seconds = [], 0.0
    print(f"{arguments.base} reports to train on, {len(home) - arguments.base} to choose from, {len(test)} to test on")
    print("| Chosen by | Added | Characters | Entity F1 | Range over seeds | FGS |\n" + "| --- " * 6 + "|")
    for by, share in [("none", 0), *product(arguments.by, arguments.shares)]:
        runs = [result(by, share, seed) for seed in arguments.seeds]
        entities, fgs = ([100 * run[metric] for run in runs] for metric in ("entities", "fgs"))
        seconds += sum(run["seconds"] for run in runs)
        rows.append({"by": by, "share": share, "entities": fmean(entities)})
        print(
            f"| {by} | {share}% | {fmean(run['characters'] for run in runs):,.0f} | {fmean(entities):.1f} "
            f"| {min(entities):.1f}–{max(entities):.1f} | {fmean(fgs):.1f} |"
        )
    print(f"{seconds:.0f} s of CPU in training and scoring")
    if arguments.plot:
        plot(rows, arguments.plot)


if __name__ == "__main__":
    main()
