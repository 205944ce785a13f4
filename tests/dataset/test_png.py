import csv
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image

from shoken import ShokenError, to_png
from shoken.batch.journal import Journal
from shoken.batch.parallel import Execution

PIXELS = np.arange(600, dtype=np.uint16).reshape(30, 20) * 6
SHIPPED = Path(pydicom.__file__).parent / "data" / "test_files"
COMMAND = [sys.executable, "-m", "shoken", "png"]


def images(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png"))


def statuses(summary):
    with summary.manifest.open(encoding="utf-8-sig") as file:
        return {Path(row["source"]).name: row["status"] for row in csv.DictReader(file)}


def test_a_file_gives_a_png_with_no_metadata_or_overlay(example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", PIXELS, PatientName="Secret^Name")
    data = pydicom.dcmread(path)
    for element, kind, value in [(0x10, "US", 30), (0x11, "US", 20), (0x100, "US", 1), (0x3000, "OW", b"\xff" * 76)]:
        data.add_new((0x6000, element), kind, value)
    data.save_as(tmp_path / "b.dcm")
    to_png([path, tmp_path / "b.dcm"], tmp_path / "out")
    assert (tmp_path / "out/a.png").read_bytes() == (tmp_path / "out/b.png").read_bytes()
    with Image.open(tmp_path / "out/a.png") as image:
        image.load()
        assert (image.mode, image.size, image.info) == ("L", (20, 30), {})


def test_an_export_as_it_comes(example, tmp_path):
    export = tmp_path / "export"
    for name in ["a/IM1", "b/IM1", "b/IM1.dcm", "b/1.2.840.7", "b/1.2.840.8", "胸部/X.DCM"]:
        example.write_film(export / name, PIXELS)
    shutil.copy(SHIPPED / "dicomdirtests" / "DICOMDIR", export)
    shutil.copy(SHIPPED / "examples_rgb_color.dcm", export / "colour.dcm")
    shutil.copy(SHIPPED / "rtdose.dcm", export / "frames.dcm")
    (export / "cut.dcm").write_bytes((export / "a/IM1").read_bytes()[:-50])
    (export / "notes.txt").write_text("notes", encoding="utf-8")
    example.write_film(export / "huge", PIXELS, Rows=60000, Columns=60000)
    summary = to_png(export, tmp_path / "out", execution=Execution(2))
    expected = ["a/IM1", "b/1.2.840.7", "b/1.2.840.8", "b/IM1-2", "b/IM1", "胸部/X"]
    assert images(tmp_path / "out") == [f"{name}.png" for name in expected]
    assert {name: status for name, status in statuses(summary).items() if status != "ok"} == {
        "DICOMDIR": "not-an-image",
        "colour.dcm": "unsupported",
        "frames.dcm": "unsupported",
        "huge": "unsupported",
        "cut.dcm": "unreadable",
        "notes.txt": "not-dicom",
    }


def test_several_folders_stay_apart_and_no_input_is_overwritten(example, tmp_path):
    for name in ["one/IM1", "two/IM1"]:
        example.write_film(tmp_path / name, PIXELS)
    to_png([tmp_path / "one", tmp_path / "two"], tmp_path / "out")
    assert images(tmp_path / "out") == ["one/IM1.png", "two/IM1.png"]
    misnamed = example.write_film(tmp_path / "one/IM1.png", PIXELS)
    to_png([tmp_path / "one/IM1", misnamed], tmp_path / "one")
    assert pydicom.dcmread(misnamed).Rows == 30


def test_a_misspelt_character_set_still_converts(example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", PIXELS, PatientName="山田^太郎")
    path.write_bytes(path.read_bytes().replace(b"ISO_IR 192", b"SHIFT-JIS!"))
    assert to_png(path, tmp_path / "out").converted == 1


def test_resizing_keeps_the_shape_and_never_enlarges(example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", PIXELS)
    for size, expected in [(15, (10, 15)), (500, (20, 30))]:
        to_png(path, tmp_path / "out", size=size)
        with Image.open(tmp_path / "out/a.png") as image:
            assert image.size == expected


@pytest.mark.parametrize("output", ["in", "in/png", "out"])
def test_only_what_changed_is_converted_again(output, example, tmp_path):
    for name in "abc":
        example.write_film(tmp_path / "in" / name, PIXELS)
    to_png(tmp_path / "in", tmp_path / output)
    example.write_film(tmp_path / "in/a", PIXELS[:9])
    (tmp_path / output / "b.png").unlink()
    summary = to_png(tmp_path / "in", tmp_path / output)
    assert (summary.converted, summary.reused, summary.skipped) == (3, 1, {})


def test_a_killed_run_leaves_whole_images_and_carries_on(example, tmp_path):
    pixels, output = example.draw_chest(900, 900), tmp_path / "out"
    for number in range(60):
        example.write_film(tmp_path / "in" / f"{number}.dcm", pixels)
    with subprocess.Popen([*COMMAND, tmp_path / "in", "-o", output, "--workers", "0"]) as process:
        while len(images(output)) < 4 and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert len({path.read_bytes() for path in output.glob("*.png")}) == 1
    summary = to_png(tmp_path / "in", output, execution=Execution(0))
    assert summary.converted == 60
    assert 3 <= summary.reused < 60
    assert not list(output.glob("*.unfinished"))


def test_a_failed_write_ends_the_run_and_is_not_blamed_on_the_file(example, tmp_path):
    example.write_film(tmp_path / "in/sub/a", PIXELS)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sub").touch()
    with pytest.raises(ShokenError, match="Cannot write"):
        to_png(tmp_path / "in", tmp_path / "out")


def test_a_second_run_into_the_same_folder_is_refused(example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", PIXELS)
    to_png(path, tmp_path)
    with closing(Journal(tmp_path / ".png-journal", tmp_path)), pytest.raises(ShokenError, match="Another"):
        to_png(path, tmp_path)


def test_the_command_fails_when_nothing_converts(tmp_path):
    (tmp_path / "a.dcm").write_bytes(b"nonsense")
    result = subprocess.run([*COMMAND, tmp_path / "a.dcm", "-o", tmp_path / "out"], capture_output=True, text=True)
    assert result.returncode == 3
    assert "1 unreadable" in result.stderr
