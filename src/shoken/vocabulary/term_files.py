"""Reading the shipped data files and a user's own."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Final, NamedTuple

from shoken.errors import ShokenError
from shoken.languages import term_rows
from shoken.languages.folding import fold
from shoken.vocabulary.concepts import Composition, Concept, Tree

DATA: Final = Path(__file__).parent / "data"
#: The language of a user's term that names none: it counts in every language.
ANY_LANGUAGE: Final = ""
#: Marks a term that counts only as a whole entity, never as a piece of a compound.
WHOLE_ONLY: Final = "="
USER_COLUMNS: Final = ("term", "concept", "language", "parent", "name", "site")


class Synonyms(NamedTuple):
    language: str
    concept: str
    terms: list[str]


@dataclass
class Tables:
    concepts: dict[str, Concept] = field(default_factory=dict)
    compositions: list[Composition] = field(default_factory=list)
    synonyms: list[Synonyms] = field(default_factory=list)
    user_synonyms: list[Synonyms] = field(default_factory=list)
    fingerprint: str = ""


def read_tables(user_files: tuple[tuple[Path, bytes], ...] = ()) -> Tables:
    """The shipped data, with the content of each user file added in order."""
    tables, digest = Tables(), sha256()

    def rows(path: Path) -> list[list[str]]:
        lines = path.read_text(encoding="utf-8").splitlines()
        digest.update("\n".join([path.parent.name, path.name, *lines]).encode())
        return [line.split("\t") for line in lines[1:] if line]

    for path in sorted((DATA / "concepts").glob("*.tsv")):
        kind = path.stem
        for row in rows(path):
            key, name, parents, site, side = row + [""] * (5 - len(row))
            tables.concepts[key] = Concept(key, kind, name, tuple(parents.split()), site or None, side or None)
    tables.compositions = [
        Composition(base, modifier.removeprefix("="), result, modifier.startswith("="))
        for base, modifier, result in rows(DATA / "compositions.tsv")
    ]
    tables.synonyms = list(map(Synonyms._make, term_rows()))
    digest.update(
        "\n".join(f"{language} {concept} {'|'.join(terms)}" for language, concept, terms in term_rows()).encode()
    )
    for path, content in user_files:
        digest.update(sha256(content).digest())
        for place, entry in _user_rows(path, content):
            _add_user_row(tables, place, entry)
    tables.fingerprint = digest.hexdigest()[:12]
    return tables


def _user_rows(path: Path, content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ShokenError(f'{path}:{line}: a vocabulary file must be UTF-8 (in Excel, "CSV UTF-8")') from error
    header: list[str] = []
    tabbed = re.search(r"^(?!#).*\t", text, re.MULTILINE)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t" if tabbed else ",")
    try:
        for row in reader:
            place, cells = f"{path}:{reader.line_num}", [cell.strip() for cell in row]
            if not any(cells) or cells[0] == "#" or cells[0].startswith("# "):
                continue
            if not header:
                header = _check_header(place, [cell.lower() for cell in cells])
            elif any(cells[len(header) :]):
                raise ShokenError(f"{place}: the row has more cells than the header")
            else:
                yield place, dict.fromkeys(USER_COLUMNS, "") | dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise ShokenError(f"{path}:{reader.line_num}: {error}") from error


def _check_header(place: str, header: list[str]) -> list[str]:
    while not header[-1]:
        header.pop()
    for column in header:
        if column not in USER_COLUMNS:
            raise ShokenError(f'{place}: unknown column "{column}"; the columns are {", ".join(USER_COLUMNS)}')
    if "term" not in header or "concept" not in header or len(set(header)) < len(header):
        raise ShokenError(f'{place}: the header needs the columns "term" and "concept", and no column twice')
    return header


def _add_user_row(tables: Tables, place: str, row: dict[str, str]) -> None:
    concepts, key, parents = tables.concepts, row["concept"], tuple(row["parent"].split())
    terms = [term.strip() for term in row["term"].replace("｜", "|").split("|")]
    if not key or not all(fold(term).removeprefix(WHOLE_ONLY) and "|" not in fold(term) for term in terms):
        raise ShokenError(f"{place}: a row needs a term and a concept")
    languages = sorted({"en", *(synonyms.language for synonyms in tables.synonyms)}) if row["language"] else []
    if row["language"] and row["language"] not in languages:
        raise ShokenError(f'{place}: unknown language "{row["language"]}"; the languages are {", ".join(languages)}')
    for name in (*parents, *row["site"].split()):
        if name not in concepts:
            raise ShokenError(f'{place}: unknown concept "{name}"')
    if row["site"] and (row["site"] not in concepts or concepts[row["site"]].kind != "anatomy"):
        raise ShokenError(f'{place}: the site "{row["site"]}" is not one anatomy concept')
    if known := concepts.get(key):
        # A later release may ship an id that a user's file defines, so a definition adds to what is there.
        if any(key in Tree(concepts, ()).lineage(parent) for parent in parents):
            raise ShokenError(f'{place}: the concept "{key}" cannot be a kind of itself')
        parents = tuple(dict.fromkeys((*known.parents, *parents)))
        concepts[key] = known._replace(name=row["name"] or known.name, parents=parents, site=row["site"] or known.site)
    elif not parents:
        raise ShokenError(f'{place}: unknown concept "{key}"; to add it, give it a parent')
    elif not re.fullmatch(r"[a-z][a-z0-9_]*", key):
        raise ShokenError(f'{place}: the id "{key}" must be lower-case letters, digits and underscores')
    else:
        name = row["name"] or key.replace("_", " ")
        concepts[key] = Concept(key, concepts[parents[0]].kind, name, parents, row["site"] or None)
    tables.user_synonyms.append(Synonyms(row["language"], key, terms))
