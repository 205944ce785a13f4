import shoken


def test_a_text_cut_before_later_columns_is_joined_but_short_rows_stay_apart(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,text,ward\n1,肝に結節は\n認めない。,7\n2,腹水あり\n3,胆石あり\n", encoding="utf-8")
    assert [(report["id"], report["text"], report.get("meta")) for report in shoken.read(path)] == [
        ("1", "肝に結節は\n認めない。", {"ward": "7"}),
        ("2", "腹水あり", None),
        ("3", "胆石あり", None),
    ]
