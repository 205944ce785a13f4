"""The worklist, and joining and splitting lesions, in a browser."""

from playwright.sync_api import expect

import shoken


def test_closing_and_reopening_an_item(server, db, visit, record):
    markup = "[左腎|S >1]に[20mm|R >1]の[腫瘤|F+ 1]。<b>[造影CTで精査|A >1]を。"
    shoken.load(db, [record("D1", "P-0078", "2023-01-01", "US", markup)])
    page = visit(server, "followup")
    item = page.locator(".owed", has_text="P-0078")
    expect(item).to_contain_text("Due 2023-04-01")
    expect(item).to_contain_text("<b>造影CTで精査を。")
    item.get_by_role("button", name="Close").click()
    item.locator("select").select_option("declined")
    item.get_by_label("Your name").fill("佐藤")
    item.get_by_role("button", name="Confirm").click()
    page.get_by_role("button", name="Closed 1").click()
    expect(item).to_contain_text("Declined · 佐藤")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Excel").click()
    assert saved.value.suggested_filename == "followup.xlsx"
    item.get_by_role("button", name="Reopen").click()
    item.get_by_role("button", name="Confirm").click()
    expect(item).to_have_count(0)
    assert shoken.followup(db, patient="P-0078")[0]["state"] == "overdue"


def test_splitting_and_joining_a_lesion(server, db, visit):
    page = visit(server, "timeline/1")
    rows = page.locator("table.grid tbody tr")
    for label, value, count in (("Another lesion from", "2023-01-09", 3), ("Same lesion as", "3", 2)):
        form = page.locator("form", has_text=label)
        form.locator("select").select_option(value)
        form.get_by_role("button").click()
        expect(rows).to_have_count(count)
    assert next(shoken.track(db, patient="P-0012"))["corrected"]
    page.get_by_role("button", name="Undo joins and splits").click()
    expect(page.get_by_role("button", name="Undo joins and splits")).to_have_count(0)


def test_a_guideline_speaks_the_pages_language(server, db, visit, record):
    shoken.load(db, [record("D2", "P-0079", "2023-01-01", "CT", "[甲状腺|S >1]に[20mm|R >1]の[結節|F+ 1]。")])
    page = visit(server, "followup")
    page.get_by_label("Listed for").select_option("guideline")
    expect(page.locator(".owed", has_text="P-0079")).to_contain_text("Incidental thyroid nodule")
    page.locator("#top select").select_option("ja")
    expect(page.locator(".owed", has_text="P-0079")).to_contain_text("偶発甲状腺結節")
