"""JSON Lines, CSV, the database, the page and the labels say the same of every lesion, whatever the model reads."""

import csv
import json
import random
from pathlib import Path

import duckdb
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shoken.cli import main
from shoken.schema.markup import read_markup
from shoken.store.bulk import fetch_dicts

CORPUS = Path(__file__).parents[2] / "corpus"
FIELDS = (
    *("number", "certainty", "concept", "site", "side", "size_mm", "previous_size_mm", "solid_size_mm"),
    *("short_axis_mm", "size_below_mm", "change", "severity", "start", "end"),
)
FILES = {language: sorted((CORPUS / language).glob("*.txt")) for language in ("ja", "zh")}


@st.composite
def reports(draw):
    """Sentences of two reports, some left out and the rest shuffled, so that they mean something new."""
    files, chance = FILES[draw(st.sampled_from(sorted(FILES)))], random.Random(draw(st.integers(0, 2**32)))
    text = "".join(chance.choice(list(read_markup(chance.choice(files))))["text"] for _ in range(2))
    sentences = text.split("。")
    return draw(st.sampled_from(["。", "\n", "。\n"])).join(chance.sample(sentences, len(sentences) // 2 + 1))


def command(*arguments):
    try:
        main(list(map(str, arguments)))
    except SystemExit as stop:
        if stop.code:
            raise


def cells(lesion, text="text"):
    return [lesion[text].lstrip("'"), *("" if lesion[name] is None else str(lesion[name]) for name in FIELDS)]


def as_numbers(rows):
    return [[cell.removesuffix(".0") for cell in row] for row in rows]


@settings(max_examples=8)
@given(texts=st.lists(reports(), min_size=3, max_size=5))
@example(
    texts=[
        "新たな結節は認めません。",
        "結節(8mm→14mm)",
        "右肺に結節あり。\n診断：右肺結節。",
        "两肺纹理增多。未见胸腔积液。",
    ]
)
def test_every_output_has_the_same_lesions(bare_server, browser, tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("agree")
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    (source := folder / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    for name in ("out.jsonl", "out.csv", "out.duckdb"):
        command("structure", source, "-o", folder / name)
    command("label", source, "-o", folder / "labels.jsonl")
    records, labelled = (
        list(map(json.loads, (folder / name).read_bytes().splitlines())) for name in ("out.jsonl", "labels.jsonl")
    )
    expected = as_numbers([record["id"], *cells(lesion)] for record in records for lesion in record["lesions"])

    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        table = [[row["id"], *cells(row, "finding")] for row in csv.DictReader(file) if row["finding"]]
    assert as_numbers(table) == expected

    with duckdb.connect(folder / "out.duckdb", read_only=True) as connection:
        stored = fetch_dicts(connection, "FROM report_findings ORDER BY report_id, number")
    assert as_numbers([row["report_id"], *cells(row, "finding")] for row in stored) == expected

    for record, labels in zip(records, labelled, strict=True):
        assert labels["lesions"] == record["lesions"]
        for name, signs in (("evidence", ("present", "suspected")), ("denied", ("absent", "no_other"))):
            for evidence in (e for own in labels[name].values() for e in own if e.get("lesion")):
                lesion = record["lesions"][evidence["lesion"] - 1]
                said = [lesion, *lesion["diagnoses"], *lesion["components"], *lesion["restatements"]]
                assert evidence["certainty"] not in signs or any(part["certainty"] in signs for part in said)

    served = bare_server.post("/structure", {"reports": rows}).json["records"]
    assert [record["lesions"] for record in served] == [record["lesions"] for record in records]
    with browser.new_page(locale="en") as page:
        page.goto(bare_server.link)
        page.wait_for_selector("#view > *")
        for record in served:
            assert page.evaluate(LISTED, record) == {
                f"lesion-{x['number']}": [x["text"], x["certainty"], x["change"]] for x in record["lesions"]
            }


#: What the page's list of findings shows for a record.
LISTED = """async (record) => {
  const { findingList } = await import(new URL("report/findings.js", document.querySelector("script[src]").src));
  const kind = (badge) => [...(badge?.classList ?? [])].find((name) => name !== "badge");
  const row = (item) => [item.dataset.focus, [
    item.querySelector("b").textContent,
    kind(item.querySelector(".name .badge")) ?? "present",
    kind(item.querySelector(".measures .badge")) ?? null,
  ]];
  return Object.fromEntries([...findingList(record, null, () => {}).querySelectorAll("[data-focus]")].map(row));
}"""
