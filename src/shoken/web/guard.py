"""What stands before every request. Any site that the user has open can make their browser call this server."""

import logging
import re
import secrets
import traceback

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shoken.web.problems import problem

MAX_BYTES = 50_000_000
SESSION = "/api/session"
#: Any port, so that an SSH tunnel works. Another name that leads here is DNS rebinding.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_log = logging.getLogger(__name__)


def same_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def send_guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, send_guarded)
        except Exception as error:  # its message could quote a report, so only its place is logged
            name = type(error).__name__
            _log.error("Internal error (%s) at\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
            if not started:
                await problem(500, "internal", f"Internal error ({name}).")(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return problem(403, "foreign_host", "This server answers only as 127.0.0.1 or localhost.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return problem(403, "foreign_origin", "This server answers only its own page.")
        private = scope["path"].startswith("/api/") and scope["path"] != SESSION
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if private and not (scheme.lower() == "bearer" and same_secret(token, self._token)):
            refusal = problem(401, "token", "Send the token that shoken serve printed: Authorization: Bearer TOKEN")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if "transfer-encoding" in headers:
            return problem(411, "invalid", "Send the request with a Content-Length.")
        if int(headers.get("content-length", 0)) > (MAX_BYTES if private else 1000):
            most = MAX_BYTES // 10**6
            return problem(
                413,
                "limit",
                f"A request may have {most} MB. For more, run shoken structure.",
                cause="bytes",
                parameters=[most],
            )
        return None
