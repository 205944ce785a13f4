"""Which language a report is written in."""

import re

from shoken.languages import Language, languages

_SAMPLE = 2000
_CJK = re.compile(r"[\u2e80-\u2fdf\u3041-\u30fa\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d]+")
#: One match for each word of an alphabet, and for each Hangul syllable.
_FOREIGN = re.compile(r"[A-Za-zÀ-ÖØ-ɏͰ-\u0e7fＡ-Ｚａ-ｚ]{3,}|[가-힣]")
_KANA = re.compile(r"[ぁ-ゖァ-ヺｦ-ﾝ]")


def detect_language(text: str) -> str | None:
    """The code of the report's language, or None when it is mostly in one that is not supported.

    Reports mix in English terms freely, so only a text with clearly more foreign words than CJK characters is foreign.
    """
    native = "".join(_CJK.findall(text))
    if not native or len(_FOREIGN.findall(text)) > len(native) + 2:
        return None
    sample = native[:_SAMPLE]
    if len(_KANA.findall(sample)) * 10 > len(sample):
        return "ja"
    return max(languages(), key=lambda code: _evidence(languages()[code], sample, text[:_SAMPLE]))


def _evidence(language: Language, characters: str, text: str) -> int:
    held = {c for charset in language.charsets for c in characters.encode(charset, "ignore").decode(charset)}
    return len(held) + len(language.markers.findall(text))
