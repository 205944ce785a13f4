import io
import runpy
import sys
from pathlib import Path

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


def test_no_planted_identifier_is_published():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "identifiers.py"))
    rows = benchmark["written"]()
    assert len(rows) > 150
    assert [row["text"] for row in rows if benchmark["gets_through"](row, benchmark["publish"](row))] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("管平右侧气胸。", "[…]右侧气胸。"),
        ("左侧气胸（7/19）。", "左侧气胸（[…]）。"),
        ("中野、右中野に結節を認めます。", "[…]、右中野に結節を認めます。"),
        ("2021/03/23の写真と比べ、胸水は増加しています。", "[日付]の写真と比べ、胸水は増加しています。"),
    ],
)
def test_the_finding_beside_an_identifier_stays(text, expected):
    assert published(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "右侧第4-6肋骨骨皮质不连续，肺组织压缩约30%。心胸比约0.58。导管头端平T6椎体水平。",
        "右内頸静脈よりCVカテーテルが挿入され、先端は上大静脈内にあります。右気胸（II度）。",
        "両側下肺野優位に網状影が広がり、下行大動脈のシルエットが不明瞭です。第12胸椎に圧迫骨折あり。",
    ],
)
def test_an_ordinary_report_is_published_whole(text):
    assert published(text) == text


def test_a_request_keeps_its_symptoms_and_dropped_words_still_exclude(export):
    export.study("1", {"临床诊断": "咳嗽", "临床描述": "胸痛3天，家住平正里"})
    export.study("2", {"临床诊断": "在岗期间职业健康检查"})
    export.study("3", {"征象描述": "双肺纹理增多。心影不大。锟斤拷锟斤拷。"})
    export.build()
    entry = export.entries()["1"]
    assert (entry["clinical_diagnosis"], entry["clinical_description"]) == ("咳嗽", "胸痛3天")
    assert export.report_reasons() == {"1": "", "2": "pneumoconiosis", "3": "irregular"}


def test_a_study_with_no_label_says_whether_it_has_another_abnormality(export):
    export.study("1", {"征象描述": "右侧气胸，肺组织压缩约30%。", "诊断结论": "右侧气胸。"})
    export.study("2", {"征象描述": "两肺纹理清晰。心影不大。", "诊断结论": "心肺未见明显异常。"})
    export.build()
    found = {number: (entry["labels"], entry["other_abnormality"]) for number, entry in export.entries().items()}
    assert found == {"1": ([], True), "2": (["未见明显异常"], False)}


def test_a_side_marker_and_sternal_wires_stay_but_a_short_name_and_upright_text_go(example):
    film = Image.fromarray((example.draw_chest() >> 4).astype("u1"))
    draw = ImageDraw.Draw(film)
    draw.text((12, 40), "R", 255, ImageFont.load_default(30))
    for top in range(160, 330, 34):
        draw.ellipse((229, top, 251, top + 10), outline=255)
    clean, ink = np.array(film), Image.new("L", (560, 480))
    ImageDraw.Draw(ink).text((60, 455), "CITY HEALTH 4471", 255, ImageFont.load_default(11))
    film.paste(215, mask=ink.rotate(90, expand=True))
    draw.text((430, 20), "LI", 255, ImageFont.load_default(24))
    masked, written = screen(np.asarray(film))[0], np.asarray(film) != clean
    assert not masked[written].any()
    assert np.array_equal(masked[:, :380], clean[:, :380])


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 7}, {"restart_marker_rows": 1}])
def test_a_sound_lossy_jpeg_is_decoded_once_and_any_lost_run_is_noticed(example, monkeypatch, options):
    grey = (example.draw_chest(203, 190)[:, 40:150] >> 4).astype("u1")
    Image.fromarray(grey).save(stream := io.BytesIO(), "JPEG", quality=90, **options)
    frame, decode, calls = stream.getvalue(), imagecodecs.jpeg8_decode, []
    monkeypatch.setattr(imagecodecs, "jpeg8_decode", lambda data: calls.append(1) or decode(data))
    assert np.array_equal(decode_whole_jpeg(frame, lossy=True), decode(frame))
    assert len(calls) == 1
    for start in range(600, len(frame) - 600, 211):
        with pytest.raises((UnusableError, imagecodecs.Jpeg8Error)):
            decode_whole_jpeg(frame[:start] + frame[start + 512 :], lossy=True)


def test_a_sound_lossless_jpeg_is_decoded_once_and_a_lost_sector_is_noticed(example, monkeypatch):
    pixels = np.pad(example.draw_chest(), 40)
    frame = bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12))
    decode, calls = imagecodecs.jpeg8_decode, []
    monkeypatch.setattr(imagecodecs, "jpeg8_decode", lambda data: calls.append(1) or decode(data))
    assert np.array_equal(decode_whole_jpeg(frame, lossy=False), pixels)
    assert len(calls) == 1
    for start in range(40_000, len(frame) - 40_000, 19_001):
        for left in (b"", bytes(512)):
            with pytest.raises(UnusableError):
                decode_whole_jpeg(frame[:start] + left + frame[start + 512 :], lossy=False)


def test_screening_never_imports_the_package_that_could_download(example):
    screen((example.draw_chest(56, 48) >> 4).astype("u1"))
    assert "rapidocr" not in sys.modules
