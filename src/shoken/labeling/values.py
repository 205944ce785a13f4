"""Named ratios above a scheme's threshold, such as 心胸比0.56."""

import re
from collections.abc import Iterator
from functools import cache

from shoken.labeling.scheme import Threshold
from shoken.labeling.statements import Statement
from shoken.labeling.wording import Body
from shoken.languages.folding import fold, fold_with_offsets

_NUMBER = r"\d{1,3}(?:\.\d{1,4})?"
_VALUE = (
    r"(?P<gap>[^\d。;,、]{0,10}?)"
    rf"(?:{_NUMBER}%?(?:→|->|~|-))?(?P<number>{_NUMBER})(?:(?:cm|mm)?[/:](?P<divisor>{_NUMBER}))?"
    r"(?P<after>%?以[下内]|[^。;大超高]{0,10}正常)?"
)
_BELOW = re.compile("[<≤≦]|小于|低于|不足|不到|[未不](?:超|大于|及)")
_ABOVE = re.compile("[>]|大于|高于|超")


@cache
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    name = "|".join(re.escape(fold(name)) for name in names)
    return re.compile(name), re.compile(f"(?:{name}){_VALUE}")


def values_above(threshold: Threshold, body: Body) -> Iterator[Statement]:
    """Each value past the limit, whether written 0.56, 56%, 15/27 or >0.5."""
    name, pattern = _patterns(threshold.names)
    for start, end in body.spans:
        if not name.search(body.folded(start, end)):
            continue
        folded = fold_with_offsets(body.text[start:end])
        for match in pattern.finditer(folded.text):
            value = float(match["number"]) / (float(match["divisor"] or 1) or 1)
            value = value / 100 if value >= 10 else value
            if match["after"] or _BELOW.search(match["gap"]) or value >= 1:
                continue
            if value > threshold.above or (value == threshold.above and _ABOVE.search(match["gap"])):
                first, last = int(folded.starts[match.start()]), int(folded.ends[match.end() - 1])
                yield Statement(start + first, start + last, "present")
