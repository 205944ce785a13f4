"""The job that stages lung cancer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from shoken.batch.jobs import StructureJob
from shoken.extraction.lockstep import Phase, Steps, Stepwise
from shoken.formats.record_layout import Layout
from shoken.formats.stage_layout import StageLayout
from shoken.patients.malignancy import rules
from shoken.patients.staging import check_edition, stage_of
from shoken.schema.records import Report
from shoken.schema.staged import Staged

if TYPE_CHECKING:
    from shoken.extraction.structurer import Structurer


@dataclass(frozen=True)
class StageJob:
    structuring: StructureJob
    edition: int = 8
    known_cancer: bool = False

    def load(self) -> "Stager":
        check_edition(self.edition)
        return Stager(self.structuring.load(), self.edition, self.known_cancer)

    def layout(self) -> Layout:
        return StageLayout()

    def fingerprint(self) -> str:
        return f"stage {self.edition} {self.known_cancer} {rules('lung_tnm')} {self.structuring.fingerprint()}"


@dataclass(frozen=True)
class Stager(Stepwise[Staged]):
    structurer: "Structurer"
    edition: int
    known_cancer: bool

    def steps(self, report: Report) -> Steps[Staged]:
        record = yield from self.structurer.steps(report)
        yield Phase.DERIVE
        stage = stage_of(record, self.structurer.vocabulary, edition=self.edition, known_cancer=self.known_cancer)
        return cast(Staged, {"id": record["id"], "status": record["status"], **stage, **record, **stage})
