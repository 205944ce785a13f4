"""The page in its users' languages."""

import pytest
from playwright.sync_api import expect

import shoken


@pytest.mark.parametrize("locale", ["ja", "zh", "en"])
def test_the_navigation_fits_at_every_width(visit, server, locale):
    page = visit(server, "paste", locale=locale)
    for width in (400, 800, 901, 1024, 1241):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        brand, choice = (page.locator(f"#top {part}").bounding_box() for part in (".brand", "select"))
        assert abs(brand["y"] - choice["y"]) < 10


def test_a_score_is_shown_by_its_name(visit, server, db, record):
    shoken.load(db, [record("S1", "P-1", "2024-01-01", "US", "[甲状腺|S >1][结节|F+ 1]，TI-RADS 4a类。")])
    page = visit(server, locale="zh")
    expect(page.locator('td[data-column="finding"]').first).to_contain_text("TI-RADS 4a")


def test_why_a_report_is_unreadable_is_said_in_the_language_and_names_no_option(visit, server):
    page = visit(server, "paste", locale="ja")
    content = '{"text": "肝に?あり。"}\n{"text": "肝嚢胞あり。"}\n[1]\n'.encode("utf-8-sig").replace(b"?", b"\xff")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="ファイルを選択").click()
    chooser.value.set_files({"name": "a.jsonl", "mimeType": "text/plain", "buffer": content})
    note = page.locator(".side .note")
    expect(note).to_contain_text("本文が文字化けしています")
    expect(note).not_to_contain_text("encoding")
    page.locator(".picker button", has_text="[1]").click()
    expect(note).to_contain_text("3行目：JSON オブジェクトではありません。")
