"""The little that scoring needs of each report."""

from dataclasses import dataclass
from typing import Final, NamedTuple, cast

from shoken.batch.jobs import LabelJob, StructureJob
from shoken.evaluation.generated.facts import Facts, facts_of
from shoken.languages.sections import body_of
from shoken.schema.labelled import Labelled
from shoken.schema.records import Record
from shoken.vocabulary import load_vocabulary

FOREIGN: Final = "unsupported_language"


class Summary(NamedTuple):
    """A report with another status than ``ok`` has nothing else, and so misses everything."""

    status: str
    model: str = ""
    language: str | None = None
    #: The findings and impression, without history and headings.
    text: str = ""
    labels: tuple[str, ...] = ()
    facts: Facts = Facts()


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
                # A few marks or digits are in no language at all.
                wordless = graphs["status"] == FOREIGN and not any(map(str.isalpha, graphs["text"]))
                found.append(Summary("empty" if wordless else graphs["status"]))
                continue
            text, facts = body_of(graphs["text"], graphs["sections"]), facts_of(graphs, vocabulary)
            found.append(Summary("ok", record["model"], graphs["language"], text, tuple(record["labels"]), facts))
        return found
