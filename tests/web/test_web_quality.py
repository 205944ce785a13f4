import re
import time
from concurrent.futures import ThreadPoolExecutor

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


def test_verdicts_are_not_lost_while_one_is_saved_and_the_size_stays(server, db, visit, go):
    page, held = visit(server), []
    search(page, "nodule")
    go(page, "validate")
    page.locator("input[type=number]").first.fill("40")
    page.locator("button.primary").click()
    expect(page.locator(".verdict blockquote, .verdict .report").first).to_be_visible()
    expect(page.locator("input[type=number]").first).to_have_value("40")
    page.route("**/verdicts", lambda route: route.continue_() if held else held.append(route))
    for key in "1121":
        page.keyboard.press(key)
    page.locator("body").dispatch_event("keydown", {"key": "１"})  # as an input method gives it
    expect(page.locator("div.waiting")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".sheet strong")).to_have_count(2)
    expect(page.locator("body.busy")).to_have_count(0)
    assert [row["correct"] for row in shoken.validate(db).rows] == [True, True, False, True, True]


def test_a_verdict_that_fails_is_asked_for_again_and_moves_no_other(server, db, visit, go):
    shoken.validate(db, "nodule")
    page, held = visit(server, "validate"), []
    page.route("**/verdicts", lambda route: held.append(route), times=1)
    with page.expect_request("**/verdicts"):
        page.keyboard.press("2")
    expect(page.locator("div.waiting")).to_be_visible()
    second = page.locator(".verdict .report").inner_text()
    held[0].fulfill(status=409, json={"code": "busy"})
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.locator(".verdict .report")).to_have_text(second)
    for key in "11112":
        page.keyboard.press(key)
    expect(page.locator(".sheet strong")).to_have_count(2)
    expect(page.locator("body.busy")).to_have_count(0)
    assert [row["correct"] for row in shoken.validate(db).rows] == [False, True, True, True, True]


def test_an_unknown_score_lists_names_in_the_language_of_the_page(server, visit):
    page = visit(server, locale="ja")
    page.locator("[name=score]").evaluate("box => { box.value = 'birad'; box.form.requestSubmit() }")
    expect(page.get_by_role("alert")).to_contain_text("心胸郭比")


def test_whatever_takes_long_shows_progress(server, visit, tmp_path):
    page, held = visit(server), []
    (upload := tmp_path / "report.txt").write_text("胸水なし。", encoding="utf-8")
    actions = [
        ("search/download", lambda: page.get_by_role("button", name="Excel").click()),
        *(
            (path, lambda view=view: page.locator(f"nav a[href='#/{view}']").click())
            for path, view in (
                ("archive", "overview"),
                ("validations", "validate"),
                ("followup", "followup"),
                ("response", "response"),
                ("timeline", "timeline"),
            )
        ),
        ("read", lambda: (page.locator("nav a").first.click(), page.locator("[type=file]").set_input_files(upload))),
    ]
    search(page, "nodule")
    for path, act in actions:
        page.route(re.compile(rf"/api/{path}(\?|$)"), lambda route: held.append(route), times=1)
        act()
        expect(page.locator("div.waiting progress")).to_be_visible()
        held.pop().continue_()
        expect(page.locator("body.busy")).to_have_count(0)


def test_the_bar_shows_how_far_the_server_has_got(server, visit):
    page, held, asked = visit(server), [], []
    page.route(re.compile(r"/api/followup\?"), lambda route: held.append(route), times=1)
    page.route(
        "**/progress/*", lambda route: (asked.append(route.request.url), route.fulfill(json={"done": 3, "total": 4}))
    )
    page.locator("nav a[href='#/followup']").click()
    expect(page.locator("div.waiting")).to_contain_text("75%")
    assert page.locator("div.waiting progress").evaluate("bar => bar.position") == 0.75
    assert asked[0].endswith(held[0].request.headers["shoken-work"])
    held[0].continue_()
    expect(page.locator("div.waiting")).to_be_hidden()


def test_the_server_counts_a_named_request_while_it_lasts(bare_server):
    reports, seen = [f"右肺上葉に{n}mmの結節を認める。" for n in range(1000)], []
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(bare_server.request, "POST", "/api/structure", {"reports": reports}, Shoken_Work="a")
        while not work.done():
            seen.append(bare_server.request("GET", "/api/progress/a").json)
            time.sleep(0.02)
    assert len(work.result().json["records"]) == 1000
    assert any(0 < tally["done"] < tally["total"] == 1000 for tally in seen)
    assert bare_server.request("GET", "/api/progress/a").json == {"done": 0, "total": 0}


def test_an_unknown_terms_meaning_may_be_in_another_language(server, db, record, visit, go, tmp_path):
    shoken.load(db, [record("D1", "P-1", "2023-04-01", "CT", "[ほげぴよ|F+]あり。")])
    page = visit(server)
    go(page, "overview")
    page.locator("[data-term] input").fill("結節")
    assert load_vocabulary((saved(page, "terms.csv", tmp_path),)).lookup("ほげぴよ", "finding") == "nodule"
