"""A withdrawal reaches back to the editions before it, so that no output shows a withdrawn report as a live one."""

import pickle
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile

from shoken.formats.readers.columns import match_columns
from shoken.formats.readers.statuses import STATUS_FIELDS
from shoken.schema.editions import Edition, is_older, is_same_report, withdrawn
from shoken.schema.records import Report


def with_withdrawals(reports: Iterable[Report]) -> Iterator[Report]:
    """The reports in order. From the first whose input has statuses, they wait until all have been read."""
    reports = iter(reports)
    for report in reports:
        columns = match_columns(["text", *map(str, report.get("meta", ()))], {})
        if "parts" in report or any(field in report or field in columns for field in STATUS_FIELDS):
            yield from _held_back(chain([report], reports))
        else:
            yield report


def _held_back(reports: Iterator[Report]) -> Iterator[Report]:
    withdrawals: dict[str, list[tuple[int, Edition]]] = {}
    total, fault = 0, None
    with TemporaryFile() as waiting:  # private, and gone however the process ends
        try:
            for report in reports:
                pickle.dump(report, waiting)
                if (edition := Edition.of(report)).withdraws:
                    withdrawals.setdefault(_name(report), []).append((total, edition))
                total += 1
        except Exception as error:  # what was read before it still comes out
            fault = error
        waiting.seek(0)
        for position in range(total):
            report = pickle.load(waiting)
            own = ((at > position, w, Edition.of(report)) for at, w in withdrawals.get(_name(report), ()))
            gone = any(
                is_same_report(withdrawal, edition)
                and (not is_older(withdrawal, edition) if after else is_older(edition, withdrawal))
                for after, withdrawal, edition in own
            )
            yield withdrawn(report) if gone else report
    if fault:
        raise fault


def _name(report: Report) -> str:
    """A row with no id is known by its text, as in the database."""
    return report["text"] if report.get("id_generated") else report["id"]
