"""Correcting reports in the browser."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

import shoken
from shoken.schema.markup import parse
from shoken.store.training_data import read_corrections

CORRECT = "𠮷田様。[左肺|S >1]に[結節|F+ 1]あり。[左腎|S >2]に[15mm|R >2]の[腫瘤|F? 2]あり。[腹水|F+]あり。"
_EDGES = """(text, words) => {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const [node, range] = [walker.currentNode, new Range()];
    range.setStart(node, node.data.indexOf(words));
    range.setEnd(node, node.data.indexOf(words) + words.length);
    return range.getBoundingClientRect().toJSON();
}"""


def drag_over(page, words, meanwhile=lambda: None):
    box = page.locator(".report-text").evaluate(_EDGES, words)
    page.mouse.move(box["left"] + 1, box["top"] + box["height"] / 2)
    page.mouse.down()
    meanwhile()
    page.mouse.move(box["right"] - 1, box["top"] + box["height"] / 2, steps=3)
    page.mouse.up()


def mark(page, words):
    return page.locator(".report-text mark", has_text=words)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page):
    page.keyboard.press("Control+s")
    expect(page.locator(".bar .corrected")).to_be_visible()


def annotation(record):
    return record["entities"], record["relations"]


def test_correct_by_mouse_then_train(visit, server, db, tmp_path):
    page = visit(server, "report/4")
    click(page, "Correct")
    mark(page, "腫瘤").click()
    click(page, "Suspected")
    drag_over(page, "15mm")
    click(page, "Measurement")
    drag_over(page, "腹水")
    click(page, "Finding")
    expect(page.locator(".graphs li", has_text="腫瘤")).to_contain_text("Suspected15 mm")
    page.get_by_label("Your name").fill("山田")
    click(page, "Save correction")
    expect(page.locator(".bar .corrected")).to_have_text("Reviewed · 山田")

    page.reload()
    expect(mark(page, "腹水")).to_be_visible()
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Least size").fill("15")
    page.keyboard.press("Enter")
    expect(page.locator('td[data-column="finding"] .name')).to_have_text(["左腎腫瘤SuspectedReviewed"])
    (correction,) = read_corrections(db)
    assert annotation(correction) == annotation(parse(CORRECT))

    pytest.importorskip("torch")
    model = tmp_path / "model"
    command = [sys.executable, "-m", "shoken", "train", "structurer", db, "--from", "shipped", "-o", model]
    trained = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert trained.returncode == 0, trained.stderr
    assert annotation(shoken.structure(correction["text"], model=model)) == annotation(correction)


def test_correct_by_keyboard_alone(visit, server, db):
    page = visit(server, "report/4")
    press(page, "e" + " ArrowDown" * 3 + " ArrowRight" * 2 + " Shift+ArrowRight" * 3 + " r ArrowDown 2")
    press(page, "ArrowRight " * 4 + "Shift+ArrowRight f")
    save(page)
    assert annotation(read_corrections(db)[0]) == annotation(parse(CORRECT))


def test_a_preview_that_arrives_during_a_drag_does_not_disturb_it(visit, server):
    page, held = visit(server, "report/4"), []
    page.route("**/preview", lambda route: held.append(route))
    with page.expect_request("**/preview"):
        press(page, "e ArrowDown ArrowDown 2")

    def deliver():
        held[0].continue_()
        page.wait_for_selector("body:not(.busy)")
        page.wait_for_timeout(100)

    drag_over(page, "腹水", deliver)
    expect(page.locator(".report-text .picked")).to_have_text("腹水")
    expect(page.locator(".graphs li", has_text="結節").first).to_contain_text("Suspected")


def test_links_edges_and_undo(visit, server, db):
    page = visit(server, "report/4")
    press(page, "e")
    mark(page, "左肺").click()
    click(page, "Unlink 結節")
    expect(page.get_by_role("button", name="Save correction")).to_be_disabled()
    expect(page.locator(".report-text .orphan")).to_have_text("左肺")
    click(page, "Link to…")
    mark(page, "腫瘤").click()
    expect(page.locator(".graphs .denied")).to_have_count(2)
    press(page, "Control+z l ArrowRight ArrowRight ArrowRight ArrowLeft Enter")  # now to 左腎
    expect(page.locator(".graphs .denied .site")).to_have_text(["左肺 左腎"])
    press(page, "] Delete Control+z Control+z Control+y")
    mark(page, "結節").click()
    press(page, "Delete")
    save(page)
    expected = parse("𠮷田様。左[肺|S >1]に結節あり。[左腎|S 1 >2]に15mmの[腫瘤|F- 2]あり。腹水あり。")
    assert annotation(read_corrections(db)[0]) == annotation(expected)


def test_labels_follow_the_marks_until_they_are_corrected(visit, server, db):
    page = visit(server, "report/5")
    press(page, "e")
    positive = page.locator(".switches b")
    mark(page, "胸腔积液").click()
    press(page, "1")
    expect(positive).to_have_text(["Increased lung markings", "Pleural effusion"])
    press(page, "Control+z")
    expect(positive).to_have_text(["Increased lung markings"])
    page.get_by_role("group", name="No abnormality").get_by_text("Positive").click()
    expect(positive).to_have_text(["No abnormality"])
    page.get_by_role("group", name="Lung nodule").get_by_text("Suspected").press("Enter")
    save(page)
    (correction,) = read_corrections(db)
    assert (correction["certainty"], "entities" in correction) == ({"肺结节": "suspected"}, False)

    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Withdraw last save")
    expect(page.locator(".labels li b")).to_have_text(["Increased lung markings"])
    assert read_corrections(db) == []


def test_an_amendment_flags_a_correction_and_refuses_a_late_one(visit, server, db, record, go):
    page = visit(server, "report/4")
    press(page, "e")
    click(page, "Confirm as correct")
    expect(page.locator(".bar .corrected")).to_be_visible()
    press(page, "e ArrowDown ArrowDown 3")
    shoken.load(db, [record("B1", "P-0034", "2023-02-01", "CT", "訂正：[右肺|S >1]に[結節|F+ 1]あり。")])
    click(page, "Save correction")
    expect(page.get_by_role("alert")).to_contain_text("amended")
    click(page, "Open the new text")
    expect(page.locator(".note.warning")).to_contain_text("Amended since review")
    go(page, "reports")
    page.get_by_role("button", name="Amended since review").click()
    expect(page.locator('td[data-column="report"]')).to_have_text(["B1"])


def test_unsaved_changes_outlast_a_look_elsewhere(visit, server, go):
    page = visit(server, "report/4")
    press(page, "e ArrowDown ArrowDown 2")
    go(page, "search")
    page.get_by_role("link", name="Unsaved: B1").click()
    expect(page.locator(".graphs li", has_text="結節").first).to_contain_text("Suspected")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Cancel")
    expect(page.locator(".report-text mark.suspected")).to_have_count(0)


def test_a_pasted_report_can_be_stored_and_corrected(visit, server, db):
    page = visit(server, "paste")
    page.get_by_label("Report text").fill("肝に8mmの嚢胞を認めます。")
    click(page, "Structure")
    click(page, "Add to the database")
    click(page, "Correct")
    click(page, "Confirm as correct")
    expect(page.locator(".bar .corrected")).to_be_visible()
    assert [correction["text"] for correction in read_corrections(db)] == ["肝に8mmの嚢胞を認めます。"]


def history(db, key=4):
    return [(entry["action"], entry["source"]) for entry in shoken.get_report(db, key)["history"]]


def second_tab(page, view):
    other = page.context.new_page()
    other.goto(f"{page.url.split('#')[0]}#/{view}")
    other.wait_for_selector("#view > *")
    return other


def test_two_tabs_on_one_report_and_the_way_back(visit, server, db):
    first = visit(server, "report/4")
    second = second_tab(first, "report/4")
    press(first, "e ArrowDown ArrowDown 2")
    press(second, "e ArrowDown ArrowDown 3")
    first.get_by_label("Your name").fill("山田")
    save(first)
    press(second, "Control+s")
    expect(second.get_by_role("alert")).to_contain_text("山田")
    assert history(db) == [("saved", 1)]
    click(second, "Save mine; theirs stays in the history")
    expect(second.locator(".bar .corrected")).to_be_visible()

    first.on("dialog", lambda dialog: dialog.accept())
    click(first, "Withdraw last save")
    expect(first.get_by_role("alert")).to_contain_text("nothing was changed")
    click(first, "Withdraw last save")
    expect(mark(first, "結節")).to_contain_class("suspected")
    first.locator(".saves li", has_text="2. Saved").get_by_role("button").click()
    expect(mark(first, "結節")).to_contain_class("absent")
    assert history(db) == [("saved", 1), ("saved", 2), ("withdrawn", 1), ("restored", 2)]


def test_a_name_is_composed_in_an_ime_while_a_preview_arrives(visit, server, db):
    page, held = visit(server, "report/4"), []
    ime = page.context.new_cdp_session(page)
    page.route("**/preview", lambda route: held.append(route))
    with page.expect_request("**/preview"):
        press(page, "e ArrowDown ArrowDown")
        ime.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "２"})
    page.get_by_label("Your name").click()
    ime.send("Input.imeSetComposition", {"text": "さとう", "selectionStart": 3, "selectionEnd": 3})
    held[0].continue_()
    expect(page.locator(".graphs li", has_text="結節").first).to_contain_text("Suspected")
    ime.send("Input.insertText", {"text": "佐藤"})
    page.keyboard.type(" Sato")
    save(page)
    expect(page.locator(".bar .corrected")).to_have_text("Reviewed · 佐藤 Sato")
    assert [e["label"] for e in read_corrections(db)[0]["entities"]] == ["segment", "finding"] * 2


def test_a_double_click_confirms_nothing_and_a_slow_save_cannot_be_cancelled(visit, server, db):
    page, held = visit(server, "report/5"), []
    page.get_by_role("button", name="Correct", exact=True).dblclick()
    expect(page.locator(".editing")).to_be_visible()
    page.route("**/correction", lambda route: held.append(route))
    click(page, "Confirm as correct")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    expect(page.locator(".waiting")).to_contain_text("Working")
    held[0].continue_()
    expect(page.locator(".bar .corrected")).to_be_visible()
    assert (len(held), "labels" in read_corrections(db)[0]) == (1, False)

    page.unroute("**/correction")
    for fixed in (True, False):
        press(page, "e")
        page.get_by_label("Vouch for these labels").set_checked(fixed)
        press(page, "Control+s")
        expect(page.locator(".editing")).to_have_count(0)
        assert ("labels" in read_corrections(db)[0]) == fixed


def test_marks_are_carried_over_an_amendment(visit, server, db, record):
    shoken.correct(db, 4, "𠮷田様。[左肺|S >1]に[結節|F? 1]あり。左腎に15mmの腫瘤あり。[腹水|F+]あり。")
    amended = "[左肺|S >1]に[結節|F+ 1]あり。左腎に15mmの腫瘤あり。[腹水|F-]なし。[転移|D? >1]を疑う。"
    shoken.load(db, [record("B1", "P-0034", "2023-02-01", "CT", amended)])
    page = visit(server, "report/4")
    page.get_by_text("The earlier text, with its marks").click()
    expect(page.locator(".note mark")).to_have_text(["左肺", "結節", "腹水"])
    page.get_by_role("button", name="Carry the marks over").first.click()
    expect(page.locator(".editing")).to_be_visible()
    save(page)
    assert annotation(read_corrections(db)[0]) == annotation(parse(amended.replace("F+", "F?")))


def test_relinking_dragging_and_sections(visit, server, db, record):
    markup = "--- findings\n[肝|S >1][嚢胞|F+ 1]と小[結節|F+]あり。\n--- impression\n[胸水|F+]"
    shoken.load(db, [record("D1", "P-1", "2023-02-01", "CT", markup)])
    page = visit(server, "report/6")
    press(page, "e ArrowDown l")
    expect(mark(page, "胸水")).to_contain_class("dim")
    mark(page, "結節").click()
    # Measured from the text, as a preview that arrives replaces the marks.
    start, end = (page.locator(".report-text").evaluate(_EDGES, words) for words in ("嚢胞", "結節"))
    page.mouse.move(start["x"] + start["width"] / 2, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] - 2, end["y"] + end["height"] / 2, steps=3)
    page.mouse.up()
    press(page, "f")
    save(page)
    expected = markup.replace("F+ 1]と小[結節|F+]", "F+][と小結節|F+ 1]")
    assert annotation(read_corrections(db)[0]) == annotation(parse(expected))


def test_confirm_and_next_goes_through_a_filtered_list_past_its_page(visit, server, db, record):
    shoken.load(db, [record(f"N{n}", "P-9", "2020-01-01", "MR", "[気胸|F+]あり。") for n in range(53)])
    page = visit(server, "reports")
    page.get_by_label("Patient id").fill("Ｐ－９")
    expect(page.locator(".pager span")).to_have_text("1–50 of 53")
    with page.expect_response("**/reports/list"):
        page.get_by_role("button", name="Not reviewed").click()
    page.get_by_role("link", name="N48", exact=True).click()
    for name in ("N48", "N49", "N50"):
        expect(page.locator(".bar h2")).to_contain_text(name)
        click(page, "Confirm and next")
    expect(page.locator(".bar h2")).to_contain_text("N51")
    page.get_by_label("Back").click()
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(50)
    assert [correction["id"] for correction in read_corrections(db)] == ["N48", "N49", "N50"]
