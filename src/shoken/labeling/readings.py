"""A vague shadow in the findings, and what the report goes on to make of it."""

from collections.abc import Sequence

from shoken.labeling.matching import Matcher
from shoken.labeling.scheme import Concepts
from shoken.labeling.statements import Statement

_LEVELS = (("lung_upper_lobe", "lung_upper_zone"), ("lung_lower_lobe", "lung_lower_zone"))


class Readings:
    def __init__(self, statements: Sequence[Statement], matcher: Matcher) -> None:
        self._covering = matcher.covering
        # One of each kind, so that a long report costs no more than the vocabulary is large.
        self._kinds = [*{(s.concept, s.site, s.side, s.section): s for s in statements if s.asserted}.values()]

    def explain(self, statement: Statement, concepts: Concepts) -> bool:
        """Whether the impression reads the statement's place as one of ``concepts``, and is not just repeating."""
        if not concepts or statement.section == "impression":
            return False
        near = [s for s in self._kinds if self._covering(s.concept) & concepts and self._overlap(s, statement)]
        described = {s.concept for s in near if s.section != "impression"}
        return any(s.section == "impression" and s.concept not in described for s in near)

    def _overlap(self, first: Statement, second: Statement) -> bool:
        if {first.side, second.side} == {"left", "right"}:
            return False
        levels = {level for s in (first, second) for level in _LEVELS if self._covering(s.site).intersection(level)}
        return len(levels) < 2
