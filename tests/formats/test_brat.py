import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoken.errors import ShokenError
from shoken.evaluation.gold import read_gold
from shoken.formats.annotated import is_annotated, read_annotated, write_annotated
from shoken.schema.markup import parse, render

CORPUS = Path(__file__).parents[2] / "corpus"
TEXT = "肝に嚢胞あり。\n胸水なし。"
GOOD = "T1\tSegment 0 1\t肝\nT2\tFinding 2 4\t嚢胞\nR1\tOf Arg1:T1 Arg2:T2\nT3\tFinding 8 10\t胸水\n"
MARKUP = "[肝|S >1]に[嚢胞|F+ 1]あり。\n[胸水|F-]なし。"


def document(folder, ann, text=TEXT, name="a"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.txt").write_bytes(text.encode())
    (folder / f"{name}.ann").write_bytes(ann.encode())
    return folder


def markup_of(folder):
    (record,) = read_annotated([folder])
    return render(record)


@pytest.mark.parametrize(("to", "name"), [("brat", "out"), ("markup", "out.txt"), ("jsonl", "out.jsonl")])
def test_corpus_survives_each_format(tmp_path, to, name):
    records = read_gold(
        [
            CORPUS / "ja" / "lung-cancer-ct-01.txt",
            CORPUS / "ja" / "cancer-follow-up-01.txt",
            CORPUS / "zh" / "chest-film-export-01.txt",
        ]
    )
    write_annotated(records, to, tmp_path / name)
    assert read_gold([tmp_path / name]) == records


WORDS = st.text("肝a \t\n\r\u2028\u3000𠮷;", max_size=4)


@given(st.lists(st.tuples(WORDS, WORDS, st.sampled_from("+-?")), max_size=4), st.text(min_size=1, max_size=80))
def test_any_text_and_id_survive_brat(tmp_path_factory, pieces, name):
    markup = "".join(f"{gap}[影{inner}像|F{sign}]" for gap, inner, sign in pieces)
    record = {"id": f"x{name}x", **parse(markup)}
    folder = tmp_path_factory.mktemp("brat")
    write_annotated([record], "brat", folder)
    assert read_gold([folder]) == [record]


def test_ids_become_distinct_names_that_windows_accepts(tmp_path):
    ids = ["../up", "a:b", "A:B", "a:b", "NUL", "annotation.conf"]
    write_annotated([{"id": name, **parse(MARKUP)} for name in ids], "brat", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    stems = {path.stem.lower() for path in (tmp_path / "out").glob("*.ann")}
    assert len(stems) == len(ids)
    assert all(re.fullmatch(r"[\w~-]+", stem) and stem != "nul" for stem in stems)
    assert sorted(record["id"] for record in read_gold([tmp_path / "out"])) == sorted(ids)


def test_configuration_declares_what_is_written(tmp_path):
    write_annotated(read_gold([CORPUS / "ja" / "lung-cancer-ct-01.txt"]), "brat", tmp_path)
    declared = (tmp_path / "annotation.conf").read_text(encoding="utf-8")
    for path in tmp_path.glob("*.ann"):
        content = path.read_text(encoding="utf-8")
        types = dict(re.findall(r"^(T\d+)\t(\w+)", content, re.MULTILINE))
        assert set(types.values()) <= set(declared.splitlines())
        for name, subject, target in re.findall(r"\t(\w+) Arg1:(\w+) Arg2:(\w+)", content):
            assert f"{name}\tArg1:{types[subject]}, Arg2:{types[target]}" in declared


@pytest.mark.parametrize(
    "ann",
    [
        GOOD + "A1\tFactuality T3 Negative\n#1\tAnnotatorNotes T1\tnote\nN1\tReference T1 db:1\tliver\n",
        "A1\tNegation T3\n\n" + GOOD + "R2\tOf Arg1:T1 Arg2:T2\t\n",
        GOOD.replace("Finding 8", "Finding-Negative 8").replace("Segment", "s").replace("Of", "located_at"),
        "\ufeff" + (GOOD + "A1\tfactuality T3 negative\n").replace("\n", "\r\n").replace("\t", " "),
        GOOD.replace("8 10\t", "7 10\t ") + "A1\tNegated T3",
    ],
)
def test_other_projects_conventions(tmp_path, ann):
    assert markup_of(document(tmp_path, ann)) == MARKUP


@pytest.mark.parametrize("text", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n")])
def test_text_resaved_on_windows(tmp_path, text):
    assert markup_of(document(tmp_path, GOOD + "A1\tNegation T3", text)) == MARKUP


@pytest.mark.parametrize(
    ("text", "ann", "wanted", "notes"),
    [
        ("すりガラ\nス影", "T1\tFinding 0 4;5 7\tすりガラ ス影", "[すりガラ\nス影|F+]", 0),
        ("壁は肥厚", "T1\tFinding 0 1;2 4\t壁 肥厚", "[壁は肥厚|F+]", 1),
        (
            "右上・中葉に影",
            "T1\tSegment 0 2;4 5\t右上 葉\nT2\tSegment 0 1;3 5\t右 中葉\nT3\tFinding 6 7\t影\n"
            "R1\tOf Arg1:T1 Arg2:T3\nR2\tOf Arg1:T2 Arg2:T3",
            "[右上|S >1]・[中葉|S >1]に[影|F+ 1]",
            2,
        ),
        ("纹理增多、增粗", "T1\tFinding 0 4\t纹理增多\nT2\tFinding 0 2;5 7\t纹理 增粗", "[纹理增多|F+]、[增粗|F+]", 1),
    ],
)
def test_discontinuous_spans(tmp_path, caplog, text, ann, wanted, notes):
    assert markup_of(document(tmp_path, ann, text)) == wanted
    assert len(caplog.messages) == notes


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("T4\tFinding 4 6\t結節", "T4 does not match a.txt"),
        ("T4\tFinding 11 99\tし。", "T4 does not match a.txt"),
        ("T4\tFinding 3 5\t胞あ", "T4 overlaps"),
        ("T4\tDrug 4 6\tあり", "T4 has the unknown label Drug"),
        ("T4\tSegment 4 6\tあり", "T4 leads to no finding"),
        ("T3\tFinding 4 6\tあり", "T3 is defined twice"),
        ("R2\tOf Arg1:T1 Arg2:T9", "the relation names the missing T9"),
        ("A1\tFactuality T2 Maybe", "the attribute is not Factuality"),
        ("E1\tFinding:T2 Site:T1", "the line is not a span"),
    ],
)
def test_faults_name_file_and_line_and_no_text(tmp_path, line, fault):
    with pytest.raises(ShokenError) as caught:
        read_gold([document(tmp_path, GOOD + line)])
    assert f"a.ann:5: {fault}" in str(caught.value)
    assert str(caught.value).replace(str(tmp_path), "").isascii()


def test_faults_of_all_files_come_together(tmp_path):
    document(tmp_path, GOOD + "R2\tOf Arg1:T3 Arg2:T1")
    document(tmp_path, GOOD + "A1\tNegation T3\nA2\tSpeculation T3", name="b")
    (tmp_path / "c.ann").write_bytes(b"")
    with pytest.raises(ShokenError, match=r"(?s)a.ann:4: T3 cannot point at a segment.*b.ann:6.*c.ann:1: there is no"):
        read_gold([tmp_path])


def test_folders_give_ids_and_facilities(tmp_path, caplog):
    document(tmp_path / "north", GOOD)
    document(tmp_path / "south", "")
    (tmp_path / "south" / "untouched.txt").write_text(TEXT, encoding="utf-8")
    assert [(r["id"], r["facility"]) for r in read_gold([tmp_path])] == [("north/a", "north"), ("south/a", "south")]
    assert "untouched.txt has no .ann" in caplog.text
    assert len(read_gold((tmp_path / "north").iterdir())) == len(read_gold([tmp_path / "north" / "a.txt"])) == 1


@pytest.mark.parametrize(("to", "name"), [("brat", ""), ("markup", "a.txt")])
def test_corrections_are_never_overwritten(tmp_path, to, name):
    document(tmp_path, GOOD)
    with pytest.raises(ShokenError, match="corrections"):
        write_annotated([{"id": "a", **parse("[影|F+]")}], to, tmp_path / name)
    assert read_gold([tmp_path])[0]["text"] == TEXT


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"text": "x" + TEXT}, "does not match"),
        ({"relations": [[0, 7]]}, "missing entity"),
        ({"relations": [[0, 0], [0, 1]]}, "leads back to itself"),
        ({"relations": []}, "leads to no finding"),
        ({"entities": [3]}, "well-formed"),
    ],
)
def test_records_are_checked_by_line(tmp_path, change, fault):
    path = tmp_path / "gold.jsonl"
    path.write_text(f"{json.dumps(parse(MARKUP))}\n\n{json.dumps(parse(MARKUP) | change)}\n", encoding="utf-8")
    with pytest.raises(ShokenError, match=f"gold.jsonl:3: .*{fault}"):
        read_gold([path])


def test_predictions_outside_the_schema_can_still_be_scored(tmp_path, caplog):
    path = tmp_path / "predicted.jsonl"
    path.write_text(json.dumps(parse(MARKUP) | {"relations": []}, ensure_ascii=False), encoding="utf-16")
    assert [record["text"] for record in read_annotated([path])] == [TEXT]
    assert "predicted.jsonl:1" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "annotated"),
    [
        ("a.txt", f"\n=== 1 | facility=A\n{MARKUP}", True),
        ("a.txt", f"=== 所見 ===\n{TEXT}", False),
        ("a.jsonl", json.dumps(parse(MARKUP)), True),
        ("a.jsonl", json.dumps({"text": TEXT}), False),
        ("a.txt", f"A title\n=== 1\n{MARKUP}", True),
        ("a.jsonl", json.dumps([parse(MARKUP)], indent=1), True),
        ("a.csv", "id,text\n1,影", False),
    ],
)
def test_telling_annotations_from_plain_reports(tmp_path, name, content, annotated):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert is_annotated(tmp_path / name) is is_annotated(tmp_path) is annotated
