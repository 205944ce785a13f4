"""Room for a writer's intermediate files."""

import shutil
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO


def scratch_folder(file: BinaryIO) -> TemporaryDirectory[str]:
    """A folder beside ``file``: rows are patient data, and the system's temporary folder may be shared or small."""
    if not isinstance(getattr(file, "name", None), str):
        return TemporaryDirectory(ignore_cleanup_errors=True)
    path = Path(file.name)
    for left_by_a_killed_run in path.parent.glob(f".{escape(path.name)}.*.scratch"):
        shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
    return TemporaryDirectory(".scratch", f".{path.name}.", path.parent, ignore_cleanup_errors=True)
