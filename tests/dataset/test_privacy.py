import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shoken import ShokenError
from shoken.dataset.redaction import redact

HEADER = {
    "PatientName": "Ouyang^Mingyue=欧阳^明月",
    "PatientID": "ZY-7731",
    "PatientBirthDate": "19290717",
    "PatientAddress": "梧桐路十八号",
    "ReferringPhysicianName": "司徒南",
    "OperatorsName": ["柏青", "Keller^Ursula"],
    "InstitutionName": "云杉康复院",
    "StudyDate": "20230419",
    "StudyInstanceUID": "1.2.826.0.1.3680043.8.498.77123",
    "SOPInstanceUID": "1.2.826.0.1.3680043.8.498.77124",
    "ImageComments": "欧阳明月",
}
TEXT = (
    "欧阳明月（OUYANG MINGYUE，ｚｙ－７７３１）94岁，1929年7月17日生，住梧桐路十八号。对比2022-11-05日片："
    "双肺纹理增多，右肺见结节，约1.5cm。已告知司徒南、柏青、Ursula Keller和蓝天翼，电话13912345678。"
    "检查00471，于云杉康复院，2023/4/19。"
    "同室的上官云也咳嗽。影像1.2.826.0.1.3680043.8.498.77123。歐陽\n明月。"
)
PLANTED = """欧阳 歐陽 明月 ouyang mingyue 7731 ７７３１ 1929 梧桐 司徒南 柏青 keller ursula 云杉 2023 2022
    11-05 4/19 3680043 77123 00471 13912345678 蓝天翼 上官云 94岁 094Y 紫藤""".split()  # noqa: SIM905


def test_no_planted_identifier_reaches_the_data_set(export):
    cells = dict.fromkeys(["征象描述", "诊断结论", "临床诊断", "临床描述"], TEXT)
    export.report("00471", **cells, 年龄="094Y", 审核医生="蓝天翼", 备注="紫藤", 检查日期="2023-04-19", 性别="欧阳明月")
    export.film("00471", "欧阳明月_19290717/ZY-7731.dcm", **HEADER)
    export.study("00472", PatientName="上官云")
    assert export.build().studies == 2
    for path in export.output.rglob("*"):
        content = path.relative_to(export.output).as_posix()
        if path.suffix == ".png":
            with Image.open(path) as image:
                image.load()
                assert image.info == {}
        elif path.is_file():
            content += path.read_text(encoding="utf-8")
        assert [word for word in PLANTED if word.lower() in content.lower()] == [], path
    entry = export.entries()["00471"]
    assert entry["age"] == 90
    assert "双肺纹理增多，右肺见结节，约1.5cm" in entry["findings"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("姓名：买买提 性别：男", "姓名：[姓名] 性别：男"),
        ("报告医师:张三审核医师:李四", "报告医师:[姓名]审核医师:[姓名]"),
        ("已电话通知王建国主任及李医生", "已电话通知[姓名]主任及[姓名]医生"),
        ("患者高大山，男，92，咳嗽", "患者[姓名]，男，90+，咳嗽"),
        ("患者张小明诉胸痛", "患者[姓名]诉胸痛"),
        ("九十三岁，101岁，89岁", "90+岁，90+岁，89岁"),
        ("住院号：A12，11010119900307123X，010-82266699，a.b@example.org", "住院号：[编号]，[编号]，[编号]，[编号]"),
        ("3月23日、二〇二一年三月五日、令和3年6月1日、23 Mar 2021", "[日期]、[日期]、[日期]、[日期]"),
        ("对比03-23片，较21.03.23片，2021-03-23 L侧", "对比[日期]片，较[日期]片，[日期] L侧"),
        ("图像1.3.6.1.4.1.9590.100.1，2.25.1234567", "图像[编号]，[编号]"),
        ("曾于海州市人民医院就诊", "曾于[地点]就诊"),
    ],
)
def test_identifiers_known_by_their_shape(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "患者高热，陈旧结核",
        "请临床医生及上级医院复核",
        "AFP>10000ng/ml，引流500-1000ml",
        "3-6个月后复查，第5-6肋",
        "DR PA位，line",
    ],
)
def test_clinical_text_is_not_taken_for_an_identifier(text):
    assert redact(text, [("name", "Li^Na"), ("number", "5")]) == text


@given(
    st.dates().filter(lambda day: 1900 <= day.year < 2100) | st.dates().map(lambda day: day.replace(2020)),
    st.sampled_from(
        ["{:%Y-%m-%d}", "{:%Y%m%d}", "{:%d/%m/%Y}", "{:%m/%d/%Y}", "{:%y-%m-%d}", "{0.year}.{0.month}.{0.day}"]
    )
    | st.sampled_from(["{0.year}年{0.month}月{0.day}日", "{0.month}月{0.day}号", "{:%Y/%m/%d 08:30}", "{:%Y-%m}"]),
)
def test_any_date_goes(day, spelling):
    assert redact(f"于{spelling.format(day)}手术") == "于[日期]手术"


def test_pseudonyms_depend_on_the_key_and_splits_do_not(export, tmp_path):
    export.study("1")
    export.build()
    first = export.entries()["1"]
    export.output = tmp_path / "again"
    export.build(private=export.private)
    assert export.entries()["1"] == first
    export.output, export.private = tmp_path / "other", tmp_path / "other-private"
    export.build()
    other = export.entries()["1"]
    assert other["split"] == first["split"]
    assert other["id"] != first["id"]
    assert other["subject_id"] != first["subject_id"]
    assert os.name == "nt" or not (export.private / "key").stat().st_mode & 0o077


def test_folders_that_would_leak_or_lose_something_are_refused(export, tmp_path):
    export.study("1")
    with pytest.raises(ShokenError, match="cannot be inside"):
        export.build(private=export.output / "private")
    export.build()
    with pytest.raises(ShokenError, match="key that is not in"):
        export.build(private=tmp_path / "elsewhere")
    export.output = tmp_path / "used"
    export.output.mkdir()
    (export.output / "README.md").write_text("mine", encoding="utf-8")
    with pytest.raises(ShokenError, match="holds other files"):
        export.build()
