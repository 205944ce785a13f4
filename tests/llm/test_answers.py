import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoken
from shoken.errors import ShokenError
from shoken.evaluation.gold import read_gold
from shoken.extraction.structurer import split_sections
from shoken.labeling import load_scheme
from shoken.llm.examples import section_as_markup, structurer_prompt
from shoken.llm.grounding import AnswerError, ground_labels, ground_markup
from shoken.llm.llm_settings import read_folder
from shoken.schema.markup import parse, render

CORPUS = Path(__file__).parents[2] / "corpus"
TEXT = "肝に８ｍｍの嚢\r\n胞あり。腎に嚢胞なし。"
ANSWER = "[肝|S >1]に[8 mm|R >1]の[囊胞|F+ 1]あり. [腎|S >2]に[嚢胞|F- 2]なし"
GROUNDED = "[肝|S >1]に[８ｍｍ|R >1]の[嚢\\r\n胞|F+ 1]あり。[腎|S >2]に[嚢胞|F- 2]なし。"
CHEST = {"findings": "双肺纹理增多，心影不大。", "impression": "右肺结节？", "clinical_diagnosis": "胸腔积液"}


def labels(*claims):
    return json.dumps({"labels": [dict(zip(("label", "quote", "suspected"), c, strict=False)) for c in claims]})


@pytest.mark.parametrize("answer", [ANSWER, f"<think>[…]</think>Here it is:\n```text\n{ANSWER}\n```"])
def test_a_tidied_answer_is_grounded_in_the_text_as_given(server, make_model, answer):
    server.replies = [answer]
    record = shoken.structure(TEXT, model=make_model("structurer", server.url))
    assert render({**record, "sections": []}) == GROUNDED
    assert (record["findings"][0]["concept"], record["findings"][0]["size_mm"]) == ("liver_cyst", 8)


def test_gold_answers_give_gold_marks():
    for record in read_gold(
        [
            CORPUS / "ja" / "cancer-follow-up-01.txt",
            CORPUS / "ja" / "emergency-telegraphic-01.txt",
            CORPUS / "zh" / "chest-film-export-01.txt",
        ]
    ):
        for _, text, marks in split_sections(record):
            assert ground_markup(text, section_as_markup(text, marks)) == marks


def test_the_prompts_own_examples_follow_the_schema():
    assert all(parse(line)["findings"] for line in structurer_prompt().splitlines()[-2:])


@given(
    st.lists(st.sampled_from(["肝", "影", "。", " ", "㎝", "c", "m", "[影|F+]", "[c|F-]", "[m|F?]", "[。|F+]", "["]))
)
def test_grounded_marks_are_ordered_and_inside_the_text(pieces):
    answer = "".join(pieces)
    text = parse(answer)["text"].replace("cm", "㎝")
    try:
        edges = [edge for mark in ground_markup(text, answer) for edge in (mark.start, mark.end - 0.5)]
    except AnswerError:
        return
    assert [-1, *edges, len(text)] == sorted({-1, *edges, len(text)})


def stall(handler):
    handler.server.closing.wait(10)


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        ("", "word for word", 2),
        ("[肝|S >1]に8mmの[嚢胞|F+ 1]あり。", "word for word", 2),
        (ANSWER.replace("なし", "あり"), "word for word", 2),
        (ANSWER.replace(">2", ">嚢胞"), "breaks the markup", 2),
        (None, "holds no answer", 1),
        (lambda h: h.answer(ANSWER, "length"), "cut short", 1),
        (lambda h: h.send(200, "<html>嚢胞"), "not a chat completion", 1),
        (lambda h: h.send(200, '{"choices": []}'), "not a chat completion", 1),
        (lambda h: h.send(400, '{"error": {"message": "嚢胞"}}'), "HTTP status 400", 1),
        (lambda h: h.send(429, "{}"), "HTTP status 429", 2),
        (lambda h: h.send(503, "{}"), "HTTP status 503", 2),
        (lambda h: None, "could not be reached", 2),
        (stall, "did not answer within 1 s", 2),
    ],
)
def test_a_bad_reply_is_a_failed_report_and_the_next_goes_on(server, make_model, reply, reason, requests):
    server.replies = [*[reply] * requests, ANSWER]
    model = make_model("structurer", server.url, "--retries", 1, "--timeout", 1 if reply is stall else 60)
    failed, good = shoken.structure([TEXT, TEXT], model=model)
    assert (failed["status"], good["status"]) == ("failed", "ok")
    assert reason in failed["reason"]
    assert failed["reason"].isascii()
    assert len(server.requests) == requests + 1


def test_a_rate_limit_is_waited_out_and_a_wrong_answer_put_right(server, make_model):
    server.replies = [lambda h: h.send(429, "{}"), ANSWER.replace("F- 2", "F 2"), ANSWER]
    assert shoken.structure(TEXT, model=make_model("structurer", server.url))["status"] == "ok"
    assert "needs a sign" in server.requests[-1]["messages"][-1]["content"]


def test_what_is_sent(server, make_model):
    options = ["--option", "temperature=", "--option", "max_tokens=99", "--option", "reasoning_effort=low"]
    model = make_model("structurer", server.url, CORPUS / "ja" / "case-narratives-01.txt", "--shots", 3, *options)
    server.replies = [ANSWER]
    reports = [{"text": f"【臨床情報】発熱\n{TEXT}", "patient_id": "P1"}, "", "嚢胞あり。" * 5000]
    assert [record["status"] for record in shoken.structure(reports, model=model)] == ["ok", "empty", "over_limit"]
    (request,) = server.requests
    messages = request.pop("messages")
    assert request == {"model": "mock", "max_tokens": 99, "reasoning_effort": "low"}
    assert [message["role"] for message in messages] == ["system", *["user", "assistant"] * 3, "user"]
    assert messages[-1]["content"] == TEXT.replace("\r", "")


def test_labels_come_with_their_evidence(server, make_model):
    server.replies = [labels(("肺结节", "右肺结节？", True), ("肺纹理增多", "纹理增多"))]
    record = shoken.label(CHEST, model=make_model("labeler", server.url))
    assert record["certainty"] == {"肺纹理增多": "definite", "肺结节": "suspected"}
    assert (record["labels"], record["parents"]) == (["肺纹理增多", "肺结节"], ["肺部异常"])
    assert [record["text"][e["start"] : e["end"]] for e in record["evidence"]["肺结节"]] == ["右肺结节？"]
    assert server.requests[0]["messages"][-1]["content"] == "双肺纹理增多，心影不大。\n右肺结节？"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (labels(), "ok"),
        (labels(("未见明显异常", "心影不大"), ("PICC", "双肺")), "ok"),
        (labels(("未见明显异常", "心影不大"), ("肺结节", "结节")), "failed"),
        (labels(("气胸", "结节")), "failed"),
        (labels(("胸腔积液", "胸腔积液")), "failed"),
        (labels(("肺结节", "")), "failed"),
        (labels(("肺结节", "结节", "no")), "failed"),
        ('{"labels": ["肺结节"]}', "failed"),
        ('{"labels": {}}', "failed"),
        ("肺结节", "failed"),
    ],
)
def test_label_answers_are_checked(server, make_model, answer, status):
    server.replies = [answer]
    record = shoken.label(CHEST, model=make_model("labeler", server.url))
    assert record["status"] == status
    assert record.get("reason", "").isascii()
    assert status == "ok" or record["labels"] == []


def test_label_examples_cover_every_label_twice_and_would_pass(server, make_model):
    model = make_model("labeler", server.url, *sorted((CORPUS / "zh").glob("chest-film-[ei][xm]*-0*.txt")))
    names, examples = load_scheme().names, read_folder(model).examples
    shown = [claim.label for text, answer in examples for claim in ground_labels(text, [(0, len(text))], answer, names)]
    assert min(map(shown.count, names)) >= 2
    assert len(examples) <= 28
    other = model.parent / "other.toml"
    other.write_text('[[labels]]\nname = "x"\nrules = [{ concepts = ["nodule"] }]', encoding="utf-8")
    with pytest.raises(ShokenError, match="Leave out --scheme"):
        shoken.label(CHEST, model=model, scheme=other)
