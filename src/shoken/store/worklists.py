"""The follow-up worklist of a database, and closing its items."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

from shoken.errors import ShokenError
from shoken.formats.atomic import write_atomically
from shoken.formats.writers import write_table
from shoken.formats.writers.localised import Wording
from shoken.languages import language_data
from shoken.patients.guidelines import Rules, rules_of
from shoken.patients.owed import REASONS
from shoken.patients.series import Series
from shoken.patients.worklist import (
    CLOSING_REASONS,
    NEEDS_ACTION,
    STATES,
    Anchor,
    Closed,
    Considered,
    Item,
    items_of,
    urgency,
)
from shoken.store.bulk import AMONG, insert, now
from shoken.store.connection import Connection, Database, reading, writing
from shoken.store.decisions import author_or_user, closures, stored
from shoken.store.filters import Filters, Terms, choose, listed, read_day
from shoken.store.knowledge import Knowledge
from shoken.store.patient_series import patient_ids, studies_of
from shoken.store.patient_work import each_patient_again
from shoken.store.reports import NotFoundError
from shoken.store.tally import counted

NOTICE = "These are candidates for a person to check against the chart. Care given elsewhere is not seen here."


def followup(
    database: Database,
    *,
    as_of: str | datetime.date | None = None,
    state: Terms = None,
    reason: Terms = None,
    patient: Terms = None,
    facility: Terms = None,
    since: str | datetime.date | None = None,
    until: str | datetime.date | None = None,
    language: str = "en",
) -> list[Item]:
    """What follow-up is owed, lesion by lesion, most urgent first. These are candidates for a person to check.

    Args:
        as_of: The day on which states are judged; by default today. Later reports are not seen.
        state: Of `STATES`, or ``open`` for the two that need action. By default all.
        reason: Of `REASONS`.
        since, until: The dates of the reports that opened the items.
        language: ``ja``, ``zh`` or ``en``, for what a guideline says.
    """
    states = {choose("state", word, (*STATES, "open")) for word in listed(state)} or set(STATES)
    states |= set(NEEDS_ACTION if "open" in states else ())
    reasons = {choose("reason", word, REASONS) for word in listed(reason)} or set(REASONS)
    first = read_day(since, last=False) if since else datetime.date.min
    last = read_day(until, last=True) if until else datetime.date.max
    language = choose("language", language, tuple(language_data("tables")))
    among = {"patient_id": listed(patient), "facility": listed(facility)}
    items = (item for item, _ in _items(database, _day(as_of), language, **among))
    wanted = (i for i in items if i["state"] in states and i["reason"] in reasons and first <= i["date"] <= last)
    return sorted(wanted, key=urgency)


def close_followup(
    database: Database, item: str, reason: str, *, by: str | None = None, note: str | None = None
) -> Item:
    """Close an item by its ``item`` id, with one of `CLOSING_REASONS`. ``by`` is by default the user's login name."""
    reason, note = choose("reason", reason.replace(" ", "_"), CLOSING_REASONS), (note or "").strip() or None
    if reason == "other" and not note:
        raise ShokenError("Closing for another reason needs a note.")
    found, anchor = _find(database, item)
    if closed := found["closed"]:
        raise ShokenError(f"Item {item} was closed by {closed['by']} on {closed['at']:%Y-%m-%d}. Reopen it first.")
    row = (found["report_key"], found["facility"], found["patient_id"], reason, note, author_or_user(by), now())
    with writing(database) as connection:
        insert(connection, "followup_closures", [(*row, None, None, stored(anchor))])
    return _find(database, item)[0]


def reopen_followup(database: Database, item: str, *, by: str | None = None) -> Item:
    """Take a closure back. Its row stays in ``followup_closures``, with who reopened it and when."""
    found, _ = _find(database, item)
    if not (closed := found["closed"]):
        raise ShokenError(f"Item {item} is not closed.")
    with writing(database) as connection:
        connection.execute(
            "UPDATE followup_closures SET reopened_by = ?, reopened_at = ? WHERE report_key = ? AND closed_at = ?",
            [author_or_user(by), now(), found["report_key"], closed["at"]],
        )
    return _find(database, item)[0]


def use_followup_rules(database: Database, path: str | Path) -> None:
    """Keep a hospital's guidelines and periods in the database, in place of its earlier ones."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ShokenError(f"{path}: save the rules as UTF-8.") from None
    with writing(database) as connection:
        Rules(Knowledge.of(connection).vocabulary, text)
        connection.execute("DELETE FROM followup_rules")
        insert(connection, "followup_rules", [(text,)])


def advice_found(database: Database, asked: Filters) -> list[Item]:
    """The items of advice that ``search --follow-up`` asks for, unless it asks only whether there is advice."""
    tests = {
        "missing": lambda item: not item["later_studies"] and item["state"] != "closed",
        "overdue": lambda item: item["state"] in NEEDS_ACTION,
        "unaddressed": lambda item: item["state"] in (*NEEDS_ACTION, "waiting"),
    }
    test = asked.follow_up and tests.get(choose("follow-up", asked.follow_up, ("advised", *tests)))
    if not test:
        return []
    return list(filter(test, followup(database, reason="advice", patient=asked.patient, facility=asked.facility)))


def write_worklist(
    path: str | Path, items: Sequence[Item], wording: Wording | None = None, as_of: str | datetime.date | None = None
) -> None:
    """Save items as a table. A workbook has further sheets of counts by month and by department."""
    hints = get_type_hints(Item)
    own = {name: (get_args(kind) or [kind])[0] for name, kind in hints.items() if name not in ("considered", "closed")}
    columns = own | dict.fromkeys(("considered", "closed_reason", "closed_note", "closed_by", "closed_at"), str)

    def row(item: Any) -> list[Any]:
        closed = item["closed"] or {}
        at = f"{closed['at']:%Y-%m-%d %H:%M} UTC" if closed else None
        return [*map(item.get, own), considered(item, wording) or None, *map(closed.get, ("reason", "note", "by")), at]

    rows = map(row, counted(items, len(items)))
    if Path(path).suffix.lower() != ".xlsx":
        return write_table(Path(path), columns, rows, name="worklist", wording=wording)
    from shoken.formats.writers.excel import write_sheets

    words = wording or Wording("en")
    sheets: list[Any] = [("worklist", columns, rows)]
    for names in (("month",), ("department",), ("month", "department")):
        heads = dict.fromkeys(names, str) | dict.fromkeys(("items", "need_action", *STATES), int)
        sheets.append((f"by {' and '.join(names)}", heads, _counts(items, names, words.value("not_given"))))
    about = [_day(as_of), wording.value("worklist_notice") if wording else NOTICE]
    sheets.append(("about", {"as_of": datetime.date, "note": str}, [about]))
    if wording:
        sheets = [(wording.sheet(name), *wording.table(*table)) for name, *table in sheets]
    with write_atomically(Path(path)) as file:
        write_sheets(file, sheets)
    return None


def considered(item: Item, wording: Wording | None = None) -> str:
    def line(study: Considered) -> str:
        kind, verdict = study["modality"] or "", (wording or Wording("en")).value(f"verdict_{study['verdict']}")
        return f"{study['date']} {wording.concept(kind) if wording else kind}: {verdict}"

    return "; ".join(map(line, item["considered"]))


def _day(as_of: str | datetime.date | None) -> datetime.date:
    return read_day(as_of, last=True) if as_of else datetime.date.today()


def _counts(items: Iterable[Item], names: Sequence[str], not_given: str) -> Iterator[list[Any]]:
    groups: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for item in items:
        cells = {"month": f"{item['date']:%Y-%m}", "department": item["department"] or not_given}
        groups[tuple(cells[name] for name in names)][item["state"]] += 1
    for group, states in sorted(groups.items()):
        yield [*group, states.total(), sum(states[s] for s in NEEDS_ACTION), *(states[s] for s in STATES)]


def _find(database: Database, item: str) -> tuple[Item, Anchor]:
    item = item.strip()
    for found, anchor in _items(database, _day(None), "en", **{"report_key::VARCHAR": [item.partition("-")[0]]}):
        if found["item"] == item:
            return found, anchor
    raise NotFoundError(f"There is no item {item}. If its report has been loaded again, list the items again.")


def _items(
    database: Database, as_of: datetime.date, language: str, **among: list[str]
) -> Iterator[tuple[Item, Anchor]]:
    given = {name: values for name, values in among.items() if values}
    with reading(database) as connection:
        knowledge = Knowledge.of(connection)
        if "patient_id" in given:
            given["patient_id"] = [own for typed in given["patient_id"] for own in patient_ids(connection, typed)]
        own = "".join(text for (text,) in connection.execute("FROM followup_rules").fetchall())
        rules, closed = rules_of(knowledge.vocabulary, own), closures(connection)
        _note_openers(connection, rules, " ".join(f"AND {name} {AMONG}" for name in given), list(given.values()))
        studies = studies_of(connection, "openers", alone=True)
    studies = studies._replace(reports=[report for report in studies.reports if report.date <= as_of])
    return each_patient_again(database, studies, knowledge, partial(_of_patient, own, as_of, language), closed)


def _of_patient(
    rules: str, as_of: datetime.date, language: str, series: Series, closed: list[Closed] | None
) -> list[tuple[Item, Anchor]]:
    return list(items_of(series, rules_of(series.vocabulary, rules), closed or (), as_of, language))


def _note_openers(connection: Connection, rules: Rules, condition: str, values: list[list[str]]) -> None:
    """Fill ``openers`` with the reports that could open an item, so that other patients are not read at all."""
    concepts = rules.members(("malignancy", "recurrence", *(c for rule in rules.rules for c in rule.finding)))
    connection.execute(
        f"""CREATE TEMP TABLE openers AS SELECT report_key, facility, patient_id FROM reports WHERE report_key IN (
            SELECT report_key FROM report_advice UNION SELECT report_key FROM report_scores UNION
            SELECT report_key FROM (SELECT report_key, concept, certainty FROM findings UNION ALL
                SELECT report_key, concept, certainty FROM attributes)
            WHERE certainty IN ('present', 'suspected') AND concept {AMONG}) {condition}""",
        [list(concepts), *values],
    )
