"""Look-ups, and a user's own files."""

from pathlib import Path

import pytest

from shoken.errors import ShokenError
from shoken.languages.folding import fold
from shoken.schema.markup import parse
from shoken.vocabulary import KINDS, Query, describe, load_vocabulary

VOCABULARY = load_vocabulary()


@pytest.mark.parametrize(
    "term",
    [
        "すりガラス結節",
        "GGN",
        "ＧＧＯ nodule",
        "磨玻璃结节",
        "磨玻璃結節",
        "Ground glass nodule",
        "ground_glass_nodule",
    ],
)
def test_synonyms_are_one_concept(term: str) -> None:
    assert VOCABULARY.lookup(term) == "ground_glass_nodule"


def test_trees() -> None:
    assert VOCABULARY.is_a("ground_glass_nodule", "nodule")
    assert {"lung_right_lower_lobe", "lung_right", "lung"} <= set(VOCABULARY.ancestors("lung_right_s6"))
    assert "lung_right_s6" in VOCABULARY.descendants("lung")
    assert not VOCABULARY.is_a("liver_s6", "lung")
    assert not VOCABULARY.is_a(None, "lung")
    assert not VOCABULARY.is_a("from_another_vocabulary", "lung")


def test_names_and_terms() -> None:
    assert [VOCABULARY.name("pleural_effusion", language) for language in ("ja", "zh", "en", "ko")] == [
        "胸水",
        "胸腔积液",
        "pleural effusion",
        "pleural effusion",
    ]
    assert VOCABULARY.terms[fold("結節")] == "finding"
    assert set(VOCABULARY.terms.values()) == set(KINDS)
    assert all(fold(term) == term for term in VOCABULARY.terms)
    assert "肺癌" in VOCABULARY.spellings("ja", "diagnosis")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("右肺S6", Query(None, "lung_right_s6", "right")),
        ("肝S6", Query(None, "liver_s6")),
        ("S6", Query()),
        ("肺", Query(None, "lung")),
        ("right lower lobe", Query(None, "lung_right_lower_lobe", "right")),
        ("左", Query(side="left")),
        ("肺結節", Query("nodule", "lung")),
        ("lung nodules", Query("nodule", "lung")),
        ("liver_metastasis", Query("liver_metastasis", "liver")),
        ("腫瘤", Query("mass")),
        ("肿瘤", Query("neoplasm")),
        ("右のなにか", Query()),
        ("", Query()),
    ],
)
def test_resolve(text: str, expected: Query) -> None:
    assert VOCABULARY.resolve(text) == expected


def test_suggestions() -> None:
    assert VOCABULARY.suggest("pnuemothorax")[0] == "pneumothorax"
    assert "ground_glass_nodule" in VOCABULARY.suggest("すりがらす結節")
    assert VOCABULARY.suggest("☃") == []


@pytest.mark.parametrize(("name", "separator"), [("terms.tsv", "\t"), ("terms.csv", ",")])
def test_user_terms_and_concepts(tmp_path: Path, name: str, separator: str) -> None:
    rows = [
        "term,concept,parent,site",
        "# ours",
        "モヤ影|もや影,ground_glass_opacity",
        "星形結節,star_nodule,nodule,lung",
    ]
    path = tmp_path / name
    path.write_text("\r\n".join(rows).replace(",", separator), encoding="utf-8-sig")
    vocabulary = load_vocabulary((path,))
    record = parse("[もや影|F+]と[右星形結節|F+]。")
    describe(record, vocabulary)
    assert [(g["concept"], g["site"]) for g in record["findings"]] == [
        ("ground_glass_opacity", None),
        ("star_nodule", "lung_right"),
    ]
    assert vocabulary.is_a("star_nodule", "nodule")
    assert vocabulary.terms[fold("星形結節")] == "finding"
    assert vocabulary.fingerprint != VOCABULARY.fingerprint
    assert "star_nodule" not in VOCABULARY
    assert load_vocabulary((path,)) is vocabulary


def test_an_edited_file_is_read_again_and_overrides_shipped_terms(tmp_path: Path) -> None:
    path = tmp_path / "terms.csv"
    for concept in ("mass", "cyst"):
        path.write_text(f"term,concept\n結節,{concept}\n", encoding="utf-8")
        assert load_vocabulary((path,)).lookup("結節") == concept


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"term,concept,colour\n", ':1: unknown column "colour"'),
        (b"term\nx\n", ":1: the header needs"),
        (b"term,concept\n\nx,nodul\n", ':3: unknown concept "nodul"'),
        (b"term,concept\n,nodule\n", ":2: a row needs"),
        (b"term,concept\nx,nodule,y\n", ":2: the row has more cells"),
        (b"term,concept,parent\nx,mine,nowhere\n", ':2: unknown concept "nowhere"'),
        (b"term,concept,parent\nx,lesion,nodule\n", ':2: the concept "lesion" cannot be a kind of itself'),
        (b"term,concept,parent\nx,My Id,nodule\n", ":2: the id"),
        (b"term,concept,parent,site\nx,mine,nodule,mass\n", ":2: the site"),
        (b"term,concept,language\nx,nodule,jp\n", ':2: unknown language "jp"'),
        ("term,concept\n結節,nodule\n".encode("cp932"), ":2: a vocabulary file must be UTF-8"),
    ],
)
def test_faults_name_file_and_line(tmp_path: Path, content: bytes, message: str) -> None:
    path = tmp_path / "terms.csv"
    path.write_bytes(content)
    with pytest.raises(ShokenError) as caught:
        load_vocabulary((path,))
    assert f"{path}{message}" in str(caught.value)


def test_missing_file(tmp_path: Path) -> None:
    with pytest.raises(ShokenError, match="cannot read"):
        load_vocabulary((tmp_path / "none.csv",))
