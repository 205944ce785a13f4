"""Concepts and their terms, and the normalised fields of a finding graph."""

from shoken.vocabulary.concepts import KINDS, Concept
from shoken.vocabulary.describing import describe
from shoken.vocabulary.vocabulary import Query, Vocabulary, load_vocabulary

__all__ = ["KINDS", "Concept", "Query", "Vocabulary", "describe", "load_vocabulary"]
