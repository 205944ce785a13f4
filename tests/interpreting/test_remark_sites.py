import pytest


@pytest.mark.parametrize(
    ("markup", "sites"),
    [
        ("肝脏[正常|N]。", ["liver"]),
        ("脾、膵は[正常です|N]。", ["spleen", "pancreas"]),
        ("肝脏。[正常|N]。", []),
        ("[肝|S >1]见[囊肿|F+ 1]，[形态正常|N]。", []),
        ("肝脏及[脾脏正常|N]。", ["spleen"]),
    ],
)
def test_a_normal_remark_with_no_site_takes_its_subject(record, markup, sites):
    assert record(markup)["remarks"][0]["sites"] == sites
