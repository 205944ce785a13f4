"""Short texts that release 0.1.0 misread. A line is ``text | claim; claim``, where + must hold and - must not."""

from pathlib import Path

import pytest

import shoken

LINES = [x for x in Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines() if " | " in x]
CASES = [(text.replace("⏎", "\n"), claims.split("; ")) for text, claims in (x.rsplit(" | ", 1) for x in LINES)]
FIELDS = {"size": "size_mm", "prev": "previous_size_mm", "solid": "solid_size_mm", "advice": "advice_days"}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    records = list(shoken.structure({"id": str(n), "patient_id": str(n), "text": c[0]} for n, c in enumerate(CASES)))
    shoken.load(path := tmp_path_factory.mktemp("cases") / "cases.duckdb", records)
    return path, records


def holds(claim, record, database):
    terms = dict(term.split("=") for term in claim.split())
    if "label" in terms:
        return terms["label"] in shoken.label(record["text"])["labels"]
    if "days" in terms:
        return int(terms["days"]) in [advice["interval_days"] for advice in record["advice"]]
    if "score" in terms:
        return terms["score"] in [f"{score['name']}:{score['value']}" for score in record["scores"]]
    count, exact = terms.pop("n", None), {FIELDS[key]: float(terms.pop(key)) for key in list(terms) if key in FIELDS}
    found = shoken.search(database, patient=record["id"], **terms)
    hits = [hit for hit in found if hit["finding"] and exact.items() <= hit.items()]
    return len(hits) == int(count) if count else bool(hits)


def test_nineteen_in_twenty_are_right(stored):
    database, records = stored
    wrong = [
        (text, claim)
        for (text, claims), record in zip(CASES, records, strict=True)
        for claim in claims
        if holds(claim[1:], record, database) != (claim[0] == "+")
    ]
    assert len({text for text, _ in wrong}) <= len(CASES) // 20, wrong


@pytest.mark.parametrize(
    "words", ["経過観察が推奨されます", "精査を要します", "フォローが勧められます", "再検が望まれる"]
)
def test_advice_needs_no_named_examination(words):
    (record,) = shoken.structure([f"脾に9mmの腫瘤を認めます。{words}。"])
    assert [advice["lesions"] for advice in record["advice"]] == [[1]]
