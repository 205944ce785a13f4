"""Searches as people type them, and what a search says that it left out."""

import pytest

import shoken
from shoken.interpreting import interpret
from shoken.interpreting.study import is_chest_film
from shoken.languages.sentences import sentences
from shoken.schema.markup import parse
from shoken.store.filters import read_terms
from shoken.vocabulary import load_vocabulary

REPORTS = {
    "nodule": ("[右肺|S >1]に[12mm|R >1]の[結節|F+ 1]。[転移|D? >1]を疑う。", "0012"),
    "mass": ("[左肺|S >1]に[腫瘤|F+ 1]。", "P 7"),
    "liver": ("[肝|S >1]に[9mm|R >1]の[腫瘤|F+ 1]。", "７"),
    "nowhere": ("[結節|F+]あり。[嚢胞|F+]あり。", "P"),
}


@pytest.fixture(scope="module")
def db(tmp_path_factory, record):
    path = tmp_path_factory.mktemp("terms") / "a.duckdb"
    dated = [record(markup, id=name, patient_id=own, date="2023-05-01") for name, (markup, own) in REPORTS.items()]
    shoken.load(path, [*dated, record("[気胸|F+]", id="undated")])
    return path


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        *(
            ({"finding": t}, "nodule mass")
            for t in ("肺結節・腫瘤", "肺结节或肿块", "lung nodule or mass", "肺結節　腫瘤")
        ),
        *(({"site": term}, "nodule mass liver") for term in ("肺 肝", "肺肝", "lung and liver", "肝、肺")),
        ({"finding": "肝・左肺腫瘤"}, "mass liver"),
        ({"finding": "肺 結節"}, "nodule"),
        *(({"min_size": size}, "nodule") for size in ("1cm", "１０ｍｍ", "1.1 cm", "10", 10)),
        ({"patient": "００１２"}, "nodule"),
        ({"patient": "0012，7"}, "nodule liver"),
        ({"patient": "P 7"}, "mass"),
        ({"finding": "肺結節", "left_out": "site"}, "nowhere"),
        ({"finding": "肝嚢胞", "left_out": "site"}, "nowhere"),
        ({"finding": "腫瘤", "site": "左肺上葉", "left_out": "site"}, "mass"),
        ({"finding": "腫瘤", "min_size": 5, "left_out": "size"}, "mass"),
        ({"since": "2023", "left_out": "date"}, "undated"),
    ],
    ids=str,
)
def test_as_typed(found, filters, expected):
    assert sorted(found(**filters)) == sorted(expected.split())


@pytest.mark.parametrize(
    ("field", "text", "parts"),
    [
        ("finding", "すりガラス・充実性結節", "すりガラス結節|充実性結節"),
        ("finding", "左胸水または気胸", "左胸水|左気胸"),
        ("finding", "肺結節・胸水", "肺結節|胸水"),
        ("finding", "liver or kidney cyst", "liver cyst|kidney cyst"),
        ("finding", "左右肺結節", "左肺結節|右肺結節"),
        ("site", "右肺S1・S2", "右肺S1|右肺S2"),
        ("site", "右肺 左肺", "右肺|左肺"),
        *(("site", text, text) for text in ("肺S9/10", "右肺 上葉", "right upper lobe")),
        *(("finding", text, text) for text in ("mass effect", "石灰化 結節", "ぽよ・ぽよ")),
    ],
)
def test_alternatives_share_their_other_words(field, text, parts):
    assert [term.text for term in read_terms(field, text, load_vocabulary())] == parts.split("|")


def test_a_search_says_what_it_could_not_do(db):
    results = shoken.search(db, "結節", site="肺", patient="0012 P ００９９")
    assert (results.findings, results.without_site, results.unknown_patients) == (1, 1, ["0099"])
    assert "--left-out site" in results.summary
    for filters, cause in (({"since": "2024", "until": "2023"}, "date_range"), ({"min_size": "1kg"}, "size")):
        with pytest.raises(shoken.ShokenError) as error:
            shoken.search(db, **filters)
        assert error.value.cause == cause


@pytest.mark.parametrize(
    ("typed", "meant"), [("肺节结", "肺结节"), ("lung nodle", "lung nodule"), ("胸腔积夜", "胸腔积液")]
)
def test_the_obvious_term_is_suggested_first(db, typed, meant):
    assert shoken.search(db, typed).terms[0].close[0] == meant


def test_a_hit_has_the_certainty_of_what_matched(db):
    hits = [next(iter(shoken.search(db, term, site="右肺"))) for term in ("転移", "結節")]
    assert [(hit["matched"], hit["certainty"]) for hit in hits] == [("転移", "suspected"), (None, "present")]


@pytest.mark.parametrize("markup", ["[星形|C+ >1][結節|F+ 1]", "星形[結節|F+]", "[星形結節|F+]", "[星形|F+]結節"])
def test_a_users_term_is_found_however_it_was_cut(tmp_path, markup):
    (terms := tmp_path / "terms.csv").write_text("term,concept,parent\n星形結節,star_nodule,nodule\n", encoding="utf-8")
    record = interpret(parse(f"{markup}あり。[結節|F+]もある。"), load_vocabulary((terms,)))
    assert [graph["concept"] for graph in record["findings"]] == ["star_nodule", "nodule"]


@pytest.mark.parametrize(
    "parts",
    [
        ("肝：n.p\n", "胆：n. p.\n", "Rt. lung に結節。"),
        ("肝臓　　S6に8mmの低吸収域があり嚢胞の疑い\n", "腎臓　　左腎に5mmの結石と軽度の水腎症"),
        ("膵臓に明らかな腫瘤や主膵管の拡張なし\n", "脾臓に明らかな腫瘤や腫大は認めず"),
    ],
)
def test_a_sentence_is_one_line_of_a_template(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == [part.strip() for part in parts]


@pytest.mark.parametrize(
    ("markup", "film"),
    [
        ("两肺纹理增多，心影不大，纵隔淋巴结未见肿大。[建议CT增强扫描|A]。", True),
        ("心影增大，建议心脏超声检查。", True),
        ("胸部DR：右上肺结节。", True),
        ("心陰影拡大。造影CTでの精査をお勧めします。", True),
        ("肺窗示两肺纹理增多，心影不大。", False),
        ("肝脏回声均匀。", False),
        ("右膝关节正侧位：未见骨折。", False),
    ],
)
def test_a_chest_film_is_known_by_its_own_words(record, markup, film):
    assert is_chest_film(record(markup)) == film
