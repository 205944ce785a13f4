"""The labels and signs of one model, in the order that its networks number them."""

from collections.abc import Sequence

import numpy as np

from shoken.errors import ShokenError
from shoken.schema.records import LABELS, LINK_TYPES, SIGNED


class LabelSet:
    """By default, all those of the schema. Entities come before remarks."""

    def __init__(self, names: Sequence[str] = tuple(LABELS.values()), signs: Sequence[str] = "+-?") -> None:
        if unknown := sorted({*names} - {*LABELS.values()}):
            raise ShokenError(f"The model has labels that this shoken does not: {', '.join(unknown)}. Upgrade shoken.")
        self.names, self.signs = list(names), list(signs)
        #: Whether a span of the first label may point at one of the second.
        self.linkable = np.array([[(subject, target) in LINK_TYPES for target in names] for subject in names])
        #: Label and sign numbers, in the order of a tagger that gives both at once.
        self.combined = [
            (label, sign) for label, name in enumerate(names) for sign in range(len(signs) if name in SIGNED else 1)
        ]
