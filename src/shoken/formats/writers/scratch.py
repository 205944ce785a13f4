"""Room for a writer's intermediate files."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO


def scratch_folder(file: BinaryIO) -> TemporaryDirectory[str]:
    """A folder beside ``file``: rows are patient data, and the system's temporary folder may be shared or small."""
    name = getattr(file, "name", None)
    beside = Path(name).parent if isinstance(name, str) else None
    return TemporaryDirectory(".unfinished", ".", beside, ignore_cleanup_errors=True)
