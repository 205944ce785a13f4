"""What a stored report becomes when another edition of it is loaded."""

from collections.abc import Mapping
from typing import Any, cast

from shoken.interpreting import interpret
from shoken.languages.sections import find_sections
from shoken.schema.editions import WITHDRAWN, withdrawn
from shoken.schema.parts import DELETED, completed_facts, completed_text
from shoken.schema.records import FIELDS, RESULTS, Marked, Report
from shoken.store.knowledge import Knowledge
from shoken.store.stored_labels import Result, labelled, without_labels


def completed(new: Mapping[str, Any], old: Result, *, late: bool = False) -> Result:
    """An edition with the text and facts that it leaves standing. Withdrawn or damaged text never comes back."""
    if old["status"] == "unreadable" or new.get("status") == "unreadable":
        return dict(new)
    whole = None if old.get("report_status") == WITHDRAWN else completed_text(new, old, late=late)
    result = {**new, **completed_facts(new, old), **(whole or {})}
    if "report_status" not in new and result["text"] != old["text"]:  # it was said of the old text
        result.pop("report_status", None)
    return result


def completed_report(new: Report, old: Result) -> Report:
    """`completed`, for the model to read whole."""
    return cast(Report, {name: value for name, value in completed(new, old).items() if name not in RESULTS})


def revised(stored: Result, incoming: Result, knowledge: Knowledge, *, follows: bool) -> Result:
    """The record for both editions. The model reads each section alone, so parts bring their marks with them."""
    new, old = (incoming, stored) if follows else (stored, incoming)
    whole = completed(new, old, late=not follows)
    facts = {name: whole[name] for name in ("id", *FIELDS, "meta") if name in whole}
    emptied = any(part["change"] == DELETED for part in new.get("parts", ())) and not any(
        section["label"] != "history" for section in whole.get("sections", ())
    )
    if new.get("report_status") == WITHDRAWN or emptied or (old["status"] == WITHDRAWN and new["status"] == "empty"):
        return withdrawn((old if old["text"].strip() and old["status"] != "unreadable" else new) | facts)
    for edition in (incoming, stored):
        if edition["text"].split() == whole["text"].split():
            own = {name: value for name, value in edition.items() if name not in FIELDS}
            return (
                own
                | facts
                | ({"parts": whole["parts"]} if edition["text"] == whole["text"] and "parts" in whole else {})
            )
    return _reinterpreted(whole, (new, old), knowledge)


def _reinterpreted(whole: Result, editions: tuple[Result, Result], knowledge: Knowledge) -> Result:
    record = {name: value for name, value in without_labels(whole).items() if name != "reason"}
    record["sections"] = find_sections(record["text"], record["sections"])
    if not all("entities" in own and own["status"] not in ("failed", "over_limit") for own in editions):
        reason = "the report was put together from several editions; load it again to have it read whole"
        return record | {name: [] for name in RESULTS} | {"status": "failed", "reason": reason}
    read = next((own for own in editions if own["status"] == "ok"), editions[0])
    record |= {name: read[name] for name in ("status", "reason", "language", "scheme") if name in read}
    return labelled(cast(Result, interpret(cast(Marked, record), knowledge.vocabulary)), knowledge)
