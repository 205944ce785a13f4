from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from shoken.cli import options as o
from shoken.cli.display import print_json

if TYPE_CHECKING:
    from shoken.vocabulary.term_entries import Entry
    from shoken.vocabulary.vocabulary import Vocabulary


def terms(
    words: Annotated[list[str], Argument(metavar="WORD...", help="A term in any language, or a concept's id.")],
    vocabulary: o.Terms = None,
    language: Annotated[
        str | None, Option(metavar="ja|zh|en", help="The words' language; otherwise judged by their spelling.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object a word.")] = False,
) -> None:
    """Look up words in the vocabulary: what they mean, and what a search for them finds.

    The exit status is 1 if a word is unknown.
    """
    from shoken.vocabulary import load_vocabulary, term_entries

    files = tuple(vocabulary or ())
    entries = [term_entries.terms(word, vocabulary=files, language=language) for word in words]
    if json:
        for entry in entries:
            print_json(entry)
    else:
        print("\n\n".join("\n".join(_lines(entry, load_vocabulary(files))) for entry in entries))
    if not all(entry["meanings"] for entry in entries):
        raise Exit(1)


def _lines(entry: "Entry", vocabulary: "Vocabulary") -> list[str]:
    word = entry["word"]
    if not entry["meanings"]:
        lines = [f"{word}: not in the vocabulary" + ". Did you mean:" * bool(entry["suggestions"])]
        for concept in entry["suggestions"]:
            lines.append(f"  {concept}  {' / '.join(vocabulary.name(concept, code) for code in vocabulary.languages)}")
        return lines
    lines = []
    for meaning in entry["meanings"]:
        first = not lines
        rows = {
            "site": [entry["site"]] if first and entry["site"] and entry["site"] != meaning["concept"] else [],
            "side": [entry["side"]] if first and entry["side"] else [],
            **meaning["synonyms"],
            "broader": meaning["broader"],
            "narrower": meaning["narrower"],
        }
        lines.append(
            f"{word}: {meaning['concept']} ({meaning['kind']}{', read as a compound' * (not entry['listed'])})"
        )
        lines += [f"  {name:9}{', '.join(values)}" for name, values in rows.items() if values]
    return lines
