import re
from html.parser import HTMLParser

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.formats.lesion_layout import LesionLayout
from shoken.formats.record_files import TableFile
from shoken.formats.record_layout import Highlight
from shoken.formats.views.html import Page, highlight
from shoken.formats.views.terminal import Terminal
from shoken.interpreting import interpret
from shoken.languages.sentences import Sentences
from shoken.schema.records import make_entity
from shoken.vocabulary import load_vocabulary

REFUSED = {"id": "2", "status": "empty", "reason": "no text", "text": ""}


def record(tail="", **fields):
    text = "前回と比較。肝に8.5mmの嚢胞あり。胸水なし。" + tail
    spans = [("segment", 6, 7), ("measurement_result", 8, 13), ("finding", 14, 16, "+"), ("finding", 19, 21, "-")]
    entities = [make_entity(label, text, *rest) for label, *rest in spans]
    made = {"id": "1", "status": "ok", "text": text, "entities": entities, "relations": [[0, 2], [1, 2]], "remarks": []}
    return interpret(made | fields, load_vocabulary())


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text, self.open, self.marked = [], "", [], {}
        self.feed(str(page))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "mark":
            self.open.append(dict(attributes).get("data-i"))

    def handle_endtag(self, tag):
        if tag == "mark":
            self.open.pop()

    def handle_data(self, data):
        self.text += data
        for index in self.open:
            self.marked[index] = self.marked.get(index, "") + data


def test_a_table_has_a_row_for_every_lesion_and_every_report(tmp_path):
    form = TableFile(LesionLayout())
    nothing = {**record(), "id": "3", "lesions": [], "patient_id": "012", "meta": {"status": "final", "n": 1}}
    form.assemble(tmp_path / "t.parquet", lambda: [form.encode([record(), REFUSED]), form.encode([nothing])])
    frame = pl.read_parquet(tmp_path / "t.parquet")
    assert frame["id", "status", "finding", "certainty", "size_mm", "sentence", "reason"].rows() == [
        ("1", "ok", "嚢胞", "present", 8.5, "肝に8.5mmの嚢胞あり。", None),
        ("1", "ok", "胸水", "absent", None, "胸水なし。", None),
        ("2", "empty", None, None, None, None, "no text"),
        ("3", "ok", None, None, None, None, None),
    ]
    assert frame[-1, -3:].to_dicts() == [{"patient_id": "012", "input_status": "final", "n": "1"}]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("胸水なし。肝に嚢胞を\r\n認めない。腹水なし。", "肝に嚢胞を 認めない。"),
        ("1.胸水\n2.肝嚢胞\n3.腹水", "2.肝嚢胞"),
        ("胸水なし.肝に1.5cmの嚢胞.腹水なし.", "肝に1.5cmの嚢胞."),
        ("あ" * 999 + "嚢胞" + "あ" * 999, "あ" * 200 + "嚢胞" + "あ" * 200),
    ],
    ids=["wrapped", "list", "full-stops", "endless"],
)
def test_the_quoted_sentence(text, sentence):
    assert Sentences(text).quote(text.index("嚢胞"), text.index("嚢胞") + 2) == sentence


def test_the_terminal_view_shows_findings_and_obeys_nothing_in_a_report():
    hostile = record("\x1b]0;title\x07\x9b2J[red]\u202e", id="\x1b[2J", patient_id="\x1b[H")
    screen = Terminal(LesionLayout(), 100, True).encode([hostile, REFUSED]).decode()
    assert "\x1b[1;31m嚢胞\x1b[0m" in screen
    plain = re.sub(r"\x1b\[[\d;]*m", "", screen)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", plain)
    assert re.search(r"嚢胞 +present +肝 +8.5mm", plain)
    assert "[red]" in plain
    assert "empty: no text" in plain


def test_the_page_stands_alone_and_markup_in_a_report_stays_text(tmp_path):
    markup = "</div><script>alert(1)</script><img src=x><!-- reports -->"
    page = Page(LesionLayout())
    page.assemble(tmp_path / "p.html", lambda: [page.encode([record(markup, id=markup, facility=markup), REFUSED])])
    parsed = Parsed((tmp_path / "p.html").read_text(encoding="utf-8"))
    assert [parsed.tags.count(tag) for tag in ("article", "script", "img", "link")] == [2, 1, 0, 0]
    assert parsed.text.count(markup) == 3
    assert parsed.marked["2"] == "嚢胞"


@given(st.text("肝<>&\"' \r\n𠮷", min_size=1), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_highlighting_keeps_the_text_and_marks_exactly_each_span(text, spans):
    marks = [Highlight(start, min(start + size, len(text)), "finding") for start, size in spans if start < len(text)]
    parsed = Parsed(highlight(text, marks))
    assert parsed.text == text
    assert parsed.marked == {str(i): text[mark.start : mark.end] for i, mark in enumerate(marks)}
