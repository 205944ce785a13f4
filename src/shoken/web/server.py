"""Running the application on the loopback address."""

import os
import re
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from shoken.batch.jobs import StructureJob
from shoken.errors import ShokenError
from shoken.web.app import create_app
from shoken.web.settings import Settings

HOST, PORT = "127.0.0.1", 8765
TOKEN_VARIABLE = "SHOKEN_TOKEN"


def serve(database: Path | None, job: StructureJob, *, port: int | None = None, browser: bool = True) -> None:
    """Serve until interrupted. Without ``port``: the usual one, or any that is free."""
    settings = Settings(database, job)
    if chosen := os.environ.get(TOKEN_VARIABLE):
        if not re.fullmatch(r"[\w.~-]{16,}", chosen, re.ASCII):
            raise ShokenError(f"{TOKEN_VARIABLE} needs at least 16 characters, of A-Z, a-z, 0-9 and . _ ~ -")
        settings.token = chosen
    settings.knowledge(stored=database is not None)  # a wrong path or model is an error now, and not on the page
    job.load()
    with _listen(port) as listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        # A browser does not send what follows the #.
        print(f"Open {address}" + (f" and enter {TOKEN_VARIABLE}" if chosen else f"#token={settings.token}"))
        print("Only this computer can reach it. Press Ctrl+C to stop.", flush=True)
        if browser:
            threading.Thread(target=_open_window, args=[f"{address}#ticket={settings.ticket}"], daemon=True).start()
        config = uvicorn.Config(
            create_app(settings), log_level="warning", access_log=False, proxy_headers=False, ws="none", lifespan="off"
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, PORT if port is None else port))
    except OSError:
        if port is None:
            return _listen(0)
        raise ShokenError(f"Port {port} is in use or not allowed. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_window(address: str) -> None:
    with suppress(webbrowser.Error):
        browser = webbrowser.get()
        if type(browser) not in (webbrowser.GenericBrowser, webbrowser.Elinks):  # those would take over the terminal
            browser.open(address)
