import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shoken.cli import main


class Mock(ThreadingHTTPServer):
    """An endpoint on loopback. Each of ``replies`` is an answer, or a function of the handler; the last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.contacts = [""], [], []
        self.listing_status = 404
        self.closing = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.contacts.append(self.headers)
        self.send(self.server.listing_status, "{}")

    def do_POST(self):
        self.server.contacts.append(self.headers)
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply(self) if callable(reply) else self.answer(reply)

    def answer(self, content, ending="stop"):
        self.send(200, json.dumps({"choices": [{"finish_reason": ending, "message": {"content": content}}]}))

    def send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"content-type": "application/json", "retry-after-ms": "1", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _serve():
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def server(monkeypatch):
    for server in _serve():
        monkeypatch.setenv("SHOKEN_LLM_ENDPOINT", server.url)
        yield server


@pytest.fixture
def bystander():
    """A second server, which the user has not named."""
    yield from _serve()


@pytest.fixture
def make_model(tmp_path):
    def make_model(kind, endpoint, *arguments, name="mock"):
        folder = tmp_path / kind
        with pytest.raises(SystemExit) as ended:
            main(["llm", kind, "--endpoint", endpoint, "--name", name, "-o", str(folder), *map(str, arguments)])
        assert ended.value.code == 0
        return folder

    return make_model
