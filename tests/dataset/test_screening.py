import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from shoken import to_png
from shoken.batch.jobs import LabelJob
from shoken.dataset.cleaning import Cleaner
from shoken.dataset.texts import prepare
from shoken.imaging.burned_text import screen
from shoken.imaging.dicom_files import UnusableError
from shoken.imaging.whole_jpeg import decode_whole_jpeg

ZH = """已通知管床医生黄伟|书写：唐静 审核：方立新|接收人：邓丽萍护士|患者女儿田小雨|放射科 谭国栋|阿依古丽·买买提
Dr. Chan Tai Man
梧桐路18号|微信lily_88|京A8K219|胸外科三病区12床|省肿瘤医院|139****5566|高明|张力"""
JA = "石原先生に連絡済み|読影 小野寺誠|ヤマダタロウ|さくらさん|港区芝公園4丁目|聖路加病院|田中|5階東病棟"


def published(text):
    return prepare(LabelJob(), Cleaner(), ({"id": "1", "text": text}, set())).texts["findings"]


@pytest.mark.parametrize(("text", "planted"), [("右肺上叶见结节影。", ZH), ("右肺に結節を認め、胸水はない。", JA)])
def test_only_radiology_is_published(text, planted):
    assert {published(f"{text}{words}。") for words in planted.replace("\n", "|").split("|")} == {text}


def test_line_ends_survive():
    assert published("胸腔积液：无\n气胸：无") == "胸腔积液：无。气胸：无。"


def test_text_is_masked_and_a_page_refused(example):
    film, font = Image.fromarray((example.draw_chest() >> 4).astype("u1")), ImageFont.load_default(18)
    ImageDraw.Draw(film).text((8, 8), "LI NA 20448", 255, font)
    assert screen(np.asarray(film))[0][:32, :130].max() < 128
    page = Image.new("L", (400, 400), 240)
    ImageDraw.Draw(page).text((30, 90), "Request form for LI NA\n" * 8, 0, font)
    with pytest.raises(UnusableError, match="page-of-text"):
        screen(np.asarray(page))


@pytest.mark.parametrize("lossy", [True, False])
def test_a_jpeg_with_lost_data_is_refused(example, lossy):
    frame = bytes(imagecodecs.jpeg8_encode((example.draw_chest() >> 4).astype("u1"), lossless=not lossy))
    assert decode_whole_jpeg(frame, lossy=lossy).shape == (560, 480)
    for damaged in (frame[:5000] + frame[7000:], frame[:9000] + frame[-2:]):
        with pytest.raises(UnusableError):
            decode_whole_jpeg(damaged, lossy=lossy)


def test_a_reviewers_exclusions_last(export):
    for number in "123":
        export.study(number)
    export.build()
    entries = export.entries()
    assert entries["3"]["id"] in (export.private / "review.html").read_text("utf-8")
    (export.output / entries["1"]["image_path"][0]).unlink()
    (export.private / "excluded-1.txt").write_text(entries["2"]["id"], "utf-8")
    for _ in range(2):
        export.build()
        assert export.report_reasons() == {"1": "reviewer", "2": "reviewer", "3": ""}
        assert len(list(export.output.glob("*/*.png"))) == 1


def test_padding_takes_no_greys_and_a_blank_image_is_named(example, tmp_path):
    pixels = np.linspace(3800, 4000, 400).astype(np.uint16).reshape(20, 20)
    pixels[:2] = 0
    example.write_film(tmp_path / "in/padded", pixels, PixelPaddingValue=0, WindowCenter=None, WindowWidth=None)
    example.write_film(tmp_path / "in/black", pixels * 0)
    assert to_png(tmp_path / "in", tmp_path / "out").skipped == {"blank": 1}
    with Image.open(tmp_path / "out/padded.png") as image:
        assert np.ptp(np.asarray(image)[2:]) == 255
