import pytest

import shoken
from shoken.labeling import load_scheme, shipped_schemes
from shoken.labeling.rule_matching import harmless_labels
from shoken.vocabulary import load_vocabulary

OWN = """
[[labels]]
name = "气胸"
english = "Pneumothorax"
parent = "胸膜"
rules = [{ concepts = ["pneumothorax"] }]
"""


def test_shipped_schemes():
    assert shipped_schemes() == ["ccxrd", "chexpert"]
    scheme = load_scheme()
    assert (len(scheme.names), len(scheme.parents), scheme.normal) == (14, 7, "未见明显异常")
    assert len(load_scheme("CheXpert").names) == 14


def test_a_scheme_of_ones_own(tmp_path):
    path = tmp_path / "own.toml"
    path.write_bytes(OWN.replace("\n", "\r\n").encode("utf-8-sig"))
    record = shoken.label("右侧气胸。", scheme=path)
    assert (record["labels"], record["parents"], record["scheme"]) == (["气胸"], ["胸膜"], "own")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (OWN.replace('"pneumothorax"', '"pnuemothorax"'), "Did you mean pneumothorax"),
        (OWN.replace("concepts", "concept"), 'unknown key "concept"'),
        (OWN.replace('["pneumothorax"]', '"pneumothorax"'), "must be a list"),
        (OWN.replace("] }", '], sites = ["nodule"] }'), 'unknown site "nodule"'),
        (OWN + OWN, "defined twice"),
        ('normal = "x"' + OWN, "not among the labels"),
        ("[[labels]]\nname = 'a'", "has no rules"),
        ("", "at least one"),
        ("labels = [", "own.toml"),
    ],
)
def test_a_faulty_scheme_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "own.toml").write_text(content, encoding="utf-8")
    with pytest.raises(shoken.ShokenError, match=message):
        shoken.label("气胸。", scheme=tmp_path / "own.toml")


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(shoken.ShokenError, match="ccxrd, chexpert"):
        load_scheme("mimic")


def test_only_harmless_labels_stand_beside_the_normal_one(tmp_path):
    assert harmless_labels(load_scheme(), load_vocabulary()) == ["PICC"]
    (tmp_path / "own.toml").write_text(
        """harmless = [{ concepts = ["device"], except_concepts = ["metal_object"] }]
        labels = [
            { name = "tube", rules = [{ concepts = ["=catheter"] }] },
            { name = "metal", rules = [{ concepts = ["metal_object"] }] },
            { name = "local", rules = [{ concepts = ["a_sites_own_concept"] }] },
            { name = "bare" },
        ]""",
        encoding="utf-8",
    )
    assert harmless_labels(load_scheme(tmp_path / "own.toml"), load_vocabulary()) == ["tube"]
