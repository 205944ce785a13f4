"""Which studies are one patient's, and which split each patient goes to."""

import hashlib
import re
from collections import Counter

from shoken.dataset.studies import Study
from shoken.formats.readers.demographics import plain
from shoken.languages.patterns import merged_data

SPLITS = ("train", "val", "test")
#: The patient of a study that has no patient id in either system.
UNKNOWN = "accession"
#: An id on more studies than this, and on more than half of them, is not a patient's.
_MOST_STUDIES = 30


def draw(seed: int, *keys: str) -> float:
    """A number from 0 up to 1 that depends on nothing else, so that adding data moves nobody."""
    return int.from_bytes(hashlib.sha256("\0".join([str(seed), *keys]).encode()).digest()[:6]) / 256**6


def _ids(study: Study) -> list[tuple[str, str]]:
    given = [("RIS", study.report.get("patient_id", "")), *(("PACS", film.patient_id) for film in study.films)]
    ids = [(system, plain(text)) for system, text in given]
    return list(dict.fromkeys(pair for pair in ids if not re.fullmatch(merged_data("exclusions")["no_id"], pair[1])))


def mismatched(studies: list[Study]) -> list[Study]:
    """The studies whose report and films name different patients, if the two systems number patients alike."""
    pairs = [(study, {text.lstrip("0") for _, text in ids}) for study in studies if len(ids := _ids(study)) > 1]
    differing = [study for study, ids in pairs if len(ids) > 1]
    return differing if 2 * len(differing) <= len(pairs) else []


def assign_patients(studies: list[Study], seed: int) -> None:
    """Studies that share an id in either system are one patient's, who is known by the first id of the first study."""
    parents: dict[tuple[str, str], tuple[str, str]] = {}

    def root(node: tuple[str, str]) -> tuple[str, str]:
        while (parent := parents.setdefault(node, node)) != node:
            parents[node] = node = parents[parent]
        return node

    # An anonymiser's constant would make everybody one patient.
    counts = Counter(pair for study in studies for pair in _ids(study))
    constants = {pair for pair, count in counts.items() if count > max(len(studies) / 2, _MOST_STUDIES)}
    ordered = [
        (study, [pair for pair in _ids(study) if pair not in constants] or [(UNKNOWN, plain(study.accession))])
        for study in in_order(studies)
    ]
    for _, ids in ordered:
        for other in ids[1:]:
            parents[root(other)] = root(ids[0])
    known: dict[tuple[str, str], tuple[str, str]] = {}
    for study, ids in ordered:
        study.patient = known.setdefault(root(ids[0]), ids[0])
        study.split = SPLITS[max(int(draw(seed, "split", study.patient[1]) * 10) - 7, 0)]


def in_order(studies: list[Study]) -> list[Study]:
    """By date and time, then accession number. Undated studies come last."""
    return sorted(studies, key=lambda study: (study.taken or "~", len(study.accession), study.accession))
