"""Rewrite languages/*/wording.tsv, which a data set may publish, from the corpus: python benchmarks/wording.py

It needs jieba, to cut Chinese into words. Run it when the corpus, the vocabulary or identifiers.toml has changed much.
"""

import re
from collections import Counter
from pathlib import Path

import fugashi
import ipadic
import jieba.posseg

from shoken.dataset.wording import RULES, UNKNOWN, Wording, endings, links
from shoken.languages import FOLDER, language_data, term_rows
from shoken.languages.folding import fold, fold_in_place
from shoken.languages.patterns import merged_data
from shoken.languages.sentences import Sentences
from shoken.schema.markup import read_markup
from shoken.vocabulary import load_vocabulary

tagger, vocabulary = fugashi.GenericTagger(ipadic.MECAB_ARGS), load_vocabulary(())
listed = fold("|".join(merged_data("identifiers")["known"].values())).split("|")


def clauses(path):
    """Those of sentences with a mark, which leaves out headers and signatures."""
    for record in read_markup(path):
        sentences = Sentences(record["text"])
        marked = {sentences.number(mark["start"]) for mark in record["entities"] + record["remarks"]}
        for start, end in sentences:
            if sentences.number(start) in marked:
                parts = re.split(r"[，。；：？！,;:?!]", record["text"][start:end].replace("\n", ""))
                yield from (part for part in parts if not RULES["personal"].search(fold_in_place(part)))


def words_of(clause, language):
    """Each word, less its inflection, and whether the dictionary knows it as a name."""
    yield from ((word, False) for word in RULES["word"].findall(fold_in_place(clause)) if len(word) > 1)
    if language == "ja":
        cut = [(word.surface, word.feature[1] == "固有名詞" and not word.is_unk) for word in tagger(clause)]
    else:
        cut = [(word, flag[:2] in ("nr", "ns", "nt")) for word, flag in jieba.posseg.cut(clause, HMM=False)]
    for word, proper in cut:
        yield from ((fold_in_place(stem), proper) for stem in re.findall(r"[\u4e00-\u9fff々]+", word))


def everyday_chinese():
    """Frequent verbs and function words, which a report in plain prose needs and the corpus may lack."""
    family, tags = re.compile(language_data("identifiers")["zh"]["family_start"]), jieba.posseg.dt.word_tag_tab
    usual = (word for word, tag in tags.items() if tag in ("v", "vn", "d", "c", "p", "r") and len(word) == 2)
    return {fold(word) for word in usual if jieba.get_FREQ(word, 0) >= 1000 and not family.match(word)}


def is_japanese_name(word):
    paths = tagger.nbestToNodeList(word, 5)
    return any(len(path) == 1 and path[0].feature[1] == "固有名詞" and not path[0].is_unk for path in paths)


for language in ("ja", "zh"):
    files = [list(clauses(path)) for path in sorted((Path(__file__).parents[1] / "corpus" / language).glob("*.txt"))]
    counts, proper = Counter(), set()
    for file in files:
        own = {pair for clause in file for pair in words_of(clause, language)}
        counts.update({word for word, _ in own})
        proper |= {word for word, name in own if name}
    words = {word for word, count in counts.items() if count >= (4 if word in proper else 1 + word.isascii())}
    if language == "zh":
        words |= everyday_chinese()
    text = "\n".join(clause for file in files for clause in file) + "\n".join(t for row in term_rows() for t in row[2])
    pairs = set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)) if language == "ja" else ()
    names = {fold(pair) for pair in pairs if is_japanese_name(pair)}
    wholes = [fold_in_place("\n".join(file)) for file in files]
    rows = {"words": words, "names": set(), "links": set(), "endings": set()}
    wording = Wording(language, vocabulary, rows)
    for word in (word for word in wording.kinds if len(word) == 2 and not word.isascii()):
        used = sum(word in whole for whole in wholes) if word in vocabulary.terms else counts[word]
        rare = used < 8 and word not in listed
        if word in names or (rare and (word in proper or wording.tokens(word)[0].family)):
            rows["names"].add(word)
    for file in files:
        for plain in map(fold_in_place, file):
            tokens = wording.tokens(plain)
            rows["links"] |= {link for link in links(tokens) if UNKNOWN not in link.split("+")}
            rows["endings"] |= {three for _, three in endings(tokens)}
    lines = (f"{name}\t{' '.join(sorted(row))}\n" for name, row in rows.items())
    (FOLDER / language / "wording.tsv").write_text("".join(lines), "utf-8")
