"""Corpus statistics, as in Tagawa et al., Tables 7, 9 and 10."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from shoken.errors import needs_extra
from shoken.evaluation.graph_scores import items_of
from shoken.languages.detection import detect_language
from shoken.languages.sentences import sentences
from shoken.schema.records import ENTITY_LABELS, RELATION_TYPES, SIGNED, Graphed

_EXAMPLES = 3


def facility_of(record: Graphed) -> str:
    return record.get("facility") or "(none)"


def by_facility(records: Sequence[Graphed]) -> dict[str, list[int]]:
    """The positions of each facility's reports."""
    groups = defaultdict(list)
    for position, record in enumerate(records):
        groups[facility_of(record)].append(position)
    return dict(sorted(groups.items()))


def corpus_statistics(records: Sequence[Graphed], *, words: bool = False) -> dict[str, Any]:
    """Counts for each label and relation type, and each facility's averages a report."""
    entities: dict[str, Counter[str]] = {
        f"{label}{suffix}": Counter()
        for label in ENTITY_LABELS.values()
        for suffix in (("", " (positive)", " (negative)") if label in SIGNED else ("",))
    }
    relations: dict[str, Counter[str]] = {f"{a} > {b}": Counter() for a, b in RELATION_TYPES}
    for record in records:
        for entity in record["entities"]:
            entities[entity["label"]][entity["text"]] += 1
            if "factuality" in entity:
                entities[f"{entity['label']} ({entity['factuality']})"][entity["text"]] += 1
        for subject, target in record["relations"]:
            a, b = record["entities"][subject], record["entities"][target]
            relations[f"{a['label']} > {b['label']}"][f"{a['text']}→{b['text']}"] += 1
    count_words = _word_counter() if words else None
    sizes = [_sizes(record, count_words) for record in records]
    return {
        **_averages(sizes),
        "entities": {name: _tally(texts) for name, texts in entities.items()},
        "relations": {name: _tally(texts) for name, texts in relations.items()},
        "facilities": {name: _averages([sizes[i] for i in own]) for name, own in by_facility(records).items()},
    }


def _word_counter() -> Callable[[str], int]:
    with needs_extra("analysis"):
        import fugashi
        import ipadic

    tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
    return lambda text: len(tagger(text))


def _sizes(record: Graphed, count_words: Callable[[str], int] | None) -> dict[str, int]:
    text = record["text"]
    return {
        "sentences": len(sentences(text)),
        "characters": len(text),
        "entities": len(record["entities"]),
        "relations": len(record["relations"]),
        "graphs": items_of(record)["fgs"].total(),
    } | ({"words": count_words(text)} if count_words and detect_language(text) == "ja" else {})


def _averages(sizes: list[dict[str, int]]) -> dict[str, Any]:
    names = {name: None for own in sizes for name in own}
    return {"reports": len(sizes), "mean": {name: fmean(own[name] for own in sizes if name in own) for name in names}}


def _tally(texts: Counter[str]) -> dict[str, Any]:
    return {"count": texts.total(), "unique": len(texts), "examples": [t for t, _ in texts.most_common(_EXAMPLES)]}
