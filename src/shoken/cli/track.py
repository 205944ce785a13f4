import sys
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.display import print_json
from shoken.cli.search import Database, Filters, TableFile, Words, millimetres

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
    output: TableFile = None,
    json: o.Json = False,
) -> None:
    """Follow each patient's lesions over time.

    The options of search pick the lesions that it finds in any study.
    """
    from shoken.store.tracking import count_untracked, track, write_lesions

    lesions = track(database, status=status, **filters)
    if output:
        write_lesions(output, lesions)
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
    if untracked := count_untracked(database):
        print(f"Reports left out for having no patient id or no date: {untracked:,}.", file=sys.stderr)


def _lines(lesion: "Timeline") -> list[str]:
    sizes = [size for point in lesion["points"] if (size := point["size_mm"])]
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
