import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.schema.marks import Mark, annotations
from shoken.schema.markup import MarkupError, parse, read_markup, render, render_with_header


def test_entities_relations_and_remarks_come_apart():
    record = parse("[所見]\n[その他|O >1]、[肝|S >1]に[腫瘤|F? 1]。[再検|A]を。")
    assert record["text"] == "[所見]\nその他、肝に腫瘤。再検を。"
    assert record["entities"] == [
        {"label": "segment", "start": 9, "end": 10, "text": "肝"},
        {"label": "finding", "start": 11, "end": 13, "text": "腫瘤", "factuality": "positive", "hedged": True},
    ]
    assert record["relations"] == [[0, 1]]
    assert [(r["label"], r["about"]) for r in record["remarks"]] == [("other", [1]), ("advice", [])]


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ("[結節|F]", "needs a sign"),
        ("[肝|S+ >1][結節|F+ 1]", "takes no sign"),
        ("[肝|S]", "leads to no finding"),
        ("[肝|S >9][結節|F+ 1]", "missing id 9"),
        ("[結節|F+ 1][腫瘤|F+ 1]", "repeats the id 1"),
        ("[径|I >1][結節|F+ 1]", "cannot point at a finding"),
        ("[肝|S a >b,1][脾|S b >a][結節|F+ 1]", "leads back to itself"),
        ("[小[結節|F+]影|F+]", "malformed"),
        ("[結節|X]", "unknown label"),
    ],
)
def test_faults_are_named_with_their_line(markup, fault):
    with pytest.raises(MarkupError, match=f"a.txt:2:.*{fault}"):
        parse("前置き\n" + markup, source="a.txt")


def test_a_file_keeps_fields_sections_and_labels(tmp_path):
    text = "=== 7 | facility=A | labels=肺结节;PICC\n--- findings\n[结节|F+]。\n--- impression\n[PICC|F+]\n"
    (tmp_path / "a.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    [record] = read_markup(tmp_path / "a.txt")
    assert (record["id"], record["facility"], record["labels"]) == ("7", "A", ["肺结节", "PICC"])
    assert [record["text"][s["start"] : s["end"]] for s in record["sections"]] == ["结节。", "PICC"]
    assert render_with_header(record) == text


def test_every_fault_of_a_file_is_listed(tmp_path):
    (tmp_path / "a.txt").write_text("=== 1\n[結節|F]\n=== 2\n正常\n[肝|S]\n", encoding="utf-8")
    with pytest.raises(MarkupError) as caught:
        list(read_markup(tmp_path / "a.txt"))
    assert [problem.rsplit(":", 3)[1] for problem in caught.value.problems] == ["2", "5"]


awkward = st.lists(st.sampled_from([*"[]|\\\r\n肝 r", "|F+]", "=== ", "--- findings\n"]), max_size=6).map("".join)


@given(awkward, awkward.filter(bool), awkward)
def test_any_text_survives_the_markup(before, inside, after):
    text = before + inside + after
    record = {"text": text, **annotations(text, [Mark("finding", len(before), len(before + inside), "-")])}
    again = parse(render(record))
    assert (again["text"], again["entities"]) == (text, record["entities"])


def test_a_header_keeps_other_columns(tmp_path):
    meta = {"病棟": "3|東 [A]\\", "a=b": "===c=d", "date": "昨日", "labels": "x", "meta.x": "y"}
    record = {"id": "1", "date": "2024-01-02", **parse("[結節|F+]")}
    written = meta | {"n": 0, "none": None, "list": ["あ"], "memo": "a\r\nb"}
    (tmp_path / "a.txt").write_text(render_with_header(record | {"meta": written}), encoding="utf-8")
    read = meta | {"n": "0", "list": '["あ"]', "memo": "a b"}
    assert list(read_markup(tmp_path / "a.txt")) == [record | {"meta": read}]
