"""Rewrite languages/*/wording.tsv, which a data set may publish, from the corpus: python benchmarks/wording.py"""

from collections import Counter
from pathlib import Path

import fugashi
import ipadic

from shoken.dataset.accounting import is_personal, pieces
from shoken.languages import FOLDER
from shoken.languages.sentences import Sentences
from shoken.schema.markup import read_markup

tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
for language in ("ja", "zh"):
    files, names = Counter(), set()
    for path in sorted((Path(__file__).parents[1] / "corpus" / language).glob("*.txt")):
        own = set()
        for record in read_markup(path):
            sentences = Sentences(record["text"])
            marked = {sentences.number(mark["start"]) for mark in record["entities"] + record["remarks"]}
            for start, end in sentences:
                if sentences.number(start) in marked and not is_personal(plain := sentences.plain[start:end]):
                    own |= {piece for _, piece in pieces(plain)}
        files.update(own)
    for piece, count in files.items():
        if language == "ja" and count < 25 and not piece.isascii():
            words = tagger(piece)
            names |= {piece} if len(words) == 1 and words[0].feature[1] == "固有名詞" else set()
    common = sorted(piece for piece, count in files.items() if count >= 10 and piece not in names)
    seen = sorted(piece for piece, count in files.items() if 2 <= count < 10 and piece not in names)
    (FOLDER / language / "wording.tsv").write_text(f"common\t{' '.join(common)}\nseen\t{' '.join(seen)}\n", "utf-8")
