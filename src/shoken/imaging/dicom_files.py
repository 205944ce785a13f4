"""Finding DICOM files and opening them, with every failure given a reason that quotes nothing from the file."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shoken.errors import needs_extra

if TYPE_CHECKING:
    from pydicom import Dataset

UNREADABLE = "unreadable"
#: A file with no preamble starts with an element of group 2 or 8.
_BARE_STARTS = (b"\x02\x00", b"\x08\x00", b"\x00\x08")
_ENDINGS = (".dcm", ".dicom", ".dic", ".ima")


class UnusableError(Exception):
    """A file gives no image. ``reason`` is a word for the manifest, such as ``unreadable`` or ``blank``."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


def stem(path: Path) -> str:
    """A file's name without its DICOM ending. Any other dot stays, as files are often named by their UID."""
    return path.stem if path.suffix.lower() in _ENDINGS else path.name


def walk(folder: Path, skip: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file under a folder, by name, through links. A folder that cannot be listed is given as if a file."""
    seen = {path.resolve() for path in skip} - {folder.resolve()}

    def visit(here: Path) -> Iterator[Path]:
        if (real := here.resolve()) in seen:
            return
        seen.add(real)
        try:
            entries = sorted((entry.name, entry.is_dir()) for entry in os.scandir(here))
        except OSError:
            yield here
            return
        for name, is_folder in entries:
            yield from visit(here / name) if is_folder else [here / name]

    return visit(folder)


@contextmanager
def opened(path: Path, *, pixels: bool) -> Iterator["Dataset"]:
    """An image's data set. Whatever goes wrong in the block becomes an `UnusableError`."""
    with needs_extra("dicom"):
        import pydicom

    # pydicom parses values when they are first used, and its warnings and errors quote them.
    with warnings.catch_warnings(action="ignore"):
        try:
            if not path.is_file():
                raise UnusableError(UNREADABLE, "not a file that can be opened")
            with path.open("rb") as file:
                start = file.read(132)
                if start[128:] != b"DICM" and not start.startswith(_BARE_STARTS):
                    if stem(path) != path.name or not start:
                        raise UnusableError(UNREADABLE, "no DICOM header")
                    raise UnusableError("not-dicom")
                file.seek(0)
                data = pydicom.dcmread(file, stop_before_pixels=not pixels, force=True)
            if "Rows" not in data:
                kind = data.file_meta.get("MediaStorageSOPClassUID") or data.get("SOPClassUID")
                if not (kind and data) or "Image Storage" in kind.name:
                    raise UnusableError(UNREADABLE, "the header is damaged or cut short")
                raise UnusableError("not-an-image")
            yield data
        except UnusableError:
            raise
        except OSError as error:
            raise UnusableError(UNREADABLE, error.strerror or "the file is damaged or cut short") from error
        except Exception as error:
            raise UnusableError(UNREADABLE, "the file is damaged or cut short") from error


def values(data: "Dataset", keyword: str) -> list[Any]:
    """An element's values, whether it has none, one or several."""
    if keyword not in data or data[keyword].is_empty:
        return []
    element = data[keyword]
    return list(element.value) if element.VM > 1 or element.VR == "SQ" else [element.value]
