import csv
import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from shoken import build_dataset
from shoken.batch.parallel import Execution

FINDINGS, IMPRESSION = "双肺纹理增多。心影不大。两侧肋膈角锐利。", "双肺纹理增多。"


@pytest.fixture(scope="session")
def example():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "make_export.py")))


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Export:
    """A hospital's export, made study by study, and what `build` makes of it."""

    def __init__(self, folder, example):
        self.write_film, self.rows = example.write_film, []
        self.reports, self.dicom = folder / "reports.csv", folder / "dicom"
        self.output, self.private = folder / "set", folder / "set-private"

    def report(self, accession, **cells):
        self.rows.append({"ACC": accession, "征象描述": FINDINGS, "诊断结论": IMPRESSION, "年龄": "050Y", **cells})

    def film(self, accession, name="IM1", **header):
        pixels = np.arange(12 * 10, dtype=np.uint16).reshape(12, 10) * 30
        header = {"AccessionNumber": accession, "PatientID": f"P{accession}", "StudyDate": "20230105", **header}
        return self.write_film(self.dicom / (accession or "none") / name, pixels, **header)

    def study(self, accession, cells=None, **header):
        self.report(accession, **cells or {})
        return self.film(accession, **header)

    def build(self, **options):
        with self.reports.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in self.rows for name in row)))
            writer.writeheader()
            writer.writerows(self.rows)
        return build_dataset(self.reports, self.dicom, self.output, **{"execution": Execution(0), **options})

    def manifest(self, kind):
        return [row for row in read_table(self.private / "manifest.csv") if row["kind"] == kind]

    def report_reasons(self):
        return {row["accession"]: row["reason"] for row in self.manifest("report")}

    def file_reasons(self):
        return {Path(row["source"]).relative_to(self.dicom).as_posix(): row["reason"] for row in self.manifest("file")}

    def entries(self):
        """The published studies, by accession number."""
        accessions = {row["study_id"]: row["accession"] for row in read_table(self.private / "mapping.csv")}
        splits = json.loads((self.output / "annotation.json").read_bytes())
        return {accessions[entry["id"]]: entry for split in splits.values() for entry in split}


@pytest.fixture
def export(tmp_path, example):
    return Export(tmp_path, example)
