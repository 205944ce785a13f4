import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken


def statuses(folder, table):
    (folder / "rows.csv").write_text(table, encoding="utf-8")
    return [report.get("status", "ok") for report in shoken.read(folder / "rows.csv")]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("id,text,ward\n1,右肺结节，\n2,左侧气胸\n", ["unreadable"] * 2),
        ("id,text,ward\n1,肝に結節は\n認めない。,7\n2,腹水あり,7\n", ["unreadable", "unreadable", "ok"]),
        ("検査ID,所見,備考\nE1,右肺に結節,腫瘤は認めません。,\nE2,胸水なし。,\n", ["unreadable", "ok"]),
        ("id,text\n1,心影正常。\n右侧气胸\n2,心影正常。\n", ["unreadable", "unreadable", "ok"]),
        ("id,text\n1,心影正常。\n右侧气胸。\n", ["unreadable"] * 2),
        ("id,text\n1,胸水なし\n```\n", ["ok", "unreadable"]),
        ("id,date,text,note\n1,,腹水あり\n2,,胆石あり\n", ["ok"] * 2),
    ],
)
def test_every_line_gives_a_record_and_a_doubtful_one_is_unreadable(tmp_path, table, expected):
    assert statuses(tmp_path, table) == expected


@given(st.permutations(["id", "text", "ward"]), st.lists(st.sampled_from(["結節", "なし。"]), min_size=2, max_size=4))
def test_no_part_of_a_text_with_unquoted_line_breaks_is_read(tmp_path_factory, header, parts):
    cells = ({"id": "1", "text": text, "ward": "7"} for text in ("胸水。", "\n".join(parts), "腹水。"))
    table = "\n".join(map(",".join, [header, *([row[name] for name in header] for row in cells)]))
    assert statuses(tmp_path_factory.getbasetemp(), table) == ["ok", *["unreadable"] * len(parts), "ok"]
