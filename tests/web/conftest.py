"""A real ``shoken serve`` process, and real Chromium. The stored reports are exact records, made from markup."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

import shoken
from shoken.interpreting import interpret
from shoken.schema.markup import parse
from shoken.vocabulary import load_vocabulary

#: By report key, from 1: the id, patient, date, modality and markup.
REPORTS = [
    ("A1", "P-0012", "2022-01-10", "CT",
     "[右肺上葉|S >1]に[6mm|R >1]の[結節|F+ 1]あり。[肝|S >2]に[8mm|R >2]の[嚢胞|F+ 2]あり。"),
    ("A2", "P-0012", "2022-07-11", "CT",
     "[右肺上葉|S >1]の[結節|F+ 1]は[9mm|R >1]に[増大|T+ >1]。[胸水|F-]なし。"),
    ("A3", "P-0012", "2023-01-09", "CT",
     "[右肺上葉|S >1]の[結節|F+ 1]は[12mm|R >1]に[増大|T+ >1]。[肝|S >2]の[嚢胞|F+ 2]は[8mm|R >2]。"),
    ("B1", "P-0034", "2023-02-01", "CT",
     "𠮷田様。[左肺|S >1]に[結節|F+ 1]あり。[左腎|S >2]に15mmの[腫瘤|F- 2]あり。腹水あり。"),
    ("C1", "P-0056", "2023-03-01", "DR",
     "[两肺|S >1][纹理增多|F+ 1]。未见[胸腔积液|F-]。"),
]  # fmt: skip


def make_record(report_id, patient, date, modality, markup, **fields):
    about = {"id": report_id, "patient_id": patient, "date": date, "modality": modality}
    return interpret({"status": "ok", "model": "marked", **parse(markup), **about, **fields}, load_vocabulary())


@pytest.fixture
def record():
    return make_record


class Server:
    def __init__(self, link, log):
        self.link, self.log = link, log
        self.address, port, self.token = re.fullmatch(r"(http://127\.0\.0\.1:(\d+)/)(?:#token=(.+))?", link).groups()
        self.port = int(port)

    def request(self, method, path, body=None, **headers):
        """``body`` is bytes or a JSON value. A header that is None is left out."""
        given = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method, path, content, {name: value for name, value in given.items() if value})
        response = connection.getresponse()
        content = response.read()
        connection.close()
        data = json.loads(content) if response.headers["Content-Type"] == "application/json" else None
        return SimpleNamespace(status=response.status, headers=response.headers, content=content, json=data)

    def post(self, path, body):
        return self.request("POST", f"/api{path}", body)

    def upload(self, files, **fields):
        parts = [(f'name="files"; filename="{name}"', content) for name, content in files.items()]
        parts += [(f'name="{name}"', value.encode()) for name, value in fields.items()]
        body = b"".join(
            f"--edge\r\nContent-Disposition: form-data; {h}\r\n\r\n".encode() + c + b"\r\n" for h, c in parts
        )
        return self.request("POST", "/api/read", body + b"--edge--", Content_Type="multipart/form-data; boundary=edge")


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    @contextmanager
    def start(*arguments, **environment):
        log = tmp_path_factory.mktemp("serve") / "log"
        command = [sys.executable, "-m", "shoken", "serve", "--port", "0", "--no-browser", *map(str, arguments)]
        variables = os.environ | {"SHOKEN_TOKEN": ""} | environment
        with (
            log.open("wb") as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, env=variables, encoding="utf-8"
            ) as process,
        ):
            try:
                line = process.stdout.readline()
                assert line, log.read_text(encoding="utf-8")
                yield Server(line.split()[1], log)
            finally:
                process.terminate()
            with log.open("a", encoding="utf-8") as rest:
                rest.write(process.stdout.read())

    return start


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    path = tmp_path_factory.mktemp("pristine") / "findings.duckdb"
    shoken.load(path, [make_record(*report) for report in REPORTS])
    return path


@pytest.fixture(scope="session")
def shared_server(serving, pristine, tmp_path_factory):
    path = Path(shutil.copy(pristine, tmp_path_factory.mktemp("served") / "所見.duckdb"))
    with serving(path) as server:
        yield server, path


@pytest.fixture
def db(shared_server, pristine):
    """The served database, as new. It can be swapped under the server, which never keeps it open."""
    path = shared_server[1]
    Path(shutil.copy(pristine, path.with_name("next"))).replace(path)
    return path


@pytest.fixture
def server(shared_server, db):
    """It logs nothing."""
    server, _ = shared_server
    before = server.log.read_text(encoding="utf-8")
    yield server
    assert server.log.read_text(encoding="utf-8") == before


@pytest.fixture(scope="session")
def bare_server(serving):
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """For each module, as Playwright keeps an event loop running that would be in the way of other tests."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Open a server's page. Every test also fails on a script error, a breach of the policy or a stray request."""
    contexts, faults = [], []

    def open_page(server, view="", *, locale="en", link=None):
        def check_request(request):
            url = request.url.removeprefix("blob:").split("#")[0]
            plain = re.fullmatch(r"[a-z0-9/._?=&-]*", url.removeprefix(server.address))
            if not (url.startswith(server.address) and plain) or server.token in url:
                faults.append(url)

        def check_message(message):
            if message.type == "error" and not re.search(r"status of 4\d\d", message.text):
                faults.append(message.text)

        contexts.append(browser.new_context(locale=locale, viewport={"width": 1366, "height": 800}))
        page = contexts[-1].new_page()
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", faults.append)
        page.goto(link or server.link)
        page.wait_for_selector("#view > *")
        if view:
            go(page, view)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def go(page, view):
    old = page.query_selector("#view > *")
    page.evaluate("view => { location.hash = `#/${view}` }", view)
    old.wait_for_element_state("hidden")


@pytest.fixture(name="go")
def go_fixture():
    return go
