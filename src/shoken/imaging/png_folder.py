"""Files and folders of DICOM images to a folder of PNG files."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from shoken.batch.journal import Journal
from shoken.batch.parallel import Execution
from shoken.batch.progress import shown
from shoken.errors import ShokenError
from shoken.formats.writers import write_table
from shoken.imaging.conversion import Outcome, Rendering, Task, convert, require_dicom
from shoken.imaging.dicom_files import UNREADABLE, stem, walk

MANIFEST = "png-manifest.csv"
_JOURNAL = ".png-journal"


@dataclass(frozen=True)
class PngSummary:
    #: Images in the folder, with those that an earlier run had made.
    converted: int
    reused: int
    #: How many files gave no image, by reason.
    skipped: Counter[str]
    manifest: Path

    @property
    def unreadable(self) -> int:
        return self.skipped[UNREADABLE]

    def __str__(self) -> str:
        reused = f" ({self.reused:,} already done)" if self.reused else ""
        skipped = "".join(f", {number:,} {reason}" for reason, number in self.skipped.most_common())
        return f"{self.converted:,} converted{reused}{skipped}. Every file is listed in {self.manifest}."


def to_png(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    size: int | None = None,
    window: str = "standard",
    execution: Execution | None = None,
    progress: bool = False,
) -> PngSummary:
    """Convert DICOM files, and folders of them, to 8-bit PNG files under ``output``."""
    require_dicom()
    rendering, folder = Rendering(size, window), Path(output)
    tasks = list(_tasks([Path(p) for p in ([inputs] if isinstance(inputs, str | Path) else inputs)], folder))
    if not tasks:
        raise ShokenError("There are no files to convert.")
    with closing(Journal(folder / _JOURNAL, folder, eager=True)) as journal:
        outcomes = list(shown(convert(tasks, rendering, journal, execution), "files", len(tasks), progress))
        columns = dict.fromkeys(("source", "png", "status", "detail"), str)
        write_table(folder / MANIFEST, columns, (_row(*pair, folder) for pair in zip(tasks, outcomes, strict=True)))
    skipped = Counter(outcome.reason for outcome in outcomes if outcome.reason)
    return PngSummary(len(tasks) - skipped.total(), sum(o.reused for o in outcomes), skipped, folder / MANIFEST)


def _row(task: Task, outcome: Outcome, folder: Path) -> list[str]:
    png = "" if outcome.reason else task.target.relative_to(folder).as_posix()
    return [str(task.source), png, outcome.reason or "ok", outcome.detail]


def _tasks(inputs: list[Path], folder: Path) -> Iterator[Task]:
    """Each file once, with a target that is no other's and no input, even where letter case does not count."""
    if missing := [path for path in inputs if not path.exists()]:
        raise ShokenError(f"{missing[0]} does not exist.")
    several = sum(path.is_dir() for path in inputs) > 1
    sources: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            sources.setdefault(os.path.realpath(given), (given, folder))
            continue
        root = folder / given.resolve().name if several else folder
        in_place = given.resolve() == folder.resolve()
        for path in walk(given, skip=(folder,)):
            if not (in_place and path.name.startswith((_JOURNAL, MANIFEST))) and not (in_place and _is_png(path)):
                sources.setdefault(os.path.realpath(path), (path, (root / path.relative_to(given)).parent))
    real = folder.resolve()
    taken = {name.casefold() for name in sources}
    for source, parent in sources.values():
        names = (parent / f"{stem(source)}{f'-{n}' if n > 1 else ''}.png" for n in count(1))
        target = next(name for name in names if str(real / name.relative_to(folder)).casefold() not in taken)
        taken.add(str(real / target.relative_to(folder)).casefold())
        yield Task(source, target)


def _is_png(path: Path) -> bool:
    return path.name.endswith((".png", ".png.unfinished"))
