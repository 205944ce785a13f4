"""The little that scoring needs of each report."""

from dataclasses import dataclass
from typing import NamedTuple, cast

from shoken.batch.jobs import LabelJob, StructureJob
from shoken.evaluation.generated.facts import Fact, facts_of
from shoken.languages.sections import body_of
from shoken.schema.labelled import Labelled
from shoken.schema.records import Record
from shoken.vocabulary import load_vocabulary


class Summary(NamedTuple):
    """A report with another status than ``ok`` has nothing else, and so misses everything."""

    status: str
    model: str = ""
    language: str | None = None
    #: The findings and impression, without history and headings.
    text: str = ""
    labels: tuple[str, ...] = ()
    #: Those asserted, and those denied.
    facts: tuple[list[Fact], list[Fact]] = ([], [])


@dataclass(frozen=True)
class Summariser:
    """It pickles, so that workers send back summaries and not whole records."""

    job: LabelJob

    def __call__(self, records: list[Labelled]) -> list[Summary]:
        vocabulary, found = load_vocabulary(self.job.vocabulary), []
        for record in records:
            graphs = cast(Record, record)
            if "lesions" not in record:  # a labeler that builds no graphs
                graphs = StructureJob(None, self.job.vocabulary, self.job.language).load()(record)
            if graphs["status"] != "ok":
                found.append(Summary(graphs["status"]))
                continue
            text, facts = body_of(graphs["text"], graphs["sections"]), facts_of(graphs, vocabulary)
            found.append(Summary("ok", record["model"], graphs["language"], text, tuple(record["labels"]), facts))
        return found
