import sys
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.display import print_json
from shoken.cli.search import Database, Filters, TableFile, Words, millimetres
from shoken.errors import ShokenError

if TYPE_CHECKING:
    from shoken.store.tracking import Timeline

_BARS = "▁▂▃▄▅▆▇█"


def track(
    database: Database,
    status: Annotated[
        Words, Option(metavar="WORD", help="Only lesions that were new, stable, grown, shrunk, resolved or ambiguous.")
    ] = None,
    *,
    filters: Filters,
    join: Annotated[
        tuple[int, int] | None, Option(metavar="N M", help="Say that two lesions of one --patient are one.")
    ] = None,
    split: Annotated[
        tuple[int, str] | None, Option(metavar="N AT", help="Say that a lesion is another from a report id or date on.")
    ] = None,
    forget_links: Annotated[bool, Option("--forget-links", help="Drop the patient's joins and splits.")] = False,
    by: Annotated[str | None, Option(metavar="NAME", help="Who joins or splits; by default your login name.")] = None,
    output: TableFile = None,
    headings: o.Headings = None,
    json: o.Json = False,
) -> None:
    """Follow each patient's lesions over time.

    The options of search pick the lesions that it finds in any study.
    """
    from shoken.formats.writers import check_headings
    from shoken.store import tracking
    from shoken.store.knowledge import wording_of
    from shoken.store.tracking import count_untracked, track, write_lesions

    if join or split or forget_links:
        patients, facilities = filters.get("patient", ()), filters.get("facility", [None])
        if len(patients) != 1 or len(facilities) != 1 or sum(map(bool, (join, split, forget_links))) > 1:
            raise ShokenError("Give one --patient, and one of --join, --split and --forget-links.")
        if join:
            tracking.join_lesions(database, patients[0], *join, facility=facilities[0], author=by)
        elif split:
            tracking.split_lesion(database, patients[0], *split, facility=facilities[0], author=by)
        else:
            tracking.forget_links(database, patients[0], facility=facilities[0])
    if headings:
        check_headings(output)
    lesions = track(database, status=status, **filters)
    if output:
        write_lesions(output, lesions, wording_of(database, headings))
    elif json:
        for lesion in lesions:
            print_json(lesion)
    else:
        patient = None
        for (patient, facility), own in groupby(lesions, lambda lesion: (lesion["patient_id"], lesion["facility"])):
            lines = [f"Patient {patient}" + (f" ({facility})" if facility else "")]
            lines += [line for lesion in own for line in _lines(lesion)]
            print(*("".join(c for c in line if c.isprintable() or c == "　") for line in lines), "", sep="\n")
        if patient is None:
            print("No lesions.", file=sys.stderr)
        else:
            print("These links are candidates for a person to check; --join and --split correct them.", file=sys.stderr)
    name_unknown_patients(database, filters.get("patient"))
    if untracked := count_untracked(database):
        print(f"Reports left out for having no patient id or no date: {untracked:,}.", file=sys.stderr)


def name_unknown_patients(database: Database, patients: Words) -> None:
    """A mistyped id must not pass for a patient with nothing to follow."""
    if patients:
        from shoken.store.searching import search

        for patient in search(database, patient=patients, limit=0).unknown_patients:
            print(f"No report has the patient id {patient}.", file=sys.stderr)


def _lines(lesion: "Timeline") -> list[str]:
    from shoken.patients.timelines import sizes_alike

    sizes = [size for _, size in sizes_alike(lesion["points"])]
    notes = [lesion["status"].replace("_", " ")]
    if len(sizes) > 1:
        curve = "".join(_BARS[round(size / max(sizes) * (len(_BARS) - 1))] for size in sizes)
        notes.append(f"{curve} {sizes[0]:g} → {millimetres(sizes[-1])}")
    if lesion["doubling_days"]:
        notes.append(f"volume doubles in {lesion['doubling_days']:,.0f} days")
    if lesion["ambiguous"]:
        notes.append("may be lesion " + " or ".join(map(str, lesion["candidates"])))
    name = " ".join(filter(None, (lesion["site_text"], lesion["finding"])))
    return [
        f"  {lesion['lesion']}. {name}: {', '.join(notes)}",
        *(
            f"     {p['date']}  {p['status']:9} {millimetres(p['size_mm']):>7}  {p['sentence']}"
            for p in lesion["points"]
        ),
    ]
