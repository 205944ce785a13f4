"""What stays in the hospital: the key, the mapping from pseudonyms, and the manifest."""

import hmac
import secrets
from collections.abc import Iterator
from pathlib import Path

from shoken.dataset.films import Film
from shoken.dataset.studies import Study
from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.readers.demographics import plain
from shoken.formats.writers import write_table

_KEY_BYTES = 32
#: Pseudonyms have no digits and no vowels, so none can be taken for a number or a name.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


class Pseudonyms:
    """Keyed, so that nobody can find a patient by trying every id; the same for as long as the key is kept."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            with write_atomically(path) as file:
                Path(file.name).chmod(0o600)
                file.write(f"{secrets.token_hex(_KEY_BYTES)}\n".encode())
        self._key = path.read_bytes().strip()
        if len(self._key) < _KEY_BYTES:
            raise ShokenError(f"{path} is too short to be a key. Restore it from your copy.")

    @property
    def fingerprint(self) -> str:
        return self._of("fingerprint")

    def patient(self, study: Study) -> str:
        return "p" + self._of("patient", *study.patient)

    def study(self, study: Study) -> str:
        return "s" + self._of("study", plain(study.accession))

    def image(self, study: Study, role: str) -> str:
        """The image's path in the data set."""
        return f"{study.split}/{self.study(study)}-{role}.png"

    def _of(self, *parts: str) -> str:
        return hmac.new(self._key, "\0".join(parts).encode(), "sha256").hexdigest()[:16].translate(_LETTERS)


def write_private(folder: Path, studies: list[Study], films: list[Film], names: Pseudonyms) -> None:
    kept = [study for study in studies if not study.reason]
    mapping = (
        (
            *(names.study(study), names.patient(study), study.split, study.accession),
            *(study.report.get("patient_id", ""), study.chosen["frontal"].patient_id, study.taken[:8]),
        )
        for study in kept
    )
    columns = ("study_id", "subject_id", "split", "accession", "report_patient_id", "film_patient_id", "date")
    if kept:  # otherwise the data set is left as it was
        write_table(folder / "mapping.csv", dict.fromkeys(columns, str), mapping)
    dropped = ((s.accession, "" if s.reason else names.study(s), *clause) for s in studies for clause in s.dropped)
    write_table(folder / "dropped.csv", dict.fromkeys(("accession", "study_id", "field", "text"), str), dropped)
    listed = ("kind", "source", "report_number", "accession", "status", "reason", "detail", "output")
    write_table(folder / "manifest.csv", dict.fromkeys(listed, str), _manifest(studies, films, names))


def _manifest(studies: list[Study], films: list[Film], names: Pseudonyms) -> Iterator[tuple[object, ...]]:
    def fate(item: Study | Film, output: str) -> tuple[str, ...]:
        return item.accession, "excluded" if item.reason else "kept", item.reason, item.detail, output

    images = {film: names.image(s, role) for s in studies if not s.reason for role, film in s.chosen.items()}
    numbers = {film: study.number for study in studies for film in study.films}
    for study in studies:
        output = "" if study.reason else names.study(study)
        yield "report", study.report.get("source"), study.number, *fate(study, output)
    for film in films:
        yield "file", str(film.path), numbers.get(film), *fate(film, images.get(film, ""))
