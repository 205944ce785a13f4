import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from shoken.cli import main
from shoken.evaluation.gold import read_gold
from shoken.formats.annotated import write_annotated

ROOT = Path(__file__).parents[2]
REPORTS = ROOT / "examples" / "reports.csv"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return err if status else out

    return run


def test_preannotate_correct_and_use_the_brat_folder(run):
    run("convert", REPORTS, "--to", "brat", "-o", "one")
    assert json.loads(run("evaluate", "one", "--json", "--checked"))["fgs"]["f1"] == 1
    shutil.copytree("one", "two")
    corrected = Path("two/000101.ann")
    corrected.write_bytes(corrected.read_bytes().replace(b"Negative", b"Positive"))

    agreed = json.loads(run("agreement", "one", "two", "--json", "--disagreements"))
    assert agreed["reports"] == 6
    assert {row["item"] for row in agreed["disagreements"]} == {"[胸水|F+]", "[胸水|F-]"}
    assert "Disagreements" in run("agreement", "one", "two", "--disagreements")

    first = json.loads(run("convert", "two").splitlines()[0])
    assert (first["id"], first["patient_id"], first["date"]) == ("000101", "0012", "2023-04-10")
    assert [g["certainty"] for g in first["findings"] if g["concept"] == "pleural_effusion"] == ["present"]
    assert "[胸水|F+]" in run("convert", "two", "--to", "markup")
    assert json.loads(run("stats", "two", "--json"))["reports"] == 6
    assert "segment > finding" in run("stats", "two")
    assert "corrections" in run("convert", REPORTS, "-o", "two", status=1)


def test_labelled_reports_keep_their_labels(run):
    Path("in.jsonl").write_text('{"id": "1", "findings": "双肺纹理增多。", "labels": ["PICC"]}', encoding="utf-8")
    run("convert", "in.jsonl", "-o", "out")
    (record,) = read_gold(["out"])
    assert record["labels"] == ["PICC"]
    assert record["entities"]


def test_piped_annotations_are_kept_and_piped_text_is_annotated(run, monkeypatch):
    def piped(text, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8"))
        return run("convert", "-", *arguments)

    markup = "=== 7\n胸水は[ありません|F?]。\n"
    assert piped(piped(markup), "--to", "markup") == markup
    assert "[胸水|F-]" in piped("胸水はありません。", "--to", "markup")


def test_a_fault_in_the_input_writes_nothing(run):
    Path("in.txt").write_text("=== 1\n[影|F+]\n=== 2\n[肝|S]\n", encoding="utf-8")
    assert "in.txt:4" in run("convert", "in.txt", "-o", "out", status=1)
    assert not Path("out").exists()


def test_select_writes_what_it_ranks(run):
    ranking = [json.loads(line) for line in run("select", REPORTS, "-n", 2, "--by", "RL", "-o", "next").splitlines()]
    written = {record["id"]: record for record in read_gold(["next"])}
    assert {row["id"]: row["score"] for row in ranking} == {name: len(r["text"]) for name, r in written.items()}
    assert all(record["entities"] for record in written.values())
    later = run("select", REPORTS, "--training", "next", "--by", "ooe").splitlines()
    assert len(later) == 4
    assert not {json.loads(line)["id"] for line in later} & set(written)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_analyze_compares_models_and_writes_an_inert_page(run):
    name = '"><script>病院</script>'
    # The shipped model makes no error on its own corpus, which would leave nothing to correlate.
    files = ["corpus/ja/lung-cancer-ct-01.txt", "corpus/ja/chest-teleradiology-01.txt", "benchmarks/data/new-style.txt"]
    gold = [record for file in files for record in read_gold([ROOT / file])[-12:]]
    gold = [{**record, "facility": name} if record["facility"] == "B" else record for record in gold]
    write_annotated(gold, "brat", Path("gold"))
    failed = {"status": "failed", "entities": [], "relations": [], "remarks": [], "findings": []}
    write_annotated([r | failed if i % 2 else r for i, r in enumerate(gold)], "jsonl", Path("half.jsonl"))
    arguments = ["analyze", "gold", "--model", "shipped", "--predictions", "half.jsonl", "--home", "A"]
    arguments += ["--training", ROOT / "corpus" / "ja" / "lung-cancer-ct-02.txt"]

    result = json.loads(run(*arguments, "--json", "-o", "page.html"))
    evaluated = json.loads(run("evaluate", "gold", "--json"))
    assert result["models"]["shipped"]["facilities"] == evaluated["facilities"]
    assert result["models"]["half"]["failed"] == 18
    assert result["mcnemar"][0]["p"] < 0.01
    assert all(own["fgs"]["r"] is not None for own in result["models"]["half"]["correlations"].values())

    page = Page("page.html")
    assert (page.tags.count("svg"), page.addresses, "script" in page.tags) == (4, [], False)
    assert name in page.text
    assert "結節" not in page.text
    assert "Macro without A" in run(*arguments)


def test_analyze_copes_with_one_report_and_no_facility(run):
    Path("gold.txt").write_text("=== 1\n[胸水|F-]はありません。\n", encoding="utf-8")
    model = json.loads(run("analyze", "gold.txt", "--json", "-o", "page.html"))["models"]["shipped"]
    assert (model["micro"]["fgs"], model["sd"]["fgs"]) == (1, None)
    assert "--training" in Page("page.html").text
