"""What a run did, and whether that is good enough."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class RunSummary:
    reports: int
    #: Of every report but those that the output already held unchanged.
    statuses: Counter[str]
    #: Reports that an interrupted run had already done.
    resumed: int
    #: Files, worksheets and messages that hold no report.
    skipped: int
    unread_dates: int
    unread_statuses: int
    #: What a database did with the reports; empty for any other output.
    outcomes: Counter[str]
    seconds: float
    #: The columns that were read, each with its field.
    columns: dict[str, str]

    @property
    def unchanged(self) -> int:
        return self.reports - self.statuses.total()

    @property
    def rejects(self) -> int:
        return self.statuses.total() - self.statuses["ok"] - self.statuses["withdrawn"]

    @property
    def replaced(self) -> int:
        return self.outcomes["amended"]

    @property
    def withdrawn(self) -> int:
        return (self.outcomes or self.statuses)["withdrawn"]

    def exceeds(self, limit: str | None) -> bool:
        """Whether there are more rejects than ``limit``, such as ``10`` or ``0.5%``.

        With no limit, only a run in which every report is refused has too many.
        """
        if limit is None:
            return 0 < self.rejects == self.reports
        return self.rejects > (float(limit[:-1]) * self.reports / 100 if limit.endswith("%") else float(limit))

    def to_json(self) -> dict[str, object]:
        derived = {"rejects": self.rejects, "unchanged": self.unchanged, "seconds": round(self.seconds, 2)}
        derived |= {"replaced": self.replaced, "withdrawn": self.withdrawn}
        return vars(self) | {"statuses": dict(self.statuses.most_common())} | derived

    def __str__(self) -> str:
        counts = [*self.statuses.most_common(), ("unchanged", self.unchanged)]
        parts = ", ".join(f"{count:,} {name}" for name, count in counts if count)
        notes = {
            "Stored reports replaced": self.replaced,
            "Reports withdrawn": self.outcomes["withdrawn"],
            "Statuses not understood": self.unread_statuses,
            "Done by an earlier run": self.resumed,
            "Files, sheets or messages skipped as not reports": self.skipped,
            "Dates not understood": self.unread_dates,
        }
        rest = "".join(f" {note}: {count:,}." for note, count in notes.items() if count)
        if self.columns:
            rest += f" Columns read: {', '.join(f'{field}={name}' for name, field in self.columns.items())}."
        return f"{self.reports:,} report{'s' * (self.reports != 1)} in {self.seconds:.1f} s: {parts}.{rest}"
