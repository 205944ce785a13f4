"""The lesions that a study is weighed against, whose number stays bounded however long the patient's history is."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from shoken.interpreting.likeness import Kin, Likeness, Near, is_positive, sites_of
from shoken.patients.odds import Track
from shoken.schema.lesions import Lesion

#: A lesion is dormant once so many studies have passed over it.
_RECENT = 8
#: So many dormant lesions are weighed for each finding: those most like it, and of them the latest.
_RECALLED = 12

#: Dormant lesions of one name and place, oldest first.
_Shelf = dict[Track, None]


class Linkable:
    def __init__(self, likeness: Likeness) -> None:
        self._likeness = likeness
        #: The lesions that each of the latest studies spoke of last.
        self._recent: deque[_Shelf] = deque([{}])
        self._shelf_of: dict[Track, _Shelf] = {}
        #: Each place with a finding that stands for it, and its shelves by concept.
        self._places: dict[Hashable, tuple[Lesion, dict[str | None, _Shelf]]] = {}
        #: For a finding's place: how many places it has been compared with, and those that are not apart from it.
        self._nearby: dict[Hashable, tuple[int, list[tuple[Near, dict[str | None, _Shelf]]]]] = {}

    def tracks_for(self, findings: Iterable[Lesion]) -> list[Track]:
        """The recent lesions, and the dormant ones that these findings and denials could be of."""
        found = [track for shelf in self._recent for track in shelf]
        if self._places:
            for finding in {(place_of(f), f["concept"], is_positive(f)): f for f in findings}.values():
                found += islice(self._recall(finding), _RECALLED)
        return list(dict.fromkeys(found))

    def note(self, track: Track) -> None:
        """The present study speaks of a lesion."""
        self._shelf_of.get(track, {}).pop(track, None)
        self._shelf_of[track] = self._recent[-1]
        self._recent[-1][track] = None

    def next_study(self) -> None:
        for track in self._recent[-2] if len(self._recent) > 1 else ():
            track.skipped = True
        self._recent.append({})
        for track in self._recent.popleft() if len(self._recent) > _RECENT + 1 else ():
            last = track.mentions[-1]
            _, shelves = self._places.setdefault(place_of(last), (last, {}))
            self._shelf_of[track] = shelves.setdefault(last["concept"], {})
            self._shelf_of[track][track] = None

    def _recall(self, finding: Lesion) -> Iterator[Track]:
        likeness, concept, place = self._likeness, finding["concept"], place_of(finding)
        done, nearby = self._nearby.get(place, (0, []))
        for other, shelves in islice(self._places.values(), done, None) if done < len(self._places) else ():
            if (near := likeness.near(other, finding)) != Near.APART:
                nearby.append((near, shelves))
        self._nearby[place] = len(self._places), nearby
        ranked = []
        for near, shelves in nearby:
            for own, shelf in shelves.items():
                kin = (
                    Kin.SAME if own == concept else likeness.concept_kin(own, concept) if own and concept else Kin.NONE
                )
                if shelf and (kin or (near >= Near.NESTED and is_positive(finding))):
                    ranked.append(((near >= Near.NESTED, kin, near), shelf))
        for _, shelf in sorted(ranked, key=lambda pair: pair[0], reverse=True):
            yield from reversed(shelf)


def place_of(finding: Lesion) -> Hashable:
    return finding["side"], *sites_of(finding)
