import shoken


def test_a_pasted_report_is_staged(visit, server):
    page = visit(server, "stage")
    page.get_by_label("Report text").fill("右肺上葉に長径45mmの腫瘤を認め、肺癌を疑います。")
    page.get_by_role("button", name="Derive the stage").click()
    page.get_by_role("heading", name="T2b N0 M0 stage IIA").wait_for()


def test_response_is_plotted_and_targets_are_kept(visit, server, db):
    rows = [
        {"id": f"t{n}", "patient_id": "000", "date": f"2024-0{n}-01", "text": f"肝S7に{size}mmの転移を認めます。"}
        for n, size in ((1, 50), (2, 30))
    ]
    shoken.load(db, shoken.structure(rows))
    page = visit(server, "response")
    page.get_by_role("button", name="Keep these targets").click()
    page.get_by_text("Chosen targets").wait_for()
    assert page.locator('td[data-column="response"]').last.inner_text() == "PR"
    assert page.locator("svg.chart rect").count() == page.locator("svg.chart polyline").count() > 0
    page.get_by_label("Baseline", exact=False).and_(page.locator("select")).select_option("t2")
    page.get_by_role("link", name="t1", exact=True).wait_for(state="detached")
    assert [row["sum_mm"] for row in shoken.response(db, patient="000")] == [30]
