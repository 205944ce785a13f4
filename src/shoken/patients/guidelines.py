"""Guidelines and periods, read from their files, and the rule that holds for a lesion."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError

from shoken.errors import ShokenError
from shoken.interpreting.likeness import is_plural, names_of
from shoken.interpreting.study import MODALITIES
from shoken.languages import language_data
from shoken.languages.folding import fold
from shoken.schema.lesions import Lesion, Score
from shoken.schema.records import Record
from shoken.vocabulary import Vocabulary

_FOLDER = Path(__file__).parent / "data"
_FLAGS = ("immunosuppression", "screening")
_LONGEST_DAYS = 36_500


@dataclass(frozen=True)
class Rule:
    """Every condition that is given must hold. docs/reference/worklist.md describes each."""

    __pydantic_config__ = ConfigDict(extra="forbid")

    name: str
    citation: str
    #: One text, or one for each language.
    says: str | dict[str, str]
    examination: str | None = None
    days: int | None = None
    earliest_days: int | None = None
    finding: tuple[str, ...] = ()
    unless_finding: tuple[str, ...] = ()
    site: tuple[str, ...] = ()
    min_mm: float | None = None
    below_mm: float | None = None
    multiple: bool | None = None
    first: bool | None = None
    until_days: int | None = None
    score: str | None = None
    values: tuple[str, ...] = ()
    unless_written: str | None = None
    language: str | None = None
    modality: tuple[str, ...] = ()
    sex: str | None = None
    min_age: int | None = None
    below_age: int | None = None
    unless_patient: tuple[str, ...] = ()

    def wording(self, language: str, age: int | None = 0) -> str:
        """What it says, in a language if it has that, and with a warning where it assumes an age."""
        says = self.says if isinstance(self.says, str) else self.says.get(language) or next(iter(self.says.values()))
        unknown = language_data("tables")[language]["values"]["age_unknown"]
        return says + unknown if self.min_age and age is None else says


class Case(NamedTuple):
    """A lesion, or a score of no lesion, with what is known of its patient."""

    record: Record
    modality: str | None
    lesion: Lesion | None
    scores: list[Score]
    #: Since its first mention; None if this is that, and the report does not call it an old one.
    known_days: int | None
    background: set[str]


@cache
def facts() -> dict[str, Any]:
    return tomllib.loads((_FOLDER / "followup.toml").read_text(encoding="utf-8"))


class Rules:
    """The shipped guidelines and periods under a hospital's own, which come first and replace any of their name."""

    def __init__(self, vocabulary: Vocabulary, own: str = "") -> None:
        self.vocabulary, self.members = vocabulary, lru_cache(None)(vocabulary.members)
        try:
            data = tomllib.loads(own)
        except tomllib.TOMLDecodeError as error:
            raise ShokenError(f"The rules are not TOML: {error}.") from None
        periods, without = data.get("periods", {}), data.get("without", [])
        if data.keys() - {"periods", "guideline", "without"} or not isinstance(without, list):
            raise ShokenError("The rules may have only [periods], [[guideline]] and the list 'without'.")
        known = facts()["periods"]
        if not isinstance(periods, dict) or not all(name in known and _is_days(n) for name, n in periods.items()):
            raise ShokenError(f"The periods are whole days, and are named {', '.join(known)}.")
        self.periods: dict[str, int] = known | periods
        paths = sorted(_FOLDER.glob("guidelines/*.toml"))
        shipped = [rule for path in paths for rule in self._read(tomllib.loads(path.read_text(encoding="utf-8")))]
        added, names = list(self._read(data)), sorted({rule.name for rule in shipped})
        if any(name not in names for name in without):
            raise ShokenError(f"'without' takes the names of shipped guidelines: {', '.join(names)}.")
        self.rules = added + [rule for rule in shipped if rule.name not in (*without, *(own.name for own in added))]
        self._for = lru_cache(65536)(self._by_name_and_site)

    def rule_for(self, case: Case) -> Rule | None:
        """The first that holds."""
        lesion = case.lesion
        names = (*names_of(lesion), *lesion["features"]) if lesion else ()
        return next((r for r in self._for(names, lesion and lesion["site"]) if self._holds(r, case)), None)

    def _by_name_and_site(self, names: tuple[str, ...], site: str | None) -> list[Rule]:
        return [
            rule
            for rule in self.rules
            if not (rule.finding and self.members(rule.finding).isdisjoint(names))
            and self.members(rule.unless_finding).isdisjoint(names)
            and (not rule.site or site in self.members(rule.site))
        ]

    def _holds(self, rule: Rule, case: Case) -> bool:
        if rule.score and not any(_is_scored(rule, score) for score in case.scores):
            return False
        lesion, record, is_a = case.lesion, case.record, self.vocabulary.is_a
        size, age = lesion and lesion["size_mm"], age_of(record)
        return not (
            (rule.min_mm is not None and not (size and size >= rule.min_mm))
            or (rule.below_mm is not None and not (size and size < rule.below_mm))
            or rule.multiple not in (None, bool(lesion and (is_plural(lesion) or (lesion["count"] or 1) > 1)))
            or rule.first not in (None, case.known_days is None)
            or (rule.until_days is not None and (case.known_days or 0) >= rule.until_days)
            or rule.language not in (None, record.get("language"))
            or (rule.modality and case.modality and case.modality not in rule.modality)
            or rule.sex not in (None, record.get("sex"))
            # Most patients are adults, so one of unknown age is within a lower limit and outside an upper one.
            or (rule.min_age is not None and age is not None and age < rule.min_age)
            or (rule.below_age is not None and (age is None or age >= rule.below_age))
            or any(own == wide or is_a(own, wide) for wide in rule.unless_patient for own in case.background)
        )

    def _read(self, data: dict[str, Any]) -> Iterator[Rule]:
        try:
            rows = [
                {key: value for key, value in guideline.items() if key != "rule"} | rule
                for guideline in data.get("guideline", ())
                for rule in guideline["rule"]
            ]
        except (AttributeError, KeyError, TypeError):
            raise ShokenError("Each [[guideline]] needs at least one [[guideline.rule]].") from None
        for row in rows:
            try:
                rule = _adapter().validate_python(row)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = "no rule has this key" if fault["type"].startswith("unexpected") else fault["msg"]
                raise ShokenError(f"Guideline {row.get('name', '')}: {fault['loc'][0]}: {cause}.") from None
            named = (*rule.finding, *rule.unless_finding, *rule.site, *rule.unless_patient, rule.examination or "ct")
            unknown = (c for c in named if c.lstrip("=") not in self.vocabulary and c not in _FLAGS)
            faults = [f"{c} is no concept id; 'shoken terms {c}' finds one" for c in unknown]
            faults += ["a rule needs words in 'says'"] * (not rule.says)
            faults += [f"{name} is none of {', '.join(MODALITIES)}" for name in rule.modality if name not in MODALITIES]
            faults += ["a rule needs a finding or a score"] * (not (rule.finding or rule.score))
            faults += ["days are out of range" for days in (rule.days, rule.earliest_days) if not _is_days(days or 0)]
            if faults:
                raise ShokenError(f"Guideline {rule.name}: {faults[0]}.")
            yield rule if rule.earliest_days is not None else replace(rule, earliest_days=rule.days)


@lru_cache(maxsize=4)
def rules_of(vocabulary: Vocabulary, own: str = "") -> Rules:
    return Rules(vocabulary, own)


def age_of(record: Record) -> int | None:
    """In whole years."""
    match = re.match(r"(\d+) ?([mwd])?", fold(record.get("age") or ""))
    return (int(match[1]) // {"m": 12, "w": 52, "d": 365}.get(match[2], 1)) if match else None


@cache
def _adapter() -> TypeAdapter[Rule]:
    return TypeAdapter(Rule)


def _is_days(value: object) -> bool:
    return isinstance(value, int) and 0 <= value <= _LONGEST_DAYS


def _is_scored(rule: Rule, score: Score) -> bool:
    excluded = rule.unless_written and fold(rule.unless_written) in fold(score["text"])
    return score["name"] == rule.score and (not rule.values or score["value"] in rule.values) and not excluded
