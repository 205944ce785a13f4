import sys
from typing import Annotated

from typer import Option

from shoken.cli.search import Database, Words


def delete(
    database: Database,
    report: Annotated[Words, Option(metavar="ID", help="A report to delete; repeatable.")] = None,
    patient: Annotated[Words, Option(metavar="ID", help="A patient whose reports to delete; repeatable.")] = None,
    key: Annotated[
        list[int] | None, Option(metavar="N", help="A report by its report_key, where ids repeat; repeatable.")
    ] = None,
    facility: Annotated[str | None, Option(metavar="NAME", help="Needed where an id occurs in several.")] = None,
    block: Annotated[bool, Option("--block", help="Also keep them out of later loads.")] = False,
) -> None:
    """Delete reports or patients from a database, for good."""
    from shoken.store.deleting import delete

    count = delete(database, reports=report, patients=patient, keys=key, facility=facility, block=block)
    print(f"Deleted {count:,} report{'s' * (count != 1)}.", file=sys.stderr)
