"""A language's words belong in its folder under ``languages``, never in code, comments or docstrings."""

import re
import unicodedata
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})|\\N\{([^}]+)\}")
SCRIPTS = re.compile(r"(?:HIRAGANA|KATAKANA) LETTER|CJK (?:UNIFIED|COMPATIBILITY) IDEOGRAPH|RADICAL|ITERATION MARK")


def has_words(line):
    plain = ESCAPE.sub(lambda m: unicodedata.lookup(m[3]) if m[3] else chr(int(m[1] or m[2], 16)), line)
    return any(SCRIPTS.search(unicodedata.name(c, "")) for c in plain if not c.isascii())


@pytest.mark.parametrize("line", ["# 結節", "の", "ｶ", "々", "𠮷", r"[\u4e00-\u9fff]", r"\N{HIRAGANA LETTER NO}"])
def test_every_way_of_writing_a_word_is_noticed(line):
    assert has_words(line)


def test_punctuation_is_no_word():
    assert not has_words(r"。、・，（）\ufeff ×")


def test_no_python_file_holds_kana_or_han():
    found = [
        f"{path.relative_to(SOURCE)}:{number}"
        for path in sorted(SOURCE.rglob("*.py"))
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1)
        if has_words(line)
    ]
    assert found == [], "\n".join(found)
