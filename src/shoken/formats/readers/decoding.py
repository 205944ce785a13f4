"""Bytes to text, and what becomes of bytes that are not text."""

import codecs
import io
import re
from typing import Any, BinaryIO, TextIO, cast

import orjson

from shoken.errors import ShokenError
from shoken.schema.records import Report

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp932", "euc_jis_2004", "iso2022_jp_2", "iso2022_jp_ext", "gb18030", "big5hkscs"),
)
#: What people mean by these names: files from Windows hold characters, such as ①, that only the larger set has.
_MEANT = {
    "utf-8": "utf-8-sig",
    "iso2022_jp": "iso2022_jp_ext",
    "iso2022_jp_2": "iso2022_jp_ext",
    "shift_jis": "cp932",
    "euc_jp": "euc_jis_2004",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
#: The first hundred or so characters that are not ASCII settle the encoding. A damaged byte would unsettle it.
_SAMPLE = re.compile(rb"(?>.*?\x1b\$B){8}|(?:[^\0\x80-\xff]*+.){200}", re.DOTALL)

#: Bytes that do not decode become a lone surrogate, which no real text holds. cp932 gives its undefined bytes
#: characters of their own, and an ISO 2022 escape is left over only from a wrong encoding.
_DAMAGE = re.compile(r"[\ud800-\udfff\x80\uf8f0-\uf8f3]|\x1b(?=\$[B@])")
codecs.register_error("shoken.mark", lambda error: ("\udcff", cast(UnicodeDecodeError, error).end))


def open_text(file: BinaryIO, head: bytes, encoding: str | None) -> TextIO:
    """The file, which starts with ``head``, as text without a byte order mark and with its line ends as they are."""
    if encoding is None:
        import chardet

        sample = _SAMPLE.match(head)
        size = sample.end() if sample else len(head) or 1
        found = chardet.detect(head, max_bytes=size, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
        encoding = found["encoding"] or "utf-8"
    try:
        encoding = codecs.lookup(encoding).name
        return io.TextIOWrapper(file, _MEANT.get(encoding, encoding), errors="shoken.mark", newline="")
    except LookupError as error:
        raise ShokenError(f"There is no encoding named {encoding!r}.", "encoding") from error


def checked(report: Report) -> Report:
    """The report, or if any of it is damaged, what is left of it as an unreadable one."""
    try:
        orjson.dumps(report, default=str)
        if not _DAMAGE.search(report["text"]):
            return report
    except orjson.JSONEncodeError:
        pass
    left: dict[str, Any] = {name: _mended(v) if isinstance(v, str) else v for name, v in report.items()}
    if "meta" in report:
        left["meta"] = {_mended(name): _mended(value) for name, value in report["meta"].items()}
    reason = "the report holds damaged bytes; if many do, name the file's encoding with --encoding"
    return cast(Report, left | {"status": "unreadable", "reason": reason})


def _mended(value: object) -> str:
    return _DAMAGE.sub("\ufffd", str(value))
