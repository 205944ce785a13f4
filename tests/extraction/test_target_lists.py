import pytest

from shoken.extraction.target_lists import with_listed_lesions
from shoken.interpreting import interpret
from shoken.schema.marks import annotations, marks_of
from shoken.schema.markup import parse
from shoken.vocabulary import load_vocabulary


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "1. [肝S5|S >1] [31→20mm|R >1]\n2. [左副腎|S >1][転移|F+ 1] [18→12mm|R >1]\n3. [右肺S6|S >1] [9→7mm|R >1]",
            [("lesion", "liver_s5", 20), ("adrenal_metastasis", "adrenal_gland", 12), ("lesion", "lung_right_s6", 7)],
        ),
        (
            "標的病変\n1) [肝S4|S >1] [24mm|R >1]\n2) [脾|S >1][腫瘤|F+ 1] [11mm|R >1]",
            [("lesion", "liver_s4", 24), ("mass", "spleen", 11)],
        ),
        (
            "[肝|S >a,b][転移|F+ 1]\n・[S5|S a >1] [31→20mm|R >1]\n・[S2|S b >1] [9→7mm|R >1]",
            [("liver_metastasis", "liver_s5", 20), ("liver_metastasis", "liver_s2", 7)],
        ),
    ],
)
def test_each_line_is_a_lesion_at_its_own_site(markup, expected):
    given = parse(markup)
    marks = annotations(given["text"], with_listed_lesions(given["text"], marks_of(given)))
    lesions = interpret({"text": given["text"], **marks}, load_vocabulary())["lesions"]
    assert [(lesion["concept"], lesion["site"], lesion["size_mm"]) for lesion in lesions] == expected
