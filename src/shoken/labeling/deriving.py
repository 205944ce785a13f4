"""From a structured record to its labels."""

from collections.abc import Iterable

from shoken.formats.findings import sentence_around
from shoken.labeling.matching import matcher_for
from shoken.labeling.normality import doubts, reassurances
from shoken.labeling.scheme import Scheme, load_scheme
from shoken.labeling.statements import Statement, statements_of
from shoken.labeling.values import values_above
from shoken.labeling.wording import Body
from shoken.schema.labels import Evidence, Labelled
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary, load_vocabulary

Found = dict[str, list[Statement]]


def derive_labels(record: Record, scheme: Scheme | None = None, vocabulary: Vocabulary | None = None) -> Labelled:
    """The label fields for a record that has finding graphs. A record with another status than ``ok`` has no labels."""
    scheme, vocabulary = scheme or load_scheme(), vocabulary or load_vocabulary()
    asserted: Found = {}
    denied: Found = {}
    outside: list[Statement] = []
    unsure: list[Statement] = []
    if record.get("status", "ok") == "ok":
        body, matcher = Body(record), matcher_for(scheme, vocabulary)
        abnormal, denials = False, []
        for graph, statements in zip(record["findings"], statements_of(record, body, vocabulary), strict=True):
            verdicts = [(s, matcher.verdict(s.concept, s.site, s.context)) for s in statements]
            stated = [(s, verdict) for s, verdict in verdicts if s.certainty != "absent"]
            explained = any(verdict.labels for _, verdict in stated)
            for statement, verdict in verdicts:
                labels = verdict.labels or (() if explained else verdict.fallbacks)
                if statement.certainty == "absent":
                    denials.append(statement)
                    labels = () if graph["certainty"] == "no_other" else verdict.labels
                elif not verdict.harmless:
                    abnormal = True
                    if not labels and not (explained and statement.start == statements[0].start):
                        outside.append(statement)
                for label in labels:
                    (denied if statement.certainty == "absent" else asserted).setdefault(label, []).append(statement)
        for name, definition in scheme.labels.items():
            if definition.threshold and (values := list(values_above(definition.threshold, body))):
                asserted.setdefault(name, []).extend(values)
                abnormal = True
        if scheme.normal and not abnormal:
            unsure = doubts(record, body, vocabulary)
            if not unsure and (grounds := reassurances(record, body, denials, scheme.region, vocabulary)):
                asserted[scheme.normal] = grounds
    names = [name for name in scheme.names if name in asserted]
    return {
        "labels": names,
        "parents": scheme.parents_of(names),
        "certainty": {name: _certainty(asserted[name]) for name in names},
        "evidence": {name: _evidence(record, asserted[name]) for name in names},
        "denied": {n: _evidence(record, denied[n]) for n in scheme.names if n in denied and n not in asserted},
        "outside_scheme": _evidence(record, outside),
        "doubts": _evidence(record, unsure),
        "scheme": scheme.name,
    }


def _certainty(statements: list[Statement]) -> str:
    return "suspected" if all(statement.certainty == "suspected" for statement in statements) else "definite"


def _evidence(record: Record, statements: Iterable[Statement]) -> list[Evidence]:
    """In text order, and each stretch of text once."""
    first = {statement.start: statement for statement in reversed(list(statements))}
    return [
        {
            "start": start,
            "end": end,
            "text": record["text"][start:end],
            "certainty": certainty,
            "concept": concept,
            "site": site,
            "side": side,
            "sentence": sentence_around(record, start, end),
        }
        for start, end, certainty, concept, site, side, _ in (first[at] for at in sorted(first))
    ]
