"""The application."""

import mimetypes
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from shoken import __version__
from shoken.errors import ShokenError
from shoken.formats.views.html import ASSETS
from shoken.web.guard import Guard
from shoken.web.problems import problem, refusal
from shoken.web.routes import (
    followup_routes,
    oncology_routes,
    progress_routes,
    quality_routes,
    report_routes,
    search_routes,
    session_routes,
    structuring_routes,
)
from shoken.web.settings import Settings

STATIC = Path(__file__).parent / "static"
_DESCRIPTION = (
    "Send the token as `Authorization: Bearer TOKEN`. Report text, search terms and patient ids travel in request "
    "bodies, never in a URL. An error is an object with a `code` and a `message`."
)


def create_app(settings: Settings) -> FastAPI:
    # The Windows registry may call these plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = FastAPI(
        title="shoken",
        version=__version__,
        description=_DESCRIPTION,
        # FastAPI's own documentation pages come from a CDN, and its telemetry can export requests.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={ShokenError: _explained, RequestValidationError: _invalid, HTTPException: _refused},
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"description": "An object with a `code` and a `message`."}},
    )
    app.state.settings = settings
    app.add_middleware(Guard, token=settings.token)
    app.include_router(session_routes.public)
    documented = [Depends(HTTPBearer(auto_error=False))]  # the guard is what checks it
    for module in (
        structuring_routes,
        oncology_routes,
        search_routes,
        followup_routes,
        report_routes,
        quality_routes,
        session_routes,
        progress_routes,
    ):
        app.include_router(module.router, prefix="/api", dependencies=[*documented, Depends(progress_routes.watched)])
    app.add_route("/docs", lambda _: RedirectResponse("/#/api"), include_in_schema=False)
    app.mount("/shared", StaticFiles(directory=ASSETS))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _explained(_: Request, error: ShokenError) -> Response:
    return refusal(error)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    """Without the input, which FastAPI would repeat."""
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
    return problem(422, "invalid", "; ".join(faults))


async def _refused(_: Request, error: HTTPException) -> Response:
    return problem(error.status_code, "not_found" if error.status_code == 404 else "invalid", error.detail)
