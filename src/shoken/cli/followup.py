import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shoken.cli import options as o
from shoken.cli.display import print_json
from shoken.cli.search import Database, TableFile, Words, millimetres
from shoken.cli.track import name_unknown_patients
from shoken.errors import ShokenError

if TYPE_CHECKING:
    from shoken.patients.worklist import Item


def followup(
    database: Database,
    *,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Judge as of this day, and not today.")] = None,
    state: Annotated[
        Words,
        Option(metavar="WORD", help="overdue, unmentioned, waiting, late, done, closed; or open, the first two."),
    ] = None,
    reason: Annotated[Words, Option(metavar="WORD", help="advice, suspected_malignancy or guideline.")] = None,
    patient: Annotated[Words, Option(metavar="ID")] = None,
    facility: Annotated[Words, Option(metavar="NAME")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Reports from this day, month or year.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Reports up to this day, month or year.")] = None,
    close: Annotated[str | None, Option(metavar="ITEM", help="Close this item; needs --because.")] = None,
    because: Annotated[
        str | None, Option(metavar="WORD", help="seen_elsewhere, biopsied, declined, died, misread or other.")
    ] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="Kept with the closure.")] = None,
    reopen: Annotated[str | None, Option(metavar="ITEM", help="Take this item's closure back.")] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="Who decides; by default your login name.")] = None,
    use_rules: Annotated[
        Path | None, Option(metavar="FILE", help="Keep your hospital's guidelines and periods in the database.")
    ] = None,
    output: TableFile = None,
    headings: o.Headings = None,
    json: o.Json = False,
) -> None:
    """List the follow-up that is owed, most urgent first.

    The screen shows what needs action; --json and -o give every item.
    """
    from shoken.formats.views.terminal import harmless
    from shoken.formats.writers import check_headings
    from shoken.patients.worklist import NEEDS_ACTION
    from shoken.store import worklists
    from shoken.store.tracking import count_untracked

    if bool(close) != bool(because) or (note and not close) or (close and reopen):
        raise ShokenError("Give either --close ITEM with --because WORD and perhaps --note, or --reopen ITEM.")
    if headings:
        check_headings(output)
    if use_rules:
        worklists.use_followup_rules(database, use_rules)
    if close and because:
        items = [worklists.close_followup(database, close, because, by=by, note=note)]
    elif reopen:
        items = [worklists.reopen_followup(database, reopen, by=by)]
    else:
        items = worklists.followup(
            database,
            as_of=as_of,
            state=state,
            reason=reason,
            patient=patient,
            facility=facility,
            since=since,
            until=until,
            language=headings or "en",
        )
    if output:
        from shoken.store.knowledge import wording_of

        worklists.write_worklist(output, items, wording_of(database, headings), as_of)
    for item in () if output else items:
        if json:
            print_json(item)
        elif state or close or reopen or item["state"] in NEEDS_ACTION:
            print(*(harmless(" ".join(line.split("\n"))) for line in _lines(item)), "", sep="\n")
    if not (close or reopen):
        counts = ", ".join(f"{count:,} {name}" for name, count in Counter(item["state"] for item in items).items())
        print(f"Items: {counts or 'none'}. {worklists.NOTICE}", file=sys.stderr)
        name_unknown_patients(database, patient)
        if untracked := count_untracked(database):
            print(
                f"Reports that cannot be followed, for having no patient id or no date: {untracked:,}.", file=sys.stderr
            )


def _lines(item: "Item") -> list[str]:
    from shoken.store.worklists import considered

    lesion = " ".join(filter(None, (item["site_text"], item["finding"], millimetres(item["size_mm"]))))
    source = f"guideline, not the radiologist ({item['citation']})" if item["guideline"] else item["reason"]
    closed, about = item["closed"], item["finding_sentence"]
    decided = closed and ", ".join(filter(None, (closed["reason"].replace("_", " "), closed["note"])))
    head = f"{item['item']}  {item['state']}, due {item['due']}  patient {item['patient_id'] or 'unknown'}  {lesion}"
    return [
        head.rstrip() + "  (cancer suspected)" * item["cancer_suspected"],
        f"  {source.replace('_', ' ')}: {item['why']}",
        f"  {item['date']} report {item['report_id']}: {item['sentence']}",
        *([f"  finding: {about}"] if about and about != item["sentence"] else []),
        f"  later studies: {considered(item) or 'none'}",
        *([f"  closed by {closed['by']} on {closed['at']:%Y-%m-%d}: {decided}"] if closed else []),
    ]
