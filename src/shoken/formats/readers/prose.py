"""Report prose in a column or sheet that would be passed over."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from ahocorasick_rs import AhoCorasick

from shoken.errors import ColumnError
from shoken.formats.readers.columns import BODY, TEXT_FIELDS, is_named, name_key
from shoken.languages import cue
from shoken.languages.folding import fold
from shoken.languages.patterns import compile_pattern, merged_data
from shoken.languages.sentences import STOP
from shoken.vocabulary import load_vocabulary

_WORDS = merged_data("prose")
_PROSE, _ENGLISH = (compile_pattern(pattern, _WORDS) for pattern in ("{wording}|{sentence}", "{english}"))
_SHORTEST, _SAMPLE = 5, 2000
#: A cell of the findings this short is a flag, such as "yes".
_FLAG = 3
#: A table of lesions that shoken wrote has these.
_OF_LESIONS = frozenset({"finding", "certainty", "sentence"})


def is_prose(cell: object) -> bool:
    """Whether it is more than a name or a value."""
    return isinstance(cell, str) and len(cell) >= _SHORTEST and bool(_PROSE.search(cell, 0, _SAMPLE))


def is_report(cell: str, *, beside_findings: bool = False) -> bool:
    """Where the findings are being read, prose is a report only if it speaks of the body or of what was found."""
    prose, sample = is_prose(cell), cell[:_SAMPLE]
    if not beside_findings and (prose or _ENGLISH.search(sample)):
        return True
    return (prose or "。" in sample) and _is_medical(sample)


def holds_reports(sheet: str, rows: Iterable[Sequence[str]]) -> bool:
    """Whether rows hold report text. A note fills one or two cells, and its sheet or heading says that it is one."""
    noted = on_notes = _names(sheet, "notes_name")
    for row in rows:
        if filled := [cell for cell in row if cell]:
            noted = on_notes or _names(filled[0], "notes_name") or (noted and len(filled) == 1)
            if not (noted and len(filled) <= 2) and any(map(is_report, filled)):
                return True
    return False


def check_unread(row: Mapping[str, Any], columns: Mapping[str, str], chosen: Mapping[str, str], place: str) -> None:
    """Stop at report text that is in no column being read, unless the user has said where the report is."""
    if "text" in chosen or "findings" in chosen:
        return
    if columns.get("findings") == "finding" and row.keys() >= _OF_LESIONS:
        raise ColumnError(
            f"{place}: this is a table of findings, without the reports' text. Give the reports themselves, or "
            "shoken's .jsonl output. To read its sentences, add --text-column sentence.",
            list(row),
        )
    used = columns.values()
    unread = [name for name, cell in row.items() if name not in used and cell and _is_unread(name, row, columns)]
    if unread:
        read = ", ".join(columns[field] for field in TEXT_FIELDS if field in columns)
        hold = f"column {unread[0]} holds" if len(unread) == 1 else f"columns {', '.join(unread)} hold"
        raise ColumnError(
            f"{place}: the {hold} report text, but only {read} would be read. Name the columns to read with --column "
            "findings=NAME (also impression=, addendum=), or that of the whole report with --text-column NAME.",
            list(row),
        )


def _is_unread(name: str, row: Mapping[str, Any], columns: Mapping[str, str]) -> bool:
    value = row[name]
    cell = value if isinstance(value, str) else "\n".join(_texts(value))
    if (cell.isascii() and " " not in cell) or is_named(name, "remarks"):
        return False
    column = columns.get("findings") or columns.get("text")
    findings, as_report = str(row.get(column) or "").strip() if column else "", _names(name, "report_name")
    beside = column is not None and not (0 < len(findings) <= _FLAG and not STOP.search(findings))
    if _names(name, "other_name") and (beside or not as_report):
        return False
    if _names(name, "comment_name") and not as_report and (len(findings) > 2 * _FLAG or STOP.search(findings)):
        return False

    def tells(text: str) -> bool:
        return is_report(text, beside_findings=beside) or (as_report and _is_medical(text[:_SAMPLE]))

    if not tells(cell):
        return False
    # The whole report may stand beside its parts, and so may a quotation from it.
    parts = ["".join(str(row.get(columns[field]) or "").split()) for field in TEXT_FIELDS if field in columns]
    rest = "".join(cell.split())
    for part in parts:
        rest = rest.replace(part, "", 1)
    clauses = re.findall("[^。;；|]+。?", rest[:_SAMPLE])
    rest = "".join(clause for clause in clauses if not any(clause in part for part in parts))
    return tells(rest) or (len(rest) >= _SHORTEST and bool(_ENGLISH.search(cell, 0, _SAMPLE)) and not beside)


def _texts(value: object) -> Iterator[str]:
    """The strings within a JSON value."""
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
        elif isinstance(item, Mapping):
            waiting += [own for name, own in item.items() if not _names(str(name), "other_name")]
        elif isinstance(item, list):
            waiting += item


@lru_cache(maxsize=1024)
def _names(name: str, kind: str) -> bool:
    """Whether a name is of a kind in ``prose.toml``. A usual name of the text, with a number, is one of a report."""
    key = name_key(name)
    if kind == "report_name" and any(is_named(key.rstrip("0123456789"), field) for field in BODY):
        return True
    return bool(cue(kind, file="prose").search(key))


def _is_medical(text: str) -> bool:
    return not text.isascii() and bool(_terms().find_matches_as_indexes(fold(text)))


@cache
def _terms() -> AhoCorasick:
    vocabulary, kinds = load_vocabulary(), ("anatomy", "finding", "diagnosis")
    known = (term for term, concept in vocabulary.term_concepts.items() if vocabulary[concept].kind in kinds)
    return AhoCorasick([term for term in known if len(term) > 1 and not term.isascii()])
