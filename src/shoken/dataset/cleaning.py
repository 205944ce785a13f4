"""Report text as a generator should learn it: what can be seen on this film, in uniform punctuation."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from shoken.errors import ShokenError
from shoken.languages.patterns import compile_pattern, merged_data, substitute
from shoken.languages.sentences import sentences

_CHINESE = str.maketrans(",;:?!()", "，；：？！（）")
#: Not the colon of 1:2, nor the comma of 1,000.
_WESTERN = re.compile(r"[;?!()]|(?<!\d)[:,]|:(?!\d)|,(?!\d{3})")
_FULL_STOP = re.compile(r"(?<!\d)[.．]|[.．](?!\d)")
_RULES = merged_data("cleaning")
_GAP: re.Pattern[str] = re.compile(_RULES["punctuation"]["gap"])
_UNFINISHED: re.Pattern[str] = re.compile(_RULES["punctuation"]["unfinished"])
#: The end of a long line, in a text whose writer ends sentences with full stops.
_WRAP = re.compile(r"(?<=[^\n]{20})\n(?![^\n，、。：:]{1,12}[：:])")
_ITEM = re.compile(
    rf"(?<![\d、~～-])(?<!{_RULES['punctuation']['ordinal']})(?<!\d\.)(?<!(?<![A-Za-z])[TLC])"
    r"(?:[(（]?(?P<n>\d{1,2})(?:[)）]|[.．、](?!\d)|(?<=^1)[.．、](?=\d+\.\d))|(?P<ring>[①-⑳]))"
)
_STRENGTH = "、，：；。！？"
_SEPARATORS = re.compile(rf" ?[{_STRENGTH}][{_STRENGTH} ]*")


class Cleaner:
    """The shipped patterns, then those of the user's files."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.patterns = [compile_pattern(rule["pattern"], _RULES["words"]) for rule in _RULES["remove"]]
        self.patterns += [pattern for path in files for pattern in _read_patterns(Path(path))]

    def clean(self, text: str, *, impression: bool = False) -> str:
        """Text from `shoken.dataset.redaction.redact`, punctuated and with the patterns' matches removed."""
        return _tidy(self.remove(_punctuate(text, impression)))

    def remove(self, text: str) -> str:
        for pattern in self.patterns:
            text = substitute(pattern, "", text)
        return text


def punctuate(text: str, *, impression: bool = False) -> str:
    """Chinese punctuation, with nothing removed but an impression's item numbers."""
    return _tidy(_punctuate(text, impression))


def join_lines(text: str, *, impression: bool = False) -> str:
    """Text in the writer's own punctuation, with a full stop where a line's end closed a sentence."""
    text = _without_item_numbers(text.strip()).replace("\n。", "\n").lstrip("。") if impression else text
    parts = (" ".join(text[start:end].replace("\n", "").split()) for start, end in sentences(text))
    return "".join(part if part[-1] in "。．.！!？?、，：:" else f"{part}。" for part in parts if part != "。")


def _punctuate(text: str, impression: bool) -> str:
    text = _without_item_numbers(text.strip()) if impression else text
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = _FULL_STOP.sub("。", _WESTERN.sub(lambda match: match[0].translate(_CHINESE), text))
    text = _UNFINISHED.sub("", _WRAP.sub("", text) if text.endswith("。") else text).replace("\n", "。")
    return _GAP.sub("。", text).replace("；", "。") if impression else text


def _without_item_numbers(text: str) -> str:
    """Only numbers that count up from a 1 at the start of a phrase are items, so ribs 2 and 3, and 1.5cm, stay."""
    expected = 1

    def replace(match: re.Match[str]) -> str:
        nonlocal expected
        number = int(match["n"]) if match["n"] else ord(match["ring"]) - ord("①") + 1
        if number != expected or (number == 1 and match.start() and text[match.start() - 1] not in "\n。：: "):
            return match[0]
        expected += 1
        return "。"

    return _ITEM.sub(replace, text)


def _tidy(text: str) -> str:
    text = _SEPARATORS.sub(lambda run: max(run[0], key=_STRENGTH.find), text.replace("（）", ""))
    text = text.replace("，）", "）").lstrip(_STRENGTH + " ").rstrip("、，：； ")
    return text + "。" if text and text[-1] not in "。！？" else text


def _read_patterns(path: Path) -> list[re.Pattern[str]]:
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        rules = data.get("remove", [])
        keys = {key for rule in rules for key in rule}
        if unknown := {*data} - {"words", "remove"} | keys - {"name", "example", "pattern"}:
            raise ShokenError(f"{path}: there is no key {min(unknown)!r}. Write [[remove]] tables with a pattern each.")
        return [compile_pattern(rule["pattern"], _RULES["words"] | data.get("words", {})) for rule in rules]
    except UnicodeDecodeError as error:
        raise ShokenError(f"{path}: save this TOML file as UTF-8.") from error
    except KeyError as error:
        raise ShokenError(f"{path}: {error} is not defined.") from error
    except (tomllib.TOMLDecodeError, re.error, TypeError) as error:
        raise ShokenError(f"{path}: {error}") from error
