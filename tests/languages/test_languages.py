import pytest

from shoken.languages.detection import detect_language
from shoken.languages.sections import body_of, find_sections, has_header


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("肝に嚢胞あり。", "ja"),
        ("肝嚢胞。胆石(+)", "ja"),
        ("右下葉 part-solid GGN, adenocarcinoma s/o", "ja"),
        ("双肺纹理增多。", "zh"),
        ("雙肺紋理增多，心影不大。", "zh"),
        ("右上肺結節，建議追蹤。", "zh"),
        ("心影不大", "zh"),
        ("双肺清晰。", "zh"),
        ("右气胸。", "zh"),
        ("心肺正常", "zh"),
        ("肝腫瘤", "ja"),
        ("No acute cardiopulmonary abnormality.", None),
        ("所見: There is a small nodule in the right upper lobe.", None),
        ("우상엽에 결절이 있습니다.", None),
    ],
)
def test_language(text, language):
    assert detect_language(text) == language


def sections(text, columns=()):
    return [(s["label"], text[s["start"] : s["end"]]) for s in find_sections(text, columns)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "〔臨床診断〕乳癌疑い\n〔部位〕右乳房\n〔大きさ〕12mm\n〔所見〕腫瘤あり。",
            [("history", "〔臨床診断〕乳癌疑い"), ("findings", "〔部位〕右乳房\n〔大きさ〕12mm\n〔所見〕腫瘤あり。")],
        ),
        ("部位：胸部\n所見：結節あり。", [("findings", "部位：胸部"), ("findings", "所見：結節あり。")]),
        ("結石あり。\n【超音波診断】胆石", [("findings", "結石あり。"), ("impression", "【超音波診断】胆石")]),
    ],
)
def test_a_forms_fields_and_a_modalitys_diagnosis_open_their_sections(text, expected):
    assert [(s["label"], text[s["start"] : s["end"]]) for s in find_sections(text)] == expected


def test_headings_divide_a_report():
    assert sections("【臨床情報】\r\n肺癌術後。\r\n発熱。\r\n【所見】結節あり。\r\nImpression：転移") == [
        ("history", "【臨床情報】\r\n肺癌術後。\r\n発熱。"),
        ("findings", "【所見】結節あり。"),
        ("impression", "Impression：転移"),
    ]


@pytest.mark.parametrize(
    ("text", "history"),
    [
        ("検査目的：胃癌術後。転移検索。\n肝に腫瘤あり。", "検査目的：胃癌術後。転移検索。"),
        ("検査目的：胃癌術後。肝に腫瘤あり。", "検査目的：胃癌術後。"),
        ("検査目的\n胃癌術後\n肝に腫瘤あり。", "検査目的\n胃癌術後"),
    ],
)
def test_a_history_heading_does_not_swallow_findings_that_have_none(text, history):
    assert sections(text) == [("history", history), ("findings", "肝に腫瘤あり。")]


@pytest.mark.parametrize("text", ["結節あり。鑑別診断：転移", "転移を疑う 所見\nはない。", "肝：嚢胞あり。"])
def test_what_only_looks_like_a_heading(text):
    assert sections(text) == [("findings", text)]


def test_columns_name_text_that_has_no_heading():
    columns = [{"label": "history", "start": 0, "end": 5}, {"label": "impression", "start": 6, "end": 9}]
    assert sections("诊断：肺炎\n肺结节", columns) == [("history", "诊断：肺炎"), ("impression", "肺结节")]


def test_english_shorthand_is_japanese_and_an_english_report_under_a_letterhead_is_not():
    english = "Liver: no SOL, bile duct not dilated. Pancreas, spleen, adrenals and kidneys are normal. "
    assert detect_language(english + "GBにstoneあり。Ascitesなし。") == "ja"
    assert detect_language("さくら病院\n" + english) is None


@pytest.mark.parametrize(
    "heading", ["**PET所見**\n", "腹部超音波検査所見：", "## 所見\n", "2. 所見\n", "胸部CT表现：", "所見／"]
)
@pytest.mark.parametrize(
    "history", ["受傷歴：転倒。\n", "申込内容：肺癌の疑い。\n", "依頼理由／肺癌。\n", "手术史：肺癌。\n"]
)
def test_headings_as_forms_write_them(history, heading):
    text = f"{history}肺癌の既往。\n{heading}胸水あり。"
    sections = find_sections(text)
    assert [section["label"] for section in sections] == ["history", "findings"]
    assert body_of(text, sections).strip() == "胸水あり。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("山田 癌治 様 肺癌術後\n【所見】\n胸水あり。\n【診断】\n胸水。", True),
        ("胸部CT 肺癌术后复查\n病史：咳嗽\n检查所见：胸水。", True),
        ("エコーで胆石あり。\nCT所見：胸水あり。", False),
        ("1.右肺癌。\n影像所见：右肺肿块。", False),
        ("部位：右肺\n所見：結節\n部位：肝\n所見：嚢胞", False),
        ("所見：胸水あり。\n所見：腹水あり。", False),
    ],
)
def test_what_stands_above_the_findings_is_a_header_unless_it_may_hold_some(text, expected):
    assert has_header(text, find_sections(text)) is expected


def test_a_history_heading_needs_no_colon():
    text = "依頼目的\u3000肺癌の疑い\n既往 の手術痕あり。\n胸水あり。"
    assert body_of(text, find_sections(text)) == "既往 の手術痕あり。\n胸水あり。"


@pytest.mark.parametrize("conclusion", ["提示：肿块", "【提示】肿块", "Imp) 腫瘤", "診断）\n腫瘤"])
def test_short_headings_open_the_impression(conclusion):
    assert sections(f"腫瘤あり。\n{conclusion}") == [("findings", "腫瘤あり。"), ("impression", conclusion)]


@pytest.mark.parametrize("text", ["见肿块。提示：恶性可能", "见肿块\nCT提示：恶性", "腫瘤あり（前医の 診断）。"])
def test_a_verb_or_the_end_of_a_bracket_is_no_heading(text):
    assert sections(text) == [("findings", text)]


def test_a_history_keeps_its_line_when_the_findings_come_after_the_conclusion():
    text = "臨床情報：転倒。骨折の疑い。\n\n結論\n骨挫傷。\n\n詳細\n脛骨に骨髄浮腫。"
    assert [section["label"] for section in find_sections(text)] == ["history", "impression", "findings"]


@pytest.mark.parametrize("text", ["脂肪肝\n左肾结石\n测值：左肾强回声0.6cm", "脂肪肝\n胆石\n詳細\n胆嚢に8mmの結石。"])
def test_what_stands_above_measurements_or_details_is_no_header(text):
    assert not has_header(text, find_sections(text))
