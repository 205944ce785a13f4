import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from pydicom import uid

from shoken import ShokenError
from shoken.dataset.films import Film
from shoken.dataset.splits import assign_patients
from shoken.dataset.studies import Study

NORMAL = {"征象描述": "两肺纹理清晰，未见实变影。心影大小形态正常。", "诊断结论": "心肺膈未见明显异常。"}


def test_joining(export):
    export.study("007")
    export.study("7")
    export.report("12")
    export.film("0012")
    export.study("")
    export.study("twice", {"诊断结论": "旧的结论。"})
    export.report("twice")
    export.study("shared")
    export.film("shared", "IM2", PatientID="another")
    export.build()
    assert [row["reason"] for row in export.manifest("report")] == [
        *("", "", "no-film", "no-accession", "superseded", "", "shared-accession")
    ]
    assert "leading zeros" in export.manifest("report")[2]["detail"]
    assert export.file_reasons()["0012/IM1"] == "no-report"
    assert export.file_reasons()["none/IM1"] == "no-accession"
    assert export.entries()["twice"]["impression"] == "双肺纹理增多。"
    assert export.entries()["007"]["id"] != export.entries()["7"]["id"]


def test_different_patients_are_a_mismatch_only_where_the_systems_number_alike(export):
    for number in "123":
        export.study(number, {"patient_id": number}, PatientID=f"00{number}" if number != "3" else "9")
    export.build()
    assert export.report_reasons() == {"1": "", "2": "", "3": "patient-mismatch"}
    for row in export.rows:
        row["patient_id"] += "R"
    assert export.build().studies == 3


BLANK = {"ViewPosition": None}


@pytest.mark.parametrize(
    ("films", "reasons"),
    [
        ([{}, {"ViewPosition": "LL"}, {"ViewPosition": "RLO"}], ["", "", "other-view"]),
        ([{"AcquisitionTime": "1010"}, {"AcquisitionTime": "1005"}], ["", "extra-film"]),
        ([{"InstanceNumber": 9}, {"InstanceNumber": 10}], ["extra-film", ""]),
        ([{}, {"InstanceNumber": 2, "PresentationIntentType": "FOR PROCESSING"}], ["", "extra-film"]),
        ([{}, {"InstanceNumber": 2, "PixelData": b"\0\0"}], ["", "unreadable"]),
        ([{"SOPInstanceUID": "1.2.3"}] * 2, ["", "duplicate"]),
        ([BLANK], [""]),
        ([BLANK, {"ViewPosition": "LL"}], ["", ""]),
        ([BLANK, {}], ["unknown-view", ""]),
        ([{**BLANK, "SeriesDescription": "胸部正侧位"}] * 2, ["unknown-view"] * 2),
        ([{**BLANK, "SeriesDescription": "胸部正位"}, {**BLANK, "SeriesDescription": "Chest LAT"}], ["", ""]),
        ([{**BLANK, "PatientOrientation": ["A", "F"]}], ["study-excluded"]),
        ([{"ViewPosition": "AP"}], ["ap"]),
        ([{"BurnedInAnnotation": "YES"}, BLANK], ["burned-in-text", "unknown-view"]),
        ([{"SOPClassUID": uid.SecondaryCaptureImageStorage}, {}], ["secondary-capture", ""]),
        ([{"Modality": "CT"}, {"BodyPartExamined": "KNEE"}], ["not-a-radiograph", "not-chest"]),
    ],
)
def test_choosing_films(films, reasons, export):
    export.report("1")
    for number, header in enumerate(films):
        export.film("1", f"IM{number}", **header)
    export.build()
    assert list(export.file_reasons().values()) == reasons
    assert export.report_reasons() == {"1": "" if "" in reasons else "no-pa-film"}
    assert len(list(export.output.glob("*/*.png"))) == reasons.count("")


@pytest.mark.parametrize(
    ("reason", "cells", "header"),
    [
        ("under-18", {"年龄": "017Y11M"}, {}),
        ("under-18", {"年龄": ""}, {"PatientAge": "030M"}),
        ("under-18", {"年龄": ""}, {"PatientBirthDate": "20050106"}),
        ("bedside", {"检查项目": "床旁胸片"}, {"ViewPosition": "AP"}),
        ("bedside", {"征象描述": "床旁胸片示：双肺纹理增多。"}, {}),
        ("bedside", {}, {"SpecificCharacterSet": None, "StudyDescription": "床边摄片".encode("gb18030")}),
        ("pneumoconiosis", {"临床诊断": "尘肺体检"}, {}),
        ("rib-series", {}, {"StudyDescription": "Ribs left"}),
        ("too-brief", {"征象描述": "", "诊断结论": "肺炎，请结合临床及其他检查。"}, {}),
        ("irregular", {"征象描述": "双肺纹理增多，心胸比___。"}, {}),
        ("ap", {}, {"ViewPosition": "AP"}),
    ],
)
def test_each_exclusion_can_be_switched_off(reason, cells, header, export):
    export.study("1", cells, **header)
    assert export.build().reports == {"no-pa-film" if reason == "ap" else reason: 1}
    assert export.build(keep=[reason]).studies == 1


def test_mentions_are_not_exclusions(export):
    export.study("1", {"征象描述": "对比2021-03-23日床旁胸片：双肺纹理增多。肋骨未见骨折。", "年龄": "18"})
    export.study("2", {"诊断结论": "右侧肋骨骨折，建议床旁超声。", "临床诊断": "肋骨骨折"})
    assert export.build().studies == 2


def test_thinning_drops_only_normal_studies_and_their_old_images(export):
    for number in range(40):
        export.study(str(number), NORMAL if number >= 10 else {})
    export.build()
    summary = export.build(normal_fraction=0.3)
    labels = Counter(tuple(entry["labels"]) for entry in export.entries().values())
    assert labels["肺纹理增多",] == 10
    assert 3 < labels["未见明显异常",] == 30 - summary.reports["thinned"] < 16
    assert len(list(export.output.glob("*/*.png"))) == summary.studies


def test_the_split_is_8_1_1_and_seeded():
    studies = [Study(n, {"patient_id": str(n)}, str(n)) for n in range(5000)]
    assign_patients(studies, 0)
    first = [study.split for study in studies]
    assert Counter(first) == pytest.approx({"train": 4000, "val": 500, "test": 500}, abs=70)
    assign_patients(studies, 1)
    assert [study.split for study in studies] != first


def test_an_anonymisers_constant_is_not_a_patient():
    films = [Film(Path(), patient_id="REMOVED")]
    studies = [Study(n, {"patient_id": str(1 + n // 2)}, str(n), films=films) for n in range(100)]
    assign_patients(studies, 0)
    assert len({study.patient for study in studies}) == 50


def test_patients_stay_whole_and_in_place_as_data_is_added(export):
    for n in range(20):
        export.study(f"b{n}", {"patient_id": f"visit{n}"}, PatientID=f"X{n}")
    export.build()
    before = export.entries()
    times = {path: path.stat().st_mtime_ns for path in export.output.glob("*/*.png")}
    for n in range(20):
        export.study(f"a{n}", {"patient_id": f"later{n}" if n % 2 else ""}, PatientID=f"X{n}", StudyDate="20240101")
        export.study(f"c{n}", PatientID="ANONYMOUS")
    export.build()
    after = export.entries()
    assert len({entry["subject_id"] for entry in after.values()}) == 40
    for n in range(20):
        old, new = after[f"b{n}"], after[f"a{n}"]
        assert old == before[f"b{n}"]
        assert (new["subject_id"], new["split"], new["study_order"]) == (old["subject_id"], old["split"], 2)
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_an_export_that_gives_nothing_leaves_the_data_set_alone(export):
    export.study("1")
    export.build()
    before = export.entries()
    export.rows[0]["ACC"] = "2"
    assert export.build().studies == 0
    assert export.entries() == before
    del export.rows[0]["ACC"]
    with pytest.raises(ShokenError, match="--column accession"):
        export.build()


def test_the_example_survives_a_kill_and_opens_in_training_tools(example, export, tmp_path, monkeypatch):
    example.make_export(tmp_path)
    command = [sys.executable, "-m", "shoken", "dataset", export.reports, export.dicom, "-o", export.output]
    with subprocess.Popen([*command, "--workers", "0"]) as process:
        while not list(export.output.glob("*/*.png")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert not json.loads((export.output / "dataset.json").read_bytes())["complete"]
    assert not (export.output / "annotation.json").exists()
    subprocess.run([*command, "--workers", "2"], check=True)

    assert len(export.manifest("report")) == 40
    assert len(export.manifest("file")) == sum(path.is_file() for path in export.dicom.rglob("*"))
    splits = json.loads((export.output / "annotation.json").read_bytes())
    images = {split: [path for entry in own for path in entry["image_path"]] for split, own in splits.items()}
    assert {row["output"] for row in export.manifest("file")} - {""} == {p for own in images.values() for p in own}
    counts = [len(images[split]) for split in ("train", "val", "test")]
    card = (export.output / "README.md").read_text(encoding="utf-8")
    assert "| Images | {} | {} | {} | {} |".format(*counts, sum(counts)) in card

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    import datasets

    for loaded in (
        datasets.load_dataset("imagefolder", data_dir=str(export.output)),
        datasets.load_dataset(str(export.output)),
    ):
        assert [len(loaded[split]) for split in ("train", "validation", "test")] == counts
        row = loaded["test"][0]
        assert (row["image"].size, row["report"]) == ((480, 560), splits["test"][0]["report"])
        assert row[splits["test"][0]["labels"][0]] == 1
