"""Time one training pass over a slice of the corpus, in this tree and in others.

python benchmarks/training.py [--every 6] [OTHER/src...]

For release 0.1.0, give the `src` folder of a checkout of it. Loading the reports and saving the model are not timed.
"""

import os
import subprocess
import sys
import time
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]


def one_pass(every: int) -> None:
    from shoken.schema.markup import read_markup
    from shoken.training.recipe import Recipe
    from shoken.vocabulary import load_vocabulary

    names = ("shoken.training.structurer_training", "shoken.training.structurer")  # the second is 0.1.0's
    structurer = import_module(next(filter(find_spec, names)))
    records = [record for path in sorted(ROOT.glob("corpus/*/*.txt")) for record in read_markup(path)][::every]
    characters, fit = sum(len(record["text"]) for record in records), structurer.fit

    def timed(*arguments, **options):
        wall, processor = time.perf_counter(), time.process_time()
        fit(*arguments, **options)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(f"{characters:,} characters in {wall:.1f} s ({processor:.1f} s of CPU): {characters / wall:,.0f}/s")

    structurer.fit = timed
    with TemporaryDirectory() as folder:
        structurer.train_structurer(records, Path(folder), Recipe().rescheduled(epochs=1), load_vocabulary())


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", type=Path)
    parser.add_argument("--every", type=int, default=6, help="take one report in this many")
    parser.add_argument("--child", action="store_true", help=SUPPRESS)
    given = parser.parse_args()
    if given.child:
        one_pass(given.every)
    else:
        for source in (ROOT / "src", *given.others):
            print(source, flush=True)
            command = [sys.executable, __file__, "--child", "--every", str(given.every)]
            subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, check=True)
