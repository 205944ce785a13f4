"""What a search asks for, and how its terms are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from shoken.errors import ShokenError
from shoken.formats.readers.dates import read_date
from shoken.interpreting.scores import RATIO, ROMAN, name_of, score_names
from shoken.languages import cue, language_data
from shoken.languages.detection import term_language
from shoken.languages.folding import fold, fold_in_place
from shoken.languages.lengths import read_length, unit_of
from shoken.schema.lesions import Certainty, Change
from shoken.store.alternatives import alternatives, place_before
from shoken.vocabulary import Vocabulary
from shoken.vocabulary.lexicon import key_of

Terms = str | Sequence[str] | None

CERTAINTIES: tuple[str, ...] = tuple(map(str, Certainty))
#: Each word that ``certainty`` takes, and the certainties that it stands for.
SIGNS = {name: (name,) for name in CERTAINTIES} | {
    "positive": ("present", "suspected"),
    "negative": ("absent",),
    "any": CERTAINTIES,
}
CHANGES = tuple(map(str, Change))
SEVERITIES = ("mild", "moderate", "severe")
SECTIONS = ("findings", "impression", "findings-only")
FOLLOW_UPS = ("advised", "missing", "overdue", "unaddressed")
LEFT_OUT = ("size", "site", "date")
_LONGEST_TERM = 200
_COMPARISONS = str.maketrans({"≥": ">=", "≧": ">=", "≤": "<=", "≦": "<="})
#: The lists of words that may end a condition on a score, from the outermost, with the comparison that each makes.
_ENDINGS = {"at_least": ">=", "at_most": "<=", "less_than": "<", "grade": ""}
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
#: What may stand between the known parts of a term: an English plural, or the rest of S9/10.
_FILLER = re.compile(r"[s\d/+,]+")


@dataclass(frozen=True)
class Filters:
    """The conditions of a search, which must all hold. Of several terms for one condition, any will do.

    Terms are Japanese, Chinese or English words or concept ids, and cover everything under their concept.
    """

    #: What the finding is or is read as: a cyst is also a low-density area that is diagnosed as one.
    finding: Terms = None
    site: Terms = None
    #: ``left`` and ``right`` also find what is on ``both`` sides.
    side: str | None = None
    #: Inclusive; millimetres, unless written with a unit.
    min_size: float | str | None = None
    max_size: float | str | None = None
    #: Of `SIGNS`; by default ``positive``. It is asked of what ``finding`` and ``diagnosis`` match.
    certainty: Terms = None
    #: Of `CHANGES`, or a report's word for one.
    change: Terms = None
    #: As ``finding``, for use beside it: a nodule read as lung cancer.
    diagnosis: Terms = None
    characteristic: Terms = None
    #: Words in the finding's sentence.
    text: Terms = None
    #: Of `SECTIONS`. ``findings-only`` is in the findings of a report whose impression leaves it out.
    section: str | None = None
    #: Of `FOLLOW_UPS`: follow-up was ``advised``; and the patient has no later study (``missing``); or the worklist
    #: has that advice as needing action (``overdue``), or as that or still waiting (``unaddressed``).
    follow_up: str | None = None
    #: A label of the report, by its name or English name.
    label: Terms = None
    #: A day, a month (2023-04) or a year; inclusive.
    since: str | date | None = None
    until: str | date | None = None
    facility: Terms = None
    patient: Terms = None
    modality: Terms = None
    #: A scale or a named value, alone or with a value: ``bi_rads``, ``BI-RADS 4``, ``suv>=5``, ``recist=pd``.
    score: Terms = None
    #: Of `SEVERITIES`.
    severity: Terms = None
    #: Of `LEFT_OUT`: in place of the hits, what was left out for having no size, no site or no date.
    left_out: str | None = None


class Term(NamedTuple):
    """How one term was read. With neither a concept nor a site it is unknown, and is searched as text."""

    #: The condition that it was given for.
    field: str
    text: str
    concept: str | None = None
    site: str | None = None
    side: str | None = None
    characteristics: tuple[str, ...] = ()
    #: For an unknown term, the concepts that look most like it.
    suggestions: tuple[str, ...] = ()
    #: The same as terms to search for, among them compounds that are no concept.
    close: tuple[str, ...] = ()

    @property
    def known(self) -> bool:
        return bool(self.concept or self.site or self.side)


def listed(terms: Terms) -> list[str]:
    given = [terms] if isinstance(terms, str | int) else terms or ()
    return [text for term in given if (text := str(term).strip())]


def read_terms(field: str, text: str, vocabulary: Vocabulary) -> list[Term]:
    """A term for each alternative that the text names."""
    if len(text) > _LONGEST_TERM:
        message = f"A {field} has at most {_LONGEST_TERM} characters."
        raise ShokenError(message, "long_term", _LONGEST_TERM)
    parts = alternatives(text, vocabulary, field)
    return [read_term(field, part, vocabulary) for part in parts]


def read_term(field: str, text: str, vocabulary: Vocabulary) -> Term:
    """A term counts as known only if every part of it is, so that no word of a query is dropped in silence."""
    kind = {"site": "anatomy", "characteristic": "characteristic"}.get(field, "finding")
    reader = vocabulary.reader(term_language(text))
    term, tokens = Term(field, text), reader.lexicon.tokens(key_of(text))
    listed_whole = vocabulary.lookup(text, kind) or vocabulary.lookup(text.removesuffix("s"), kind)
    if field == "characteristic":
        term = term._replace(concept=vocabulary.lookup(text, kind) or reader.characteristic(text))
    elif listed_whole or all(known or _FILLER.fullmatch(piece) for piece, known in tokens):
        concept, site, side = vocabulary.resolve(text)
        if field == "site":
            term = term if concept else term._replace(site=site, side=side)
        elif concept:
            # What the concept already says need not be said again by a finding's site or characteristics.
            site = None if site == vocabulary.implied_site(concept) else site
            reading = reader.condition(text)
            features = tuple(
                c for c in reading.characteristics if reader.tree.compose(reading.concept or "", c) is None
            )
            term = Term(field, text, concept, site, side, features)
    return term if term.known else _with_suggestions(term, kind, vocabulary)


def _with_suggestions(term: Term, kind: str, vocabulary: Vocabulary) -> Term:
    language, key = term_language(term.text) or "en", key_of(term.text)
    concepts = vocabulary.suggest(term.text, kind)
    close = [vocabulary.name(concept, language) for concept in concepts]
    if kind == "finding" and (place := place_before(term.text, vocabulary)):
        heads = [c for c in vocabulary.suggest(term.text[len(place) :], kind) if not vocabulary.implied_site(c)]
        compounds = [place + vocabulary.name(concept, language) for concept in heads]
        close = sorted(compounds + close, key=lambda name: -SequenceMatcher(None, key, key_of(name)).quick_ratio())
    return term._replace(suggestions=tuple(concepts), close=tuple(dict.fromkeys(close))[:5])


def id_readings(text: str) -> list[str]:
    """The ids that a text may list, each in both widths."""
    ids = [own for own in re.split(r"[\s,;、]+", normalize("NFKC", text)) if own]
    return [*ids, *(own.translate(_WIDE) for own in ids)]


def read_size(given: float | str) -> float:
    """Millimetres, from a number or from a length with its unit."""
    text = fold(str(given))
    if match := re.fullmatch(r"\d{1,6}(?:\.\d+)?(\D*)", text):
        if not match[1]:
            return float(text)
        if not unit_of(match[1])[1] and (size := read_length(text).current) is not None:
            return size
    raise ShokenError(f"{given!r} is not a size. Write it as 8, 8mm or 1.5cm.", "size", given)


def read_score(text: str, vocabulary: Vocabulary) -> tuple[str, str, str]:
    """The name, the comparison and the value of a condition on a score; the last two may be empty."""
    key = fold_in_place(text).translate(_COMPARISONS)
    titles = {language: tables["scores"] for language, tables in language_data("tables").items()}
    known = score_names(vocabulary)
    ids = {fold_in_place(title): name for own in titles.values() for name, title in own.items() if name in known}
    key, worded = ids.get(key.strip(), key), ""
    for ending, comparison in _ENDINGS.items():
        if match := re.search(f"(?:{cue(ending, file='scales').pattern}) *$", key[:_LONGEST_TERM]):
            key, worded = key[: match.start()].rstrip(), worded or comparison
    for cut in reversed(range(1, min(len(key), _LONGEST_TERM) + 1)):
        rest = re.fullmatch(r" *(?:([<>]=?) *(\d+(?:\.\d+|[a-z])?)|[=: -]* *([a-z\d.]*))%?", key[cut:])
        words = key[:cut].strip()
        if rest and (found := name_of(ids.get(words, words), vocabulary)):
            (name, legal), value, sign = found, rest[2] or rest[3], rest[1] or worded
            value = ROMAN.get(value.removesuffix("f"), value.removesuffix("f")) + "f" * value.endswith("f")
            if name == RATIO and value.replace(".", "", 1).isdigit() and float(value) >= 10:
                value = str(float(value) / 100)
            if value and legal and (not sign or value[-1].isalpha()) and value not in legal:
                raise ShokenError(
                    f"{titles['en'].get(name, name)} cannot be {value!r}; choose from {', '.join(legal)}.",
                    "score_value",
                    name,
                    ", ".join(legal),
                )
            if sign and not re.fullmatch(r"\d+(?:\.\d+|[a-z])?", value):
                break
            return name, sign or "=" * bool(value), value
    names = ", ".join(sorted((titles["en"].get(name, name) for name in known), key=str.casefold))
    message = f'{text!r} is no score. Write a name, alone or as in "BI-RADS 4a" and "SUV>=5". The names are: {names}.'
    raise ShokenError(message, "score", text, ", ".join(known))


def choose(field: str, given: str, choices: Sequence[str], vocabulary: Vocabulary | None = None) -> str:
    """The choice that is named by its id, by the word that tables show for it, or by a report's word."""
    word = fold(given.strip())
    for choice in choices:
        if fold(choice).replace("_", "-") == word.replace("_", "-"):
            return choice
    for choice in choices:
        names = (fold(tables["values"].get(choice, choice)) for tables in language_data("tables").values())
        if any(word in (name, *re.split("[・/]", name)) for name in names) or cue(f"{choice}_amount").fullmatch(word):
            return choice
    if vocabulary and (concept := vocabulary.lookup(given, "characteristic" if field == "severity" else field)):
        for ancestor in (concept, *vocabulary.ancestors(concept)):
            if ancestor in choices:
                return ancestor
    raise ShokenError(f"The {field} cannot be {given!r}; choose from {', '.join(choices)}.", "choice", given)


def read_day(given: str | date, *, last: bool) -> date:
    """The first or last day of a day, a month or a year."""
    text = given.isoformat() if isinstance(given, date) else normalize("NFKC", str(given)).strip()
    if match := re.fullmatch(r"((?:19|20)\d\d)(?:\D?(0?[1-9]|1[0-2]))?[^\W\d_a-zA-Z]?", text):
        year, month = int(match[1]), int(match[2] or (12 if last else 1))
        return date(year + month // 12, month % 12 + 1, 1) - timedelta(1) if last else date(year, month, 1)
    try:
        moment = read_date(text)
    except ShokenError:
        moment = None
    if moment is None:
        raise ShokenError(f"{text!r} is not a date. Write it as 2023-04-10, 2023-04 or 2023.", "date", text)
    return date.fromisoformat(moment[0])
