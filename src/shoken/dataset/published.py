"""The data set's folder: an image folder for Hugging Face ``datasets``, and R2Gen's ``annotation.json``."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from shoken.dataset.private import Pseudonyms
from shoken.dataset.splits import SPLITS, in_order
from shoken.dataset.studies import Study
from shoken.errors import ShokenError
from shoken.formats.atomic import write_file
from shoken.labeling import Scheme

FORMAT_VERSION = 2
MARKER = "dataset.json"
CARD = "README.md"
CONTACT_SHEET = "contact-sheet.png"
_INDEXES = (CARD, CONTACT_SHEET, "annotation.json", *(f"{split}/metadata.jsonl" for split in SPLITS))

#: A study as it is published. Nothing else about it reaches the folder.
Entry = dict[str, Any]


def key_in_use(folder: Path) -> str | None:
    """The fingerprint of the key that the folder's data set was built with, or None if the folder is empty."""
    if not any(path.name != f"{MARKER}.unfinished" for path in folder.glob("*")):
        return None
    with suppress(OSError, ValueError, KeyError, TypeError):
        marker = orjson.loads((folder / MARKER).read_bytes())
        if marker["shoken_dataset"] in (1, FORMAT_VERSION):
            return str(marker["key"])
    raise ShokenError(f"{folder} holds other files, which would be shared with the data set. Name an empty folder.")


def deleted_images(folder: Path) -> list[str]:
    """Images of the last finished run that someone has since deleted. A whole split that is gone was not reviewed."""
    if not (index := folder / "annotation.json").exists():
        return []
    paths = (folder / p for own in orjson.loads(index.read_bytes()).values() for e in own for p in e["image_path"])
    return [path.stem for path in paths if path.parent.exists() and not path.exists()]


def withdraw_unscreened(folder: Path, private: Path, names: Pseudonyms) -> None:
    """Format 1 screened nothing, so its files move to the private folder before any are made again."""
    if (folder / MARKER).exists() and orjson.loads((folder / MARKER).read_bytes())["shoken_dataset"] == 1:
        for path in [*(folder / name for name in _INDEXES), *folder.glob("*/s*.png*")]:
            if path.exists():
                target = private / "unscreened" / path.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(path, target)
        begin(folder, names)


def begin(folder: Path, names: Pseudonyms) -> None:
    """Until `finish`, the folder does not load as a data set with reports."""
    _mark(folder, names, {"complete": False})
    for name in _INDEXES:
        (folder / name).unlink(missing_ok=True)


def finish(folder: Path, names: Pseudonyms, settings: dict[str, Any]) -> None:
    _mark(folder, names, {"complete": True, **settings})


def _mark(folder: Path, names: Pseudonyms, facts: dict[str, Any]) -> None:
    marker = {"shoken_dataset": FORMAT_VERSION, "key": names.fingerprint, **facts}
    write_file(folder / MARKER, orjson.dumps(marker, option=orjson.OPT_INDENT_2))


def entries_of(kept: list[Study], names: Pseudonyms, scheme: Scheme) -> list[Entry]:
    """By pseudonym, so that their order tells nothing, with each patient's studies in the order they were made."""
    entries, seen = [], Counter[tuple[str, str]]()
    for study in in_order(kept):
        seen[study.patient] += 1
        roles = sorted(study.chosen)
        entries.append(
            {
                "id": names.study(study),
                "study_id": names.study(study),
                "subject_id": names.patient(study),
                "study_order": seen[study.patient],
                "split": study.split,
                "image_path": [names.image(study, role) for role in roles],
                "views": [study.chosen[role].view or "PA" for role in roles],
                "report": study.texts["findings"] + study.texts["impression"],
                **study.texts,
                "sex": study.sex,
                "age": study.age,
                "labels": study.labels,
                "parents": scheme.parents_of(study.labels),
                "other_abnormality": study.other_abnormality,
            }
        )
    return sorted(entries, key=lambda entry: (entry["subject_id"], entry["study_order"]))


def write_indexes(folder: Path, entries: list[Entry], scheme: Scheme) -> None:
    """Also removes the images of studies that an earlier run kept and this one does not."""
    splits = {split: [entry for entry in entries if entry["split"] == split] for split in SPLITS}
    for split, own in splits.items():
        wanted = {folder / path for entry in own for path in entry["image_path"]}
        for role in ("frontal", "lateral"):
            for path in set(folder.glob(f"{split}/s*-{role}.png*")) - wanted:
                path.unlink()
        if own:
            rows = (orjson.dumps(row) + b"\n" for entry in own for row in _image_rows(entry, scheme))
            write_file(folder / split / "metadata.jsonl", b"".join(rows))
        else:
            with suppress(OSError):
                (folder / split).rmdir()
    write_file(folder / "annotation.json", orjson.dumps(splits, option=orjson.OPT_INDENT_2))


def _image_rows(entry: Entry, scheme: Scheme) -> Iterator[dict[str, Any]]:
    """``datasets`` works out each split's types apart and wants them equal, so nothing is null or an empty list."""
    row = {name: value for name, value in entry.items() if name not in ("id", "split", "image_path", "views")}
    row |= {name: ";".join(entry[name]) for name in ("labels", "parents")}
    row |= {"age": -1 if entry["age"] is None else entry["age"]}
    row |= {name: int(name in entry["labels"]) for name in scheme.names if name not in row}
    for path, view in zip(entry["image_path"], entry["views"], strict=True):
        yield {"file_name": Path(path).name, "view": view, **row}
