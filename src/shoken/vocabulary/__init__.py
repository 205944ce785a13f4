"""Concepts, their terms in each language, and the reading of compounds."""

from pkgutil import resolve_name

from shoken.schema.records import Marked
from shoken.vocabulary.concepts import KINDS, Concept
from shoken.vocabulary.vocabulary import Query, Vocabulary, load_vocabulary

__all__ = ["KINDS", "Concept", "Query", "Vocabulary", "describe", "load_vocabulary"]


def describe(record: Marked, vocabulary: Vocabulary) -> None:
    """Interpret a marked record in place with this vocabulary."""
    if "entities" in record:
        resolve_name("shoken.interpreting:interpret")(record, vocabulary)
