"""Formats that are not read, and what to do with each."""

import re

from shoken.errors import ShokenError
from shoken.formats.readers.source import Source

_AS_TEXT = "Save each report as a .txt file"
_AS_TABLE = "Export the reports as CSV or .xlsx, with one in each row"
_UNPACK = "Unpack it, and give the files in it"
#: A name, the advice, the endings, and how the bytes start.
_BINARY = (
    ("a PDF file", _AS_TEXT, (), rb"%PDF-"),
    ("an RTF file", _AS_TEXT, (), rb"\{\\rtf"),
    ("a Word document", _AS_TEXT, (".doc", ".docx"), rb"PK\x03\x04.*word/document\.xml"),
    ("a PowerPoint file", _AS_TEXT, (".ppt", ".pptx"), rb"PK\x03\x04.*ppt/presentation\.xml"),
    ("an OpenDocument file", _AS_TABLE, (), rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis"),
    ("a binary workbook (.xlsb)", _AS_TABLE, (".xlsb",), rb"PK\x03\x04.*xl/workbook\.bin"),
    ("a compressed archive", _UNPACK, (".tar",), rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd"),
    ("an image", _AS_TEXT, (), rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*"),
    ("a database", _AS_TABLE, (".mdb", ".accdb"), rb"SQLite format 3|.{8}DUCK"),
)
_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body|meta|table|div|p|span|h\d)[\s>]", re.IGNORECASE)
#: A report may start with a heading in angle brackets, but never closes it.
_XML = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE|[\w:.-]+\s+[\w:]+=|([\w:.-]++)>(?:\s*<[\w:.-]+>.*</|.*</\1>))", re.S)


def refuse_binary(source: Source, ending: str) -> None:
    for name, advice, endings, start in _BINARY:
        if ending in endings or re.match(start, source.head, re.DOTALL):
            raise _refusal(source, name, advice)


def refuse_markup(source: Source) -> None:
    start = re.sub(rb"[\0\x80-\xff]", b"", source.head[:20_000]).decode()  # tags are ASCII in every encoding
    for name, pattern in (("HTML", _HTML), ("XML", _XML)):
        if pattern.match(start):
            raise _refusal(source, name, _AS_TABLE)


def markup_of(cell: str) -> str | None:
    """The format of a table's cell, if it holds a document and not its text."""
    return "RTF" if cell.startswith("{\\rtf") else "HTML" if _HTML.match(cell) else None


def zip_refusal(source: Source) -> ShokenError:
    return _refusal(source, "a zip archive", _UNPACK)


def _refusal(source: Source, name: str, advice: str) -> ShokenError:
    return ShokenError(
        f"{source.name} is {name}, which shoken does not read. {advice}.", "archive" if advice == _UNPACK else "format"
    )
