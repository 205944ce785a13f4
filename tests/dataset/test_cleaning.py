import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.batch.jobs import LabelJob
from shoken.dataset.cleaning import Cleaner
from shoken.dataset.redaction import redact
from shoken.dataset.texts import prepare
from shoken.formats.readers.demographics import age_for_labeler, parse_age
from shoken.languages.patterns import merged_data
from shoken.schema.markup import read_markup

CORPUS = Path(__file__).parents[2] / "corpus" / "zh"
CLEANER = Cleaner()


def clean(text, **options):
    return CLEANER.clean(redact(text), **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("双肺纹理增多，大致同前。", "双肺纹理增多。"),
        ("心影饱满。余大致同前。左肾可见插管影。", "心影饱满。左肾可见插管影。"),
        ("对比2021-03-23日片：双肺纹理增多。", "双肺纹理增多。"),
        ("对比2021-03-23日片双肺纹理增多。", "双肺纹理增多。"),
        ("与2021.3.23 10:30床旁胸片对比,心影增大.", "心影增大。"),
        ("右肺结节，请结合CT检查。心影增大。", "右肺结节。心影增大。"),
        ("右肺结节，随诊复查。", "右肺结节。"),
        ("心影增大，请注意心功能", "心影增大。"),
        ("右下肺炎症，较前稍减轻，左侧胸腔积液较前增多。", "右下肺炎症，左侧胸腔积液。"),
        ("放射科号:/身高(cm):/体重(kg):/是否肝肾功能不全: /是否碘剂过敏://入院检查", "入院检查。"),
        ("放射科号:31/身高(cm):170/体重(kg):65.5/是否肝肾功能不全:否/是否碘剂过敏:否//", ""),
        ("心影增大。报告医师：张三 审核医师：李四", "心影增大。"),
        ("结节(约1.5cm),比例1:2;炎症?", "结节（约1.5cm），比例1:2；炎症？"),
        ("结合临床考虑肺炎", "考虑肺炎。"),
        ("心影较前增大，双肺纹理较前略增多。", "心影增大，双肺纹理略增多。"),
        (
            "两肺纹理清晰，肺门不大，纵隔不宽，右侧少量胸腔\n积液。",
            "两肺纹理清晰，肺门不大，纵隔不宽，右侧少量胸腔积液。",
        ),
    ],
)
def test_cleaning(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "请结合临床除外结核。",
        "随诊发现右肺结节。",
        "未见气胸较前增多。",
        "肺血较前增多。",
        "右下肺炎症较前完全吸收。",
        "左侧3.4.5.6.7肋及第10.11.12肋骨折。",
        "大小约1.5×2.3×10.2cm，心胸比0.52。",
    ],
)
def test_what_carries_a_finding_stays(text):
    assert clean(text) == clean(text, impression=True) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("左下肺感染？较前进展，随诊 双肺结节，随诊 双侧顶部胸膜增厚", "左下肺感染？双肺结节。双侧顶部胸膜增厚。"),
        ("1.肺气肿.2.右肺1.5cm结节3、第4、5肋骨折", "肺气肿。右肺1.5cm结节。第4、5肋骨折。"),
        ("①肺炎；\r\n②未见 气胸", "肺炎。未见气胸。"),
        ("1.5cm结节", "1.5cm结节。"),
        ("1.2.5cm结节\n2.肺炎", "2.5cm结节。肺炎。"),
        ("右肺 8 mm 结节", "右肺 8 mm 结节。"),
    ],
)
def test_impression_phrases_are_joined_by_full_stops(text, expected):
    assert clean(text, impression=True) == expected


EXAMPLES = [rule["example"].strip("，。") for rule in merged_data("cleaning")["remove"]]
FINDINGS = st.sampled_from(["肺炎", "心影增大", "未见气胸"]) | st.builds(
    "结节约{}.{}cm".format, *[st.integers(0, 12)] * 2
)
PHRASES = st.tuples(FINDINGS | st.sampled_from([*EXAMPLES, "结合临床", "随诊"]), st.sampled_from([*"，。；, \n", ""]))


@given(st.lists(PHRASES, max_size=8), st.booleans())
def test_no_mixture_of_phrases_loses_a_finding_or_a_size(phrases, impression):
    text = "".join(phrase + gap for phrase, gap in phrases if "医师" not in phrase and "心影较" not in phrase)
    wanted = re.compile(r"肺炎|心影增大|未见气胸|结节约\d+\.\d+cm")
    assert wanted.findall(clean(text, impression=impression)) == wanted.findall(text)


@pytest.fixture(scope="module")
def corpus():
    paths = [
        path for kind in ("export", "impressions", "teaching") for path in CORPUS.glob(f"chest-film-{kind}-0?.txt")
    ]
    return [record for path in sorted(paths) for record in read_markup(path)]


def test_every_annotated_finding_of_the_corpus_survives(corpus):
    assert len(corpus) > 400
    for record in corpus:
        cleaned = re.sub(r"\W", "", clean(record["text"], impression=True))
        for entity in record["entities"]:
            if entity["label"] in ("finding", "diagnosis"):
                assert re.sub(r"\W", "", entity["text"]) in cleaned, record["id"]


def test_the_published_text_gives_the_labels_of_the_original(corpus):
    reports = [{key: record[key] for key in ("id", "text", "sections") if key in record} for record in corpus]
    results = [prepare(LabelJob(), CLEANER, (report, set())) for report in reports]
    assert [result.labels for result in results] == [shoken.label(report)["labels"] for report in reports]
    assert sum(result.cleaned for result in results) > 0.98 * len(results)
    published = [f"检查所见：{r.texts['findings']}\n诊断结论：{r.texts['impression']}" for r in results]
    again = [shoken.label(text)["labels"] for text in published]
    # The shipped model is a network, and even a changed comma can tip it.
    assert sum(labels == result.labels for labels, result in zip(again, results, strict=True)) > 0.98 * len(results)


def test_a_pattern_that_would_change_the_labels_is_not_applied(tmp_path):
    (tmp_path / "mine.toml").write_text("[[remove]]\npattern = '{start}(?:心影增大|本报告仅供参考){end}'", "utf-8")
    reports = [{"id": "1", "text": text} for text in ("双肺纹理增多。本报告仅供参考。", "双肺纹理增多。心影增大。")]
    results = [prepare(LabelJob(), Cleaner([tmp_path / "mine.toml"]), (report, set())) for report in reports]
    assert [result.texts["findings"] for result in results] == ["双肺纹理增多。", "双肺纹理增多。心影增大。"]


@pytest.mark.parametrize(
    "content", ["[[remove]]\npatern = 'a'", "[[remove]]\npattern = '('", "[[remove]]\npattern = '{nope}'", "remove = 1"]
)
def test_a_faulty_pattern_file_is_named(content, tmp_path):
    (tmp_path / "mine.toml").write_text(content, "utf-8")
    with pytest.raises(shoken.ShokenError, match=r"mine\.toml"):
        Cleaner([tmp_path / "mine.toml"])


@pytest.mark.parametrize(
    ("text", "age"),
    {
        "082Y00M20D": 82,
        "６７岁": 67,
        "45.0": 45,
        "018M": 1,
        "20个月": 1,
        "30天": 0,
        "40周岁": 40,
        "1岁6月": 1,
        "不详": None,
    }.items(),
)
def test_age(text, age):
    assert parse_age(text) == age


@given(st.lists(st.sampled_from([*"0067６Yy岁歳周月M ", ".0", "00M20D"]), max_size=5).map("".join))
def test_a_trained_labeler_reads_ages_as_format_1_did(text):
    assert age_for_labeler(text) == re.sub(r"^0*(\d+)(?:[Y岁歲歳].*|\.0)?$", r"\1岁", text)
