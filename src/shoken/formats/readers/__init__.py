"""Reports from files. A file's ending, or else its content, picks the ``NAME_reader`` whose ``read`` yields them."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path, PurePosixPath

from shoken.errors import ShokenError
from shoken.formats.readers.decoding import checked
from shoken.formats.readers.files import STANDARD_INPUT, File, list_files, printable
from shoken.formats.readers.numbered_rows import join_numbered_rows
from shoken.formats.readers.other_formats import refuse_binary, refuse_markup
from shoken.formats.readers.read_options import ReadOptions
from shoken.formats.readers.source import Source, unreadable
from shoken.formats.readers.table_rows import UNREAD_DATE
from shoken.formats.readers.withdrawals import with_withdrawals
from shoken.schema.records import Report

__all__ = ["ReadOptions", "ReportStream", "read_reports"]

READERS = {
    ".txt": "text",
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "excel"),
    ".parquet": "parquet",
    ".hl7": "hl7v2",
    ".dcm": "dicom",
}
#: The binary formats, by the bytes at an offset.
_SIGNATURES = (
    ("dicom", 128, b"DICM"),
    ("parquet", 0, b"PAR1"),
    ("excel", 0, b"PK\3\4"),
    ("excel", 0, b"\xd0\xcf\x11\xe0"),
)
#: Text that none of these ``recognises`` is one report. Excel saves a table as .txt, and a pipe has no ending at all.
_TEXT_READERS = ("hl7v2", "jsonl", "delimited")


def read_reports(inputs: Iterable[str | Path], options: ReadOptions | None = None) -> Iterator[Report]:
    """The reports of files, folders and standard input (``-``), in order, one at a time."""
    return with_withdrawals(ReportStream(inputs, options))


class ReportStream:
    """`read_reports`, with an account of how far it has come."""

    def __init__(self, inputs: Iterable[str | Path], options: ReadOptions | None = None) -> None:
        self._inputs = [Path(given) for given in inputs]
        self._options = options or ReadOptions()
        self._ending = f".{self._options.format.lower().lstrip('.')}" if self._options.format else None
        if self._ending not in (None, *READERS):
            raise ShokenError(f"There is no input format {self._ending}; choose from {', '.join(READERS)}.")
        self.reports = 0
        #: Files, worksheets and messages that hold no report.
        self.skipped = 0
        #: Date cells that are not dates.
        self.unread_dates = 0
        #: Each column of the tables, with the field that it was read as, if any.
        self.columns: dict[str, str | None] = {}
        self._bytes_done = 0
        self._current: tuple[Source, int] | None = None

    def __iter__(self) -> Iterator[Report]:
        for report in join_numbered_rows(self._rows()):
            self.reports += 1
            self.unread_dates += UNREAD_DATE in report.get("meta", ())
            yield checked(report)
        if not self.reports:
            named = printable(", ".join(map(str, self._inputs[:3])))
            advice = f"The files read are {', '.join(READERS)}"
            if self._bytes_done:
                advice = "HL7 messages other than results (ORU), and DICOM objects with no report text, are skipped"
            raise ShokenError(f"Found no report in {named}. {advice}.", "no_reports")

    def includes(self, path: Path) -> bool:
        """Whether ``path`` is one of the files to be read, under any name."""
        if not path.exists():
            return False
        for file in list_files(self._inputs):
            with suppress(OSError, ValueError):
                status = os.fstat(sys.stdin.fileno()) if file.path == STANDARD_INPUT else file.path.stat()
                if os.path.samestat(status, path.stat()) and self._is_wanted(file):
                    return True
        return False

    def size(self) -> int:
        """The bytes to be read, as far as they can be known."""
        return sum(_size(file.path) for file in list_files(self._inputs) if self._is_wanted(file))

    def position(self) -> float:
        return self._bytes_done + (self._current[0].progress(self._current[1]) if self._current else 0)

    def _rows(self) -> Iterator[Report]:
        for file in list_files(self._inputs):
            if self._is_wanted(file):
                yield from self._read(file)
            else:
                self.skipped += 1

    def _is_wanted(self, file: File) -> bool:
        ending = file.path.suffix.lower()
        if not file.met or ending in READERS or (self._ending and ending not in (".partial", ".unfinished")):
            return True
        if ending[1:].isalpha() or not file.path.is_file():
            return False
        with suppress(OSError), file.path.open("rb") as stream:  # DICOM files are often named by a number or a UID
            return stream.read(132)[128:] == b"DICM"
        return False

    def _read(self, file: File) -> Iterator[Report]:
        piped, name = file.path == STANDARD_INPUT, printable(str(file.path))
        ending = file.path.suffix.lower()
        label = (
            "1" if piped else str(PurePosixPath(file.relative).with_suffix("")) if ending in READERS else file.relative
        )
        try:
            opened = nullcontext(sys.stdin.buffer) if piped else file.path.open("rb")
        except OSError as error:
            if not file.met or READERS.get(ending) not in ("text", "dicom"):
                raise
            yield {**unreadable(label, "", f"the file cannot be opened ({error.strerror})"), "source": name}
            return
        with opened as stream:
            source = Source(stream, "standard input" if piped else name, label, self._options)
            self._current = source, _size(file.path)
            reader = READERS[self._ending] if self._ending else _choose_reader(source, ending)
            empty = True
            for report in import_module(f"{__name__}.{reader}_reader").read(source):
                empty = False
                if "source" not in report:  # a row, and not a whole file or a record read back
                    report["source"] = source.name
                    if report.get("id_generated") and (file.met or len(self._inputs) > 1):
                        report["id"] = f"{file.relative}:{report['id']}"
                yield report
        if empty and (reader == "excel" or not source.skipped):
            raise ShokenError(f"{source.name} holds no reports.", "no_reports")
        self.skipped += source.skipped
        self.columns |= {printable(n): field or self.columns.get(n) for n, field in source.columns.items()}
        self._bytes_done, self._current = self._bytes_done + self._current[1], None


def _choose_reader(source: Source, ending: str) -> str:
    signed = next((reader for reader, at, signature in _SIGNATURES if source.head.startswith(signature, at)), None)
    if signed != "dicom":  # whose preamble may be that of an image
        refuse_binary(source, ending)
    if signed:
        return signed
    if READERS.get(ending) not in ("dicom", "parquet"):
        refuse_markup(source)
    if ending == ".xls":  # many systems give a tab-separated file this ending, so that Excel opens it
        return "delimited"
    if READERS.get(ending, "text") != "text":
        return READERS[ending]
    return next((n for n in _TEXT_READERS if import_module(f"{__name__}.{n}_reader").recognises(source)), "text")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
