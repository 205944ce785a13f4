"""From marks to what a report asserts. This happens once; every output reads the result, and never the text."""

from typing import cast

from shoken.interpreting.advice import advice_of, describe_remarks
from shoken.interpreting.context import Context
from shoken.interpreting.findings import findings_of
from shoken.interpreting.merging import lesions_of
from shoken.interpreting.qualifiers import qualify
from shoken.interpreting.scores import scores_of, values_of
from shoken.interpreting.study import background_of, examined_of
from shoken.schema.records import Marked, Record
from shoken.vocabulary import Vocabulary


def interpret(marked: Marked, vocabulary: Vocabulary) -> Record:
    """Give a marked report, in place, its finding graphs, lesions, advice, scores and values."""
    context, record = Context(marked, vocabulary), cast(Record, marked)
    describe_remarks(context)
    record["findings"] = findings_of(context)
    record["lesions"] = lesions_of(record["findings"], context)
    qualify(record, context)
    record["advice"] = advice_of(record, context)
    record["scores"] = scores_of(record, context)
    record["values"] = values_of(record, context)
    record["examined"] = examined_of(record, context)
    record["background"] = background_of(record, context)
    return record


def interpreted(marked: Marked, vocabulary: Vocabulary) -> Record:
    """The record itself if it has been interpreted, and otherwise an interpreted copy."""
    return cast(Record, marked) if "lesions" in marked else interpret(marked.copy(), vocabulary)
