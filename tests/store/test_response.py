import datetime
import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.formats.response_plots import plots_of
from shoken.patients.recist import assess
from shoken.patients.series import Series
from shoken.patients.timelines import Study
from shoken.vocabulary import load_vocabulary


def one(site, size, name="転移", n=1):
    return f"[{site}|S >{n}]に[{size}mm|R >{n}]の[{name}|F+ {n}]。\n"


def liver(size):
    return one("肝S7", size)


def node(size):
    return f"[#7|S >n][リンパ節|S n >2][転移|F+ 2]、[短径|I >r][{size}mm|R r >2]。\n"


GONE, BONE = "[肝S7|S >1]の[転移|F- 1]は[消失|T+ >1]。\n", "[腰椎|S >3]に[転移|F+ 3]。\n"


@pytest.fixture
def course(record, db):
    def load(*markups, patient="p"):
        facts = [{"patient_id": patient, "date": f"2024-0{n + 1}-01", "modality": "CT"} for n in range(len(markups))]
        shoken.load(db, [record(markup, **own) for markup, own in zip(markups, facts, strict=True)])
        return list(shoken.response(db))

    return load


@pytest.fixture
def assessed(record):
    def run(markups, modality="CT"):
        records = (record(markup, patient_id="p", modality=modality) for markup in markups)
        studies = (Study(n, own, datetime.date(2024, n, 1)) for n, own in enumerate(records, 1))
        return assess(Series(studies, load_vocabulary()))

    return run


@pytest.mark.parametrize(
    ("studies", "last", "total"),
    [
        ([liver(50), liver(35)], "PR", 35),
        ([liver(50), liver(36)], "SD", 36),
        ([liver(50), liver(60)], "PD", 60),
        ([liver(20), liver(24)], "SD", 24),
        ([liver(50), liver(25), liver(30)], "PD", 30),
        ([liver(20), GONE], "CR", 0),
        ([liver(20) + node(16), GONE + node(9)], "CR", 9),
        ([liver(20) + node(12), GONE + node(11)], "PR", 0),
        ([liver(20) + BONE, GONE + BONE], "PR", 0),
        ([liver(20), "[肝S7|S >1]の[転移|F+ 1]は[縮小|T+ >1]し計測困難。"], "PR", 5),
        ([liver(20) + node(20), liver(18)], "NE", None),
        ([liver(30) + node(15), liver(55)], "PD", None),
        ([liver(50), liver(30) + "[左副腎|S >2]に[転移|F+ 2]が[出現|T+ >2]。"], "PD", 30),
        ([liver(20) + BONE, liver(20) + "[腰椎|S >3]の[転移|F+ 3]は明らかに[増大|T+ >3]。"], "PD", 20),
        ([liver(10)], "baseline", 10),
        ([node(15)], "baseline", 15),
        ([node(14), node(9)], "CR", None),
        ([node(14), node(10)], "non-CR/non-PD", None),
        ([node(20), "[#7|S >1][リンパ節|F+ 1]は[22×14mm|R >1]に[縮小|T+ >1]。"], "PR", 14),
        ([liver(20) + "[腰椎|S >2]に[30mm|R >2]の[造骨性|C+ >2][転移|F+ 2]。"], "baseline", 20),
        ([liver(20) + "[腰椎|S >2]に[30mm|R >2]の[溶骨性|C+ >2][転移|F+ 2]。"], "baseline", 50),
        ([liver(20) + one("右", 30, "癌性胸水", 2)], "baseline", 20),
        ([liver(20), liver(3)], "PR", 3),
        ([liver(25), liver(30)], "PD", 30),
        ([liver(30), liver(35)], "SD", 35),
        ([liver(50), liver(55), liver(60)], "PD", 60),
        ([liver(20), GONE, liver(4)], "PD", 4),
        ([liver(20) + node(16), GONE + node(9), liver(4) + node(9)], "PD", 13),
        ([liver(30), liver(20) + "[右肺|S >2]に[3mm|R >2]の[結節|F+ 2]が[出現|T+ >2]。"], "PR", 20),
        ([liver(30) + one("肝S2", 20, n=2) + one("肝S5", 12, n=3), GONE.replace("S7", "")], "CR", 0),
        ([liver(30) + one("肝S2", 20, n=2), GONE + one("肝S2", 20, n=2)], "PR", 20),
        ([liver(30) + one("肝S2", 20, n=2), "[肝|S >1][転移|F+ 1]は[縮小|T+ >1]。"], "NE", None),
        ([liver(9), liver(8)], "non-CR/non-PD", None),
        ([liver(20) + one("左腎", 30, "嚢胞", 2)], "baseline", 20),
        ([liver(30) + one("肝S2", 20, n=2) + one("肝S5", 15, n=3)], "baseline", 50),
        (["".join(one(s, 20, n=n) for n, s in enumerate(["肝", "肺", "脳", "副腎", "腎", "脾"], 1))], "baseline", 100),
        (["靶病灶：\n" + one("肝S7", 12, "结节") + "非靶病灶：\n" + one("左肺", 30, "转移", 2)], "baseline", 12),
    ],
)
def test_rules(assessed, studies, last, total):
    row = assessed(studies)[-1]
    assert (row["response"], row["sum_mm"]) == (last, total)


@pytest.mark.parametrize(("modality", "size", "total"), [("CT", 19, 19), ("CR", 19, None), ("CR", 20, 20)])
def test_a_radiograph_measures_from_20_mm(assessed, modality, size, total):
    assert assessed([one("右肺", size)], modality)[0]["sum_mm"] == total


@given(st.integers(10, 99), st.lists(st.integers(1, 150), min_size=1, max_size=5), st.booleans())
def test_any_course_of_one_target_follows_the_arithmetic(assessed, baseline, later, cyst):
    sizes = [baseline, *later]
    rows = assessed([f"標的病変\n{liver(size)}\n" + one("左腎", size + 3, "嚢胞", 2) * cyst for size in sizes])
    assert [row["sum_mm"] for row in rows] == sizes
    for at, size in enumerate(later, 1):
        nadir = min(sizes[:at])
        grown = size - nadir >= 5 and 5 * size >= 6 * nadir
        assert rows[at]["response"] == ("PD" if grown else "PR" if 10 * size <= 7 * baseline else "SD")


def test_a_baseline_alone_starts_a_new_line(course, db, run):
    course(liver(30), liver(60), liver(40))
    rows = run("response", db, "--patient", "p", "--baseline", "2024-02-01", "--json").out.splitlines()
    assert [(row["sum_mm"], row["response"]) for row in map(json.loads, rows)] == [(60, "baseline"), (40, "PR")]
    run("response", db, "--patient", "p", "--forget-targets")
    assert [row["response"] for row in shoken.response(db)] == ["baseline", "PD", "PD"]


def test_errors_name_their_cause(course, db):
    course(liver(30) + BONE)
    with pytest.raises(shoken.ShokenError, match="no size for lesion 2"):
        shoken.choose_targets(db, "p", [1, 2])
    with pytest.raises(shoken.ShokenError, match="no study with"):
        shoken.choose_targets(db, "p", None, baseline="2020-01-01")
    with pytest.raises(shoken.ShokenError, match="patient q"):
        shoken.response(db, patient="q")


def test_plots(course, db, run, tmp_path):
    course(liver(50), liver(30), liver(40), liver(10), patient="<a>&")
    course(liver(20), liver(22), patient="b")
    course(liver(20), patient="c")
    run("response", db, "--plot", path := tmp_path / "plots.svg")
    titles = [title.text for title in ElementTree.parse(path).iterfind(".//{*}title")]
    # The waterfall is worst first and stops at progression; the spider goes on.
    assert titles == ["b SD +10%", "<a>& PR -40%", "<a>& PR -80%", "b SD +10%"]
    assert plots_of(shoken.response(db, patient="c")) == {}


def test_a_choice_is_kept_and_erased(course, db, run, sql, tmp_path):
    course(liver(50) + node(20), liver(30) + node(22) + "総合効果SD。")
    last = json.loads(run("response", db, "--patient", "p", "--target", 1, "--json").out.splitlines()[-1])
    assert (last["response"], last["stated"], last["targets_by"]) == ("PR", "SD", "person")
    assert "PR" in run("response", db).out
    run("response", db, "-o", tmp_path / "r.xlsx")
    run("delete", db, "--patient", "p")
    assert sql("FROM recist_targets") == []


def test_through_the_model(db):
    texts = [f"靶病灶：\n1.肝S7转移灶，长径{a}mm。\n2.右肺下叶结节，长径{b}mm。" for a, b in [(40, 20), (25, 12)]]
    rows = [{"id": str(n), "patient_id": "p", "date": f"2024-0{n}-01", "text": x} for n, x in enumerate(texts, 1)]
    shoken.load(db, shoken.structure(rows))
    assert [(r["sum_mm"], r["response"]) for r in shoken.response(db)] == [(60, "baseline"), (37, "PR")]


@pytest.mark.parametrize(
    "studies",
    [
        [
            ("標的病変\n#1 右肺上葉腫瘤 42mm\n#2 肝S6転移 28mm", 70, "baseline"),
            ("標的病変\n#1 右肺上葉腫瘤 42→27mm\n#2 肝S6転移 28→18mm\n新病変なし。", 45, "PR"),
            ("標的病変\n#1 右肺上葉腫瘤 34mm（前回27mm）\n#2 肝S6転移 20mm（前回18mm）", 54, "PD"),
        ],
        [
            ("左下葉に長径36mmの腫瘤を認め、肺癌と考えます。左副腎に22mmの転移を認めます。", 58, "baseline"),
            ("左下葉の原発巣は28mmです。副腎は撮像範囲外です。", None, "NE"),
            ("左下葉の原発巣は28mmで不変です。左副腎転移は19mm。第3腰椎に骨転移が出現しています。", 47, "PD"),
        ],
        [
            ("左肺上叶见肿块，大小约5.1cm×4.0cm，考虑肺癌。右肾囊肿，直径约3cm。", 51, "baseline"),
            ("左肺上叶肿块较前略缩小，现约4.6cm×3.5cm。右肺下叶新见斑片影，考虑炎症。", 46, "SD"),
            ("左肺上叶肿块较前增大，现约5.8cm×4.4cm。", 58, "PD"),
        ],
    ],
)
def test_series_through_the_model(db, studies):
    rows = [{"id": str(n), "patient_id": "p", "date": f"2024-0{n}-01", "text": s[0]} for n, s in enumerate(studies, 1)]
    shoken.load(db, shoken.structure(rows))
    assert [(r["sum_mm"], r["response"]) for r in shoken.response(db)] == [study[1:] for study in studies]
