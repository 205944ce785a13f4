"""The garbage collector's pace, in the processes that are shoken's own."""

import gc

#: Between garbage collections. Records are many small objects, with few cycles.
_ALLOCATIONS = 300_000


def collect_less_often() -> None:
    gc.set_threshold(_ALLOCATIONS)
