import pytest

from shoken.interpreting.context import facts
from shoken.vocabulary import load_vocabulary


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        # Each finding as f (findings only), i (impression only) or b (both).
        ("[右S1|S >1]に[8mm|R >1]の[結節|F+ 1]>>[右肺|S >2][結節|F+ 2]", "b"),
        ("[左下葉|S >1]に[浸潤影|F+ 1]>>[肺炎|F?]", "b"),
        ("[胆嚢|S >1]に[結石|F+ 1]。[左腎|S >2]に[嚢胞|F+ 2]>>[胆石|F+]", "bf"),
        ("[右肺|S >1]に[結節|F+ 1]>>[左肺|S >2][結節|F+ 2]", "fi"),
        ("[右肺|S >1]に[結節|F+ 1]>>[肺気腫|F+]", "fi"),
        ("[肝|S >1]に[嚢胞|F+ 1]>>[肝|S >2][転移|F+ 2]", "fi"),
        ("[肝|S >1]に[嚢胞|F+ 1]。[肝|S >2]に[腫瘤|F+ 2]>>[肝|S >3][転移|F+ 3]", "fb"),
        ("[肺|S >1]に[5mm|R >1][結節|F+ 1]>>[肺|S >2]に[20mm|R >2][結節|F+ 2]", "fi"),
        ("[右肺|S >1][結節|F+ 1]、[左肺|S >2][結節|F+ 2]>>[両肺|S >3][多発|Q >3][結節|F+ 3]", "bb"),
        ("[右肺|S >1][結節|F+ 1][不変|T- >1]、[右肺|S >2][結節|F+ 2][増大|T+ >2]>>[結節|F+ 3][増大|T+ >3]", "fb"),
        ("[胸水|F-]なし>>[胸水|F+]", "fi"),
        ("[右上葉|S >1]から[中葉|S >1]にまたがる[40mm|R >1]の[腫瘤|F+ 1]", "f"),
        ("[右上葉|S >1]と[右下葉|S >1]に[5mm|R >1]の[結節|F+ 1]", "ff"),
    ],
)
def test_one_finding_for_each_lesion(record, markup, expected):
    findings = record(markup)["lesions"]
    assert "".join("?fib"[f["in_findings"] + 2 * f["in_impression"]] for f in findings) == expected


def test_a_restatement_adds_what_only_it_says(record):
    markup = (
        "[肺|S >1]に[結節|F+ 1]>>[右上葉|S >2]の[9mm|R >2][結節|F+ 2]、[増大|T+ >2]、[肺癌|D? >2]疑い。[生検|A >2]を"
    )
    made = record(markup)
    (finding,), (advice,) = made["lesions"], made["advice"]
    assert advice["lesions"] == [1]
    assert (finding["site"], finding["size_mm"], finding["change"]) == ("lung_right_upper_lobe", 9, "increased")
    assert ([d["concept"] for d in finding["diagnoses"]], advice["examination"]) == (["lung_cancer"], "biopsy")


def test_the_likeness_data_names_only_concepts():
    data = facts("likeness")
    tables = [data["families"], *data["natures"].values(), data["overlaps"], data["apart"]]
    names = [name.lstrip("=") for table in tables for names in table.values() for name in names]
    assert [name for name in (*names, *data["overlaps"], *data["apart"]) if name not in load_vocabulary()] == []
