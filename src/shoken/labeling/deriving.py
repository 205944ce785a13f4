"""From a structured record to its labels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from shoken.formats.findings import sentence_around
from shoken.labeling.matching import matcher_for
from shoken.labeling.normality import judge
from shoken.labeling.readings import Readings
from shoken.labeling.scheme import Scheme, load_scheme
from shoken.labeling.statements import Statement, statements_of
from shoken.labeling.values import values_above
from shoken.labeling.wording import Body
from shoken.schema.labels import Evidence, Labelled
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary, load_vocabulary


@dataclass
class _Found:
    asserted: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    denied: dict[str, list[Statement]] = field(default_factory=lambda: defaultdict(list))
    outside: list[Statement] = field(default_factory=list)
    doubts: list[Statement] = field(default_factory=list)


def derive_labels(record: Record, scheme: Scheme | None = None, vocabulary: Vocabulary | None = None) -> Labelled:
    """The label fields for a record that has finding graphs. A record with another status than ``ok`` has no labels."""
    scheme = scheme or load_scheme()
    found = _Found()
    if record.get("status", "ok") == "ok":
        found = _derive(record, scheme, vocabulary or load_vocabulary())
    names = [name for name in scheme.names if name in found.asserted]
    denied = [name for name in scheme.names if name in found.denied and name not in found.asserted]
    return {
        "labels": names,
        "parents": scheme.parents_of(names),
        "certainty": {name: _certainty(found.asserted[name]) for name in names},
        "evidence": {name: _evidence(record, found.asserted[name]) for name in names},
        "denied": {name: _evidence(record, found.denied[name]) for name in denied},
        "outside_scheme": _evidence(record, found.outside),
        "doubts": _evidence(record, found.doubts),
        "scheme": scheme.name,
    }


def _derive(record: Record, scheme: Scheme, vocabulary: Vocabulary) -> _Found:
    body, matcher, found = Body(record), matcher_for(scheme, vocabulary), _Found()
    statements = statements_of(record, body, vocabulary)
    readings = Readings(statements, matcher)
    covered, abnormal = set(), []
    for statement in statements:
        labels, harmless = matcher.verdict(statement.concept, statement.site, statement.context)
        for name, yields_to in labels:
            if statement.certainty == "absent":
                found.denied[name].append(statement)
            elif statement.asserted:
                covered |= {statement.start, statement.finding}
                if not readings.explain(statement, yields_to):
                    found.asserted[name].append(statement)
        if harmless:
            covered.add(statement.start)
        elif statement.asserted:
            abnormal.append(statement)
    found.outside = [statement for statement in abnormal if statement.start not in covered]
    for name, label in scheme.labels.items():
        for value in values_above(label.threshold, body) if label.threshold else ():
            abnormal.append(value)
            if name not in found.denied or name in found.asserted:
                found.asserted[name].append(value)
    if scheme.normal and not abnormal:
        grounds, found.doubts = judge(record, body, statements, matcher, vocabulary.reader(body.language))
        if grounds:
            found.asserted[scheme.normal] = grounds
    return found


def _certainty(statements: list[Statement]) -> str:
    return "suspected" if all(statement.certainty == "suspected" for statement in statements) else "definite"


def _evidence(record: Record, statements: Iterable[Statement]) -> list[Evidence]:
    """In text order, and each stretch of text once."""
    first = {statement.start: statement for statement in reversed(list(statements))}
    return [
        {
            "start": s.start,
            "end": s.end,
            "text": record["text"][s.start : s.end],
            "certainty": s.certainty,
            "concept": s.concept,
            "site": s.site,
            "site_text": s.site_text,
            "side": s.side,
            "sentence": sentence_around(record, s.start, s.end),
        }
        for _, s in sorted(first.items())
    ]
