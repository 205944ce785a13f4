"""Pixels: against DCMTK, against the formulas, and through each codec."""

import shutil
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate, get_frame

from shoken.imaging.dicom_files import UnusableError
from shoken.imaging.png_encoding import encode_png
from shoken.imaging.rendering import render

needs_dcmtk = pytest.mark.skipif(not shutil.which("dcmj2pnm"), reason="DCMTK is not installed")
SHIPPED = Path(pydicom.__file__).parent / "data" / "test_files"
RAMP = np.arange(4096, dtype=np.uint16).reshape(64, 64)
SIGNED = RAMP.astype(np.int16) - 2048
NO_WINDOW = {"WindowCenter": None, "WindowWidth": None}


def grey(path, **options):
    return imagecodecs.png_decode(render(path, **options)).astype(int)


def dcmtk(path, folder, *voi):
    target = folder / "reference.png"
    if subprocess.run(["dcmj2pnm", "-O", *voi, "+on", path, target], capture_output=True).returncode:
        return None
    with Image.open(target) as image:
        return np.asarray(image).astype(int)


def table(first, entries, bits):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first, bits])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [item]


CURVE = table(500, np.sqrt(np.linspace(0, 1, 3000)) * 4095, 12)
FILMS = {
    "plain": (RAMP, {}),
    "monochrome1": (RAMP, {"PhotometricInterpretation": "MONOCHROME1"}),
    "inverse": (RAMP, {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"}),
    "monochrome2 inverse": (RAMP, {"PresentationLUTShape": "INVERSE"}),
    "monochrome1 identity": (RAMP, {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "IDENTITY"}),
    "rescaled": (RAMP, {"RescaleSlope": 1.5, "RescaleIntercept": -1024}),
    "negative slope": (RAMP, {"RescaleSlope": -1, "RescaleIntercept": 4095}),
    "several windows": (RAMP, {"WindowCenter": [2000, 40], "WindowWidth": [1000, 80]}),
    "signed": (SIGNED, {"WindowCenter": -100}),
    "signed 16 bits": (SIGNED * 15, {"BitsStored": 16, "WindowCenter": 0, "WindowWidth": 50000}),
    "8 bits": ((RAMP // 16).astype(np.uint8), {"BitsStored": 8, "WindowCenter": 120, "WindowWidth": 200}),
    "overlay in a spare bit": (RAMP | (RAMP % 2 << 15), {}),
    "high bits": (RAMP << 4, {"HighBit": 15}),
    "sigmoid": (RAMP, {"VOILUTFunction": "SIGMOID"}),
    "modality table": (RAMP, {"ModalityLUTSequence": CURVE}),
    "window beside a table": (RAMP, {"VOILUTSequence": CURVE}),
}


@needs_dcmtk
@pytest.mark.parametrize("name", FILMS)
def test_generated_films_match_dcmtk(name, example, tmp_path):
    pixels, header = FILMS[name]
    path = example.write_film(tmp_path / "a.dcm", pixels, **header)
    assert np.ptp(grey(path)) > 100
    assert abs(grey(path) - dcmtk(path, tmp_path, "+Wi", "1")).max() <= 1


@needs_dcmtk
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("header", "voi"), [({"VOILUTSequence": CURVE}, ["+Wl", "1"]), ({}, ["+Wm"])])
def test_without_a_window_the_table_or_the_whole_range_is_used(header, voi, photometric, example, tmp_path):
    header = {**NO_WINDOW, **header, "PhotometricInterpretation": photometric}
    path = example.write_film(tmp_path / "a.dcm", RAMP // 2 + 700, **header)
    assert abs(grey(path) - dcmtk(path, tmp_path, *voi)).max() <= 1


@needs_dcmtk
@pytest.mark.filterwarnings("ignore")
def test_the_files_shipped_with_pydicom_match_dcmtk(tmp_path):
    compared = []
    for path in sorted(SHIPPED.glob("*.dcm")):
        data = pydicom.dcmread(path, force=True, stop_before_pixels=True)
        if "MONO" not in data.get("PhotometricInterpretation", "") or str(data.get("NumberOfFrames") or 1) != "1":
            continue
        reference = dcmtk(path, tmp_path, *(["+Wi", "1"] if "WindowCenter" in data else ["+Wm"]))
        if path.name == "rtdose_expb_1frame.dcm":  # DCMTK swaps the halves of its 32-bit big-endian pixels
            reference = dcmtk(SHIPPED / "rtdose_1frame.dcm", tmp_path, "+Wm")
        if reference is not None:
            assert abs(grey(path) - reference).max() <= 1, path.name
            compared.append(path.name)
    assert len(compared) >= 10


@needs_dcmtk
@pytest.mark.parametrize("crop", [0, 350])
def test_files_are_about_as_small_as_dcmtks_with_or_without_a_flat_background(crop, example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", example.draw_chest(1400, 1200)[crop:, crop : 1200 - crop])
    dcmtk(path, tmp_path, "+Wi", "1")
    assert len(render(path)) < 1.1 * (tmp_path / "reference.png").stat().st_size


@given(arrays(np.uint8, st.tuples(st.integers(1, 70), st.integers(1, 70))))
def test_any_image_survives_encoding(pixels):
    assert np.array_equal(imagecodecs.png_decode(encode_png(pixels)).reshape(pixels.shape), pixels)


def test_the_window_functions_follow_their_formulas(example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", RAMP, WindowCenter=100, WindowWidth=10)
    x = np.arange(93, 108)
    assert grey(path).ravel()[x].tolist() == ((x - 95) * 255 // 9).clip(0, 255).tolist()
    assert grey(path, exact=True).ravel()[x].tolist() == ((x - 95) * 255 // 10).clip(0, 255).tolist()


@given(centre=st.integers(-5000, 9000), width=st.integers(-1, 9000), inverted=st.booleans())
def test_any_window_keeps_the_order_of_greys(centre, width, inverted, example, tmp_path):
    header = {"WindowCenter": centre, "WindowWidth": width, "PhotometricInterpretation": f"MONOCHROME{2 - inverted}"}
    steps = np.diff(grey(example.write_film(tmp_path / "a.dcm", RAMP, **header)).ravel())
    assert ((-steps if inverted else steps) >= 0).all()


def compressed(path, codec):
    target = path.with_name("compressed.dcm")
    if codec != "jpeg2000":
        subprocess.run([*codec.split(), path, target], check=True, capture_output=True)
        return target
    data = pydicom.dcmread(path)
    frame = imagecodecs.jpeg2k_encode(data.pixel_array, codecformat="j2k", reversible=True, bitspersample=12)
    return with_frame(data, frame, uid.JPEG2000Lossless, target)


def with_frame(data, frame, syntax, target):
    data.PixelData, data.file_meta.TransferSyntaxUID = encapsulate([bytes(frame)]), syntax
    data["PixelData"].VR = "OB"
    data.save_as(target)
    return target


CODECS = ["dcmcjpeg +e1", "dcmcjpeg +el", "dcmcjpeg +e1 +fs 1", "dcmcjpls", "dcmcrle", "jpeg2000"]


@needs_dcmtk
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("codec", [*CODECS, "dcmconv +tb", "dcmconv +ti", "dcmconv +td", "dcmconv +ti -F"])
def test_a_lossless_file_gives_the_same_png_as_its_twin(codec, signed, example, tmp_path):
    pixels = example.draw_chest(71, 53)
    pixels, centre = (pixels.astype(np.int16) - 2048, -150) if signed else (pixels, 1900)
    twin = example.write_film(tmp_path / "a.dcm", pixels, WindowCenter=centre)
    assert render(compressed(twin, codec)) == render(twin)


@pytest.mark.parametrize("name", ["RLE", "jp2klossless", "jpeg_ls_lossless", "bigendian", "implicit", "padded"])
def test_pydicoms_twins_give_the_same_png(name):
    assert render(SHIPPED / f"MR_small_{name}.dcm") == render(SHIPPED / "MR_small.dcm")


@needs_dcmtk
@pytest.mark.parametrize("codec", CODECS)
def test_half_a_compressed_frame_is_refused_and_not_filled_in(codec, example, tmp_path):
    data = pydicom.dcmread(compressed(example.write_film(tmp_path / "a.dcm", example.draw_chest(128, 128)), codec))
    frame = get_frame(data.PixelData, 0, number_of_frames=1)
    with pytest.raises(UnusableError, match="unreadable"):
        render(with_frame(data, frame[: len(frame) // 4 * 2], data.file_meta.TransferSyntaxUID, tmp_path / "b.dcm"))


@given(share=st.floats(0, 0.999))
def test_a_file_cut_anywhere_is_unreadable(share, example, tmp_path):
    path = example.write_film(tmp_path / "a.dcm", RAMP[:8, :8])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UnusableError, match="unreadable"):
        render(path)
