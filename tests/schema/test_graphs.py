import pytest

from shoken.errors import LimitError
from shoken.schema.graphs import is_size
from shoken.schema.markup import parse


def graphs(markup):
    record = parse(markup)
    return [" ".join(record["entities"][i]["text"] for i in graph["entities"]) for graph in record["findings"]]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[腹水|F-]なし", ["腹水"]),
        ("[肝|S >a]の[S3|S a >1]と[脾|S >1]に[嚢胞|F+ 1]", ["嚢胞 肝 S3", "嚢胞 脾"]),
        ("[縦隔|S >n]、[肺門|S >n][リンパ節|S n >1][腫大|F- 1]", ["腫大 縦隔 リンパ節", "腫大 肺門 リンパ節"]),
        ("[4mm|R >1]と[6mm|R >1]の[結石|F+ 1]", ["結石 4mm", "結石 6mm"]),
        ("[長径|I >a][9mm|R a >1][短径|I >b][4mm|R b >1]の[結節|F+ 1]", ["結節 長径 9mm 短径 4mm"]),
        ("[径|I >a][9mm|R a >1]と[径|I >b][4mm|R b >1]の[結節|F+ 1]", ["結節 径 9mm", "結節 径 4mm"]),
        ("[少量|R >1]、[30HU|R >1]の[胸水|F+ 1]", ["胸水 少量 30HU"]),
        ("[肝|S >1]と[脾|S >1]に[8mm|R >1]の[嚢胞|F+ 1]", ["嚢胞 肝 8mm", "嚢胞 脾 8mm"]),
        ("[肝|S >1]と[脾|S >1]に各[8mm|R >1]、[3mm|R >1]の[嚢胞|F+ 1]", ["嚢胞 肝 8mm", "嚢胞 脾 3mm"]),
        (
            "[肝|S >1]に[8mm|R >1]と[5mm|R >1]、[脾|S >1]に[3mm|R >1]、[腎|S >1]にも[嚢胞|F+ 1]",
            ["嚢胞 肝 8mm", "嚢胞 肝 5mm", "嚢胞 脾 3mm", "嚢胞 腎"],
        ),
        ("[8mm|R >1]の[嚢胞|F+ 1]が[肝|S >1]に、[脾|S >1]には[3mm|R >1]", ["嚢胞 8mm 肝", "嚢胞 脾 3mm"]),
        ("[主动脉|S >1,2][迂曲|F+ 1]、[硬化|F+ 2]", ["迂曲 主动脉", "硬化 主动脉"]),
    ],
)
def test_graph_rules(markup, expected):
    assert graphs(markup) == expected


def test_a_size_is_a_length_in_any_spelling():
    assert all(map(is_size, ["１２ｍｍ大", "1.5 CM", "3㎝", "18×15mm", "2厘米"]))
    assert not any(map(is_size, ["少量", "30HU", "40cm3", "12㎤", "○mm"]))


def test_an_endless_path_is_refused():
    with pytest.raises(LimitError, match="50 segments"):
        parse("".join(f"[肺|S a{i} >a{i + 1}]" for i in range(60)) + "[結節|F+ a60]")


def test_paths_that_multiply_are_refused():
    levels = "".join(f"[右|S a{i} >a{i + 1},b{i + 1}][左|S b{i} >a{i + 1},b{i + 1}]" for i in range(12))
    with pytest.raises(LimitError, match="segment paths"):
        parse(levels + "[肺|S a12 >1][肝|S b12 >1][結節|F+ 1]")
