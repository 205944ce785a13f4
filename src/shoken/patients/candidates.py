"""The odds of the links that could be made, without comparing every finding with every lesion."""

from collections import defaultdict
from collections.abc import Hashable

from shoken.interpreting.likeness import Likeness, Near, is_plural, is_positive, names_of, traits_of
from shoken.patients.assignment import Odds
from shoken.patients.linkable import place_of
from shoken.patients.odds import MEMORY, Track, is_compared, nearness, odds
from shoken.schema.lesions import Lesion, Reference

NEGLIGIBLE = 0.01


def candidates_of(findings: list[Lesion], tracks: list[Track], likeness: Likeness) -> Odds:
    """For each finding, the odds of the tracks that it could be, by their positions.

    Places are compared before their lesions are, and lesions or findings that read alike are weighed once.
    """
    if not tracks:
        return [{} for _ in findings]
    places: dict[Hashable, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, track in enumerate(tracks):
        if track.reading is None:
            mentions, sized = track.mentions[-MEMORY:], track.last_sized()
            track.reading = frozenset(map(place_of, mentions)), (*map(_wording, mentions), sized and _wording(sized))
        places[track.reading[0]][track.reading[1], track.succeeded, track.resolved, track.skipped].append(at)
    groups = [list(alike.values()) for alike in places.values()]

    nearby: dict[Hashable, list[list[int]]] = {}
    rows: dict[Hashable, dict[int, float]] = {}
    found = []
    for finding in findings:
        place = place_of(finding)
        if place not in nearby:
            nearby[place] = [
                alike
                for group in groups
                if nearness(tracks[group[0][0]], finding, likeness) != Near.APART
                for alike in group
            ]
        key = place, _wording(finding)
        if key not in rows:
            weighed = ((alike, odds(tracks[alike[0]], finding, likeness)) for alike in nearby[place])
            rows[key] = dict(sorted((at, value) for alike, value in weighed if value > NEGLIGIBLE for at in alike))
        found.append(rows[key])
        if finding["reference"] == Reference.ANOTHER and found[-1] and not is_compared(finding):
            found[-1] = _as_another(finding, found, tracks)
    return found


def _as_another(finding: Lesion, rows: Odds, tracks: list[Track]) -> dict[int, float]:
    """The last row, for "another" lesion: not the one just described, or else only one that has kept its size."""
    row = rows[-1]
    for before in reversed(rows[-4:-1]):
        if before and (taken := max(before, key=before.__getitem__)) in row:
            return {at: value * (0.02 if at == taken else 1) for at, value in row.items()}
    sizes = {at: (sized := tracks[at].last_sized()) and sized["size_mm"] for at in row}
    return {at: value for at, value in row.items() if abs((sizes[at] or 0) - (finding["size_mm"] or 0)) <= 1}


def _wording(f: Lesion) -> Hashable:
    """All that `odds` reads of a finding, apart from its place."""
    names = f["text"], f["concept"], names_of(f), traits_of(f), f["site_text"]
    sizes = f["size_mm"], f["previous_size_mm"], f["short_axis_mm"]
    return names, sizes, f["side"], is_positive(f), is_plural(f), f["change"], f["reference"], f["listed_as"]
