"""The JSON API and the command, through a real server."""

import asyncio
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import shoken
from shoken.cli import main
from shoken.schema.records import LABELS
from shoken.web import server as module
from shoken.web.guard import MAX_BYTES, Guard
from shoken.web.routes.structuring_routes import MAX_REPORTS

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = "肝に8mmの嚢胞を認めます。"
quick = settings(max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_every_operation_needs_the_token(server):
    paths = server.request("GET", "/openapi.json").json["paths"]
    operations = [(method.upper(), path.replace("{report_key}", "1")) for path in paths for method in paths[path]]
    for wrong in (None, "Bearer wrong", "Bearer é", f"Basic {server.token}"):
        assert {server.request(*operation, Authorization=wrong).status for operation in operations} == {401}
    assert server.request("GET", f"/api/overview?token={server.token}", Authorization=None).status == 401
    assert server.post("/session", {"ticket": "wrong"}).status == 401


@pytest.mark.parametrize("path", ["/", "/api/overview"])
def test_foreign_hosts_and_origins_are_refused(server, path):
    """Every request goes to the test's own server; only its headers differ."""
    for host in ("example.test", f"localhost.example.test:{server.port}", "127.0.0.1@example.test"):
        assert server.request("GET", path, Host=host).json["code"] == "foreign_host"
    for origin in ("http://example.test", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert server.request("GET", path, Origin=origin).json["code"] == "foreign_origin"
    tunnelled = server.request("GET", path, Host="localhost:9000", Origin="http://localhost:9000")
    assert (tunnelled.status, tunnelled.headers["Cache-Control"]) == (200, "no-store")
    policy = tunnelled.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_the_browser_is_opened_with_a_ticket_that_works_once(monkeypatch, visit):
    links, made, ready = [], [], threading.Event()
    run = uvicorn.Server.run
    monkeypatch.setattr(module, "_open_window", lambda link: (links.append(link), ready.set()))
    monkeypatch.setattr(
        uvicorn.Server, "run", lambda self, sockets: (made.append((self, sockets[0])), run(self, sockets))
    )
    monkeypatch.setenv("SHOKEN_TOKEN", token := "0123456789abcdef")
    thread = threading.Thread(target=module.serve, args=[None, module.StructureJob()], kwargs={"port": 0}, daemon=True)
    thread.start()
    assert ready.wait(60)
    own = SimpleNamespace(address=links[0].split("#")[0], token=token, link=links[0])
    try:
        assert token not in own.link
        assert visit(own).locator("textarea").count() == 1
        assert visit(own).get_by_label("Token").count() == 1
        assert made[0][1].getsockname()[0] == "127.0.0.1"
    finally:
        made[0][0].should_exit = True
        thread.join()


def test_a_chosen_token_and_report_text_are_never_printed(serving):
    with serving(SHOKEN_TOKEN=(token := "a-token-of-my-own-choice")) as server:
        assert server.token is None
        server.token = token
        assert server.post("/structure", {"reports": [TEXT]}).status == 200
        refused = server.post("/structure", {"reports": TEXT})
        assert (refused.status, "嚢胞" in refused.json["message"]) == (422, False)
        assert server.post("/search", {}).json["code"] == "no_database"
    assert not re.search(f"{token}|嚢胞|/api", server.log.read_text(encoding="utf-8"))


def test_an_internal_error_is_logged_without_its_message(caplog):
    async def failing(*_):
        raise ValueError(TEXT)

    async def send(message):
        sent.append(message)

    sent, scope = [], {"type": "http", "path": "/", "headers": [(b"host", b"localhost")]}
    with ThreadPoolExecutor() as pool:  # Playwright may have this thread's event loop
        pool.submit(asyncio.run, Guard(failing, "token")(scope, None, send)).result()
    assert (sent[0]["status"], "ValueError" in caplog.text) == (500, True)
    assert TEXT not in caplog.text + sent[1]["body"].decode()


def test_the_command_explains_what_it_cannot_start_with(tmp_path, capsys, monkeypatch):
    def error(*arguments):
        with pytest.raises(SystemExit, match="1"):
            main(["serve", "--no-browser", *map(str, arguments)])
        return capsys.readouterr().err

    assert "There is no database" in error(tmp_path / "typo.duckdb")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in error("--port", taken.getsockname()[1])
    monkeypatch.setenv("SHOKEN_TOKEN", "short")
    assert "16 characters" in error()


def test_uploads_give_the_records_that_the_library_gives(bare_server):
    files = {name: (EXAMPLES / name).read_bytes() for name in ("reports.csv", "report.txt")}
    reports = bare_server.upload(files).json["reports"]
    records = bare_server.post("/structure", {"reports": reports}).json["records"]
    expected = shoken.structure(shoken.read([EXAMPLES / name for name in files]), workers=0)
    fields = ("id", "text", "date", "sections", "entities", "findings")
    assert [[r.get(name) for name in fields] for r in records] == [[r.get(name) for name in fields] for r in expected]
    assert [record["source"] for record in records[-2:]] == list(files)


def test_a_file_name_is_only_a_label(bare_server):
    (report,) = bare_server.upload({"../山田 1.TXT": TEXT.encode("cp932")}).json["reports"]
    assert (report["id"], report["text"]) == ("山田 1", TEXT)


def test_limits_are_refused_clearly(bare_server):
    assert bare_server.request("POST", "/api/read", b"", Content_Length=str(MAX_BYTES + 1)).json["code"] == "limit"
    assert bare_server.upload({"a.csv": ("所見\n" + f"{TEXT}\n" * (MAX_REPORTS + 1)).encode()}).status == 413
    assert bare_server.post("/structure", {"reports": [TEXT] * (MAX_REPORTS + 1)}).status == 413


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/search", {"filters": {"findng": "結節"}}, 422),
        ("/search", {"filters": {"since": "yesterday"}}, 400),
        ("/search", {"filters": {"finding": "\ud800"}}, 422),
        ("/search", b"{", 422),
        ("/structure", {"reports": [{"no": "text"}]}, 400),
        ("/structure", {"reports": [{"text": "肝\ud800"}]}, 422),
        ("/timeline", {"patient": " "}, 422),
        ("/reports", {"report": "Not Japanese."}, 400),
        ("/reports/99/preview", {"entities": []}, 404),
        ("/reports/1/preview", {"entities": [], "relations": [[0, 1]]}, 400),
    ],
)
def test_bad_requests_get_a_message(server, path, body, status):
    answer = server.post(path, body)
    assert (answer.status, list(answer.json)[:2]) == (status, ["code", "message"])


def test_adding_a_report_never_replaces_one(server, db):
    assert server.post("/reports", {"report": {"id": "A1", "text": TEXT}}).status == 400
    assert "結節" in shoken.get_report(db, 1)["record"]["text"]
    assert [server.post("/reports", {"report": TEXT}).json["report_key"] for _ in range(2)] == [6, 6]


def test_a_report_that_got_no_result_can_be_marked(server, db):
    shoken.load(db, [shoken.structure("GGN 8mm in the right lung.")])
    marks = {"entities": [{"label": "finding", "start": 0, "end": 3, "factuality": "positive"}]}
    assert server.post("/reports/6/preview", marks).json["findings"][0]["text"] == "GGN"
    assert server.request("PUT", "/api/reports/6/correction", {"annotation": marks}).json["record"]["status"] == "ok"


def test_one_id_at_two_facilities_is_two_patients(server, db, record):
    shoken.load(db, [record("A1", "P-0012", "2022-02-01", "CT", "[気胸|F+]あり。", facility="East")])
    for facility, findings, studies in ((None, ["結節", "嚢胞"], 3), ("East", ["気胸"], 1)):
        timeline = server.post("/timeline", {"patient": "P-0012", "facility": facility}).json
        assert ([lesion["finding"] for lesion in timeline["lesions"]], len(timeline["studies"])) == (findings, studies)


def test_searches_and_corrections_run_side_by_side(server):
    def work(turn):
        if turn % 3:
            return server.post("/search", {"filters": {"finding": "結節"}}).json["findings"] == 4
        return server.request("PUT", "/api/reports/5/correction", {"labels": {"PICC": "definite"}}).status == 200

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(24)))


_SPANS = st.builds(
    lambda label, start, length, sign: {"label": label, "start": start, "end": start + length, "factuality": sign},
    st.sampled_from(["finding", "finding", "segment", *LABELS.values()]),
    st.integers(0, 45),
    st.integers(0, 3),
    st.sampled_from(["positive", "negative", None]),
)


@quick
@given(st.lists(_SPANS, max_size=3), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=2))
def test_a_correction_is_stored_as_its_preview_showed_it(server, entities, relations):
    marks = {"entities": entities, "relations": relations, "remarks": []}
    preview = server.post("/reports/4/preview", marks)
    stored = server.request("PUT", "/api/reports/4/correction", {"annotation": marks})
    assert {preview.status, stored.status} <= {200, 400}
    if preview.status == stored.status == 200:
        assert preview.json["findings"] == stored.json["record"]["findings"]


def test_an_added_report_is_read_with_the_databases_terms(server, db, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("term,concept\nもやもや影,ground_glass_opacity\n", encoding="utf-8")
    shoken.load(db, [shoken.structure("胸水なし。")], vocabulary=[terms])
    added = server.post("/reports", {"report": "左肺にもやもや影を認める。"}).json
    assert [lesion["concept"] for lesion in added["record"]["lesions"]] == ["ground_glass_opacity"]
