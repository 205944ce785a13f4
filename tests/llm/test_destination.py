"""Reports go to the endpoint that the user named, and nowhere else. Every address here is a mock of the test's own."""

import json

import pytest

import shoken
from shoken.errors import ShokenError
from shoken.llm.llm_settings import Settings

TEXT, ANSWER = "胸水なし。", "[胸水|F-]なし。"


@pytest.mark.parametrize(("kind", "use"), [("structurer", shoken.structure), ("labeler", shoken.label)])
@pytest.mark.parametrize("named", [False, True])
def test_a_folder_alone_sends_nothing(server, bystander, make_model, monkeypatch, kind, use, named):
    if not named:
        monkeypatch.delenv("SHOKEN_LLM_ENDPOINT")
    monkeypatch.setenv("OPENAI_BASE_URL", bystander.url)
    with pytest.raises(ShokenError, match=f"would send report text to {bystander.url}.*SHOKEN_LLM_ENDPOINT"):
        use(TEXT, model=make_model(kind, bystander.url))
    assert server.contacts == bystander.contacts == []


def test_a_loaded_model_stops_when_the_name_is_withdrawn(server, make_model, monkeypatch):
    server.replies, model = [ANSWER], make_model("structurer", server.url)
    assert shoken.structure(TEXT, model=model)["status"] == "ok"
    monkeypatch.delenv("SHOKEN_LLM_ENDPOINT")
    assert shoken.structure(TEXT, model=model)["status"] == "failed"
    assert len(server.requests) == 1


@pytest.mark.parametrize("workers", [0, 1])
def test_other_programs_variables_change_nothing(server, bystander, make_model, monkeypatch, workers):
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, bystander.url.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Host: foreign\nX-Route: foreign\nAuthorization: foreign")
    server.replies = [ANSWER]
    (record,) = shoken.structure([TEXT], model=make_model("structurer", server.url), workers=workers)
    assert record["status"] == "ok"
    assert bystander.contacts == []
    assert not any("foreign" in str(headers) or "authorization" in headers for headers in server.contacts)


def test_a_redirect_is_not_followed(server, bystander, make_model):
    server.replies = [lambda handler: handler.send(307, "{}", location=f"{bystander.url}/chat/completions")]
    assert "307" in shoken.structure(TEXT, model=make_model("structurer", server.url))["reason"]
    assert bystander.contacts == []


def test_a_proxy_is_used_when_named(server, bystander, make_model, monkeypatch):
    monkeypatch.setenv("SHOKEN_LLM_PROXY", bystander.url.removesuffix("/v1"))
    bystander.replies = [ANSWER]
    assert shoken.structure(TEXT, model=make_model("structurer", server.url))["status"] == "ok"
    assert server.contacts == []


def test_the_key_is_sent_and_never_saved(server, make_model, monkeypatch):
    monkeypatch.setenv("SHOKEN_LLM_API_KEY", "made-up-key")
    model = make_model("structurer", server.url)
    shoken.structure(TEXT, model=model)
    assert server.contacts[-1]["authorization"] == "Bearer made-up-key"
    assert not any(b"made-up-key" in path.read_bytes() for path in model.iterdir())


@pytest.mark.parametrize(
    "form", ["", "127.0.0.1/v1", "http://me:key@127.0.0.1", "http://127.0.0.1/?key=1", "file:///a"]
)
def test_only_plain_addresses(form):
    with pytest.raises(ShokenError, match="plain URL"):
        Settings(form, "mock")


def test_a_folder_cannot_ask_a_gateway_to_forward(server, bystander, make_model):
    path = make_model("structurer", server.url) / "llm.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"options": {"api_base": bystander.url}}), "utf-8")
    with pytest.raises(ShokenError, match="no request option 'api_base'"):
        shoken.structure(TEXT, model=path.parent)


def test_a_refused_key_or_a_silent_server_stops_the_run_before_it_starts(server, make_model):
    server.listing_status = 401
    with pytest.raises(ShokenError, match="SHOKEN_LLM_API_KEY"):
        shoken.structure(TEXT, model=make_model("structurer", server.url))
    server.shutdown()
    with pytest.raises(ShokenError, match="cannot be reached"):
        shoken.structure(TEXT, model=make_model("structurer", server.url, "--timeout", 0.2))
    assert server.requests == []
