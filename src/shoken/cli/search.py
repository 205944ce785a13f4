import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shoken.cli import options as o
from shoken.cli.display import print_lines, print_table

if TYPE_CHECKING:
    from shoken.store.searching import Results

Database = Annotated[Path, Argument(metavar="DB", help="A database that 'shoken structure -o NAME.duckdb' made.")]
TableFile = Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .xlsx or .parquet to write.")]
Words = list[str] | None
_SHOWN = 30


def _filters(
    finding: Annotated[Words, Option(metavar="TERM", help="What it is, or is read as, such as nodule or cyst.")] = None,
    site: Annotated[Words, Option(metavar="TERM", help="Where it is, with everything that lies within.")] = None,
    side: Annotated[str | None, Option(metavar="left|right|both", help="Left and right include both.")] = None,
    min_size: Annotated[str | None, Option(metavar="MM", help="At least this size: 8 or 1.5cm.")] = None,
    max_size: Annotated[str | None, Option(metavar="MM", help="At most this size.")] = None,
    certainty: Annotated[
        Words,
        Option(
            "--certainty",
            "--sign",
            metavar="WORD",
            help="present, suspected, absent, no_other; or positive (the default), negative, any.",
        ),
    ] = None,
    change: Annotated[Words, Option(metavar="WORD", help="new, increased, decreased, stable or resolved.")] = None,
    diagnosis: Annotated[Words, Option(metavar="TERM", help="What it is read as, beside --finding.")] = None,
    characteristic: Annotated[Words, Option(metavar="TERM", help="A shape, margin, density or the like.")] = None,
    text: Annotated[Words, Option(metavar="WORDS", help="Words in its sentence.")] = None,
    section: Annotated[
        str | None,
        Option(metavar="WORD", help="findings, impression, or findings-only: left out of the impression."),
    ] = None,
    follow_up: Annotated[
        str | None,
        Option(
            metavar="WORD",
            help="Only what a report advises. advised: all; missing: with no later study; overdue: it needs action in "
            "'shoken followup --reason advice'; unaddressed: that, or it is still waiting.",
        ),
    ] = None,
    score: Annotated[
        Words, Option(metavar="SCORE", help='A scale or value, such as bi_rads, "BI-RADS 4", "suv>=5" or recist=pd.')
    ] = None,
    severity: Annotated[Words, Option(metavar="WORD", help="mild, moderate, severe, or a report's word.")] = None,
    label: Annotated[Words, Option(metavar="NAME", help="A label of the report.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="From this day, month or year.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to and including this day, month or year.")] = None,
    facility: Annotated[Words, Option(metavar="NAME")] = None,
    patient: Annotated[Words, Option(metavar="ID")] = None,
    modality: Annotated[Words, Option(metavar="NAME")] = None,
    left_out: Annotated[
        str | None, Option(metavar="size|site|date", help="In place of the hits, what was left out for having none.")
    ] = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value not in (None, [], ())}


Filters = Annotated[dict[str, Any], _filters]


def search(
    database: Database,
    filters: Filters,
    by: Annotated[str | None, Option(metavar="report|patient", help="Counts for each, in place of the hits.")] = None,
    limit: Annotated[
        int | None, Option(min=0, metavar="N", help=f"At most this many rows; a terminal shows {_SHOWN} otherwise.")
    ] = None,
    output: TableFile = None,
    headings: o.Headings = None,
    json: o.Json = False,
) -> None:
    """Find findings that are stated present or suspected.

    Terms may be Japanese, Chinese or English. Repeat an option to allow any of several.
    """
    from shoken.formats.writers import check_headings
    from shoken.store.searching import search

    if headings:
        check_headings(output)
    readable = not (json or output) and sys.stdout.isatty()
    results = search(database, by=by, limit=_SHOWN if limit is None and readable else limit, **filters)
    if output:
        results.write(output, headings)
    elif json:
        for part in results.frame.iter_slices():
            print(part.write_ndjson(), end="")
    elif len(results):
        _show(results, grouped=bool(by))
    total = {"report": results.reports, "patient": results.patients}.get(by or "", results.findings)
    print(results.summary, file=sys.stderr)
    if len(results) < total:
        print(f"The first {len(results):,} are shown; see --limit, -o and --json.", file=sys.stderr)


def millimetres(size: float | None) -> str:
    return "" if size is None else f"{size:g} mm"


def _show(results: "Results", *, grouped: bool) -> None:
    if grouped:
        header = [name for name in results.frame.columns if name != "report_key"]
        rows = [[millimetres(row[n]) if n == "largest_mm" else row[n] for n in header] for row in results]
    else:
        header = ["Report", "Facility", "Patient", "Date", "Finding", "Size", "Change", "Sentence"]
        rows = [
            [
                *(hit[name] for name in ("report_id", "facility", "patient_id", "date")),
                _described(hit),
                _size(hit),
                hit["change"],
                hit["sentence"],
            ]
            for hit in results
        ]
    if sys.stdout.isatty():
        used = [at for at in range(len(header)) if any(row[at] for row in rows)]
        print_table("", [header[at] for at in used], ([row[at] for at in used] for row in rows))
    else:
        print_lines([header, *rows])


def _size(hit: dict[str, Any]) -> str:
    sizes = (("", "size_mm"), (">", "size_above_mm"), ("<", "size_below_mm"))
    written = ", ".join(sign + millimetres(hit[name]) for sign, name in sizes if hit[name] is not None)
    return written + " (shared)" * bool(hit["size_shared"])


def _described(hit: dict[str, Any]) -> str:
    name = " ".join(filter(None, (hit["site_text"], hit["finding"]))) or hit["advice"] or "(text only)"
    if hit["matched"]:
        return f"{name}: {hit['matched']} ({hit['certainty']})"
    certainty = f" ({hit['certainty']})" if hit["certainty"] not in (None, "present") else ""
    details = "; ".join(filter(None, (hit["diagnoses"], hit["scores"])))
    return name + certainty + (details and f": {details}")
