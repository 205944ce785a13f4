import pytest


@pytest.mark.parametrize(
    ("markup", "placement", "above_mm"),
    [
        ("[气管插管|F+]末端位于隆突下2cm。", "misplaced", -20),
        ("[气管插管|F+]末端位于隆突上4cm。", "in_place", 40),
        ("[气管插管|F+]尖端距隆突约1cm。", None, 10),
        ("[気管チューブ|F+]あり。先端は気管分岐部の4cm上方です。", "in_place", 40),
        ("[気管チューブ|F+]先端は気管分岐部より１ｃｍ尾側。", "misplaced", -10),
        ("[胃管|F+]末端位于贲门下8cm。", None, -80),
        ("[PICC|F+ 1]头端位于[右侧颈内静脉|S >1]。", "misplaced", None),
        ("[左内頸静脈|S >1]に[PICC|F+ 1]の先端あり。", "misplaced", None),
        ("[PICC|F+ 1]先端は[上大静脈|S >1]にある。", "in_place", None),
        ("[CVカテーテル|F+ 1]は[右内頸静脈|S >1]から挿入。", None, None),
        ("[中心静脉导管|F+ 1]经[右侧颈内静脉|S >1]置入。", None, None),
        ("[胃管|F+ 1]沿[食管|S >1]走行。", None, None),
        ("[胃管|F+ 1]末端位于[食管中段|S >1]。", "misplaced", None),
        ("[気管チューブ|F+]先端は右主気管支内にある。", "misplaced", None),
        ("[胸腔引流管|F+]脱出。", "misplaced", None),
        ("[胸腔引流管|F+]未见明显脱出。", None, None),
    ],
)
def test_where_a_device_lies(record, markup, placement, above_mm):
    [lesion] = record(markup)["lesions"]
    assert (lesion["placement"], lesion.get("tip", {}).get("above_mm")) == (placement, above_mm)


def test_a_distance_belongs_to_the_device_before_it(record):
    lesions = record("[胃管|F+]在位，[气管插管|F+]末端位于隆突上3cm。")["lesions"]
    assert [lesion.get("tip") for lesion in lesions] == [None, {"landmark": "carina", "above_mm": 30}]
