from pathlib import Path
from random import Random

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForMaskedLM, AutoTokenizer

from shoken.training.batches import IGNORE
from shoken.training.pretrained import Source
from shoken.training.pretraining import Masker, Spool

TEXTS = ["肝臓に嚢胞を認めます。", "右肺に結節があります。", "腹水はありません。"]


def loss_of(folder):
    batch = Masker(Source(folder), 0.15)(TEXTS * 20, Random(0))
    model = AutoModelForMaskedLM.from_pretrained(folder)
    return model(input_ids=batch["tokens"], attention_mask=batch["mask"], labels=batch["targets"]).loss.item()


def test_it_learns_from_nothing_and_goes_on_learning(shoken, tmp_path):
    (tmp_path / "reports.csv").write_text("\n".join(["所見", *TEXTS * 8]), encoding="cp932")
    common = ("pretrain", tmp_path / "reports.csv", "--learning-rate", 3e-3, "--batch-size", 24, "--at-once", 12)
    first, second = tmp_path / "first", tmp_path / "second"
    assert shoken(*common, "--width", 64, "--layers", 1, "--length", 32, "--epochs", 10, "-o", first) == 0
    assert shoken(*common, "--from", first, "--epochs", 80, "-o", second) == 0
    assert loss_of(second) < 1 < loss_of(first) < np.log(len(AutoTokenizer.from_pretrained(first)))
    assert {path.suffix for path in second.iterdir()} == {".json", ".safetensors"}


def test_the_tokenizer_does_the_papers_preprocessing(tiny_encoder):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    assert tokenizer.backend_tokenizer.normalizer.normalize_str("ＣＴ で８㎜") == "ct_で8mm"
    assert tokenizer.convert_ids_to_tokens(tokenizer.encode("ＣＴ肝㎜")) == ["[CLS]", *"ct肝mm", "[SEP]"]


def test_whole_words_are_hidden_at_the_papers_rate(tiny_encoder):
    source = Source(tiny_encoder)
    masker, text = Masker(source, 0.15), "結節を疑う。胸水なし。再検ください。転移あり。腹水なし。結石あり"
    starts = masker.word_starts(text)
    batch = masker([text] * 300, Random(0))
    hidden = batch["targets"] != IGNORE
    words = [part.numpy() for part in hidden[:, 1:-1].tensor_split(torch.tensor(starts[1:]), dim=1)]
    assert max(word.shape[1] for word in words) == 4
    assert all((word.all(axis=1) == word.any(axis=1)).all() for word in words)
    assert abs(np.mean([word[:, 0] for word in words]) - 0.15) < 0.02
    assert abs((batch["tokens"][hidden] == source.tokenizer.mask_token_id).float().mean() - 0.8) < 0.04


@given(st.lists(st.text("肝あ。\n", min_size=1, max_size=60).filter(str.strip), min_size=1, max_size=4))
def test_long_texts_are_cut_and_nothing_is_lost(tmp_path_factory, texts):
    with Path(tmp_path_factory.mktemp("spool"), "text").open("w+b") as file:
        spool = Spool(file, iter(texts), 16)
        with spool.data:
            assert "".join(spool[i] for i in range(len(spool.lengths))) == "".join(map(str.strip, texts))
    assert max(spool.lengths) <= 16


def test_an_encoder_is_not_taken_for_a_model(shoken, tiny_encoder, tmp_path, capsys):
    (tmp_path / "report.txt").write_text(TEXTS[0], encoding="utf-8")
    assert shoken("structure", tmp_path / "report.txt", "--model", tiny_encoder) == 1
    assert "cannot structure" in capsys.readouterr().err
