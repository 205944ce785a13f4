"""How far a request has got. The page names each of its requests in a header, and asks after the slow ones."""

from collections.abc import AsyncIterator
from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from shoken.store.tally import Tally, tallied
from shoken.web.routes import answer
from shoken.web.settings import Served

router = APIRouter(include_in_schema=False)


async def watched(request: Request, served: Served) -> AsyncIterator[None]:
    """It is asynchronous so that the route's thread inherits its context."""
    name = request.headers.get("shoken-work", "")
    with tallied() as tally:
        served.tallies[name] = tally
        try:
            yield
        finally:
            served.tallies.pop(name, None)


@router.get("/progress/{name}")
async def progress(name: str, served: Served) -> Response:
    return answer(asdict(served.tallies.get(name) or Tally()))
