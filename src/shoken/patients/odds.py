"""How much likelier it is that a finding is a known lesion than that it is another."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

from shoken.interpreting.likeness import (
    ANYTHING,
    Kin,
    Likeness,
    Near,
    is_plural,
    is_positive,
    names_of,
    sites_of,
    traits_of,
)
from shoken.patients.timelines import Point, Study
from shoken.schema.lesions import Certainty, Change, Lesion, Reference
from shoken.vocabulary import Vocabulary

#: The odds for the same concept at the same site, before sizes and wording are weighed.
_SAME = 200.0
_KIN = {Kin.SAME: 1.0, Kin.RELATED: 0.7, Kin.FAMILY: 0.35, Kin.NONE: 0.015}
_NEAR = {Near.SAME: 1.0, Near.NESTED: 0.4, Near.UNKNOWN: 0.1, Near.NEIGHBOURS: 0.0003, Near.APART: 0.0}
#: By whether natures or positions contradict each other (-1), are not both given (0), or agree (1).
_NATURE = {-1: 0.02, 0: 1.0, 1: 2.0}
_POSITION = {-1: 0.002, 0: 1.0, 1: 4.0}
#: Two readers differ by this much on one lesion.
_NOISE_MM = 1.0
#: How many of a lesion's latest mentions count.
MEMORY = 6


@dataclass(eq=False)
class Track:
    """A lesion while it is being followed."""

    #: Each finding that speaks of it, denials too, as `points` shows them.
    entries: list[tuple[Study, Lesion]] = field(default_factory=list)
    mentions: list[Lesion] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    candidates: list["Track"] = field(default_factory=list)
    #: A later lesion may be this one, and has taken its place unless the reports say otherwise.
    succeeded: bool = False
    #: A study since its last mention has passed over it.
    skipped: bool = False
    corrected: bool = False
    #: What `candidates_of` has worked out from its mentions, until it gains one.
    reading: tuple[Hashable, Hashable] | None = None

    @property
    def resolved(self) -> bool:
        return self.points[-1]["status"] == "resolved"

    def is_in(self, study: Study) -> bool:
        """Whether the study that is being linked has spoken of it."""
        return self.entries[-1][0] is study

    def last_sized(self) -> Lesion | None:
        return next((mention for mention in reversed(self.mentions) if mention["size_mm"]), None)


def nearness(track: Track, finding: Lesion, likeness: Likeness) -> Near:
    """A vague mention in between does not move a lesion to wherever the next one is."""
    each = [likeness.near(mention, finding) for mention in track.mentions[-MEMORY:]]
    return min(each) if min(each) <= Near.NEIGHBOURS else max(each)


def is_compared(finding: Lesion) -> bool:
    return bool(finding["change"] or finding["previous_size_mm"])


def odds(track: Track, finding: Lesion, likeness: Likeness) -> float:
    quoted = finding["previous_size_mm"] or finding["reference"] == Reference.KNOWN
    if is_positive(finding) and finding["change"] == Change.NEW and not quoted:
        return 0.0
    if finding["reference"] == Reference.SEPARATE and not is_compared(finding):
        return 0.0
    mentions, last = track.mentions[-MEMORY:], track.mentions[-1]
    near = nearness(track, finding, likeness)
    if near == Near.APART:
        return 0.0
    kin = max(likeness.kin(mention, finding) for mention in mentions)
    compared, earlier = is_compared(finding) or bool(quoted), track.last_sized()
    if near <= Near.UNKNOWN and kin < (Kin.FAMILY if compared else Kin.RELATED):
        return 0.0
    if kin == Kin.NONE:
        # An unrelated name is the same lesion only if it is measured again and compared; an unknown one, if either.
        signs = (compared, bool(earlier and finding["size_mm"]))
        unknown = not (names_of(finding) and names_of(last))
        if not (any(signs) if unknown else all(signs)):
            return 0.0
        kin = Kin.FAMILY if unknown and near == Near.SAME else kin
    value = _SAME * _KIN[kin] * _NEAR[near]
    value *= _NATURE[_latest([likeness.nature(mention, finding) for mention in mentions])]
    value *= _POSITION[_latest([likeness.position(mention, finding) for mention in mentions])]
    value *= _size_odds(earlier, finding)
    if compared:  # a comparison has something to compare with
        value *= 5
    if finding["listed_as"] and last["listed_as"]:
        value *= 20 if finding["listed_as"] == last["listed_as"] else 0.05
    if is_plural(last) != is_plural(finding):
        value *= 0.2
    if last["side"] != finding["side"]:
        value *= 0.5
    if track.succeeded:
        value *= 0.02
    if track.resolved:
        value *= 0.001
    return value * (0.7 if track.skipped else 1)


def is_plain_denial(finding: Lesion) -> bool:
    """Whether it could leave no room for a lesion: "no effusion" does, and "no abnormality" does not."""
    named = finding["concept"] not in (None, ANYTHING, "lesion")
    return finding["certainty"] == Certainty.ABSENT and named and finding["site"] is not None


def denies(denial: Lesion, track: Track, likeness: Likeness, vocabulary: Vocabulary) -> bool:
    """Whether a plain denial takes in a lesion."""
    last = track.mentions[-1]
    assert denial["concept"]
    assert denial["site"]
    # "No ascites" names no site, so it also denies the ascites of the pelvis.
    anywhere = not denial["site_text"] and denial["site"] == vocabulary.implied_site(denial["concept"])
    if not (anywhere or all(likeness.within(site, denial["site"]) for site in sites_of(last))):
        return False
    kinds = [concept for mention in track.mentions[-MEMORY:] for concept in (*names_of(mention), *traits_of(mention))]
    qualifiers = [
        q["concept"] for q in (*denial["diagnoses"], *denial["characteristics"]) if q["concept"] != "pathological"
    ]
    return (
        all(
            wanted and any(likeness.within(kind, wanted) for kind in kinds)
            for wanted in (denial["concept"], *qualifiers)
        )
        and denial["side"] in (None, "both", last["side"])
        and likeness.position(last, denial) >= 0
    )


def _latest(agreements: list[int]) -> int:
    return next((agreement for agreement in reversed(agreements) if agreement), 0)


def _size_odds(earlier: Lesion | None, finding: Lesion) -> float:
    before = earlier["size_mm"] if earlier else None
    if before and finding["previous_size_mm"]:
        off = abs(finding["previous_size_mm"] - before)
        return (
            8.0
            if off < 0.5
            else 1.0
            if off <= _NOISE_MM
            else 0.5 * _closeness(before, finding["previous_size_mm"], 0.1)
        )
    if not before or not (size := finding["size_mm"]):
        return 0.3
    if earlier and earlier["short_axis_mm"] and finding["short_axis_mm"]:
        before, size = earlier["short_axis_mm"], finding["short_axis_mm"]
    if size == before:  # a reader who sees no change tends to repeat the figure
        return 0.1 if finding["change"] in (Change.INCREASED, Change.DECREASED) else 2.5
    if finding["change"] in (Change.INCREASED, Change.DECREASED):
        return _closeness(before, size, 0.4) * (
            1 if (size > before) == (finding["change"] == Change.INCREASED) else 0.01
        )
    if finding["change"] == Change.STABLE:
        return 0.98 * _closeness(before, size, 0.08) + 0.02 * _closeness(before, size, 0.5)
    return 0.7 * _closeness(before, size, 0.15) + 0.3 * _closeness(before, size, 0.6)


def _closeness(first: float, second: float, scale: float) -> float:
    """1 for sizes within the noise, and falling with the logarithm of their ratio."""
    small, large = sorted((first, second))
    return math.exp(-max(0.0, math.log(large / (small + _NOISE_MM))) / scale)
