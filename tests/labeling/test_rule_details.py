"""A rule's tests of wording, side, size, severity, change and scores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.labeling import derive_labels, load_scheme


@pytest.fixture(scope="module")
def labels(record, tmp_path_factory):
    path = tmp_path_factory.mktemp("scheme") / "own.toml"

    def given_by(markup, *rules):
        tables = (
            f'[[labels]]\nname = "{n}"\nrules = [{{ concepts = ["abnormality"], {r} }}]\n' for n, r in enumerate(rules)
        )
        path.write_text("".join(tables), encoding="utf-8")
        return [int(name) for name in derive_labels(record(markup), load_scheme(path))["labels"]]

    return given_by


@pytest.mark.parametrize(
    ("rule", "template", "fits", "does_not"),
    [
        ('sides = ["left"]', "[{}|S >1][气胸|F+ 1]。", "双侧", "右侧"),
        ('sides = ["both"]', "[{}|S >1][气胸|F+ 1]。", "双侧", "左侧"),
        ('severities = ["moderate", "severe"]', "[{}|R >1][胸腔积液|F+ 1]。", "大量", "少量"),
        ('changes = ["new", "increased"]', "[結節|F+ 1]は[{}|T+ >1]。", "増大", "縮小"),
        ("min_size_mm = 8", "[结节|F+ 1]，[{}|R >1]。", "大于1cm", "小于10mm"),
        ("below_size_mm = 6", "[结节|F+ 1]，[{}|R >1]。", "小于6mm", "0.6cm"),
        ('scores = ["bi_rads=4a"]', "[左乳|S >1][肿块|F+ 1]，BI-RADS {}类。", "4A", "3"),
        ('scores = ["cad_rads=4a"]', "[冠状动脉|S >1][狭窄|F+ 1]。CAD-RADS {}。", "4A", "2"),
        ('words = ["浸潤"]', "[{}|F+]あり。", "浸潤影", "コンソリデーション"),
        ('except_words = ["ggn"]', "[{}|F+]あり。", "すりガラス結節", "ＧＧＮ"),
    ],
)
def test_each_key(labels, rule, template, fits, does_not):
    assert [labels(template.format(word), rule) for word in (fits, does_not)] == [[0], []]


def test_all_keys_must_fit_one_finding(labels):
    markup = "[右侧|S >1][大量|R >1][胸水|F+ 1]，[左侧|S >2][少量|R >2][胸水|F+ 2]。"
    assert labels(markup, *(f'sides = ["{side}"], severities = ["severe"]' for side in ("left", "right"))) == [1]


@given(st.integers(1, 99), st.integers(1, 99), st.booleans())
def test_a_limit_puts_each_size_on_one_side(labels, size, limit, in_centimetres):
    markup = f"[结节|F+ 1]，[{f'{size / 10}cm' if in_centimetres else f'{size}mm'}|R >1]。"
    assert labels(markup, f"below_size_mm = {limit}", f"min_size_mm = {limit}") == [int(size >= limit)]


def test_an_unstated_detail_fits_no_test_of_it(labels):
    assert labels("[结节|F+]。", 'sides = ["left"]', "below_size_mm = 6", 'severities = ["mild"]') == []


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('sides = ["L"]', "choose from left, right, both"),
        ('changes = ["bigger"]', "choose from new, increased"),
        ('min_size_mm = "8"', "must be a number"),
        ("min_size_mm = 8, below_size_mm = 6", "no size fits"),
        ('scores = ["BI-RADS 4"]', "bi_rads=4a"),
        ('scores = ["birads=4"]', "choose from .*bi_rads"),
        ('scores = ["bi_rads=7"]', 'no value "7"'),
    ],
)
def test_a_test_that_can_never_fit_is_refused(labels, rule, message):
    with pytest.raises(shoken.ShokenError, match=message):
        labels("[结节|F+]。", rule)


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        ("[左下肺野|S >1]に[浸潤影|F+ 1]あり。", ["Lung Opacity"]),
        ("[左下肺|S >1][盘状肺不张|F+ 1]。", ["Atelectasis"]),
        ("[ペースメーカー|F+]留置後。[肺野|S >1]に[異常|F- 1]なし。", ["No Finding", "Support Devices"]),
        ("[肺野|S >1]に[異常|F- 1]なし。診断：[異常所見|F-]なし。", ["No Finding"]),
    ],
)
def test_chexpert_labels_what_is_named(record, markup, wanted):
    assert derive_labels(record(markup), load_scheme("chexpert"))["labels"] == wanted
