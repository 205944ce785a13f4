"""Both baselines against `transformers serve` on loopback, with a model far too small to read reports well."""

import os
import socket
import subprocess
import sys
import time

import pytest
from huggingface_hub import snapshot_download

import shoken
from shoken.schema.markup import render

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = """\
=== 1 | labels=胸腔积液
见[胸水|F+]。
=== 2 | labels=胸腔积液
见[胸水|F+]。
=== 3 | labels=胸腔积液
见[胸水|F+]。
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    weights = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", weights, "--dtype", "float32"]
    command += ["--device", "cpu", "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out, env=environment) as process:
        try:
            deadline = time.monotonic() + 300
            while b"running on" not in log.read_bytes():
                assert process.poll() is None, log.read_text(encoding="utf-8")
                assert time.monotonic() < deadline, "the server did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1", weights
        finally:
            process.kill()


@pytest.fixture
def real_model(served, make_model, tmp_path, monkeypatch):
    endpoint, name = served
    monkeypatch.setenv("SHOKEN_LLM_ENDPOINT", endpoint)
    (examples := tmp_path / "examples.txt").write_text(EXAMPLES, encoding="utf-8")
    return lambda kind, tokens: make_model(
        kind, endpoint, examples, "--shots", 3, "--option", f"max_tokens={tokens}", name=name
    )


def test_structuring(real_model):
    known, new = shoken.structure(
        ["见胸水。", "右肺上葉に不整な結節を認め、肺癌を疑う。"], model=real_model("structurer", 24)
    )
    assert known["status"] == "ok"
    assert render({**known, "sections": []}) == "见[胸水|F+]。"
    assert known["findings"][0]["concept"] == "pleural_effusion"
    # Its copy cannot fit in so few tokens, so it must fail, and not pass as a report with no findings.
    assert new["status"] == "failed"
    assert new["reason"].startswith("the answer")


def test_labelling(real_model):
    record = shoken.label("见胸水。", model=real_model("labeler", 64))
    assert (record["status"], record["labels"]) == ("ok", ["胸腔积液"])
    assert "胸水" in record["evidence"]["胸腔积液"][0]["text"]
