"""Finding a lesion that a person decided on again, after its report was reloaded, amended or read by a new model."""

from collections.abc import Iterable

from shoken.interpreting.likeness import Kin, Likeness, Near
from shoken.schema.lesions import Lesion


def find_again(anchor: Lesion, lesions: Iterable[Lesion], likeness: Likeness) -> Lesion | None:
    """The lesion that stands on the same words, or else one like it with the same sentence or the same size."""

    def fit(lesion: Lesion) -> tuple[int, ...] | None:
        near, worded = likeness.near(anchor, lesion), lesion["sentence"] == anchor["sentence"]
        sized = lesion["size_mm"] == anchor["size_mm"]
        same_words = worded and lesion["start"] < anchor["end"] and anchor["start"] < lesion["end"]
        alike = near >= Near.NESTED and likeness.kin(anchor, lesion) >= Kin.FAMILY
        if (same_words and (near != Near.APART or sized)) or (
            alike and (worded or sized) and likeness.position(anchor, lesion) >= 0
        ):
            return same_words, sized, near, worded, -abs(lesion["number"] - anchor["number"])
        return None

    fits = [(own, lesion) for lesion in lesions if (own := fit(lesion))]
    return max(fits, key=lambda pair: pair[0])[1] if fits else None
