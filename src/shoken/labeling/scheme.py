"""Label schemes: TOML files that say which concepts give which label."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any, Final, NamedTuple

from shoken.errors import ShokenError
from shoken.interpreting.context import facts
from shoken.schema.lesions import Change
from shoken.schema.records import Report

SHIPPED: Final = Path(__file__).parent / "data" / "schemes"
DEFAULT: Final = "ccxrd"
#: Among a rule's sites, a finding that the report gives no site for.
UNSTATED: Final = "unstated"
#: Anything longer may be report text in the wrong column, and is not quoted.
_LONGEST_NAME = 12
_SIZES = ("min_size_mm", "below_size_mm")
_CHOICES = {"sides": ("left", "right", "both"), "severities": ("mild", "moderate", "severe"), "changes": tuple(Change)}

Concepts = frozenset[str]


class Rule(NamedTuple):
    """A concept counts with everything under it, or alone if written ``=concept``. An empty set asks for nothing."""

    concepts: Concepts = frozenset()
    except_concepts: Concepts = frozenset()
    sites: Concepts = frozenset()
    except_sites: Concepts = frozenset()
    #: One of these, and none of ``unless``, is among the characteristics and diagnoses of the same finding.
    given: Concepts = frozenset()
    unless: Concepts = frozenset()
    #: Like ``unless``, but these also count where the report goes on to read the same place as one of them.
    yields_to: Concepts = frozenset()
    #: The report asserts none of these anywhere, unless on the other side.
    except_beside: Concepts = frozenset()
    #: The finding's side, severity and change are each one of these.
    sides: Concepts = frozenset()
    severities: Concepts = frozenset()
    changes: Concepts = frozenset()
    #: It has one of these scores, each as ``name=value``.
    scores: Concepts = frozenset()
    #: Its name, as the report writes it, holds one of the first and none of the second.
    words: Concepts = frozenset()
    except_words: Concepts = frozenset()
    #: Its size is at least the first and below the second.
    min_size_mm: float | None = None
    below_size_mm: float | None = None


class Threshold(NamedTuple):
    """A named value, such as the cardiothoracic ratio, that gives the label when it is above a limit."""

    names: tuple[str, ...]
    above: float

    def is_exceeded(self, value: str) -> bool:
        """For a number, or a lower bound such as ``>0.5``."""
        number = re.fullmatch(r"(>?)([\d.]+)", value)
        return bool(number and (float(number[2]) > self.above or (number[1] and float(number[2]) == self.above)))


class Label(NamedTuple):
    name: str
    english: str
    parent: str | None = None
    rules: tuple[Rule, ...] = ()
    threshold: Threshold | None = None


@dataclass(frozen=True, eq=False)
class Scheme:
    name: str
    #: Name to label, in the order of the table's columns.
    labels: Mapping[str, Label]
    #: Name to English name.
    parents: Mapping[str, str]
    #: The label of a report that reads one of ``normal_sites`` and finds nothing abnormal.
    normal: str | None = None
    normal_sites: Concepts = frozenset()
    #: What is no abnormality, though it may have a label.
    harmless: tuple[Rule, ...] = ()
    fingerprint: str = ""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.labels)

    def parents_of(self, labels: Iterable[str]) -> list[str]:
        """The parents of these labels, in the scheme's order."""
        found = {self.labels[name].parent for name in labels}
        return [parent for parent in self.parents if parent in found]

    def check_labels(self, records: Iterable[Report]) -> None:
        """Refuse a record that has no labels, or one that is not this scheme's."""
        for record in records:
            if "labels" not in record:
                raise ShokenError(f"Report {record.get('id', '')} has no labels.")
            if unknown := [name for name in record["labels"] if name not in self.names]:
                shown = f"the label {unknown[0]!r}" if len(str(unknown[0])) <= _LONGEST_NAME else "a label"
                raise ShokenError(
                    f"Report {record.get('id', '')} has {shown}, which the scheme {self.name} lacks. "
                    f"Its labels are {', '.join(self.names)}; --scheme names another."
                )


def shipped_schemes() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def scheme_file(scheme: str | Path | None = None) -> Path:
    given = str(scheme or DEFAULT)
    return SHIPPED / f"{given.lower()}.toml" if given.lower() in shipped_schemes() else Path(given)


def load_scheme(scheme: str | Path | None = None) -> Scheme:
    """A shipped scheme by name, or a scheme file. The same content gives the same object."""
    path = scheme_file(scheme)
    try:
        return _parse(path, path.read_bytes())
    except OSError as error:
        raise ShokenError(
            f"{scheme} is neither a scheme file nor a shipped scheme ({', '.join(shipped_schemes())})."
        ) from error


@lru_cache(maxsize=16)
def _parse(path: Path, content: bytes) -> Scheme:
    try:
        return _scheme(tomllib.loads(content.decode("utf-8-sig")), path.stem, sha256(content).hexdigest()[:12])
    except UnicodeDecodeError as error:
        raise ShokenError(f"{path}: a scheme file must be UTF-8.") from error
    except ValueError as error:
        raise ShokenError(f"{path}: {error}") from error


def _scheme(data: dict[str, Any], name: str, fingerprint: str) -> Scheme:
    _check(data, "the scheme", name=str, normal=str, normal_sites=list, parents=dict, harmless=list, labels=list)
    labels: dict[str, Label] = {}
    for label in map(_label, data.get("labels", ())):
        if labels.setdefault(label.name, label) is not label:
            raise ValueError(f'the label "{label.name}" is defined twice')
    if not labels:
        raise ValueError("a scheme needs at least one [[labels]] table")
    if "normal" in data and data["normal"] not in labels:
        raise ValueError(f'the normal label "{data["normal"]}" is not among the labels')
    english = data.get("parents", {})
    parents = {label.parent: str(english.get(label.parent, label.parent)) for label in labels.values() if label.parent}
    if unused := [parent for parent in english if parent not in parents]:
        raise ValueError(f'no label has the parent "{unused[0]}"')
    return Scheme(
        data.get("name", name),
        labels,
        dict.fromkeys(english, "") | parents,
        data.get("normal"),
        frozenset(map(str, data.get("normal_sites", ("lung", "=chest")))),
        tuple(_rule(rule, "a harmless rule") for rule in data.get("harmless", ())),
        fingerprint,
    )


def _label(data: Any) -> Label:
    _check(data, "a label", name=str, english=str, parent=str, rules=list, threshold=dict)
    if not (name := data.get("name", "").strip()):
        raise ValueError("a label needs a name")
    threshold = None
    if limit := data.get("threshold"):
        _check(limit, f'the threshold of "{name}"', names=list, above=float)
        if not limit.get("names") or "above" not in limit:
            raise ValueError(f'the threshold of "{name}" needs "names" and "above"')
        threshold = Threshold(tuple(map(str, limit["names"])), limit["above"])
    rules = tuple(_rule(rule, f'a rule of "{name}"') for rule in data.get("rules", ()))
    return Label(name, data.get("english", name), data.get("parent"), rules, threshold)


def _rule(data: Any, place: str) -> Rule:
    _check(data, place, **dict.fromkeys(Rule._fields, list) | dict.fromkeys(_SIZES, Real))
    if not data.get("concepts"):
        raise ValueError(f'{place} needs "concepts"')
    for key, legal in _CHOICES.items():
        if odd := [value for value in data.get(key, ()) if value not in legal]:
            raise ValueError(f'"{key}" in {place} has "{odd[0]}"; choose from {", ".join(legal)}')
    if not all(re.fullmatch(r"[a-z_]+=[a-z0-9.]+", str(score)) for score in data.get("scores", ())):
        raise ValueError(f'"scores" in {place} must be in lower case, like "bi_rads=4a"')
    for name, value in (score.split("=") for score in data.get("scores", ())):
        if name not in (scales := facts("scales")):
            raise ValueError(f'"scores" in {place} has "{name}"; choose from {", ".join(scales)}')
        if value not in (legal := scales[name].get("legal", [value])):
            raise ValueError(f'"scores" in {place}: {name} has no value "{value}"; choose from {", ".join(legal)}')
    if data.get("min_size_mm", 0) >= data.get("below_size_mm", inf):
        raise ValueError(f'no size fits {place}: "min_size_mm" must be less than "below_size_mm"')
    fields: dict[str, Any] = {key: v if key in _SIZES else frozenset(map(str, v)) for key, v in data.items()}
    return Rule(**fields)


def _check(data: Any, place: str, /, **types: type) -> None:
    if not isinstance(data, dict):
        raise ValueError(f"{place} must be a table")
    words = {str: "text", list: "a list", dict: "a table", float: "a decimal number", Real: "a number"}
    for key, value in data.items():
        if key not in types:
            raise ValueError(f'{place} has the unknown key "{key}"; the keys are {", ".join(types)}')
        if not isinstance(value, types[key]):
            raise ValueError(f'"{key}" in {place} must be {words[types[key]]}')
