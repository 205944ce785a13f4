"""CSV that Excel opens in any locale: UTF-8 with a byte order mark, and no text that it would run as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable
from itertools import chain
from typing import BinaryIO

from shoken.formats.record_layout import Columns, Row

_FORMULA = re.compile(r"(?![-+]\d+(?:\.\d+)?\Z)\s*[-=+@－＝＋＠]")
_FIRST = frozenset("-=+@－＝＋＠ \t\r\n　")


def write(
    file: BinaryIO, columns: Columns, rows: Iterable[Row], name: str = "", verbatim: Collection[str] = ()
) -> None:
    """``verbatim`` names the columns that a program compares with their source, which get no apostrophe."""
    guarded = [column not in verbatim for column in columns]
    file.write(codecs.BOM_UTF8)
    text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
    try:
        csv.writer(text).writerows(
            [
                f"'{c}" if type(c) is str and c[:1] in _FIRST and guarded[x] and _FORMULA.match(c) else c
                for x, c in enumerate(row)
            ]
            for row in chain([columns], rows)
        )
    finally:
        text.detach()
