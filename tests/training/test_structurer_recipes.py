import json
import shutil
import subprocess
import sys
from dataclasses import replace
from math import ceil
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, pre_tokenizers

from shoken import correct, search
from shoken.evaluation.model_scores import evaluate_structurer
from shoken.extraction.label_set import LabelSet
from shoken.extraction.structurer import load_structurer
from shoken.schema.marks import marks_of, violations
from shoken.schema.markup import parse, render
from shoken.training import loop
from shoken.training.batches import choose_features
from shoken.training.finetuning import fine_tune
from shoken.training.onnx_export import save_structurer
from shoken.training.recipe import Recipe, Schedule, choose_recipe
from shoken.training.samples import samples_of
from shoken.training.structurer_training import fit_structurer, train_structurer
from shoken.training.torch_network import StructurerModel
from shoken.vocabulary import load_vocabulary

SMALL = Recipe(embedding=32, hidden=32, layers=1, span_width=32, pair_width=32, dropout=0.05, quantize=False)


def quick(recipe, **settings):
    settings = {"epochs": 90, "batch_size": 6, "learning_rate": 3e-3, "head_learning_rate": 1e-2} | settings
    return replace(recipe, augmentation=0).rescheduled(**settings)


@pytest.fixture(scope="module", params=["characters", "paper", "joint", "slow"])
def trained(request, records, tiny_encoder, slow_encoder, tmp_path_factory):
    recipes = {
        "characters": SMALL,
        "paper": choose_recipe("paper", str(tiny_encoder)),
        "joint": choose_recipe("joint", str(tiny_encoder)),
        "slow": choose_recipe("joint", str(slow_encoder)),
    }
    folder = tmp_path_factory.mktemp(request.param)
    return folder, train_structurer(records, folder, quick(recipes[request.param]), load_vocabulary())


def test_it_learns(trained, records):
    structurer = load_structurer(trained[0])
    assert [render(structurer(record) | {"sections": []}) for record in records] == list(map(render, records))
    assert evaluate_structurer(records, model=trained[0])["relations_on_gold_entities"]["f1"] == 1


class InTorch:
    """Stands where an ONNX session does."""

    def __init__(self, module):
        self.module = module

    def run(self, _, feed):
        with torch.no_grad():
            return [output.numpy() for output in self.module(*map(torch.from_numpy, feed.values()))]


def test_the_export_answers_as_torch_does(trained, records, monkeypatch):
    folder, model = trained
    texts = [record["text"] for record in records]
    reports = [{"text": text} for text in (*texts, "肝", "左肺に８㎜の結石あり。 腹水\nあり", "".join(texts) * 3)]
    structurer = load_structurer(folder)
    exported = list(map(structurer, reports))
    monkeypatch.setattr(structurer.extractor, "_tagger", InTorch(model.tagger))
    monkeypatch.setattr(structurer.extractor, "_linker", InTorch(model.linker))
    assert list(map(structurer, reports)) == exported
    assert len(exported[-1]["findings"]) > 10


def test_a_long_odd_report_is_read_to_its_end(trained, records):
    text = "😀\x00 ｶﾞｽ㍿㍿㍿ [SEP]\ud800。" * 10 + "".join(record["text"] for record in records) * 20
    record = load_structurer(trained[0])({"text": text})
    assert record["status"] == "ok"
    assert not list(violations(marks_of(record)))
    assert record["entities"][-1]["end"] > len(text) - 60


def test_a_folder_holds_no_pickle_and_runs_without_torch(trained, records):
    folder, _ = trained
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} <= {".json", ".onnx", ".safetensors", ".txt"}
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "sys.addaudithook(lambda event, _: event == 'pickle.find_class' and sys.exit('unpickled'))\n"
        "from shoken.extraction.structurer import load_structurer\n"
        f"print(len(load_structurer({str(folder)!a})({{'text': {records[0]['text']!a}}})['findings']))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b"2"


def test_any_folder_can_be_fine_tuned(trained, records, tmp_path):
    fine_tune(records, tmp_path, trained[0], load_vocabulary(), epochs=1, learning_rate=1e-6, head_learning_rate=1e-6)
    assert evaluate_structurer(records, model=tmp_path)["fgs"]["f1"] == 1


def test_an_entity_can_end_inside_a_token(tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    saved = json.loads((encoder / "tokenizer.json").read_text(encoding="utf-8"))
    saved["model"]["vocab"]["腹水なし"] = saved["model"]["vocab"].pop("腹")
    tokenizer = Tokenizer.from_str(json.dumps(saved))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("腹水なし|."), "isolated")
    tokenizer.save(str(encoder / "tokenizer.json"))
    assert "腹水なし" in tokenizer.encode("腹水なし。").tokens
    record = parse("[胸水|F+]あり。[腹水|F-]なし。")
    train_structurer([record], tmp_path / "model", quick(choose_recipe("joint", str(encoder))), load_vocabulary())
    assert load_structurer(tmp_path / "model")(record)["entities"] == record["entities"]


def test_data_with_no_remarks_gives_a_model_with_none(records, tmp_path):
    train_structurer([record | {"remarks": []} for record in records], tmp_path, quick(SMALL), load_vocabulary())
    assert [remark for record in map(load_structurer(tmp_path), records) for remark in record["remarks"]] == []


@pytest.mark.parametrize("stop", [2, 6], ids=["entities", "relations"])
def test_an_interrupted_run_ends_where_an_unbroken_one_does(stop, records, tiny_encoder, tmp_path, monkeypatch):
    recipe = quick(choose_recipe("paper", str(tiny_encoder)), epochs=2, batch_size=3, at_once=2)
    whole = train_structurer(records, tmp_path / "whole", recipe, load_vocabulary()).state_dict()
    steps, clip = [], torch.nn.utils.clip_grad_norm_

    def counted(*arguments):
        steps.append(None)
        if len(steps) == stop + 1:
            raise KeyboardInterrupt
        return clip(*arguments)

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", counted)
    with pytest.raises(KeyboardInterrupt):
        train_structurer(records, tmp_path / "broken", recipe, load_vocabulary())
    resumed = train_structurer(records, tmp_path / "broken", recipe, load_vocabulary()).state_dict()
    assert len(steps) == 8 + 1
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert not (tmp_path / "broken" / "training.unfinished").exists()


def test_two_cores_give_the_model_that_one_does(records, tmp_path):
    recipe, weights = replace(SMALL, dropout=0.3).rescheduled(epochs=3, batch_size=3), []
    for cores in (2, 1):
        torch.set_num_threads(cores)
        weights.append(train_structurer(records, tmp_path / str(cores), recipe, load_vocabulary()).state_dict())
        assert torch.get_num_threads() == cores
    assert all(np.array_equal(weights[0][name], weights[1][name]) for name in weights[0])


@given(st.lists(st.integers(1, 900), min_size=1, max_size=80), st.integers(1, 30), st.booleans())
def test_a_pass_takes_every_text_once_in_a_fixed_number_of_steps(lengths, size, halves):
    steps = loop.plan_pass(lengths, ceil(len(lengths) / size), Schedule(batch_size=size, halves=halves), Random(0))
    assert len(steps) == ceil(len(lengths) / size)
    assert sorted(i for step in steps for part in step for i in part) == list(range(len(lengths)))


def test_halves_are_hardly_padded():
    lengths = [round(Random(n).lognormvariate(5, 0.7)) for n in range(3000)]
    parts = [part for step in loop.plan_pass(lengths, 100, Recipe().schedule, Random(0)) for part in step]
    assert sum(len(part) * max(lengths[i] for i in part) for part in parts) < 1.03 * sum(lengths)


def test_a_model_keeps_its_own_labels(records, tmp_path):
    labels, vocabulary = LabelSet(["segment", "measurement_result", "finding"], "-+?"), load_vocabulary()
    samples = samples_of(records)
    torch.manual_seed(0)
    model = StructurerModel(choose_features(samples, vocabulary), quick(SMALL), labels)
    fit_structurer(model, samples, tmp_path / "few", vocabulary, None)
    save_structurer(model, tmp_path / "few", "few")
    fine_tune(records, tmp_path / "tuned", tmp_path / "few", vocabulary, rehearse=False, epochs=1, learning_rate=1e-6)
    for name in ("few", "tuned"):
        assert load_structurer(tmp_path / name)(records[0])["entities"] == records[0]["entities"]


def test_the_command_passes_its_settings_on(shoken, data, tiny_encoder, tmp_path):
    options = ("--recipe", "paper", "--encoder", tiny_encoder, "--epochs", 1, "--layers", 1, "--seed", 5)
    assert shoken("train", "structurer", data, *options, "-o", tmp_path) == 0
    recipe = Recipe.from_json(json.loads((tmp_path / "model.json").read_bytes())["recipe"])
    assert (recipe.schedule.batch_size, recipe.relations.batch_size, recipe.schedule.learning_rate) == (8, 32, 5e-5)
    assert (recipe.relations.epochs, recipe.relations.seed, recipe.encoder_layers, recipe.window) == (1, 5, 1, 62)


def test_it_trains_on_the_corrections_in_a_database(shoken, records, tiny_encoder, tmp_path):
    database, report = tmp_path / "findings.duckdb", tmp_path / "report.txt"
    report.write_text(records[2]["text"], encoding="utf-8")
    assert shoken("structure", report, "--workers", 0, "-o", database) == 0
    corrected = parse("[左腎に結石|F+]なし。胸水あり。")
    correct(database, next(iter(search(database)))["report_key"], render(corrected))
    options = ("--encoder", tiny_encoder, "--epochs", 100, "--learning-rate", 3e-3, "-o", tmp_path / "model")
    assert shoken("train", "structurer", database, *options) == 0
    assert load_structurer(tmp_path / "model")(corrected)["entities"] == corrected["entities"]


def test_mistakes_are_named_and_cost_no_files(shoken, data, tiny_encoder, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("=== 1\n所見なし。\n", encoding="utf-8")
    new = tmp_path / "new"
    for arguments, message in [
        ((data, "-o", tmp_path), "is not a model folder"),
        ((data, "--encoder", tiny_encoder, "-o", tiny_encoder), "would overwrite"),
        ((data, "--encoder", tmp_path, "-o", new), "could not be loaded"),
        ((data, "--from", tiny_encoder, "-o", new), "only a structurer"),
        ((data, "--from", "shipped", "--recipe", "paper", "-o", new), "leave out"),
        ((data, "--recipe", "best", "-o", new), "choose from"),
        ((tmp_path / "notes.txt", "-o", new), "no annotated report"),
    ]:
        assert shoken("train", "structurer", *arguments) in (1, 2)
        assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="workers are forked")
@pytest.mark.parametrize("first", [0, 3, 7, 12])
def test_workers_make_the_same_steps_from_any_step_on(first, monkeypatch):
    monkeypatch.setattr(loop, "ITEMS_IN_A_ROUND", 8)

    def make_batch(items, random):
        return {"items": torch.tensor(items), "noise": torch.tensor(random.random())}

    def listed(steps):
        return [(batch["items"].tolist(), batch["noise"].item()) for step in steps for _, batch in step]

    rounds = loop._Rounds(range(17), lambda item: item + 1, make_batch, Schedule(epochs=2, batch_size=3), None)
    whole = listed(rounds.from_step(0, 0))
    assert sorted(item for items, _ in whole for item in items) == sorted([*range(17)] * 2)
    assert listed(rounds.from_step(first, 2)) == whole[first:]
