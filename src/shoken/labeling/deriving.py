"""From a record's lesions to its labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from shoken.interpreting import interpreted
from shoken.interpreting.context import Context
from shoken.interpreting.coverage import vouching
from shoken.interpreting.likeness import Near, is_positive, likeness_of
from shoken.interpreting.scores import RATIO, ratios
from shoken.labeling.rule_matching import Matcher, fits_details, matcher_for
from shoken.labeling.scheme import Concepts, Scheme, Threshold, load_scheme
from shoken.labeling.statements import Statement, statements_of
from shoken.languages.folding import fold
from shoken.languages.sentences import Sentences
from shoken.schema.labelled import Evidence, Labels
from shoken.schema.lesions import Certainty
from shoken.schema.records import Marked, Record
from shoken.vocabulary import Vocabulary, load_vocabulary


@dataclass
class _Found:
    asserted: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    denied: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    outside: list[Statement] = field(default_factory=list)
    doubts: list[Statement] = field(default_factory=list)


def derive_labels(record: Marked, scheme: Scheme | None = None, vocabulary: Vocabulary | None = None) -> Labels:
    """The label fields for a structured record. A record with another status than ``ok`` has no labels."""
    scheme, found = scheme or load_scheme(), _Found()
    if record.get("status", "ok") == "ok":
        vocabulary = vocabulary or load_vocabulary()
        found = _derive(interpreted(record, vocabulary), scheme, vocabulary)
    sentences = Sentences(record["text"], (section["start"] for section in record.get("sections", ())))
    names = [name for name in scheme.names if name in found.asserted]
    denied = [name for name in scheme.names if name in found.denied and name not in found.asserted]
    return {
        "labels": names,
        "parents": scheme.parents_of(names),
        "certainty": {name: _certainty(found.asserted[name]) for name in names},
        "evidence": {name: _evidence(sentences, found.asserted[name]) for name in names},
        "denied": {name: _evidence(sentences, found.denied[name]) for name in denied},
        "outside_scheme": _evidence(sentences, found.outside),
        "doubts": _evidence(sentences, found.doubts),
        "scheme": scheme.name,
    }


def _derive(record: Record, scheme: Scheme, vocabulary: Vocabulary) -> _Found:
    matcher, found, statements = matcher_for(scheme, vocabulary), _Found(), statements_of(record)
    # One of each kind, so that a long report costs no more than the vocabulary is large.
    kinds = [*{(s.concept, s.site, s.side, s.concluded): s for s in statements if s.asserted}.values()]
    concluded = {is_positive(lesion) for lesion in record["lesions"] if lesion["in_impression"]}
    covered, abnormal, artefacts = set(), [], vocabulary.members(["artifact"])
    scores = defaultdict[int | None, set[str]](set)
    for score in record["scores"]:
        scores[score["lesion"]].add(f"{score['name']}={score['value']}")
    for s in statements:
        assert s.lesion
        readings = [d for d in s.lesion["diagnoses"] if d["certainty"] != Certainty.ABSENT]
        doubted = {d["concept"] for d in readings if d["certainty"] == Certainty.SUSPECTED} & artefacts
        # That a shadow may be an artefact takes its label only if it may be a nipple and nothing else, and makes it
        # harmless only if the impression finds nothing.
        is_nipple = len(readings) == 1 and doubted == {"nipple_shadow"}
        labels = matcher.verdict(s.concept, s.site, s.context if is_nipple else s.context - doubted).labels
        harmless = matcher.verdict(
            s.concept, s.site, s.context if concluded == {False} else s.context - doubted
        ).harmless
        own = frozenset(scores[s.lesion["number"]] | scores[None])
        for name, rule in labels:
            if not fits_details(rule, s, own):
                continue
            if s.certainty == Certainty.ABSENT:
                found.denied[name].append(s)
            elif s.asserted:
                covered |= {s.start, s.lesion["start"]}
                beside = (k.concept for k in kinds if rule.except_beside and {k.side, s.side} != {"left", "right"})
                barred = any(matcher.covering(concept) & rule.except_beside for concept in beside)
                if not barred and not _is_explained(s, rule.yields_to, kinds, matcher, vocabulary):
                    found.asserted[name].append(s)
        if any(fits_details(rule, s, own) for rule in harmless) and s.lesion["placement"] != "misplaced":
            covered.add(s.start)
        elif s.asserted:
            abnormal.append(s)
    found.outside = [s for s in abnormal if s.start not in covered]
    for name, label in scheme.labels.items():
        for value in _values_above(label.threshold, record, vocabulary) if label.threshold else ():
            abnormal.append(value)
            if name not in found.denied or name in found.asserted:
                found.asserted[name].append(value)
    if scheme.normal and not abnormal:
        grounds, doubts = vouching(record, vocabulary, scheme.normal_sites)
        found.doubts = [Statement(start, end, kind) for start, end, kind, _ in doubts]
        if grounds:
            found.asserted[scheme.normal] = [
                Statement(start, end, kind, site=site) for start, end, kind, site in grounds
            ]
    return found


def _is_explained(
    statement: Statement, concepts: Concepts, kinds: list[Statement], matcher: Matcher, vocabulary: Vocabulary
) -> bool:
    """Whether the impression reads a vague shadow's place as one of ``concepts``, and is not just repeating."""
    if not concepts or statement.concluded:
        return False
    likeness = likeness_of(vocabulary)

    def overlaps(other: Statement) -> bool:
        apart = likeness.site_near(statement.site, other.site) == Near.APART
        one_organ = likeness.within(statement.site, "lung") and likeness.within(other.site, "lung")
        one_organ = one_organ and other.site != vocabulary.implied_site(other.concept or "abnormality")
        return {statement.side, other.side} != {"left", "right"} and not (one_organ and apart)

    near = [s for s in kinds if matcher.covering(s.concept) & concepts and overlaps(s)]
    described = {s.concept for s in near if not s.concluded}
    return any(s.concluded and s.concept not in described for s in near)


def _values_above(threshold: Threshold, record: Record, vocabulary: Vocabulary) -> Iterator[Statement]:
    """The record's values of that name. A scheme may also name a ratio that shoken knows nothing of."""
    values = [((v["start"], v["end"]), v["value"]) for v in record["values"] if v["name"] in threshold.names]
    if words := [re.escape(fold(name)) for name in threshold.names if name != RATIO and name not in vocabulary]:
        values += ratios(re.compile("|".join(words)), Context(record, vocabulary))
    for (start, end), value in values:
        if threshold.is_exceeded(value):
            yield Statement(start, end, Certainty.PRESENT)


def _certainty(statements: list[Statement]) -> str:
    return "suspected" if all(statement.certainty == Certainty.SUSPECTED for statement in statements) else "definite"


def _evidence(sentences: Sentences, statements: Iterable[Statement]) -> list[Evidence]:
    """In text order, and each stretch of text once."""
    first = {statement.start: statement for statement in reversed(list(statements))}
    return [
        {
            "start": s.start,
            "end": s.end,
            "text": sentences.text[s.start : s.end],
            "certainty": s.certainty,
            "concept": s.concept,
            "site": s.site,
            "site_text": s.lesion["site_text"] if s.lesion and s.lesion["start"] == s.start else None,
            "side": s.side,
            "sentence": sentences.quote(s.start, s.end),
            "lesion": s.lesion["number"] if s.lesion else None,
        }
        for _, s in sorted(first.items())
    ]
