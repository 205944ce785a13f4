"""The folder that training writes: checkpoints while it runs, then the whole model at once."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shoken.errors import ShokenError
from shoken.extraction.folder import SHIPPED

CHECKPOINTS = "training.unfinished"


def check_output(folder: Path, *sources: str | Path | None) -> None:
    """Refuse a folder where a model would replace anything but an earlier model, or one that it is made from."""
    if folder.resolve() in [Path(source).resolve() for source in (SHIPPED, *sources) if source]:
        raise ShokenError(f"Training would overwrite the model in {folder}. Give another folder to -o.")
    ours = (folder / "model.json").exists() or (folder / CHECKPOINTS).exists()
    if folder.exists() and not ours and (folder.is_file() or any(folder.iterdir())):
        raise ShokenError(f"{folder} exists and is not a model folder. Give a new or empty folder to -o.")


def checkpoint_in(folder: Path, stage: str = "model") -> Path:
    (folder / CHECKPOINTS).mkdir(parents=True, exist_ok=True)
    return folder / CHECKPOINTS / f"{stage}.safetensors"


def job_digest(*parts: object) -> str:
    """What tells one training job from another: its data and settings."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextmanager
def finishing(folder: Path) -> Iterator[Path]:
    """A place to write a model. If all goes well it replaces the one in ``folder``, and the checkpoints go."""
    with TemporaryDirectory(dir=checkpoint_in(folder).parent) as scratch:
        yield Path(scratch)
        (folder / "model.json").unlink(missing_ok=True)
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == "model.json"):
            if path.is_dir():
                shutil.rmtree(folder / path.name, ignore_errors=True)
            path.replace(folder / path.name)
    shutil.rmtree(folder / CHECKPOINTS)
