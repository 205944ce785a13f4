"""Pasting, uploading, searching and timelines, in the browser."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import shoken
from shoken.web.app import STATIC

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b id="injected">&amp;'


def paste(page, text):
    page.get_by_label("Report text").first.fill(text)
    page.keyboard.press("Control+Enter")


def saved(page, button):
    with page.expect_download() as waiting:
        button.click()
    return waiting.value.path()


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def hits(page):
    return page.locator('td[data-column="report"]')


def test_pasting_needs_no_database(visit, bare_server):
    page = visit(bare_server)
    paste(page, "肝に8mmの嚢胞を認めます。胸水はありません。")
    expect(page.locator(".report-text mark")).to_have_text(["肝", "8mm", "嚢胞", "胸水"])
    expect(page.locator(".graph li")).to_have_text(["Site肝", "Measurement8mm"])
    expect(page.locator(".arrows g")).to_have_count(2)
    expect(page.locator(".graphs .denied")).to_have_text("胸水Absent")
    expect(page.locator(".labels")).to_have_count(0)
    page.locator(".report-text mark.absent").click()
    expect(page.locator(".concepts")).to_contain_text("pleural effusion")

    paste(page, "两肺纹理增多。心影增大。")
    expect(page.locator(".labels li b")).to_have_text(["Increased lung markings", "Enlarged heart shadow"])
    paste(page, "No acute findings.")
    expect(page.locator(".note")).to_contain_text("Not Japanese or Chinese")
    page.get_by_role("link", name="Search").click()
    expect(page.get_by_role("heading")).to_have_text("No database is open")


def test_an_upload_is_listed_and_its_result_downloads(visit, bare_server, tmp_path):
    page, table = visit(bare_server), tmp_path / "胸片.csv"
    table.write_bytes((EXAMPLES / "reports-zh.csv").read_text(encoding="utf-8-sig").encode("gb18030"))
    page.set_input_files("input[type=file]", table)
    page.get_by_role("button", name="000203").click()
    expect(page.locator(".bar h2")).to_contain_text("000203")
    expect(page.locator(".labels")).to_contain_text("Enlarged heart shadow")
    rows = rows_of(saved(page, page.get_by_role("button", name="CSV").first))
    assert (len(rows), rows[2]["心影增大"]) == (5, "1")


def test_an_unusual_column_can_be_named_on_the_page(visit, bare_server, tmp_path):
    page, table = visit(bare_server), tmp_path / "odd.csv"
    table.write_text("id,whatever\n7,肝に8mmの嚢胞を認めます。\n", encoding="utf-8")
    page.set_input_files("input[type=file]", table)
    expect(page.get_by_role("alert")).to_contain_text("odd.csv: found no text column")
    page.get_by_label("Text column").fill("whatever")
    page.keyboard.press("Enter")
    expect(page.locator(".report-text mark.finding")).to_have_text("嚢胞")


def test_search_filters_count_and_download(visit, server, tmp_path):
    page = visit(server)
    page.locator("[name=finding]").fill("nodule")
    page.locator("[name=site]").fill("肺")
    page.get_by_label("Least size").fill("８mm")
    page.keyboard.press("Enter")
    expect(hits(page)).to_have_text(["A3", "A2"])
    expect(page.locator(".counts span")).to_have_text(["2 findings", "2 reports", "1 patient"])
    expect(page.locator(".note")).to_have_text("Left out for having no size: 1 matching finding.")
    assert [row["size_mm"] for row in rows_of(saved(page, page.get_by_role("button", name="CSV")))] == ["12.0", "9.0"]
    with saved(page, page.get_by_role("button", name="Excel")).open("rb") as file:
        assert [cell.value for cell in openpyxl.load_workbook(file).active["A"]] == ["report_id", "A3", "A2"]

    hits(page).first.click()
    expect(page.locator(".report-text .lit")).to_have_text(["右肺上葉", "結節", "12mm", "増大"])
    page.keyboard.press("j")
    expect(page.locator(".bar h2")).to_contain_text("A2")
    page.go_back()
    page.get_by_role("button", name="By patient").click()
    expect(page.locator("tbody td")).to_have_text(["P-0012", "2", "2", "12 mm", "2022-07-11", "2023-01-09"])


def test_search_explains_itself(visit, server):
    page = visit(server)
    page.locator("[name=finding]").fill("胸水")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_have_text("Nothing matches.")
    page.locator("[name=certainty]").select_option("absent")
    expect(hits(page)).to_have_text(["C1", "A2"])
    page.get_by_role("button", name="Clear filters").click()
    page.locator("[name=finding]").fill("nodle")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="nodule", exact=True).click()
    expect(hits(page)).to_have_text(["B1", "A3", "A2", "A1"])
    page.get_by_role("button", name="Lung nodules of 8 mm").click()
    expect(hits(page)).to_have_text(["A3", "A2"])
    page.get_by_label("Greatest size").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("the least cannot be above the greatest")


def test_results_come_in_pages(visit, server, db, record):
    shoken.load(db, [record(f"N{n}", "P-9", "2024-01-01", "CT", "[気胸|F+]あり。") for n in range(60)])
    page = visit(server)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager span")).to_have_text("51–67 of 67")
    expect(hits(page)).to_have_count(17)


def test_the_timeline_charts_each_lesion(visit, server):
    page = visit(server)
    page.get_by_role("link", name="P-0012").first.click()
    expect(page.locator(".curve.chosen .value")).to_have_text(["6", "9", "12"])
    heights = [float(dot.get_attribute("cy")) for dot in page.locator(".curve.chosen circle").all()]
    assert heights[0] - heights[1] == pytest.approx(heights[1] - heights[2]) != 0
    nodule, cyst = page.locator(".grid tbody tr").all()
    expect(nodule).to_contain_text("volume doubles in 121 days")
    expect(nodule.locator("td")).to_have_text(["6 mm", "9 mmGrown", "12 mmGrown"])
    expect(cyst.locator("td")).to_have_text(["8 mm", "Not mentioned", "8 mmStable"])
    assert "0012" not in page.url
    assert len(rows_of(saved(page, page.get_by_role("button", name="CSV")))) == 5
    cyst.get_by_role("button").click()
    page.locator(".curve.chosen circle").last.click()
    expect(page.locator(".report-text .lit")).to_have_text(["肝", "嚢胞", "8mm"])


def test_markup_in_a_report_stays_text(visit, server, db, record, go):
    marked = f"[{MARKUP}肝|S >1]に[8mm|R >1]の[嚢胞{MARKUP}|F+ 1]あり。{MARKUP}"
    stored = record(MARKUP, MARKUP, "2024-01-01", MARKUP, marked.replace(">[", "> ["), facility=MARKUP)
    shoken.load(db, [stored])
    shoken.correct(db, 6, stored, author=MARKUP)
    page = visit(server)

    def check():
        expect(page.locator("#view")).to_contain_text(MARKUP)
        assert page.locator("#view img, #view script, #injected").count() == 0
        assert page.title() == "shoken"

    check()
    for view in ("reports", "timeline/6", "report/6"):
        go(page, view)
        check()
    assert page.locator(".report-text").text_content() == stored["text"]
    page.keyboard.press("e")
    page.locator(".report-text mark.finding").click()
    check()
    go(page, "paste")
    paste(page, text := f"肝に8mmの嚢胞を認めます。胸水はありません。{MARKUP}\n  𠮷")
    assert page.locator(".report-text").text_content() == text
    check()


def test_a_nightly_load_succeeds_while_the_page_is_open_and_searching(visit, server, db):
    page, searches = visit(server), 0
    command = [sys.executable, "-m", "shoken", "structure", EXAMPLES / "reports.csv", "-o", db]
    with subprocess.Popen(command) as load:
        while load.poll() is None:
            with page.expect_response("**/api/search") as answer:
                page.get_by_role("button", name="Search").click()
            assert answer.value.ok
            searches += 1
    assert (load.returncode, searches > 1) == (0, True)
    page.get_by_role("button", name="Search").click()
    expect(hits(page).first).to_have_text("000106")


@pytest.mark.parametrize(("locale", "search"), [("ja-JP", "検索"), ("zh-CN", "检索"), ("de-DE", "Search")])
def test_every_view_opens_in_the_browsers_language(visit, server, go, locale, search):
    page = visit(server, locale=locale)
    expect(page.locator('nav [aria-current="page"]')).to_have_text(search)
    for view, part in {"paste": "textarea", "timeline": ".chart", "reports": ".rows", "report/5": ".labels"}.items():
        go(page, view)
        expect(page.locator(part)).to_be_visible()
    page.keyboard.press("e")
    page.locator("#top select").select_option("zh")
    page.reload()
    expect(page.locator(".labels li b")).to_have_text("肺纹理增多")


def test_the_languages_have_the_same_strings_with_the_same_blanks():
    def blanks(path):
        entries = re.findall(r'^  "(.+?)": (.+),$', path.read_text(encoding="utf-8"), re.MULTILINE)
        return {key: set(re.findall(r"\{(\d)", text)) for key, text in entries}

    english, japanese, chinese = map(blanks, sorted((STATIC / "js" / "strings").glob("*.js")))
    assert english == japanese == chinese != {}


def test_the_api_documentation_works_offline(visit, server):
    page = visit(server)
    page.goto(f"{server.address}docs")
    described = server.request("GET", "/openapi.json").json["paths"]
    expect(page.locator(".api details")).to_have_count(sum(map(len, described.values())))
    search = page.locator("details", has=page.get_by_text("/api/search", exact=True))
    search.locator("summary").click()
    expect(search).to_contain_text("filters.min_size")
    search.get_by_role("button").click()
    expect(search.locator("pre")).to_contain_text('"findings": 2')


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(visit, server):
    assert server.token not in visit(server).url
    page = visit(server, link=server.address)
    page.get_by_label("Token").fill(server.link)
    page.keyboard.press("Enter")
    expect(hits(page).first).to_have_text("C1")
