"""How many finding graphs stay the same when only a report's layout changes.

python benchmarks/layout.py [--model FOLDER] [ANNOTATED...]
"""

import re
from argparse import ArgumentParser
from collections import Counter
from itertools import count
from pathlib import Path

from shoken.extraction.structurer import load_structurer
from shoken.formats.annotated import read_annotated


def bulleted(text, bullet):
    numbers = count(1)
    return re.sub(r"(?m)^(?=\S)", lambda _: bullet.format(next(numbers)), text)


CHANGES = {
    "full stops become line breaks": lambda text: text.replace("。", "\n"),
    "lines get ・": lambda text: bulleted(text, "・"),
    "lines get -": lambda text: bulleted(text, "- "),
    "lines get numbers": lambda text: bulleted(text, "{}. "),
    "lines wrap at 40 characters": lambda text: re.sub("(.{40})(?=.)", "\\1\n", text),
}


def graphs(record):
    def key(entity):
        return re.sub(r"[\s。]", "", entity["text"]), entity["label"], entity.get("factuality"), entity.get("hedged")

    return Counter(tuple(key(record["entities"][i]) for i in graph["entities"]) for graph in record["findings"])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=[Path(__file__).parent / "data" / "held-out"])
    parser.add_argument("--model")
    given = parser.parse_args()
    structure = load_structurer(given.model)
    texts = [record["text"] for record in read_annotated(given.data)]
    before = [graphs(structure({"text": text})) for text in texts]
    for name, change in CHANGES.items():
        pairs = [(old, graphs(structure({"text": change(text)}))) for old, text in zip(before, texts, strict=True)]
        same = sum(2 * (old & new).total() for old, new in pairs) / sum((old + new).total() for old, new in pairs)
        print(f"{name:32}{same:.1%}")
