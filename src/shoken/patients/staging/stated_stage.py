"""The stage that a report itself states."""

import re

from shoken.schema.records import Record
from shoken.schema.staged import Stated

_CODE = re.compile(r"(?P<t>t(?:is|x|\d(?:mi|[a-d])?))?(?P<n>n[\dx][a-c]?)?(?P<m>m[\dx].*)?")
_NUMERALS = {"1": "I", "2": "II", "3": "III", "4": "IV"}


def stated_in(record: Record) -> Stated:
    """The last that the report says of each part."""
    said: dict[str, str] = {}
    for score in sorted([*record.get("scores", ()), *record.get("values", ())], key=lambda score: score["start"]):
        value = score["value"]
        if score["name"] == "stage_group":
            said["stage"] = _NUMERALS.get(value[0], value[0]) + value[1:].upper()
        elif score["name"] in ("tnm", "t_category", "n_category", "m_category") and (code := _CODE.fullmatch(value)):
            said |= {k: part.capitalize().replace("x", "X") for k, part in code.groupdict().items() if part}
    return {"t": said.get("t"), "n": said.get("n"), "m": said.get("m"), "stage": said.get("stage")}
