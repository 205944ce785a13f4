"""From entities and relations to finding graphs: the Segment-Path and Size-Path rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from shoken.errors import LimitError
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length
from shoken.schema.records import FINDING, ITEM, RESULT, SEGMENT, Entity, Graph, Graphed, Marks, Report

#: Lists of segments that point at lists of segments multiply; no real finding comes near this many.
MAX_PATHS = 1000
MAX_PATH_LENGTH = 50

Path = tuple[int, ...]


def is_size(text: str) -> bool:
    """Whether a measurement result is a length: a number with mm or cm."""
    return read_length(fold(text)).current is not None


def finding_graphs(entities: Sequence[Entity], relations: Sequence[Sequence[int]]) -> list[Graph]:
    """One graph for each finding, split by its segment paths and sizes."""
    sources: list[list[int]] = [[] for _ in entities]
    for subject, target in relations:
        sources[target].append(subject)
    return [
        {"entities": [finding, *sorted(members)]}
        for finding, entity in enumerate(entities)
        if entity["label"] == FINDING
        for members in _split(finding, entities, sources)
    ]


def _paths_to(node: int, entities: Sequence[Entity], sources: list[list[int]], length: int = 1) -> Iterator[Path]:
    if length > MAX_PATH_LENGTH:
        raise LimitError(f"a segment path has more than {MAX_PATH_LENGTH} segments")
    for segment in sources[node]:
        if entities[segment]["label"] == SEGMENT:
            if sources[segment]:
                yield from ((*path, segment) for path in _paths_to(segment, entities, sources, length + 1))
            else:
                yield (segment,)


def _split(finding: int, entities: Sequence[Entity], sources: list[list[int]]) -> Iterator[set[int]]:
    paths = list(islice(_paths_to(finding, entities, sources), MAX_PATHS + 1)) or [()]
    if len(paths) > MAX_PATHS:
        raise LimitError(f"a finding has more than {MAX_PATHS:,} segment paths")
    if len(paths) > 1:
        paths.sort(key=lambda path: sorted(entities[i]["start"] for i in path))

    attributes = [i for i in sources[finding] if entities[i]["label"] != SEGMENT]
    sizes = _splitting_sizes(attributes, entities, sources)
    common = {member for i in attributes if i not in sizes for member in (i, *sources[i])}
    for path, own in zip(paths, pair_sizes(paths, sizes, entities), strict=True):
        if not own:
            yield {*common, *path}
        for size in own:
            yield {*common, *path, size, *sources[size]}


def _splitting_sizes(attributes: list[int], entities: Sequence[Entity], sources: list[list[int]]) -> list[int]:
    """The sizes that share their item, or their lack of one, with another size; in text order."""
    results = [i for i in attributes if entities[i]["label"] == RESULT]
    if len(results) < 2:
        return []
    items = {
        i: frozenset(fold(entities[j]["text"]) for j in sources[i] if entities[j]["label"] == ITEM)
        for i in results
        if is_size(entities[i]["text"])
    }
    counts = Counter(items.values())
    return sorted((i for i, item in items.items() if counts[item] > 1), key=lambda i: entities[i]["start"])


def pair_sizes(paths: list[Path], sizes: list[int], entities: Sequence[Entity]) -> list[list[int]]:
    """The sizes that go with each path."""
    paired: list[list[int]] = [[] for _ in paths]
    if not sizes:
        return paired
    starts = [min((entities[i]["start"] for i in path), default=0) for path in paths]
    ends = [max((entities[i]["start"] for i in path), default=0) for path in paths]
    places = [entities[size]["start"] for size in sizes]
    size_first = places[0] < min(starts)
    if len(paths) == len(sizes) and (size_first or max(ends) < places[0]):
        return [[size] for size in sizes]
    for size, at in zip(sizes, places, strict=True):
        # A wider segment may be shared, so a path stands where its nearest segment does.
        offsets = [(entities[i]["start"], p) for p, path in enumerate(paths) for i in path]
        if size_first:
            nearest = min((offset for offset in offsets if offset[0] > at), default=(0, len(paths) - 1))
        else:
            nearest = max((offset for offset in offsets if offset[0] < at), default=(0, 0))
        paired[nearest[1]].append(size)
    return paired


def with_graphs(report: Report, marks: Marks) -> Graphed:
    graphs = finding_graphs(marks["entities"], marks["relations"])
    return cast(Graphed, {**report, **marks, "findings": graphs})
