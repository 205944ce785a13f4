"""From a RIS export and a folder of DICOM files to a data set."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from shoken import __version__
from shoken.batch.jobs import LabelJob
from shoken.batch.journal import Journal
from shoken.batch.parallel import Execution, parallel_map
from shoken.batch.progress import shown
from shoken.dataset import published, texts
from shoken.dataset.card import data_card
from shoken.dataset.cleaning import Cleaner
from shoken.dataset.exclusions import SWITCHABLE, choose_films, objections
from shoken.dataset.films import Film, crashed, read_film
from shoken.dataset.private import Pseudonyms, write_private
from shoken.dataset.redaction import names_in, shared_names
from shoken.dataset.review import exclusions, write_review
from shoken.dataset.splits import SPLITS, UNKNOWN, assign_patients, draw, mismatched
from shoken.dataset.studies import Study, join
from shoken.errors import ShokenError
from shoken.formats.atomic import write_file
from shoken.formats.readers import ReadOptions, read_reports
from shoken.formats.readers.demographics import plain
from shoken.imaging.conversion import Outcome, Rendering, Task, convert, require_dicom
from shoken.imaging.dicom_files import UNREADABLE, walk

_BATCH = 50
Converter = Callable[[list[Task]], Iterable[Outcome]]


@dataclass(frozen=True)
class DatasetRecipe:
    """What goes into a data set."""

    seed: int = 0
    #: The exclusions to switch off, from `shoken.dataset.exclusions.SWITCHABLE`.
    keep: tuple[str, ...] = ()
    #: The share of normal studies to keep.
    normal_fraction: float = 1.0
    #: A cleaned report with fewer letters, digits and characters is too brief.
    min_length: int = 10

    def __post_init__(self) -> None:
        if unknown := [name for name in self.keep if name not in SWITCHABLE]:
            raise ShokenError(
                f"There is no exclusion {unknown[0]!r} to switch off; choose from {', '.join(SWITCHABLE)}."
            )
        if not 0 <= self.normal_fraction <= 1:
            raise ShokenError("The share of normal studies must be from 0 to 1.")


@dataclass(frozen=True)
class DatasetSummary:
    folder: Path
    private: Path
    #: The studies in each split.
    splits: dict[str, int]
    #: The inputs by reason for leaving them out, with the empty string for those kept.
    reports: Counter[str]
    files: Counter[str]
    #: Published images in which text was masked, and clauses dropped or cut from published reports.
    masked: int = 0
    dropped: int = 0

    @property
    def studies(self) -> int:
        return self.reports[""]

    @property
    def unreadable(self) -> int:
        return self.reports[UNREADABLE] + self.files[UNREADABLE]

    def __str__(self) -> str:
        lines = []
        for noun, counts in (("reports", self.reports), ("files", self.files)):
            left = ", ".join(f"{number:,} {reason}" for reason, number in counts.most_common() if reason)
            lines.append(f"Kept {counts['']:,} of {counts.total():,} {noun}." + (left and f" Left out: {left}."))
        if self.studies:
            splits = ", ".join(f"{number:,} {split}" for split, number in self.splits.items())
            lines.append(f"Studies: {splits}. The data card is {self.folder / published.CARD}.")
            lines.append(f"Images with text masked: {self.masked:,}. Clauses dropped or cut: {self.dropped:,}.")
            lines.append(f"Before sharing, look through {self.private / 'review.html'}.")
        return "\n".join([*lines, f"The manifest, mapping and key are in {self.private}: keep it, and never share it."])


def build_dataset(
    reports: str | Path,
    dicom: str | Path,
    output: str | Path,
    *,
    private: str | Path | None = None,
    seed: int = 0,
    keep: Iterable[str] = (),
    normal_fraction: float = 1.0,
    min_length: int = 10,
    patterns: Iterable[str | Path] = (),
    size: int | None = None,
    window: str = "standard",
    labeler: LabelJob | None = None,
    reading: ReadOptions | None = None,
    execution: Execution | None = None,
    progress: bool = False,
) -> DatasetSummary:
    """Build a de-identified image and report data set in ``output``, or bring the one there up to date."""
    require_dicom("cv2", "rapidocr")
    recipe, rendering = DatasetRecipe(seed, tuple(sorted(keep)), normal_fraction, min_length), Rendering(size, window)
    job, cleaner = labeler or LabelJob(), Cleaner(patterns)
    scheme = job.load().scheme
    folder, secret = _folders(Path(reports), Path(dicom), Path(output), private)
    rows = read_reports([reports], reading)
    rows = chain([next(rows)], rows)  # a table that cannot be read fails now, not after the films have been

    key = published.key_in_use(folder)
    if key and not ((secret / "key").exists() and Pseudonyms(secret / "key").fingerprint == key):
        raise ShokenError(f"{folder} was built with a key that is not in {secret}. Name its folder with --private.")
    secret.mkdir(0o700, parents=True, exist_ok=True)
    with closing(Journal(secret / "journal", folder, eager=True)) as journal:
        names = Pseudonyms(secret / "key")
        excluded = exclusions(secret, published.deleted_images(folder))
        published.withdraw_unscreened(folder, secret, names)
        films = _read_films(list(walk(Path(dicom), skip=(folder, secret))), execution, progress)
        studies = join(rows, films)
        if "patient-mismatch" not in recipe.keep:
            for study in mismatched(_open(studies)):
                study.reason = "patient-mismatch"
        assign_patients(_open(studies), seed)
        _prepare_texts(studies, films, job, cleaner, recipe, execution, progress)
        # An export that gives nothing is a mistake, and must not empty the data set that is there.
        if begun := bool(_open(studies)):
            published.begin(folder, names)
        for study in studies:
            if excluded & {names.study(study), f"{names.study(study)}-frontal"} and not study.reason:
                study.reason = "reviewer"
            for film in study.films:
                if film.view == "lateral" and f"{names.study(study)}-lateral" in excluded:
                    film.reason = film.reason or "reviewer"
        converter = partial(convert, rendering=rendering, journal=journal, execution=execution)
        _convert_films(_open(studies), folder, names, converter, recipe, progress)
        for film in chain.from_iterable(study.films for study in studies if study.reason):
            film.reason = film.reason or "study-excluded"
        write_private(secret, studies, films, names)

        kept = _open(studies)
        splits = {split: sum(study.split == split for study in kept) for split in SPLITS}
        counts = Counter(study.reason for study in studies), Counter(film.reason for film in films)
        masked = sum(bool(film.masked) for study in kept for film in study.chosen.values())
        dropped = sum(len(study.dropped) for study in kept)
        if begun and not kept:
            published.write_indexes(folder, [], scheme)
        if kept:
            from shoken.dataset.contact_sheet import contact_sheet

            settings = (
                {"version": __version__} | asdict(recipe) | asdict(rendering) | {"labeler": job.load().fingerprint}
            )
            doubts = {
                "masked": masked,
                "dropped": dropped,
                "uncleaned": sum(not study.cleaned for study in kept),
                "unidentified": sum(study.patient[0] == UNKNOWN for study in kept),
                "assumed_pa": sum(not study.chosen["frontal"].view for study in kept),
            }
            entries = published.entries_of(kept, names, scheme)
            published.write_indexes(folder, entries, scheme)
            write_file(folder / published.CONTACT_SHEET, contact_sheet(folder, entries))
            write_file(folder / published.CARD, data_card(entries, scheme, *counts, settings | doubts).encode())
            write_review(secret, folder, entries, {names.study(study): _notes(study) for study in kept})
            published.finish(folder, names, settings)
    return DatasetSummary(folder, secret, splits, *counts, masked, dropped)


def _notes(study: Study) -> list[str]:
    masks = [f"Lines masked in the {role} image: {film.masked}" for role, film in study.chosen.items() if film.masked]
    return masks + [f"Dropped or cut from {name}: {clause}" for name, clause in study.dropped]


def _open(studies: list[Study]) -> list[Study]:
    """Those not yet left out."""
    return [study for study in studies if not study.reason]


def _folders(reports: Path, dicom: Path, folder: Path, private: str | Path | None) -> tuple[Path, Path]:
    if not dicom.is_dir():
        raise ShokenError(f"{dicom} is not a folder. Give the reports first, then the folder of DICOM files.")
    beside = folder if folder.name not in ("", "..") else folder.resolve()
    secret = Path(private) if private else Path(f"{beside}-private")
    for path in (reports, dicom, secret):
        if path.resolve().is_relative_to(folder.resolve()):
            raise ShokenError(f"{path} identifies patients, so it cannot be inside the data set's folder, {folder}.")
    if reports.is_dir() and any(path.resolve().is_relative_to(reports.resolve()) for path in (folder, secret)):
        raise ShokenError(f"The output cannot be inside {reports}, where it would be read as reports.")
    return folder, secret


def _read_films(paths: list[Path], execution: Execution | None, progress: bool) -> list[Film]:
    films = parallel_map(read_film, map(Path.absolute, paths), crashed=crashed, execution=execution, batch=_BATCH)
    return list(shown(films, "headers", len(paths), progress))


def _prepare_texts(
    studies: list[Study],
    films: list[Film],
    job: LabelJob,
    cleaner: Cleaner,
    recipe: DatasetRecipe,
    execution: Execution | None,
    progress: bool,
) -> None:
    """Label, redact and clean the reports, and leave out the studies that the recipe does not want."""
    everyone = shared_names(chain(*(item.identifiers for item in films), *(item.identifiers for item in studies)))
    normal, studies = job.load().scheme.normal, _open(studies)
    items = ((study.report, study.identifiers | names_in(study.report["text"], everyone)) for study in studies)
    work = partial(texts.prepare, job, cleaner)
    results = parallel_map(work, items, crashed=texts.crashed, execution=execution, batch=_BATCH)
    for study, result in zip(studies, shown(results, "reports", len(studies), progress), strict=True):
        study.texts, study.labels, study.cleaned = result.texts, result.labels, result.cleaned
        study.dropped, study.other_abnormality = result.dropped, result.other_abnormality
        study.objections = list(objections(study, recipe.min_length))
        study.reason = next((reason for reason in study.objections if reason not in recipe.keep), "")
        if study.reason:
            continue
        if result.status != "ok":  # no switch keeps these, as a study with no labels would pass for one with no disease
            study.reason, study.detail = "unlabelled", result.status
        elif not result.faithful:
            study.reason = "unaccounted-text"
        elif study.labels == [normal] and draw(recipe.seed, "thin", plain(study.accession)) >= recipe.normal_fraction:
            study.reason = "thinned"


def _convert_films(
    studies: list[Study], folder: Path, names: Pseudonyms, converter: Converter, recipe: DatasetRecipe, progress: bool
) -> None:
    """Choose and convert each study's films. Where one proves to be damaged, the study chooses again."""
    passed = {}
    waiting = sorted(studies, key=names.study)  # so that the files' times do not give away the export's order
    while waiting:
        for study in waiting:
            passed[study] = choose_films(study, allow_ap="ap" in recipe.keep or "bedside" in study.objections)
            study.reason = "" if "frontal" in study.chosen else "no-pa-film"
        wanted = [(study, role, film) for study in _open(waiting) for role, film in study.chosen.items()]
        tasks = [Task(film.path, folder / names.image(study, role), screened=True) for study, role, film in wanted]
        outcomes = shown(converter(tasks), "images", len(tasks), progress)
        for (_, _, film), outcome in zip(wanted, outcomes, strict=True):
            film.reason, film.detail, film.masked = outcome.reason, outcome.detail, outcome.masked
        waiting = list(dict.fromkeys(study for study, _, film in wanted if film.reason))
    for reasons in passed.values():
        for film, reason in reasons.items():
            film.reason = reason
