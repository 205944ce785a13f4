import openpyxl
from playwright.sync_api import expect

import shoken
from shoken.vocabulary import load_vocabulary


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def search(page, term):
    with page.expect_response("**/api/search"):
        page.locator("[name=finding]").fill(term)
        page.keyboard.press("Enter")
    expect(page.locator("table.rows tbody tr")).to_have_count(4)


def test_a_clinician_checks_a_sample_on_the_page_and_in_excel(server, db, visit, go, tmp_path):
    page = visit(server, locale="ja")
    search(page, "結節")
    assert next(openpyxl.load_workbook(saved(page, "Excel", tmp_path)).active.values)[:3] == (
        "患者ID",
        "検査日",
        "記載文",
    )
    go(page, "validate")
    page.get_by_role("button", name="直前の検索から抽出").click()
    for done in range(3):
        expect(page.locator(".verdict")).to_contain_text(f"5 件中 {done} 件")
        page.keyboard.press("1")
    expect(page.locator(".sheet .notice")).to_contain_text("未判定の 2 件")
    book = openpyxl.load_workbook(path := saved(page, "Excel 判定シート", tmp_path))
    assert [cell.value for cell in book.active["A"][1:]] == ["正", "正", "正", None, None]
    for row in list(book.active.rows)[1:]:
        row[0].value = "×" if row[6].value == "B1" else "○"
    book.save(path)
    page.locator("input[type=file]").set_input_files(path)
    expect(page.locator(".sheet strong")).to_have_text(["75.0%", "100.0%"])
    assert shoken.validate(db, "結節").ppv.value == 0.75
    assert "陽性的中率" in saved(page, "結果を保存", tmp_path).read_text(encoding="utf-8")
    page.get_by_role("link", name="B1").click()
    expect(page.locator("#view")).to_contain_text("腹水あり")


def test_the_overview_leads_to_a_file_of_terms_and_to_the_report(server, db, record, visit, go, tmp_path):
    shoken.load(db, [record("D1", "P-1", "2023-04-01", "CT", "[ほげぴよ|F+]あり。")])
    page = visit(server, locale="zh")
    search(page, "结节")
    go(page, "overview")
    expect(page.locator(".sheet")).to_contain_text("检索命中的报告: 4")
    page.locator("[data-term] input").fill("结节")
    assert load_vocabulary((saved(page, "保存 terms.csv", tmp_path),)).lookup("ほげぴよ", "finding") == "nodule"
    assert "报告库概览" in saved(page, "保存为文件", tmp_path).read_text(encoding="utf-8")
    page.get_by_role("link", name="D1").first.click()
    page.wait_for_url("**/#/report/6/1")
