"""The job that stages lung cancer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from shoken.batch.jobs import StructureJob
from shoken.formats.record_layout import Layout
from shoken.formats.stage_layout import StageLayout
from shoken.patients.malignancy import rules
from shoken.patients.staging import check_edition, stage_of
from shoken.schema.records import Report
from shoken.schema.staged import Staged


@dataclass(frozen=True)
class StageJob:
    structuring: StructureJob
    edition: int = 8
    known_cancer: bool = False

    def load(self) -> Callable[[Report], Staged]:
        check_edition(self.edition)
        structurer = self.structuring.load()

        def staged(report: Report) -> Staged:
            record = structurer(report)
            stage = stage_of(record, structurer.vocabulary, edition=self.edition, known_cancer=self.known_cancer)
            return cast(Staged, {"id": record["id"], "status": record["status"], **stage, **record, **stage})

        return staged

    def layout(self) -> Layout:
        return StageLayout()

    def fingerprint(self) -> str:
        return f"stage {self.edition} {self.known_cancer} {rules('lung_tnm')} {self.structuring.fingerprint()}"
