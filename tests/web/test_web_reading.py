"""Pasting, uploading, searching and timelines, in the browser."""

import ast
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
    assert (len(rows), rows[2]["Cardiomegaly (心影增大)"]) == (5, "1")


def test_an_unusual_column_can_be_named_on_the_page(visit, bare_server, tmp_path):
    page, table = visit(bare_server), tmp_path / "odd.csv"
    table.write_text("id,whatever\n7,肝に8mmの嚢胞を認めます。\n", encoding="utf-8")
    page.set_input_files("input[type=file]", table)
    expect(page.get_by_role("alert")).to_contain_text("odd.csv: Choose the column")
    page.get_by_label("Whole report").select_option(label="whatever")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator(".report-text mark.finding")).to_have_text("嚢胞")


def test_search_filters_count_and_download(visit, server, tmp_path):
    page = visit(server)
    page.locator("[name=finding]").fill("nodule")
    page.locator("[name=site]").fill("肺")
    page.get_by_label("Least size").fill("８mm")
    page.keyboard.press("Enter")
    expect(hits(page)).to_have_text(["A3", "A2"])
    expect(page.locator(".counts span")).to_have_text(["2 findings", "2 reports", "1 patient"])
    expect(page.locator(".note span")).to_have_text("Left out for having no size: 1 matching finding.")
    assert [row["Size (mm)"] for row in rows_of(saved(page, page.get_by_role("button", name="CSV")))] == ["12.0", "9.0"]
    with saved(page, page.get_by_role("button", name="Excel")).open("rb") as file:
        assert [cell.value for cell in openpyxl.load_workbook(file).active["D"]] == ["Report", "A3", "A2"]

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


def test_every_cause_of_an_error_has_a_wording_that_names_no_option():
    def causes(path):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("ShokenError", "LimitError"):
                yield from (given.value for given in call.args[1:2] if isinstance(given, ast.Constant))

    strings = (STATIC / "js" / "strings" / "en.js").read_text(encoding="utf-8")
    worded = dict(re.findall(r'^  "cause\.(.+?)": (.+),$', strings, re.MULTILINE))
    assert set() < {cause for path in STATIC.parents[1].rglob("*.py") for cause in causes(path)} <= set(worded)
    assert "--" not in "".join(worded.values())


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


def test_a_search_outlasts_a_reload_and_lists_what_it_left_out(visit, server, db, record):
    shoken.load(db, [record("E1", "P-1", "2020-01-01", "CT", "[2cm|R >1]の[結節|F+ 1]あり。")])
    page = visit(server, locale="ja")
    page.locator("[name=finding]").fill("肺結節・腫瘤")
    page.locator("[name=min_size]").fill("1cm")
    page.keyboard.press("Enter")
    expect(hits(page)).to_have_text(["A3"])
    page.reload()
    page.locator(".note", has_text="部位").get_by_role("button").click()
    expect(hits(page)).to_have_text(["E1"])
    assert "結節" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")
    page.locator("[name=min_size]").fill("大")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("「大」はサイズとして読めません")


def test_pasted_work_follows_its_text_and_is_not_wiped(visit, server, db):
    page = visit(server, "paste")
    paste(page, "肝に8mmの嚢胞を認めます。")
    expect(page.locator(".report-text mark", has_text="嚢胞")).to_be_visible()
    page.get_by_label("Report text").first.fill(text := "肝に9mmの腫瘤を認めます。")
    expect(page.locator(".report-text")).to_have_text(text)
    page.get_by_role("button", name="Chest X-ray, Chinese", exact=True).click()
    page.get_by_role("button", name="Back to my earlier work", exact=True).click()
    page.set_input_files("[type=file]", {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7"})
    expect(page.get_by_role("alert")).to_contain_text("a.pdf: This format is not read")
    page.get_by_role("button", name="Add to the database", exact=True).click()
    page.wait_for_url("**/report/6")
    assert shoken.get_report(db, 6)["record"]["text"] == text


def test_an_upload_marks_failures_takes_any_column_and_labels_only_films(visit, server):
    page = visit(server, "paste")
    rows = "id,所见,甲\n1,两肺纹理增多，心影增大。建议CT增强扫描。,P1\n2,No findings.,P2\n3,肝脏回声均匀。,P3\n"
    page.set_input_files("[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": rows.encode()})
    expect(page.locator(".picker .failed")).to_contain_text("Not Japanese or Chinese")
    page.get_by_text("Not read: 甲").click()
    page.get_by_label("Patient id column").select_option(label="甲")
    page.get_by_role("button", name="Read again", exact=True).click()
    expect(page.locator(".bar h2")).to_contain_text("Patient P1")
    labels = saved(page, page.get_by_role("button", name="CSV").first)
    assert len(rows_of(labels)) == 3
    table = server.post("/structure/download", {"reports": ["肝脏回声均匀。"], "table": "labels"}).content.decode()
    assert table.splitlines()[1].startswith("1,not_chest_film,,,")


def test_a_wrong_token_is_named_and_an_old_link_locks_nobody_out(visit, server):
    page = visit(server, link=f"{server.address}#token=old")
    expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(hits(page).first).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{server.address}#token=old")
    expect(hits(other).first).to_be_visible()
    page.reload()
    expect(hits(page).first).to_be_visible()


def test_in_a_narrow_window_what_is_clicked_opens_in_sight(visit, server, db, record):
    markup = "[两肺|S >1][纹理增多|F+ 1]。\n" + "胸廓对称，气管居中，两侧膈面光整。\n" * 30
    shoken.load(db, [record("F1", "P-1", "2020-01-01", "DR", markup)])
    page = visit(server, "report/6")
    page.set_viewport_size({"width": 420, "height": 740})
    page.locator(".evidence button", has_text="两肺 纹理增多").click()
    expect(page.locator(".report-text mark", has_text="纹理增多")).to_be_in_viewport()
    expect(page.locator(".detail")).to_be_in_viewport(ratio=0.9)


def test_the_chart_hides_and_flattens_nothing(visit, server, db, record):
    markup = "[右肺|S >1]に[{0}mm|R >1]の[結節|F+ 1]。[左肺|S >2]に[{0}mm|R >2]の[結節|F+ 2]。"
    markup += "[肝|S >3]に[120mm|R >3]の[嚢胞|F+ 3]。"
    shoken.load(db, [record(f"G{n}", "P-2", f"202{n}-01-01", "CT", markup.format(n)) for n in (4, 6)])
    page = visit(server, "timeline/6")
    dots = [(dot.get_attribute("cx"), dot.get_attribute("cy")) for dot in page.locator(".curve circle").all()]
    assert len(set(dots)) == 6
    before, after = (float(dot.get_attribute("cy")) for dot in page.locator(".curve.chosen circle").all())
    assert before - after > 15
