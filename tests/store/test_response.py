import json

import pytest

import shoken


def one(site, size, name="転移", n=1):
    return f"[{site}|S >{n}]に[{size}mm|R >{n}]の[{name}|F+ {n}]。\n"


def liver(size):
    return one("肝S7", size)


def node(size):
    return f"[#7|S >n][リンパ節|S n >2][転移|F+ 2]、[短径|I >r][{size}mm|R r >2]。\n"


GONE, BONE = "[肝S7|S >1]の[転移|F- 1]は[消失|T+ >1]。\n", "[腰椎|S >3]に[転移|F+ 3]。\n"


@pytest.fixture
def course(record, db):
    def load(*markups):
        facts = [{"patient_id": "p", "date": f"2024-0{n + 1}-01", "modality": "CT"} for n in range(len(markups))]
        shoken.load(db, [record(markup, **own) for markup, own in zip(markups, facts, strict=True)])
        return list(shoken.response(db))

    return load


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
        ([liver(9), liver(8)], "non-CR/non-PD", None),
        ([liver(20) + one("左腎", 30, "嚢胞", 2)], "baseline", 20),
        ([liver(30) + one("肝S2", 20, n=2) + one("肝S5", 15, n=3)], "baseline", 50),
        (["".join(one(s, 20, n=n) for n, s in enumerate(["肝", "肺", "脳", "副腎", "腎", "脾"], 1))], "baseline", 100),
        (["靶病灶：\n" + one("肝S7", 12, "结节") + "非靶病灶：\n" + one("左肺", 30, "转移", 2)], "baseline", 12),
    ],
)
def test_rules(course, studies, last, total):
    row = course(*studies)[-1]
    assert (row["response"], row["sum_mm"]) == (last, total)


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
